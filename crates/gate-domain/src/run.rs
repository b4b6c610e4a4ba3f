//! What may be said of a run while it is active, and how it ends.

use gate_projection_runs::Run;
use gate_schema::{
    Error, ErrorCode, Event, Problem, Result, RunId, RunReason, RunStatus,
    events::{RunCancelRequested, RunCancelled, RunFailed, RunInterrupted, RunReachedReview},
};

use crate::{State, gates};

pub enum Outcome {
    /// Its work is committed and its checks have run, whatever they found.
    Review,
    Failed(Problem),
    Cancelled,
    /// Nobody holds its lease.
    Abandoned,
}

pub fn active(state: State, id: RunId) -> Result<Run> {
    let message = match state.runs().get(id)? {
        Some(run) if run.status.is_active() => return Ok(run),
        Some(run) => format!("Run {id} has ended, with status {}.", run.status),
        None => format!("There is no run {id}."),
    };
    Err(Error::new(ErrorCode::RunNotActive, message))
}

pub fn request_cancel(state: State, run_id: RunId) -> Result<Vec<Event>> {
    let requested = active(state, run_id)?.cancel_requested;
    Ok(if requested { vec![] } else { vec![RunCancelRequested { run_id }.into()] })
}

/// A run that was asked to stop ends as cancelled, whatever else became of it.
pub fn end(state: State, run_id: RunId, outcome: Outcome) -> Result<Vec<Event>> {
    let run = active(state, run_id)?;
    let (node_id, head_sha) = (run.started.node_id, run.head_sha);
    Ok(vec![match if run.cancel_requested { Outcome::Cancelled } else { outcome } {
        Outcome::Review if run.tree.is_none() => {
            return Err(Error::internal("A run cannot reach review before its work is committed."));
        }
        Outcome::Review => {
            RunReachedReview { run_id, node_id, status: RunStatus::Review, head_sha }.into()
        }
        Outcome::Failed(problem) => {
            RunFailed { run_id, node_id, status: RunStatus::Failed, head_sha, problem }.into()
        }
        Outcome::Cancelled => {
            RunCancelled { run_id, node_id, status: RunStatus::Cancelled, head_sha }.into()
        }
        Outcome::Abandoned => {
            RunInterrupted { run_id, node_id, previous_status: run.status }.into()
        }
    }])
}

/// Whether a blocking check failed, and the policy sends its output back to the agent once more.
pub fn needs_repair(state: State, run: &Run) -> Result<bool> {
    let repairs = match run.started.reason {
        // Someone asked only for a verdict.
        RunReason::Recheck => return Ok(false),
        RunReason::Repair => u64::from(run.repeats) + 1,
        _ => 0,
    };
    Ok(repairs < state.policy()?.settings.max_repairs.get()
        && gates::failed_checks(state, run)?.iter().any(|(gate, _)| gate.blocking))
}
