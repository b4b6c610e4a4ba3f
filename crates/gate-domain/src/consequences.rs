//! How a step's status follows its runs and the decisions on them.

use std::collections::BTreeSet;

use gate_projection_timeline::Linked;
use gate_schema::{
    Decision, Event, NodeStatus, Result, RunStatus, Work,
    events::{NodeTransitioned, RunCancelRequested},
};

use crate::{State, gates};

/// The events that follow from `events`, given the state after them.
pub fn consequences(state: State, events: &[Event]) -> Result<Vec<Event>> {
    let mut steps = BTreeSet::new();
    for event in events {
        let ended = match event {
            Event::RunStarted(started) => {
                steps.insert(&started.node_id);
                continue;
            }
            Event::GateDecided(decided) => {
                if decided.run_id.is_some()
                    && is_open_to_decisions(state.step_status(&decided.node_id)?)
                {
                    steps.insert(&decided.node_id);
                }
                continue;
            }
            Event::RunReachedReview(ended) => &ended.node_id,
            Event::RunFailed(ended) => &ended.node_id,
            Event::RunCancelled(ended) => &ended.node_id,
            Event::RunInterrupted(ended) => &ended.node_id,
            _ => continue,
        };
        // An attempt that lost ends after the winner was approved.
        if !state.step_status(ended)?.is_done() {
            steps.insert(ended);
        }
    }
    let mut following = Vec::new();
    for id in steps {
        let from = state.step_status(id)?;
        let passes = |event: &Event| matches!(event, Event::GateDecided(decided) if decided.node_id == *id && decided.decision != Decision::Rejected);
        let (to, work) = match status_from_runs(state, &state.node(id)?)? {
            // Its last open gate was removed. Only a decision that reads the branch approves.
            (NodeStatus::Approved, _)
                if from != NodeStatus::Approved && !events.iter().any(passes) =>
            {
                (NodeStatus::Review, None)
            }
            found => found,
        };
        if to == from {
            continue;
        }
        following
            .push(NodeTransitioned { node_id: id.clone(), from, to, work, base_sha: None }.into());
        if to == NodeStatus::Approved {
            let rivals = state.runs().current(id)?.into_iter();
            let rivals = rivals.filter(|run| run.status.is_active() && !run.cancel_requested);
            following
                .extend(rivals.map(|run| Event::from(RunCancelRequested { run_id: run.id() })));
        }
    }
    Ok(following)
}

/// Other statuses were set by hand or by a run that failed, and a decision leaves them alone.
pub(crate) fn is_open_to_decisions(status: NodeStatus) -> bool {
    use NodeStatus::*;
    matches!(status, Running | Review | Approved | Rejected)
}

/// With several attempts, the step takes the status of the one that has come furthest.
pub(crate) fn status_from_runs(state: State, step: &Linked) -> Result<(NodeStatus, Option<Work>)> {
    use NodeStatus::*;
    let mut statuses = Vec::new();
    for run in state.runs().current(&step.node.id)? {
        statuses.push(match run.status {
            RunStatus::Review if gates::all_passed(state, step, &run)? => {
                let work =
                    Work { node_id: step.node.id.clone(), run_id: run.id(), commit: run.head_sha };
                return Ok((Approved, Some(work)));
            }
            RunStatus::Review if gates::is_rejected(state, step, &run)? => Rejected,
            RunStatus::Review => Review,
            RunStatus::Starting | RunStatus::Running => Running,
            RunStatus::Interrupted => Blocked,
            RunStatus::Failed => Failed,
            RunStatus::Cancelled => Cancelled,
        });
    }
    let furthest = [Running, Review, Rejected, Blocked, Failed, Cancelled];
    Ok((furthest.into_iter().find(|status| statuses.contains(status)).unwrap_or(Planned), None))
}
