//! `gate why`.

use std::process::ExitCode;

use gate_app::provenance::{Act, Author, Gated, Origin, Why as Answer};
use gate_attest::{Assurance, AttestedCheck, AttestedReview};
use gate_schema::{Decision, Error, ErrorCode, Result, RunReason, events::GateOverride, some_of};
use serde_json::json;

use super::steps;
use crate::{
    context::Context,
    out::{self, Line, bold, dim, green, red, say, spans, yellow},
    report,
};

const PROMPT_LINES: usize = 6;

#[derive(clap::Args)]
pub struct Why {
    /// A commit, as git names it, or a line of a file
    #[arg(value_name = "COMMIT|FILE:LINE", default_value = "HEAD")]
    target: String,
    /// Show the whole prompt
    #[arg(long)]
    prompt: bool,
}

impl Why {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let line = self
            .target
            .rsplit_once(':')
            .and_then(|(path, line)| Some((path, line.parse::<u64>().ok()?)));
        let question = match line {
            Some((path, line)) => json!({ "path": path, "line": line }),
            None => json!({ "commit": self.target }),
        };
        let answer: Answer = context.call("commit_why", question).map_err(|error| {
            match line.is_none().then(|| self.remedy(context, &error)).flatten() {
                Some(hint) => error.hint(hint),
                None => error,
            }
        })?;
        context.show(&answer, |answer| self.print(answer));
        Ok(ExitCode::SUCCESS)
    }

    /// For a target that is no commit, but a file or a step.
    fn remedy(&self, context: &Context, error: &Error) -> Option<String> {
        if std::path::Path::new(&self.target).is_file() {
            return Some(format!("For a file, name a line: `gate why {}:1`.", self.target));
        }
        if error.code != ErrorCode::NotFound {
            return None;
        }
        let status = steps::status(context).ok()?;
        let run = steps::find(context, &status, &self.target).ok()?.runs.last()?;
        Some(format!("For a step, name its commit: `gate why {}`.", run.head_sha.short()))
    }

    fn print(&self, answer: &Answer) {
        let verdict = if answer.approved { green("approved") } else { yellow("not approved") };
        say![bold(answer.commit.short()), " ", &answer.subject, "  ", verdict];
        out::print(&report::paragraphs("", &answer.explanation));
        let mut rows = answer.origin.as_ref().map(|origin| self.rows(origin)).unwrap_or_default();
        rows.extend(
            answer.gated.iter().flat_map(|gated| gated_rows(gated, answer.origin.is_some())),
        );
        rows.extend(answer.overridden.iter().flat_map(|it| {
            let GateOverride { reason, missing_gates, failed_gates } = &it.overridden;
            let unmet = some_of(&[&failed_gates[..], missing_gates].concat());
            let first =
                spans![yellow(unmet), dim(format!("  through {} at {}", it.client, it.time))];
            labelled("Overridden", [first].into_iter().chain(report::block("", reason)).collect())
        }));
        if !rows.is_empty() {
            say![];
            out::print(&out::table("", rows));
        }
        let Some(origin) = &answer.origin else {
            let commit = answer.commit.short();
            return match answer.gated.as_ref().and_then(|gated| gated.session.as_ref()) {
                Some(_) => {
                    out::next(&format!("gate attest {commit} --notes"), "let others check this")
                }
                None => out::next(&format!("git show {commit}"), "see who committed it"),
            };
        };
        match answer.approved && origin.relation != gate_app::provenance::Relation::PartOf {
            true => out::next(
                &format!("gate attest {} --notes", answer.commit.short()),
                "let others check this",
            ),
            false => out::next(
                &format!("gate review {}", out::quoted(&origin.step_key)),
                "see the step's whole change",
            ),
        }
    }

    fn rows(&self, origin: &Origin) -> Vec<Vec<Line>> {
        let mut rows = Vec::new();
        let mut add = |label: &str, lines: Vec<Line>| rows.extend(labelled(label, lines));
        if let Some(plan) = &origin.plan {
            add("Goal", report::block("", &plan.goal).chain(act("asked", &plan.asked)).collect());
            let drafted = format!("drafted by {}", agent(&plan.provider, &plan.model));
            add(
                "Plan",
                [drafted.into()].into_iter().chain(act("accepted", &plan.accepted)).collect(),
            );
        }
        add("Milestone", origin.milestone.iter().map(Line::from).collect());
        let title = format!(": {}  ", origin.step_title);
        let step = spans![bold(&origin.step_key), title, report::status_word(origin.step_status)];
        add(
            "Step",
            [step].into_iter().chain(report::block("", &origin.step_description)).collect(),
        );
        match &origin.author {
            Some(author) => {
                add(
                    "Agent",
                    [run(author)].into_iter().chain(act("started", &author.started)).collect(),
                );
                add("Prompt", self.prompt(&author.prompt));
            }
            None => add(
                "Agent",
                vec!["none: it was committed on the run's branch, then checked".into()],
            ),
        }
        let or_none = |lines: Vec<Line>| if lines.is_empty() { vec![dim("none")] } else { lines };
        add("Checks", or_none(origin.checks.iter().map(check).collect()));
        add("Reviews", or_none(origin.reviews.iter().flat_map(review).collect()));
        rows
    }

    fn prompt(&self, prompt: &str) -> Vec<Line> {
        let mut lines: Vec<_> = report::block("", prompt).collect();
        if !self.prompt && lines.len() > PROMPT_LINES {
            let more = out::count(lines.split_off(PROMPT_LINES).len(), "more line");
            lines.push(dim(format!("and {more}, which --prompt shows")));
        }
        lines
    }
}

fn labelled(label: &str, lines: Vec<Line>) -> Vec<Vec<Line>> {
    let labels = std::iter::once(label).chain(std::iter::repeat(" "));
    labels.zip(lines).map(|(label, line)| vec![dim(label), line]).collect()
}

/// `is_untold` if the explanation speaks of a run instead.
fn gated_rows(gated: &Gated, is_untold: bool) -> Vec<Vec<Line>> {
    let branch = gated.branch.as_deref().unwrap_or("no branch");
    let reason = if is_untold { gated.reason.as_str() } else { "" };
    let when = dim(format!("  on {branch} at {}", gated.time));
    let told =
        [spans![gated.admission.as_str(), when]].into_iter().chain(report::block("", reason));
    let mut rows = labelled("Commit gate", told.collect());
    if let Some(session) = &gated.session {
        let mut lines: Vec<_> = report::block("", &session.description).collect();
        lines.push(dim(&session.id));
        if !session.dropped_gates.is_empty() {
            lines.push(yellow(format!("weakened: it dropped {}", some_of(&session.dropped_gates))));
        }
        if !session.content_bound {
            lines.push(yellow("its reviews were not bound to the content"));
        }
        rows.extend(labelled("Session", lines));
    }
    rows.extend(labelled("Checks", gated.checks.iter().map(check).collect()));
    rows.extend(labelled("Reviews", gated.reviews.iter().flat_map(review).collect()));
    rows
}

fn agent(provider: &str, model: &Option<String>) -> String {
    report::listed([provider.to_owned(), model.clone().unwrap_or_default()])
}

fn run(author: &Author) -> Line {
    let reason = match author.reason {
        RunReason::Start => String::new(),
        reason => format!(", a {}", reason.as_str().replace('_', "-")),
    };
    spans![
        agent(&author.provider, &author.model),
        dim(format!("  run {}{reason}", report::short(author.run_id)))
    ]
}

fn act(done: &str, act: &Option<Act>) -> Option<Line> {
    let Act { actor_id, client, time, .. } = act.as_ref()?;
    Some(dim(format!("{done} by {actor_id} through {client} at {time}")))
}

fn check(check: &AttestedCheck) -> Line {
    let outcome = match (check.passed, check.timed_out) {
        (true, _) => green("passed"),
        (_, true) => red("timed out"),
        _ => red("failed"),
    };
    let source = match check.assurance {
        Assurance::Verified => dim(", run by Gate"),
        Assurance::SelfReported => yellow(", only claimed"),
    };
    let command = check.command.as_ref().map(|line| format!(": {}", out::escaped(line)));
    spans![&check.name, " ", outcome, source, command.unwrap_or_default()]
}

fn review(review: &AttestedReview) -> Vec<Line> {
    let decision = match review.decision {
        Decision::Approved if review.assurance == Assurance::SelfReported => "passed".into(),
        Decision::Approved => green(review.decision),
        Decision::Waived => yellow(review.decision),
        Decision::Rejected => red(review.decision),
    };
    let how = match review.assurance {
        Assurance::Verified => dim(format!(" at {}, proved by {}", review.time, review.proof)),
        Assurance::SelfReported => {
            spans![dim(format!(" at {}, ", review.time)), yellow("self-reported")]
        }
    };
    let first =
        spans![format!("\"{}\" ", review.title), decision, " by ", bold(&review.reviewer), how];
    let signed = review.signature.as_ref().map(|it| dim(format!("  signed with {}", it.key)));
    [first].into_iter().chain(signed).chain(report::block("  ", &review.note)).collect()
}
