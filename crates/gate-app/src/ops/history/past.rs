//! A project's rows as they were at an earlier event.
//!
//! Unlike an audit's replay, this derives only what the timeline and the review read, and goes on
//! from a state that it has kept. So asking again replays nothing, and a step back replays little.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use gate_log_core::{MemoryRows, Projection};
use gate_schema::{Event, ProjectId, Result};
use uuid::Uuid;

use super::entries::events;
use crate::{Engine, Explain};

const PROJECTIONS: &[&dyn Projection<Event>] = &[
    &gate_projection_comments::CommentsProjection,
    &gate_projection_projects::ProjectsProjection,
    &gate_projection_review::ReviewProjection,
    &gate_projection_runs::RunsProjection,
    &gate_projection_timeline::TimelineProjection,
];

/// The state at the last multiple of this is kept too, for going back from.
const LANDMARK: u64 = 4096;
const KEPT_STATES: usize = 6;
const BATCH: u64 = 1024;

#[derive(Clone)]
struct Past {
    /// With the sequence of its latest redaction, after which its past reads differently.
    chain: (Uuid, u64),
    sequence: u64,
    rows: Arc<MemoryRows>,
}

/// The last used is first.
fn kept() -> MutexGuard<'static, VecDeque<Past>> {
    static KEPT: Mutex<VecDeque<Past>> = Mutex::new(VecDeque::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn rows_at(
    engine: &Engine,
    project: ProjectId,
    sequence: u64,
) -> Result<Arc<MemoryRows>> {
    let chain = (
        engine.view(project, |view| view.chain())?.uuid,
        engine.log().last_redaction(project.chain()).explain()?,
    );
    let is_before = |past: &&Past| past.chain == chain && past.sequence <= sequence;
    let nearest = kept().iter().filter(is_before).max_by_key(|past| past.sequence).cloned();
    let mut past = nearest.unwrap_or_else(|| Past { chain, sequence: 0, rows: Arc::default() });
    past.keep();
    for stop in [sequence - sequence % LANDMARK, sequence] {
        if past.sequence < stop {
            past.advance(engine, project, stop)?;
            past.keep();
        }
    }
    Ok(past.rows)
}

impl Past {
    /// No snapshot is held between batches, so that a long replay does not make the WAL grow.
    fn advance(&mut self, engine: &Engine, project: ProjectId, until: u64) -> Result<()> {
        let rows = Arc::make_mut(&mut self.rows);
        while self.sequence < until {
            let last = until.min(self.sequence + BATCH);
            let batch = engine.view(project, |view| events(view, self.sequence, last))?;
            // Agents' output is most of a log, and no status or decision depends on it.
            for stored in batch.iter().filter(|it| !matches!(it.event, Event::RunOutput(_))) {
                for projection in PROJECTIONS {
                    projection.apply(rows, &stored.recorded())?;
                }
            }
            self.sequence = last;
        }
        Ok(())
    }

    /// A landmark is the last to go: it costs a replay from further back.
    fn keep(&self) {
        let mut kept = kept();
        kept.retain(|other| (other.chain, other.sequence) != (self.chain, self.sequence));
        kept.push_front(self.clone());
        if kept.len() > KEPT_STATES {
            let is_landmark = |past: &Past| past.sequence.is_multiple_of(LANDMARK);
            let spare = kept.iter().rposition(|past| !is_landmark(past)).filter(|at| *at > 0);
            kept.remove(spare.unwrap_or(KEPT_STATES));
        }
    }
}
