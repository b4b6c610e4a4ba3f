//! `gate review`.

use std::process::ExitCode;

use gate_app::{
    ops::review::{AttemptReview, StepReview},
    scan::RunScan,
    views::{StatusView, StepStatus},
};
use gate_schema::{Error, ErrorCode, NodeStatus, Result, RunStatus};
use serde::Serialize;
use serde_json::json;

use super::{scan::change_lines, steps};
use crate::{
    context::Context,
    out::{self, Line, bold, cyan, dim, quoted, say, spans},
    report::{self, next, review},
};

const MAX_PATCH_BYTES: usize = 64 << 20;
/// Enough to reach a rejection through the most repairs that a policy allows.
const MAX_EARLIER_RUNS: usize = 12;

#[derive(clap::Args)]
pub struct Review {
    /// The step's key or id [default: the first that waits for review]
    step: Option<String>,
    /// Show only this one of several competing attempts
    #[arg(long)]
    run: Option<String>,
    /// List the changed files, without the diff
    #[arg(long)]
    stat: bool,
    /// Show every check's whole output, and a diff of up to 64 MiB
    #[arg(long)]
    full: bool,
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    found: StepReview,
    /// One for each attempt.
    scans: Vec<RunScan>,
}

impl Review {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let status = steps::status(context)?;
        let step = match &self.step {
            Some(name) => steps::find(context, &status, name)?,
            None => first_in_review(&status)?,
        };
        let patch_bytes = if self.stat { Some(0) } else { self.full.then_some(MAX_PATCH_BYTES) };
        let mut found = read(context, step, patch_bytes)?;
        let competes = found.attempts.len() > 1;
        if let Some(name) = &self.run {
            let id = steps::attempt(found.attempts.iter().map(|each| &each.run), name)?.id;
            found.attempts.retain(|each| each.run.id == id);
        }
        let scan = |each: &AttemptReview| context.call("run_scan", json!({ "runId": each.run.id }));
        let scans = found.attempts.iter().map(scan).collect::<Result<_>>()?;
        let answered: Vec<Vec<Line>> = match context.json {
            true => Vec::new(),
            false => found
                .attempts
                .iter()
                .map(|each| last_rejection(context, each))
                .collect::<Result<_>>()?,
        };
        context.show(&Shown { found, scans }, |Shown { found, scans }| {
            out::print(&review::heading(&found.step));
            out::print(&report::paragraphs("  ", &found.step.node.description));
            if found.attempts.is_empty() {
                out::print(&[Line::default(), "It has not run yet.".into()]);
            }
            for (index, attempt) in found.attempts.iter().enumerate() {
                if found.attempts.len() > 1 {
                    out::print(&[
                        Line::default(),
                        cyan(format!("Attempt {} of {}", index + 1, found.attempts.len())).bold(),
                    ]);
                }
                self.print_attempt(attempt, &scans[index], &answered[index]);
            }
            print_choices(&status, step, found, competes);
        });
        Ok(ExitCode::SUCCESS)
    }

    fn print_attempt(&self, attempt: &AttemptReview, scan: &RunScan, answered: &[Line]) {
        let diff = if self.stat { Vec::new() } else { review::diff(attempt) };
        let evidence = review::evidence(attempt, self.full);
        let sections = [
            review::commit(attempt),
            diff,
            review::files(attempt),
            review::reach(scan, change_lines(&scan.changes)),
            evidence,
            review::gates(attempt),
            answered.to_vec(),
            review::decisions(attempt),
        ];
        for section in sections.iter().filter(|lines| !lines.is_empty()) {
            say![];
            out::print(section);
        }
    }
}

/// The rejection that a run answers, which may lie behind repairs, retries and rechecks.
fn last_rejection(context: &Context, attempt: &AttemptReview) -> Result<Vec<Line>> {
    let mut follows = attempt.run.follows;
    for _ in 0..MAX_EARLIER_RUNS {
        let Some(id) = follows else { break };
        let input = json!({ "nodeId": attempt.run.node_id, "runId": id, "withoutDiff": true });
        let found: StepReview = context.call("step_review", input)?;
        let Some(earlier) = found.earlier else { break };
        let lines = review::sent_back(&earlier);
        if !lines.is_empty() {
            return Ok(lines);
        }
        follows = earlier.run.follows;
    }
    Ok(Vec::new())
}

fn print_choices(status: &StatusView, step: &StepStatus, found: &StepReview, competes: bool) {
    if found.step.status != NodeStatus::Review {
        let base = &status.project.base_branch;
        let approved = found.attempts.iter().find(|attempt| review::is_approved(attempt));
        let own = match approved.filter(|_| found.step.status == NodeStatus::Approved) {
            Some(attempt) => Some(next::merge(&attempt.run, base)),
            None => next::for_step(step, base),
        };
        return own.unwrap_or_else(|| next::in_project(status)).print();
    }
    let (key, mut choices) = (quoted(&found.step.node.key), Vec::new());
    for attempt in found.attempts.iter().filter(|each| each.run.status == RunStatus::Review) {
        let approval = review::approval(attempt, competes);
        let which = if competes {
            format!(" --run {}", report::short(attempt.run.id))
        } else {
            String::new()
        };
        let reject = (format!("gate reject {key}{which} -m \"NOTE\""), "send it back to the agent");
        let waive =
            (format!("{approval} --waive \"REASON\""), "approve it although a gate cannot pass");
        choices.extend(match review::blocker(attempt).map(|problem| problem.code) {
            None => [(approval, "approve exactly this commit"), reject],
            Some(ErrorCode::CheckFailed) => [reject, waive],
            Some(ErrorCode::StaleEvidence) => {
                [(format!("gate recheck {key}{which}"), "check the branch as it is now"), reject]
            }
            Some(_) => [("gate status".to_owned(), "see what it waits for"), reject],
        });
    }
    let labels = std::iter::once("Next: ").chain(std::iter::repeat("  or: "));
    let rows = choices.into_iter().zip(labels).map(|((command, purpose), label)| {
        vec![spans![bold(label), cyan(command)], dim(format!("# {purpose}"))]
    });
    say![];
    out::print(&out::table("", rows));
}

fn first_in_review(status: &StatusView) -> Result<&StepStatus> {
    status.steps.iter().find(|step| step.step.status == NodeStatus::Review).ok_or_else(|| {
        let next = next::in_project(status);
        Error::new(ErrorCode::StepNotReady, "No step waits for review.")
            .hint(format!("Next is `{}`: {}.", next.command, next.purpose))
    })
}

pub fn read(
    context: &Context,
    step: &StepStatus,
    patch_bytes: Option<usize>,
) -> Result<StepReview> {
    context.call("step_review", json!({ "nodeId": step.step.node.id, "patchBytes": patch_bytes }))
}
