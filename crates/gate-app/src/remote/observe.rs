//! Asking GitHub, and working out how its lists differ from the cache.

use std::collections::BTreeMap;

use gate_github::{Client, Fetched, GithubError, Limits, Origin, Resource, Settings};
use gate_log::Blob;
use gate_projection_remote::{ISSUES, Item, List, PULL_REQUESTS, Source};
use gate_runner::Lease;
use gate_schema::{
    Event, Hash, ProjectId, Result,
    events::{PullRequestsObserved, RemoteIssuesObserved, RemotePage},
};

use crate::{Engine, Explain, Writer, errors::At};

/// Both lists, read to their ends and not yet recorded. The project's other syncs wait until it
/// is dropped, so the cache that it was compared with stays as it was.
pub struct Observation {
    pub changed: usize,
    pub removed: usize,
    project: ProjectId,
    events: Vec<Event>,
    bodies: Vec<Blob>,
    _lease: Lease,
}

struct Difference<T> {
    count: u32,
    truncated: bool,
    changed: Vec<T>,
    removed: Vec<u64>,
    pages: Vec<RemotePage>,
}

impl Engine {
    /// Stores nothing, so a failure on any page leaves the cache whole.
    pub fn observe_remote(&self, project: ProjectId, settings: &Settings) -> Result<Observation> {
        let url = self.repository(project)?.origin_url().explain()?;
        let origin: Origin = url.ok_or(GithubError::NoOrigin)?.parse()?;
        let path = self.data().command_lease(Hash::of(format!("remote {project}").as_bytes()));
        let _lease = Lease::acquire(&path).at(&path)?;
        let client = &mut Client::new(settings, &origin, Limits::default())?;
        let Origin { host, owner, repo } = origin.clone();
        let source = Source { host, owner, repo };
        let (events, bodies) = Default::default();
        let mut seen = Observation { changed: 0, removed: 0, project, events, bodies, _lease };

        // The two lists' events have the same fields.
        macro_rules! observe {
            ($list:ident, $event:ident) => {
                if let Some(found) = seen.compare(self, client, &$list, &source)? {
                    let Difference { count, truncated, changed, removed, pages } = found;
                    let Source { host, owner, repo } = source.clone();
                    let event =
                        $event { host, owner, repo, count, truncated, changed, removed, pages };
                    seen.events.push(event.into());
                }
            };
        }
        observe!(PULL_REQUESTS, PullRequestsObserved);
        observe!(ISSUES, RemoteIssuesObserved);
        Ok(seen)
    }
}

impl Observation {
    pub fn record(&self, writer: &mut Writer) -> Result<()> {
        self.bodies.iter().try_for_each(|body| writer.put_blob(body))?;
        writer.append(self.project.chain(), &self.events)
    }

    /// None if there is nothing to record.
    fn compare<T: Item + Resource>(
        &mut self,
        engine: &Engine,
        client: &mut Client,
        list: &List<T>,
        source: &Source,
    ) -> Result<Option<Difference<T>>> {
        let (summary, pages, cached) = engine.view(self.project, |view| {
            let rows = &view.snapshot.rows(self.project.chain());
            Ok((list.summary(rows)?, list.pages(rows)?, list.all(rows)?))
        })?;
        let summary = summary.filter(|summary| summary.source == *source);
        let known = if summary.is_some() { pages } else { Vec::new() };
        let listing = client.list::<T>(&known)?;

        let fetched: BTreeMap<_, _> =
            listing.fetched.into_iter().map(|each| (each.item.number(), each)).collect();
        let mut gone: BTreeMap<_, _> = cached.into_iter().map(|it| (it.number(), it)).collect();
        let (mut count, mut changed) = (fetched.len(), Vec::new());
        for (number, Fetched { item, body }) in fetched {
            if gone.remove(&number).as_ref() != Some(&item) {
                self.bodies.extend(body.map(|body| Blob::new(body.as_bytes())));
                changed.push(item);
            }
        }
        count += listing.unchanged.iter().filter_map(|number| gone.remove(number)).count();
        self.changed += changed.len();
        self.removed += gone.len();

        let is_same = changed.is_empty()
            && gone.is_empty()
            && listing.pages == known
            && summary.is_some_and(|summary| summary.truncated == listing.truncated);
        Ok((!is_same).then(|| Difference {
            count: count as u32,
            truncated: listing.truncated,
            changed,
            removed: gone.into_keys().collect(),
            pages: listing.pages,
        }))
    }
}
