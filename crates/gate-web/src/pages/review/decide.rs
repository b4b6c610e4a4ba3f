//! Approving, waiving and requesting changes. Each names the commit on screen, and no other.

use gate_app::views::ReviewGateView;
use gate_schema::{Decision, ErrorCode, GateStatus, RunStatus};
use maud::{Markup, html};
use serde_json::json;

use super::{comments, step::Review};
use crate::ui::{self, Icon, Tone};

/// The blocking gates that cannot pass.
fn blocked<'a>(review: &Review<'a>) -> Vec<&'a ReviewGateView> {
    let gates = review.shown.gates.iter();
    let open =
        gates.filter(|view| view.gate.gate.blocking && view.gate.status != GateStatus::Waived);
    open.filter(|view| view.obstacle.is_some()).collect()
}

/// A waiver passes over evidence, and over nothing else.
fn can_waive(review: &Review) -> bool {
    let lacks_evidence = |view: &&ReviewGateView| {
        let code = view.obstacle.as_ref().map(|problem| problem.code);
        view.current_head == Some(review.run.head_sha)
            && matches!(code, Some(ErrorCode::CheckFailed | ErrorCode::StaleEvidence))
    };
    let blocked = blocked(review);
    review.run.status == RunStatus::Review
        && !blocked.is_empty()
        && blocked.iter().all(lacks_evidence)
}

pub fn buttons(review: &Review) -> Markup {
    let obstacle = blocked(review).first().and_then(|view| view.obstacle.as_ref());
    html! {
        @if review.is_open() {
            div #verdicts {
                button.button type="button" data-open="reject" data-key="r" { "Request changes" }
                @if !review.step.status.is_done() {
                    @if can_waive(review) { button.button type="button" data-open="waive" data-command="Waive and approve" { "Waive" } }
                    button.button.primary type="button" data-open="approve" data-key="a" disabled[obstacle.is_some()]
                        title=[obstacle.map(|problem| &problem.message)] { (Icon::Check) "Approve" }
                }
            }
        }
    }
}

/// Starts a run that follows this one.
pub fn go_on(review: &Review, operation: &str, label: &str) -> Markup {
    let input = json!({ "nodeId": review.run.node_id, "runId": review.run.id });
    html! { button.button.small type="button" data-op=(operation) data-input=(input) { (label) } }
}

pub fn dialogs(review: &Review) -> Markup {
    let (key, commit) = (&review.step.node.key, review.run.head_sha.short());
    html! {
        @if review.is_open() {
            (ui::dialog("reject", &format!("Request changes to {key}"), reject(review)))
            (ui::dialog("approve", &format!("Approve {key} at {commit}"), approve(review)))
            @if can_waive(review) { (ui::dialog("waive", &format!("Waive and approve {key} at {commit}"), waive(review))) }
        }
    }
}

fn reject(review: &Review) -> Markup {
    let is_wordless = review.discussion.drafts.is_empty() && blocked(review).is_empty();
    let fields = html! {
        @if review.step.status.is_done() { (ui::notice(Tone::Warning, "This withdraws the approval.", html! {})) }
        (ui::field("What should change", "", note(review, Decision::Rejected, is_wordless)))
        @if review.run.status == RunStatus::Review {
            label.choice {
                input type="checkbox" name="followUp" checked;
                span {
                    "Send it back to the agent"
                    span.field-help { "It goes on in the same worktree, with your note, your comments and the output of any failed check." }
                }
            }
        }
    };
    form(review, Decision::Rejected, fields, "Request changes")
}

fn approve(review: &Review) -> Markup {
    let fields = html! { (scope(review)) (ui::field("Note (optional)", "", note(review, Decision::Approved, false))) };
    form(review, Decision::Approved, fields, &format!("Approve {}", review.run.head_sha.short()))
}

fn waive(review: &Review) -> Markup {
    let fields = html! {
        @for problem in blocked(review).iter().flat_map(|view| &view.obstacle) { (ui::notice(Tone::Bad, &problem.message, html! {})) }
        (scope(review))
        (ui::field("Reason", "The log keeps it with the waiver.", note(review, Decision::Waived, true)))
    };
    form(review, Decision::Waived, fields, "Waive and approve")
}

fn scope(review: &Review) -> Markup {
    let (run, drafts) = (review.run, review.discussion.drafts.len());
    html! {
        p {
            "You approve exactly " (ui::commit(run.head_sha))
            @if let Some(change) = run.change { ": " (ui::count(change.files, "file")) ", " (ui::change(change)) } ". "
            @if !review.is_whole() { strong { "The page shows only how it differs from " (ui::commit(review.changes.from)) ". " } }
            @if drafts > 0 { "Pending comments are recorded, and no agent will act on them. " }
            span data-unviewed {}
        }
    }
}

fn note(review: &Review, decision: Decision, required: bool) -> Markup {
    let draft = format!("{decision}.{}", review.step.node.id);
    html! { textarea name="note" rows="3" maxlength="10000" required[required] autofocus data-draft=(draft) {} }
}

fn form(review: &Review, decision: Decision, fields: Markup, verb: &str) -> Markup {
    let run = review.run;
    let drafts: Vec<_> = review.discussion.drafts.iter().map(|draft| &draft.comment).collect();
    let input = json!({
        "nodeId": run.node_id, "runId": run.id, "headSha": run.head_sha, "decision": decision, "comments": drafts,
    });
    html! {
        form.stack data-op="step_decide" data-input=(input) {
            (fields)
            @if !drafts.is_empty() {
                div.stack.tight {
                    h3.section-title { "With " (ui::count(drafts.len(), "line comment")) }
                    ul.comments tabindex="0" { @for comment in &drafts { (comments::item(review, comment, html! {})) } }
                }
            }
            p.form-error data-unsaved hidden { "A comment that you have not added yet will be left out." }
            div.form-actions {
                button.button type="button" data-close { "Cancel" }
                button.button.primary { (verb) }
            }
        }
    }
}
