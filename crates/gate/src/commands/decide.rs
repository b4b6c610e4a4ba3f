//! `gate approve` and `gate reject`.

use std::process::ExitCode;

use gate_app::{
    ops::review::{Decided, StepReview},
    views::RunView,
};
use gate_schema::{Decision, Error, ErrorCode, NodeStatus, Result, RunStatus};
use gate_signature::Offer;
use serde::Serialize;
use serde_json::json;

use super::{review::read, steps};
use crate::{
    context::Context,
    out::{self, Line, bold, cyan, dim, escaped, green, quoted, red, say, spans, yellow},
    report::{self, next, review},
};

/// What a decision is about.
#[derive(clap::Args)]
struct Subject {
    /// The step's key or id
    step: String,
    /// Which of several competing attempts: the start of its id, or its provider
    #[arg(long)]
    run: Option<String>,
    /// The commit that you reviewed. If the step is at another, nothing is decided
    #[arg(long, value_name = "SHA")]
    head: Option<String>,
    /// Sign it with your enrolled SSH key, although the policy does not require that
    #[arg(long)]
    sign: bool,
}

impl Subject {
    /// Reads the step, keeping only the attempt that is meant.
    fn find(&self, context: &Context) -> Result<StepReview> {
        context.require_person()?;
        let status = steps::status(context)?;
        let step = steps::find(context, &status, &self.step)?;
        if step.runs.is_empty() && context.asks() {
            return Err(steps::not_run(step));
        }
        if step.step.status == NodeStatus::Complete && context.asks() {
            let key = &step.step.node.key;
            let message = format!("{key} is complete: the base branch holds its work.");
            return Err(Error::new(ErrorCode::InvalidTransition, message)
                .hint("Add a step for further work."));
        }
        let mut found = read(context, step, Some(0))?;
        let runs = || found.attempts.iter().map(|each| &each.run);
        let is_seen =
            |run: &RunView| self.head.as_ref().is_none_or(|sha| run.head_sha.is_named_by(sha));
        let in_review: Vec<_> =
            runs().filter(|run| run.status == RunStatus::Review && is_seen(run)).collect();
        let meant = match (&self.run, &in_review[..]) {
            (Some(name), _) => Some(steps::attempt(runs(), name)?.id),
            (None, []) => runs().next_back().map(|run| run.id),
            (None, [only]) => Some(only.id),
            (None, several) => {
                return Err(Error::invalid(
                    "",
                    format!("Several attempts compete: {}.", steps::attempts(several)),
                )
                .hint("Pick one with `--run`."));
            }
        };
        found.attempts.retain(|each| Some(each.run.id) == meant);
        Ok(found)
    }

    /// The decision binds to the commit that was shown, whatever happens while the person reads.
    fn verdict(&self, found: &StepReview, decision: Decision, note: &str) -> serde_json::Value {
        let run = found.attempts.first().map(|attempt| &attempt.run);
        let head = self.head.clone().or(run.map(|run| run.head_sha.to_string()));
        let signature = self.sign.then_some(Offer::Wanted);
        json!({
            "nodeId": found.step.node.id, "runId": run.map(|run| run.id), "headSha": head,
            "decision": decision, "note": note, "signature": signature,
        })
    }
}

#[derive(clap::Args)]
pub struct Approve {
    #[command(flatten)]
    subject: Subject,
    /// Pass the gates that lack good evidence too, for this reason
    #[arg(long, value_name = "REASON")]
    waive: Option<String>,
    /// A note to record with the approval
    #[arg(long, short, value_name = "NOTE")]
    message: Option<String>,
}

impl Approve {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        if self.waive.as_ref().is_some_and(|reason| reason.trim().is_empty()) {
            return Err(Error::invalid("--waive", "a waiver needs a reason")
                .hint("Say why the gate may pass without its evidence."));
        }
        let found = self.subject.find(context)?;
        let (key, mut shown) = (&found.step.node.key, review::heading(&found.step));
        for attempt in &found.attempts {
            // Nobody is asked to confirm what would then be refused.
            if let Some(problem) =
                review::blocker(attempt).filter(|_| context.asks() && self.waive.is_none())
            {
                return Err(problem.clone().into());
            }
            let sections = [
                review::commit(attempt),
                review::files(attempt),
                review::evidence(attempt, false),
                review::gates(attempt),
            ];
            shown.extend(
                sections.into_iter().flat_map(|lines| lines.into_iter().chain([Line::default()])),
            );
        }
        shown.extend(
            self.waive
                .iter()
                .map(|reason| spans![yellow("Waiving"), " the gates that cannot pass: ", reason]),
        );
        let decision = if self.waive.is_some() { Decision::Waived } else { Decision::Approved };
        let note = self.waive.iter().chain(&self.message).cloned().collect::<Vec<_>>().join("\n\n");
        let at = found
            .attempts
            .first()
            .map(|it| format!(" at {}", it.run.head_sha.short()))
            .unwrap_or_default();
        let reviewer = context.reviewer(&shown, &format!("Approve {key}{at}?"))?;
        let decided: Decided = context.call_as(
            &reviewer,
            "step_decide",
            self.subject.verdict(&found, decision, &note),
        )?;
        let status = steps::status(context)?;
        context.show(&decided, |decided| {
            let waived =
                decided.approvals.iter().filter(|each| each.decision == Decision::Waived).count();
            let waived = if waived == 0 {
                String::new()
            } else {
                format!(", waiving {}", out::count(waived, "gate"))
            };
            say![green("Approved").bold(), " ", bold(key), &at, waived, "."];
            let next = next::in_project(&status);
            let merge =
                found.attempts.first().map(|it| next::merge(&it.run, &status.project.base_branch));
            if let Some(merge) = merge.filter(|merge| merge.command != next.command) {
                say![
                    "Take its work with ",
                    cyan(merge.command),
                    dim(format!("  # {}", merge.purpose))
                ];
            }
            next.print();
        });
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Reject {
    #[command(flatten)]
    subject: Subject,
    /// What is wrong, for the agent to address
    #[arg(long, short, value_name = "NOTE", required_unless_present_any = ["comments", "no_follow_up"])]
    message: Option<String>,
    /// A comment on one line. Repeat it for more
    #[arg(long = "comment", short, value_name = "PATH:LINE:TEXT", value_parser = Comment::parse)]
    comments: Vec<Comment>,
    /// Record the rejection, and start nothing
    #[arg(long)]
    no_follow_up: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Comment {
    path: String,
    line: u32,
    body: String,
}

impl Comment {
    /// Both the path and the text may hold colons, so it splits at the first `:NUMBER:`.
    fn parse(text: &str) -> Result<Self, &'static str> {
        let mut splits = text.match_indices(':').filter_map(|(at, _)| {
            let (line, body) = text[at + 1..].split_once(':')?;
            Some(Self {
                path: text[..at].to_owned(),
                line: line.parse().ok()?,
                body: body.trim().to_owned(),
            })
        });
        let found =
            splits.next().filter(|it| !it.path.is_empty() && it.line > 0 && !it.body.is_empty());
        found.ok_or("give PATH:LINE:TEXT, such as src/lib.rs:12:Handle the empty list")
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rejected {
    #[serde(flatten)]
    decided: Decided,
    follow_up: Option<RunView>,
}

impl Reject {
    /// A comment may be about any file, but one outside the change is more often a slip.
    fn strays(&self, found: &StepReview) -> Vec<Line> {
        let changed = || found.attempts.iter().flat_map(|attempt| &attempt.files);
        let strays = self
            .comments
            .iter()
            .filter(|it| !changed().any(|file| file.path.0 == it.path.as_bytes()));
        strays
            .map(|it| report::warning(&format!("{} is not among the changed files.", it.path)))
            .collect()
    }

    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let found = self.subject.find(context)?;
        let (key, note) = (&found.step.node.key, self.message.as_deref().unwrap_or_default());
        // Nobody is asked to confirm what would then be refused.
        if context.asks() && found.attempts.iter().any(|it| it.run.status.is_active()) {
            let message = format!("The run of {key} has no commit to reject yet.");
            return Err(Error::new(ErrorCode::RunAlreadyActive, message));
        }
        let follow_up = !(self.no_follow_up || note.trim().is_empty() && self.comments.is_empty());
        let mut shown = review::heading(&found.step);
        shown.extend(found.attempts.iter().flat_map(review::commit));
        shown.extend(report::block(dim("  | "), note));
        shown.extend(self.comments.iter().map(|it| {
            spans![dim("  | "), cyan(format!("{}:{}", escaped(&it.path), it.line)), " ", &it.body]
        }));
        let strays = self.strays(&found);
        shown.extend(strays.iter().cloned());
        let question = format!(
            "Reject {key}{}?",
            if follow_up { ", and send it back to the agent" } else { "" }
        );
        let mut verdict = self.subject.verdict(&found, Decision::Rejected, note);
        (verdict["comments"], verdict["followUp"]) = (json!(self.comments), follow_up.into());
        let decided: Decided =
            context.call_as(&context.reviewer(&shown, &question)?, "step_decide", verdict)?;
        let rejected_run = decided.approvals.first().and_then(|each| each.run_id);
        let started = rejected_run.map(|run| steps::successor(context, run)).transpose()?.flatten();
        let status = steps::status(context)?;
        context.show(&Rejected { decided, follow_up: started }, |rejected| {
            say![red("Rejected").bold(), " ", bold(key), "."];
            if !context.asks() {
                out::note(&strays);
            }
            if let Some(run) = &rejected.follow_up {
                out::print(&[report::run::heading(run)]);
                return out::next(&format!("gate logs {} --follow", quoted(key)), "watch it work");
            }
            match rejected.decided.approvals.iter().any(|each| each.follow_up) {
                true => say![
                    "Its follow-up waits, and starts when it can. ",
                    cyan("gate status"),
                    " shows why."
                ],
                false => say!["Nothing was started."],
            }
            next::in_project(&status).print();
        });
        Ok(ExitCode::SUCCESS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_may_hold_colons() {
        let expected = Comment { path: "a:b.rs".into(), line: 7, body: "see c.rs:9: this".into() };
        assert_eq!(Comment::parse("a:b.rs:7: see c.rs:9: this"), Ok(expected));
        for bad in ["a.rs:text", "a.rs:0:text", ":1:text", "a.rs:1:"] {
            assert!(Comment::parse(bad).is_err(), "{bad}");
        }
    }
}
