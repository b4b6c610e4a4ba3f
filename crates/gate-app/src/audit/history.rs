//! Reading the log through a filter, a page at a time.

use std::ops::ControlFlow;

use gate_domain::State;
use gate_log::{EventQuery, Log, Snapshot, StoredEvent};
use gate_log_core::{ChainId, Event as _, Rows};
use gate_schema::{Error, Event, NodeId, Result, RunId, Timestamp};

use super::subject::Subject;
use crate::{Explain, errors::Failure};

/// No snapshot is held between pages, so that a slow reader does not make the WAL grow.
const PAGE: u64 = 256;

/// An event must meet every part that is given, and any one entry of a list.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Whole types, or prefixes such as `agent.run`.
    pub types: Vec<String>,
    pub nodes: Vec<NodeId>,
    pub run: Option<RunId>,
    /// An actor's type (`human`), its id (`reviewer:ada`), or either half of its id.
    pub actor: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Filter {
    fn admits(&self, stored: &StoredEvent<Event>, rows: &dyn Rows) -> bool {
        let (actor, time) = (&stored.stamp.actor, stored.stamp.time);
        let is_actor = |name: &String| {
            [&actor.kind, &actor.id].contains(&name)
                || actor.id.splitn(2, ':').any(|half| half == name)
        };
        (self.types.is_empty() || self.types.iter().any(|each| is_of(stored.kind.name, each)))
            && self.actor.as_ref().is_none_or(is_actor)
            && self.since.is_none_or(|since| since <= time)
            && self.until.is_none_or(|until| time <= until)
            && self.admits_subject(&stored.event, rows)
    }

    fn admits_subject(&self, event: &Event, rows: &dyn Rows) -> bool {
        if self.nodes.is_empty() && self.run.is_none() {
            return true;
        }
        let Subject { nodes, run } = Subject::of(event, State(rows));
        (self.nodes.is_empty() || nodes.iter().any(|node| self.nodes.contains(node)))
            && (self.run.is_none() || self.run == run)
    }
}

fn is_of(name: &str, prefix: &str) -> bool {
    name.starts_with(prefix.trim_end_matches('*'))
}

/// A place in the log, which moves on as events are read.
pub struct History<'a> {
    log: &'a Log<Event>,
    chain: Option<ChainId>,
    filter: Filter,
    after: u64,
}

impl<'a> History<'a> {
    /// `after` is a sequence of `chain`, or a position in the store if all chains are read.
    pub fn new(
        log: &'a Log<Event>,
        chain: Option<ChainId>,
        filter: Filter,
        after: u64,
    ) -> Result<Self> {
        let is_known = |prefix: &&String| Event::KINDS.iter().any(|kind| is_of(kind.name, prefix));
        if let Some(unknown) = filter.types.iter().find(|prefix| !is_known(prefix)) {
            let mut names: Vec<_> = Event::KINDS.iter().map(|kind| kind.name).collect();
            names.dedup();
            return Err(Error::invalid("type", format!("no event type starts with {unknown:?}"))
                .hint(format!("The types are {}.", names.join(", "))));
        }
        Ok(Self { log, chain, filter, after })
    }

    /// Skips ahead, so that only the last `count` of the events that match are left.
    pub fn keep_last(&mut self, count: usize) -> Result<()> {
        let mut end = self.read(|snapshot| match self.chain {
            Some(id) => Ok(snapshot.chain(id).explain()?.map_or(0, |chain| chain.head_sequence)),
            None => snapshot.position().explain(),
        })?;
        let mut wanted = count;
        while wanted > 0 && end > self.after {
            let start = end.saturating_sub(PAGE).max(self.after);
            let (found, _) = self.page(start, end - start, |stored, _| self.place(stored))?;
            end = found.len().checked_sub(wanted).map_or(start, |first| found[first] - 1);
            wanted = wanted.saturating_sub(found.len());
        }
        self.after = self.after.max(end);
        Ok(())
    }

    /// Goes to the end of the log, or until `take` breaks off. `show` gets each event that
    /// matches with its chain's rows, and what it makes goes to `take`, which may be slow.
    pub fn each<T, B>(
        &mut self,
        show: impl Fn(&StoredEvent<Event>, &dyn Rows) -> T,
        mut take: impl FnMut(T) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        loop {
            let (found, last) = self
                .page(self.after, PAGE, |stored, rows| (self.place(stored), show(stored, rows)))?;
            let Some(last) = last else { return Ok(ControlFlow::Continue(())) };
            for (place, shown) in found {
                self.after = place;
                if let ControlFlow::Break(why) = take(shown) {
                    return Ok(ControlFlow::Break(why));
                }
            }
            self.after = last;
        }
    }

    /// Also gives the place of the last event that it looked at.
    fn page<T>(
        &self,
        after: u64,
        limit: u64,
        show: impl Fn(&StoredEvent<Event>, &dyn Rows) -> T,
    ) -> Result<(Vec<T>, Option<u64>)> {
        self.read(|snapshot| {
            let query = EventQuery { chain: self.chain, after, limit: limit as usize };
            let events = snapshot.events(&query).explain()?;
            let found = events.iter().filter_map(|stored| {
                let rows = snapshot.rows(stored.chain);
                self.filter.admits(stored, &rows).then(|| show(stored, &rows))
            });
            Ok((found.collect(), events.last().map(|last| self.place(last))))
        })
    }

    fn read<T>(&self, read: impl FnOnce(&Snapshot<Event>) -> Result<T>) -> Result<T> {
        self.log.read(|snapshot| read(snapshot).map_err(Failure)).map_err(|failure| failure.0)
    }

    fn place(&self, stored: &StoredEvent<Event>) -> u64 {
        if self.chain.is_some() { stored.sequence } else { stored.position }
    }
}
