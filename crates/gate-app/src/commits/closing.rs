//! `guarded_commit`: the caller's own entry in the audit trail, after its commit.

use gate_domain::commits::{
    GateState, Standing,
    sessions::{self, Close, Closing},
};
use gate_projection_commits::Session;
use gate_schema::{
    ObjectId, Result, Text,
    events::{GateOverride, GateSessionClosed, GateSessionId},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{checkout::Checkout, sessions::OfSession};
use crate::catalogue::{Both, Call, Reply};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Entry {
    commit_message: Text<0, 20_000>,
    /// Close the session although its gates have not passed. It is recorded, and opens no hook.
    r#override: Option<bool>,
    /// Required for an override.
    override_reason: Option<Text<0, 2000>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
#[schemars(rename = "GuardedCommit", extend("type" = "object"))]
pub(super) enum Outcome {
    Error {
        message: &'static str,
    },
    Allowed {
        message: &'static str,
        commit_message: String,
        session_id: GateSessionId,
        /// The commit that used the session up. Null if the hook saw none.
        commit: Option<ObjectId>,
        gates_passed: Vec<String>,
        total_findings: u32,
    },
    OverrideCommit {
        warning: &'static str,
        override_reason: String,
        missing_gates: Vec<String>,
        failed_gates: Vec<String>,
        commit_message: String,
        session_id: GateSessionId,
    },
    Blocked {
        message: &'static str,
        missing_gates: Vec<String>,
        failed_gates: Vec<String>,
        stale_gates: Vec<String>,
        /// Those that have passed.
        registered_gates: Vec<String>,
        required_total: usize,
        action: &'static str,
    },
}

pub(super) fn guarded_commit(
    call: &Call,
    Both(of, entry): Both<OfSession, Entry>,
) -> Result<Reply<Outcome>> {
    let (project, seen) = (call.project()?, of.find(call)?);
    let (standing, head) = if seen.is_open() {
        let checkout = Checkout::of_session(call, &seen)?;
        (checkout.standing(call, &seen, checkout.next_tree()?)?.0, checkout.base())
    } else {
        (Standing::past(&seen), None)
    };
    let reason = entry.override_reason.unwrap_or_default().into_string();
    let command = Close {
        commit_message: entry.commit_message.into_string(),
        override_reason: (entry.r#override == Some(true)).then_some(reason),
        head,
    };
    call.commit(|writer| {
        let session = writer.view(project, |view| view.state.gate_session(seen.id()))?;
        Ok(match sessions::close(&session, &standing, command) {
            Closing::AlreadyClosed => Outcome::Error {
                message: "This session is already committed. Open another with create_gate_session.",
            },
            Closing::ReasonNeeded => {
                Outcome::Error { message: "An override needs an override_reason." }
            }
            Closing::Blocked => blocked(&standing),
            Closing::Closed(closed) => {
                writer.decide(project, |_, _| Ok(vec![closed.clone().into()]))?;
                closed_outcome(&session, &standing, closed)
            }
        })
    })
}

fn blocked(standing: &Standing) -> Outcome {
    Outcome::Blocked {
        message: "Not every gate has passed, so the session stays open.",
        missing_gates: standing.named(&[GateState::Missing]),
        failed_gates: standing.named(&[GateState::Failed]),
        stale_gates: standing.named(&[GateState::Stale]),
        registered_gates: standing.named(&[GateState::Passed]),
        required_total: standing.gates.len(),
        action: "Do the reviews that are left, record each with register_gate, then run git commit.",
    }
}

fn closed_outcome(session: &Session, standing: &Standing, closed: GateSessionClosed) -> Outcome {
    let GateSessionClosed { session_id, commit_message, overridden, .. } = closed;
    match overridden {
        Some(GateOverride { reason, missing_gates, failed_gates }) => Outcome::OverrideCommit {
            warning: "The override is in the audit trail. It does not make the hook allow a commit.",
            override_reason: reason,
            missing_gates,
            failed_gates,
            commit_message,
            session_id,
        },
        None => Outcome::Allowed {
            message: match session.commit {
                Some(_) => "Every gate had passed, and the commit is recorded.",
                None => "Every gate has passed. The session is now used up, and opens no commit.",
            },
            commit_message,
            session_id,
            commit: session.commit,
            gates_passed: standing.named(&[GateState::Passed]),
            total_findings: session.marks.iter().map(|mark| mark.findings).sum(),
        },
    }
}
