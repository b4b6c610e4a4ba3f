//! Runs, their output and their usage.

mod apply;

use gate_log_core::{RowError, Rows, Table};
use gate_schema::{
    BlobHash, BytePath, ChangeSize, Confinement, NodeId, ObjectId, Problem, RunId, RunStatus,
    Timestamp, Usage, Warning, events::RunStarted,
};
use serde::{Deserialize, Serialize};

pub use apply::RunsProjection;

const NAME: &str = "runs";
const ACTIVE: Table<(), Vec<RunId>> = Table::new(NAME, 0);
const SPENT: Table<(), Spent> = Table::new(NAME, 1);
const CURRENT: Table<NodeId, Vec<RunId>> = Table::new(NAME, 2);
const RUNS: Table<RunId, Run> = Table::new(NAME, 3);
const BY_SEQUENCE: Table<u64, RunId> = Table::new(NAME, 4);
const SPENT_BY: Table<(NodeId, String), StepSpent> = Table::new(NAME, 5);
// Grouped by the sequence at which the run started, so that new rows go at the end.
const OUTPUT: Table<(u64, u64), u64> = Table::new(NAME, 6);
const ACTIVITY: Table<u64, Output> = Table::new(NAME, 7);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub started: RunStarted,
    /// Of the event that started it.
    pub sequence: u64,
    /// The first run in its worktree, which gave the worktree and the branch their names.
    pub origin: RunId,
    /// How many runs just before it, in the same worktree, were started for the same reason.
    pub repeats: u32,
    pub status: RunStatus,
    pub head_sha: ObjectId,
    /// Known once Gate has committed the run's work.
    pub tree: Option<ObjectId>,
    pub change: Option<ChangeSize>,
    pub session_id: Option<String>,
    /// The model that the provider said it used.
    pub reported_model: Option<String>,
    pub usage: Usage,
    /// What the earlier runs of its conversation used.
    pub earlier_usage: Usage,
    pub prompt: Option<BlobHash>,
    pub confinement: Option<Confinement>,
    pub private_files: Vec<BytePath>,
    pub warnings: Vec<Warning>,
    pub problem: Option<Problem>,
    pub cancel_requested: bool,
    pub worktree_removed: bool,
    pub started_at: Timestamp,
    /// The time of its latest sign of life.
    pub seen_at: Timestamp,
    pub finished_at: Option<Timestamp>,
}

impl Run {
    pub fn id(&self) -> RunId {
        self.started.run_id
    }

    /// An interruption may be found days later, so such a run counts until it was last seen.
    pub fn millis(&self) -> u64 {
        self.seen_at.millis_since(self.started_at)
    }
}

/// What all of a project's runs and drafts have used. A run's time counts once it has ended.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Spent {
    pub usage: Usage,
    pub millis: u64,
}

/// What one provider has used on one step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepSpent {
    pub node_id: NodeId,
    pub provider_kind: String,
    pub spent: Spent,
}

/// One recorded piece of a run's transcript.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub sequence: u64,
    pub run_id: RunId,
    pub entries: BlobHash,
    pub time: Timestamp,
}

/// Reads a project's runs.
#[derive(Clone, Copy)]
pub struct Runs<'a>(pub &'a dyn Rows);

impl Runs<'_> {
    pub fn get(self, id: RunId) -> Result<Option<Run>, RowError> {
        RUNS.get(self.0, &id)
    }

    pub fn active_ids(self) -> Result<Vec<RunId>, RowError> {
        Ok(ACTIVE.get(self.0, &())?.unwrap_or_default())
    }

    pub fn active(self) -> Result<Vec<Run>, RowError> {
        self.load(&self.active_ids()?)
    }

    /// The latest run of each attempt at a step: one, unless several providers compete.
    pub fn current(self, step: &NodeId) -> Result<Vec<Run>, RowError> {
        self.load(&CURRENT.get(self.0, step)?.unwrap_or_default())
    }

    pub fn has_run(self, step: &NodeId) -> Result<bool, RowError> {
        Ok(CURRENT.get(self.0, step)?.is_some())
    }

    /// Up to `limit` runs started before the sequence `before`, newest first.
    pub fn newest(self, before: Option<u64>, limit: usize) -> Result<Vec<Run>, RowError> {
        self.load(&BY_SEQUENCE.last(self.0, before.as_ref(), limit)?)
    }

    pub fn spent(self) -> Result<Spent, RowError> {
        Ok(SPENT.get(self.0, &())?.unwrap_or_default())
    }

    /// Up to `limit` pieces recorded after the sequence `after`, oldest first.
    pub fn output(self, run: &Run, after: u64, limit: usize) -> Result<Vec<Output>, RowError> {
        self.pieces(OUTPUT.first_in(self.0, &run.sequence, after, limit)?)
    }

    /// Up to `limit` pieces recorded before the sequence `before`, newest first.
    pub fn last_output(
        self,
        run: &Run,
        before: Option<u64>,
        limit: usize,
    ) -> Result<Vec<Output>, RowError> {
        self.pieces(OUTPUT.last_in(self.0, &run.sequence, before, limit)?)
    }

    /// As [`Self::last_output`], across all runs.
    pub fn activity(self, before: Option<u64>, limit: usize) -> Result<Vec<Output>, RowError> {
        ACTIVITY.last(self.0, before.as_ref(), limit)
    }

    pub fn spent_by_step(self) -> Result<Vec<StepSpent>, RowError> {
        SPENT_BY.all(self.0)
    }

    fn pieces(self, sequences: Vec<u64>) -> Result<Vec<Output>, RowError> {
        sequences.iter().map(|sequence| ACTIVITY.require(self.0, sequence)).collect()
    }

    fn load(self, ids: &[RunId]) -> Result<Vec<Run>, RowError> {
        ids.iter().map(|id| RUNS.require(self.0, id)).collect()
    }
}
