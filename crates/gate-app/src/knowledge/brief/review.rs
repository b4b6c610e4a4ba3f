//! What stands between a branch and its approval.

use gate_domain::{
    State,
    commits::{GateState, Standing},
    gates,
};
use gate_schema::{
    Actor, Decision, GateStatus, Result, RunReason, RunStatus,
    events::{GateSessionId, ReviewSource},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Brief;
use crate::knowledge::{save::DETACHED, views::clipped};

/// How far back the branch's runs, and its sessions of the commit gate, are sought.
const SEARCHED: usize = 500;
const COMMENT_CHARACTERS: usize = 400;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BriefGate {
    pub title: String,
    pub status: GateStatus,
    /// Gate ran its check, which failed.
    pub check_failed: bool,
    /// Given for a gate on a commit. `gate_status` also tells which passed reviews have gone stale.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session_id: Option<GateSessionId>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BriefComment {
    pub text: String,
    /// `PATH:LINE`, or null for a note on the whole.
    pub at: Option<String>,
    pub reviewer: String,
}

pub(super) fn add(state: State, brief: &mut Brief) -> Result<()> {
    add_step(state, brief)?;
    add_commit_gates(state, brief)
}

/// From the records alone, since the branch need not be checked out anywhere.
fn add_commit_gates(state: State, brief: &mut Brief) -> Result<()> {
    let sessions = state.commits().newest(None, SEARCHED)?.into_iter();
    for session in sessions.filter(|session| session.is_open()) {
        if session.opened.event.site.branch.as_deref().unwrap_or(DETACHED) != brief.branch {
            continue;
        }
        for gate in Standing::past(&session).unmet() {
            let failure = gate.mark.as_ref().filter(|_| gate.state == GateState::Failed);
            brief.open_gates.push(BriefGate {
                title: clipped(&gate.name, 120),
                status: if failure.is_some() { GateStatus::Failed } else { GateStatus::Pending },
                check_failed: failure.is_some_and(|it| matches!(it.source, ReviewSource::Check(_))),
                session_id: Some(session.id().clone()),
            });
            if let Some(mark) = failure.filter(|it| matches!(it.source, ReviewSource::Reviewer)) {
                let text =
                    clipped(&state.commits().review(mark.sequence)?.event.note, COMMENT_CHARACTERS);
                let comment = BriefComment { text, at: None, reviewer: mark.agent.clone() };
                brief.review_comments.extend(Some(comment).filter(|it| !it.text.is_empty()));
            }
        }
    }
    Ok(())
}

fn add_step(state: State, brief: &mut Brief) -> Result<()> {
    let mut runs = state.runs().newest(None, SEARCHED)?;
    runs.retain(|run| run.started.branch == brief.branch);
    let Some(latest) = runs.first() else { return Ok(()) };
    let Some(step) = state.timeline().node(&latest.started.node_id)? else { return Ok(()) };
    brief.step = Some(clipped(&format!("{}: {}", step.node.key, step.node.title), 200));
    let failed = gates::failed_checks(state, latest)?;
    for gate in state.timeline().gates_of(&step)? {
        let status = gates::status_at(state, &gate, Some(latest.id()))?;
        if !status.is_satisfied() {
            let check_failed = failed.iter().any(|(each, _)| each.id == gate.id);
            brief.open_gates.push(BriefGate {
                title: clipped(&gate.title, 120),
                status,
                check_failed,
                session_id: None,
            });
        }
    }
    for run in runs.iter().filter(|_| !brief.open_gates.is_empty()) {
        let decisions = state.decisions_on(run.id())?;
        for entry in decisions.iter().filter(|it| it.event.decision == Decision::Rejected) {
            let (reviewer, decided) = (Actor::name_in(&entry.actor_id), &entry.event);
            let lines = decided
                .comments
                .iter()
                .map(|it| (&it.body, Some(format!("{}:{}", it.path, it.line))));
            for (text, at) in [(&decided.note, None)].into_iter().chain(lines) {
                let text = clipped(text, COMMENT_CHARACTERS);
                let is_told =
                    brief.review_comments.iter().any(|told| (&told.text, &told.at) == (&text, &at));
                if !text.is_empty() && !is_told {
                    brief.review_comments.push(BriefComment {
                        text,
                        at,
                        reviewer: reviewer.to_owned(),
                    });
                }
            }
        }
        // An agent that went on to review has dealt with what came before.
        if run.status == RunStatus::Review && run.started.reason != RunReason::Recheck {
            break;
        }
    }
    Ok(())
}
