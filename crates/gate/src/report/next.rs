//! The next thing to do.

use gate_app::views::{RunView, StatusView, StepStatus};
use gate_schema::{NodeStatus, RunStatus};

use crate::out::{self, quoted};

pub struct Next {
    pub command: String,
    pub purpose: String,
}

impl Next {
    fn new(command: impl Into<String>, purpose: impl Into<String>) -> Self {
        Self { command: command.into(), purpose: purpose.into() }
    }

    pub fn print(&self) {
        out::next(&self.command, &self.purpose);
    }
}

/// Whether only a start is lacking.
pub fn is_ready(step: &StepStatus) -> bool {
    match step.step.status {
        NodeStatus::Ready => true,
        NodeStatus::Planned => step.waiting_for.is_empty(),
        _ => false,
    }
}

/// What waits for a person comes first.
pub fn in_project(status: &StatusView) -> Next {
    if !status.project.policy_confirmed {
        return Next::new(
            "gate policy confirm",
            "read the imported policy, and let Gate run its commands",
        );
    }
    if status.proposed_draft.is_some() && status.steps.iter().all(|step| step.runs.is_empty()) {
        return Next::new("gate accept", "make the waiting draft the timeline");
    }
    let urgency = |step: &&StepStatus| match step.step.status {
        NodeStatus::Review => 0,
        NodeStatus::Rejected | NodeStatus::Failed | NodeStatus::Blocked => 1,
        NodeStatus::Planned | NodeStatus::Ready => 2,
        NodeStatus::Running => 3,
        NodeStatus::Cancelled => 4,
        NodeStatus::Approved | NodeStatus::Complete => 5,
    };
    // The last approved step holds the work of its prerequisites, so one merge may take it all.
    let (approved, mut open): (Vec<_>, Vec<_>) =
        status.steps.iter().partition(|step| step.step.status.is_done());
    open.sort_by_key(urgency);
    let base = &status.project.base_branch;
    let found =
        open.into_iter().chain(approved.into_iter().rev()).find_map(|step| for_step(step, base));
    found.unwrap_or_else(|| match status.proposed_draft {
        Some(_) => Next::new("gate accept", "make the waiting draft the timeline"),
        None => Next::new("gate plan \"GOAL\"", "have the agent propose a timeline"),
    })
}

/// None if the step is complete, or waits for another.
pub fn for_step(step: &StepStatus, base: &str) -> Option<Next> {
    let key = quoted(&step.step.node.key);
    let run = |purpose: &str| Next::new(format!("gate run {key}"), purpose);
    Some(match step.step.status {
        NodeStatus::Planned | NodeStatus::Ready => {
            return is_ready(step).then(|| run("start it in a worktree of its own"));
        }
        NodeStatus::Running => Next::new(format!("gate logs {key} --follow"), "watch it work"),
        NodeStatus::Review => {
            Next::new(format!("gate review {key}"), "read the diff and the evidence")
        }
        NodeStatus::Rejected => run("send the rejection back to the agent"),
        NodeStatus::Blocked | NodeStatus::Failed | NodeStatus::Cancelled => run("try it again"),
        NodeStatus::Approved => match &step
            .runs
            .iter()
            .filter(|run| run.status == RunStatus::Review)
            .collect::<Vec<_>>()[..]
        {
            [run] => merge(run, base),
            _ => Next::new(format!("gate review {key}"), "find the approved branch"),
        },
        NodeStatus::Complete => return None,
    })
}

/// Names the commit, since the branch may have moved on to work that nobody approved.
pub fn merge(run: &RunView, base: &str) -> Next {
    Next::new(format!("git merge {}", run.head_sha), format!("on {base}; Gate never merges"))
}
