//! `gate hook approve` and `gate hook reject`.

use std::process::ExitCode;

use gate_app::{
    Explain,
    commits::{Created, GateState, GateView, Pending, SessionDetail, SessionView},
};
use gate_git::WorkingCopy;
use gate_schema::{Error, ErrorCode, Result, events::ReviewResult, some_of};
use gate_signature::Offer;
use serde_json::json;

use super::status::{detail, overview, session_lines};
use crate::{
    context::{self, Context},
    out::{self, Line},
    report,
};

#[derive(clap::Args)]
pub struct Decide {
    /// The gates [default: those that only a person can pass, else all that no check is tied to]
    #[arg(value_name = "GATE")]
    gates: Vec<String>,
    /// The session [default: the one last worked on, else a new one]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// A note to record with the decision
    #[arg(long, short, value_name = "NOTE")]
    message: Option<String>,
    /// Sign with an enrolled SSH key, even if the policy does not ask for that
    #[arg(long)]
    sign: bool,
}

impl Decide {
    pub fn run(self, context: &Context, result: ReviewResult) -> Result<ExitCode> {
        context.require_person()?;
        let SessionDetail { mut session, pending, .. } = detail(context, &self.session(context)?)?;
        let pending = pending.ok_or_else(|| {
            Error::new(ErrorCode::InvalidTransition, format!("{} is over.", session.id))
                .hint("Leave out `--session` to open another.")
        })?;
        let gates = if self.gates.is_empty() { usual_gates(&session)? } else { self.gates };
        let verb = if result == ReviewResult::Pass { "Pass" } else { "Fail" };
        let is_unstaged = is_all_unstaged(&pending).unwrap_or(false);
        let mut shown = [diff(&pending), session_lines(&session)].concat();
        if is_unstaged {
            shown.push(report::warning(
                "Nothing is staged, so this is every change, with the untracked files. To decide \
                 on less, stage that first.",
            ));
        }
        let commit = if is_unstaged { "git add --all && git commit" } else { "git commit" };
        let reviewer =
            context.reviewer(&shown, &format!("{verb} {} for this change?", some_of(&gates)))?;
        for gate in gates {
            let ruling = json!({
                "sessionId": session.id, "gate": gate, "result": result, "note": self.message,
                "base": pending.base, "tree": pending.tree,
                "signature": self.sign.then_some(Offer::Wanted),
            });
            session = context.call_as(&reviewer, "gate_session_decide", ruling)?;
        }
        context.show(&session, |session| {
            out::print(&session_lines(session));
            match session.allows_commit {
                true => out::next(commit, "commit exactly this change"),
                false => out::next("gate hook check", "see what the commit lacks"),
            }
        });
        Ok(ExitCode::SUCCESS)
    }

    fn session(&self, context: &Context) -> Result<String> {
        if let Some(named) = &self.session {
            return Ok(named.clone());
        }
        if let Some(latest) = overview(context)?.sessions.first() {
            return Ok(latest.id.to_string());
        }
        let wanted = json!({ "description": "A reviewer's decision" });
        let created: Created = context.call_as(&context::agent(), "create_gate_session", wanted)?;
        Ok(created.session_id.0)
    }
}

/// Whether the change is that of the working files, because nothing is staged. It looks in the
/// folder that `pending` was read from, which is therefore not a run's.
fn is_all_unstaged(pending: &Pending) -> Result<bool> {
    let Some(folder) = context::agent().here().folder else { return Ok(false) };
    let copy = WorkingCopy::discover(&folder).explain()?;
    let staged = copy.staged_tree().explain()?;
    Ok(staged.is_some_and(|tree| tree != pending.tree)
        && copy.working_tree().explain()? == pending.tree)
}

fn usual_gates(session: &SessionView) -> Result<Vec<String>> {
    let is_only_persons =
        session.gates.iter().any(|it| it.reviewer && it.state != GateState::Passed);
    let is_meant = |it: &&GateView| if is_only_persons { it.reviewer } else { it.check.is_none() };
    let names: Vec<_> = session.gates.iter().filter(is_meant).map(|it| it.name.clone()).collect();
    if names.is_empty() {
        return Err(Error::invalid("", "Every gate of this session is tied to a check.")
            .hint("`gate hook check` runs them."));
    }
    Ok(names)
}

fn diff(pending: &Pending) -> Vec<Line> {
    let mut lines = report::review::patch(&pending.patch);
    if lines.is_empty() {
        lines.push(report::warning("Nothing has changed, so this is about an empty commit."));
    }
    if pending.truncated {
        lines.push(report::warning(
            "The diff is cut short. Read the rest with `git diff --staged`.",
        ));
    }
    lines
}
