//! Deriving the read models again: in scratch storage to audit them, or in place to mend them.

use std::{ops::ControlFlow, path::Path};

use gate_domain::State;
use gate_log::{Digests, Loaded, Log, LogError, Progress, ReplayOptions, StoredEvent};
use gate_log_core::Rows;
use gate_schema::{Error, ErrorCode, Event, ProjectId, Result};
use gate_signature::Report;
use serde::Serialize;

use crate::{
    Explain, PROJECTIONS, catch_up,
    errors::Failure,
    keys,
    views::{StatusView, View},
};

#[derive(Debug, Serialize)]
pub struct Outcome {
    /// Whether no live read model differs, and no signature is missing or wrong.
    pub ok: bool,
    pub events: u64,
    /// The digest of each read model, as derived from the log.
    pub projections: Digests,
    /// The live read models that are not what the log gives.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differing: Vec<&'static str>,
    /// For each project that has had a key, or has a finding. Like hashes, all are checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<Report>,
    /// Where a project stood, if the replay was given an end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<StatusView>,
}

/// Verifies an export into a store of its own, which needs no data folder.
pub fn load(file: &Path) -> Result<Loaded<Event>> {
    Log::load(file, PROJECTIONS).explain()
}

/// Changes nothing. `visit` gets each event, with its chain's rows just after it.
pub fn replay(
    log: &Log<Event>,
    options: ReplayOptions,
    visit: impl FnMut(&StoredEvent<Event>, &dyn Rows),
    progress: impl FnMut(Progress),
) -> Result<Outcome> {
    let mut replay = log.replay(options, visit, thinned(progress)).explain()?;
    let mut differing = Vec::new();
    let mut state = None;
    if options.until.is_none() {
        let differs = |name: &&str| replay.live_digests.get(name) != replay.digests.get(name);
        differing.extend(replay.digests.keys().copied().filter(differs));
        for (name, replayed) in catch_up::replay(log, options.chain)? {
            replay.digests.insert(name, replayed.digest);
            differing.extend(replayed.differs.then_some(name));
        }
    } else if let Some(project) = options.chain.and_then(ProjectId::of) {
        state = Some(state_of(log, project, &replay.rows(project.chain()), replay.events)?);
    }
    let signatures = keys::check(log, options.chain)?;
    Ok(Outcome {
        ok: differing.is_empty() && signatures.iter().all(|report| report.findings.is_empty()),
        events: replay.events,
        projections: replay.digests,
        differing,
        signatures,
        state,
    })
}

fn state_of(
    log: &Log<Event>,
    project: ProjectId,
    rows: &dyn Rows,
    sequence: u64,
) -> Result<StatusView> {
    if sequence == 0 {
        return Err(Error::new(ErrorCode::NotFound, "The project had no events by then.")
            .hint("`gate log` shows the sequence and the time of each event."));
    }
    let status = log
        .read(|snapshot| View { project, state: State(rows), snapshot }.status().map_err(Failure));
    let mut status = status.map_err(|failure| failure.0)?;
    status.project.last_sequence = sequence;
    Ok(status)
}

/// Rebuilds the named read models, or all if none is named, while others read and write.
pub fn rebuild(
    log: &Log<Event>,
    names: &[&str],
    progress: impl FnMut(Progress),
) -> Result<Outcome> {
    let mut progress = thinned(progress);
    let mut known: Vec<_> = PROJECTIONS.iter().map(|projection| projection.name()).collect();
    let inline: Vec<_> = names.iter().copied().filter(|name| known.contains(name)).collect();
    known.extend(catch_up::names(log));
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(Error::not_found("read model", name)
            .hint(format!("The read models are {}.", known.join(", "))));
    }
    if names.is_empty() || !inline.is_empty() {
        let rebuilt = log.rebuild(&inline, |reached| {
            progress(reached);
            ControlFlow::Continue(())
        });
        rebuilt.explain()?;
    }
    let (events, mut projections) =
        log.read(|now| Ok::<_, LogError>((now.position()?, now.digests()?))).explain()?;
    projections.retain(|name, _| names.is_empty() || names.contains(name));
    projections.extend(catch_up::rebuild(log, names)?);
    let (differing, signatures, state) = Default::default();
    Ok(Outcome { ok: true, events, projections, differing, signatures, state })
}

/// Drawing progress for every event would slow a long replay.
fn thinned(mut progress: impl FnMut(Progress)) -> impl FnMut(Progress) {
    move |reached| {
        if reached.done.is_multiple_of(256) {
            progress(reached);
        }
    }
}
