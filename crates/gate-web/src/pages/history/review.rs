//! A step's review as it once was. Nothing in it can be acted on.

use gate_app::{
    ops::history::PastAttempt,
    views::{ApprovalView, EvidenceView, ReviewGateView, StepStatus},
};
use gate_schema::{Decision, EvidenceState};
use maud::{Markup, html};

use crate::{
    href,
    ui::{
        self, Icon, Tone,
        records::{author, left_out, rows},
    },
};

const LISTED_FILES: usize = 100;

pub fn render(step: &StepStatus, attempts: &[PastAttempt]) -> Markup {
    let title = format!("The review of {} then", step.step.node.key);
    let card = |body| ui::card(&title, ui::status(step.step.status), body);
    html! {
        @if attempts.is_empty() { (card(rows([], "It had not run yet."))) }
        @for attempt in attempts {
            @let run = &attempt.run;
            (card(html! {
                div.rows.listing {
                    a.item href=(href::run(run.project_id, run.id)) {
                        (ui::status_icon(run.status))
                        span.grow { (ui::provider_name(&run.provider_kind)) ": " (run.summary) }
                        (ui::commit(run.head_sha))
                    }
                    @for each in &attempt.gates {
                        (gate(each, attempt.decisions.iter().find(|it| it.gate_id == each.gate.gate.id)))
                    }
                    (diff(attempt))
                }
            }))
        }
    }
}

fn gate(view: &ReviewGateView, decision: Option<&ApprovalView>) -> Markup {
    html! {
        div.pad.stack.tight {
            div.row { span.muted { (Icon::Shield) } b.grow.keep-lines { (view.gate.gate.title) } (ui::status(view.gate.status)) }
            @for each in view.latest_evidence.iter().chain(&view.claim) { (evidence(each)) }
            @if let Some(decided) = decision {
                @let verb = match decided.decision {
                    Decision::Approved => "Approved",
                    Decision::Rejected => "Changes requested",
                    Decision::Waived => "Waived",
                };
                p.muted { (verb) " by " (author(&decided.actor_id)) "." }
                @if !decided.note.is_empty() { (ui::markdown(&decided.note)) }
                @for comment in &decided.comments {
                    p.keep-lines { code { (comment.path) ":" (comment.line) } " " (comment.body) }
                }
            }
        }
    }
}

fn evidence(evidence: &EvidenceView) -> Markup {
    let (tone, label) = match (evidence.verified, evidence.failed) {
        (true, false) => (Tone::Good, "Gate ran it: passed"),
        (true, true) => (Tone::Bad, "Gate ran it: failed"),
        (false, false) => (Tone::Neutral, "Claimed, not verified"),
        (false, true) => (Tone::Warning, "Claimed to fail"),
    };
    html! {
        details.fold {
            summary {
                (Icon::ChevronRight) (ui::badge(tone, label))
                @if evidence.status == EvidenceState::Stale { (ui::badge(Tone::Warning, "Stale")) }
                code.truncate { (evidence.command.as_ref().unwrap_or(&evidence.kind)) }
            }
            pre.output { @if evidence.output.is_empty() { "No output." } @else { (ui::plain(&evidence.output)) } }
        }
    }
}

fn diff(attempt: &PastAttempt) -> Markup {
    let Some(files) = &attempt.files else {
        return html! { p.pad.muted { "The repository no longer has this run's commits, so there is no diff." } };
    };
    html! {
        @for file in files.iter().take(LISTED_FILES) {
            div.item {
                span.muted { (Icon::File) } code.grow.truncate { (file.path) }
                span.change { span.added { "+" (file.additions) } " " span.removed { "−" (file.deletions) } }
            }
        }
        (left_out(files.len(), LISTED_FILES))
        @if !files.is_empty() {
            details.fold.past-diff {
                summary.item { (Icon::ChevronRight) "The diff" }
                (ui::patch(&attempt.patch))
                @if attempt.patch_truncated { p.left-out { "The rest is left out." } }
            }
        }
    }
}
