//! Where a step stands, and why, in words.

use gate_app::views::{GateView, StepStatus};
use gate_schema::{NodeStatus, some_of};
use maud::{Markup, html};

use crate::ui::{Icon, Status, Tone};

/// Whether only a start is lacking.
pub fn is_ready(step: &StepStatus) -> bool {
    shown_status(step) == NodeStatus::Ready
}

/// Readiness is not stored: a planned step that waits for nothing is ready.
pub fn shown_status(step: &StepStatus) -> NodeStatus {
    match step.step.status {
        NodeStatus::Planned if step.waiting_for.is_empty() => NodeStatus::Ready,
        status => status,
    }
}

/// What holds it up, or else its status.
pub fn caption(step: &StepStatus) -> (Tone, String) {
    let Status { label, tone, .. } = shown_status(step).into();
    match (step.step.status, &step.step.hold) {
        (_, Some(hold)) => (Tone::Warning, hold.message.clone()),
        (NodeStatus::Planned | NodeStatus::Blocked, _) if !step.waiting_for.is_empty() => {
            match &step.waiting_for[..] {
                few @ ([_] | [_, _]) => (tone, format!("Waits for {}", some_of(few))),
                many => (tone, format!("Waits for {} steps", many.len())),
            }
        }
        (NodeStatus::Review, _) if !step.failed_checks.is_empty() => {
            (Tone::Bad, format!("Check failed: {}", some_of(&step.failed_checks)))
        }
        _ => (tone, label.to_owned()),
    }
}

/// How many of a node's gates have been passed.
pub fn gate_tally(gates: &[&GateView]) -> Markup {
    let passed = gates.iter().filter(|view| view.status.is_satisfied()).count();
    let told = gates.iter().map(|view| format!("{}: {}", view.gate.title, view.status));
    html! {
        @if !gates.is_empty() {
            span.gate-tally.tone-good[passed == gates.len()].tone-neutral[passed < gates.len()]
                title=(some_of(&told.collect::<Vec<_>>())) {
                (Icon::Shield) (passed) "/" (gates.len()) span.visually-hidden { " gates passed" }
            }
        }
    }
}
