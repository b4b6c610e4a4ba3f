//! The timeline just after one event, and the control that chooses it.

use std::collections::HashMap;

use gate_app::{ops::history::Moment, views::StepStatus};
use gate_schema::{NodeStatus, Result, some_of};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, log::tile, review, tabs};
use crate::{
    Page, Reply, Visit, href,
    ui::{
        self, Icon, Status,
        records::{left_out, rows},
    },
};

const LISTED_STEPS: usize = 300;

/// With no `?event=`, it follows the newest.
pub fn show(visit: &Visit) -> Result<Reply> {
    let project = visit.project()?;
    let sequence = visit.query_as("event").unwrap_or(project.last_sequence);
    let asked = json!({ "sequence": sequence, "nodeId": visit.query("node") });
    let moment: Moment = visit.call("history_at", asked)?;
    let chosen =
        moment.status.steps.iter().find(|it| Some(&it.step.node.id) == moment.node_id.as_ref());
    let body = html! {
        div.stack {
            div.filters { (tabs(project.id, "history/at")) }
            (control(visit, &moment, project.last_sequence))
            div.then {
                (timeline(visit, &moment))
                div #review .stack {
                    @match chosen {
                        Some(step) => (review::render(step, &moment.attempts)),
                        None => (ui::card("The review then", html! {}, rows([], match visit.query("node") {
                            Some(_) => "That step was not in the timeline then. Choose another, or move on in time.",
                            None => "Choose a step to see its checks, its decisions and its diff as they were.",
                        }))),
                    }
                }
            }
        }
    };
    let now = html! { a.button href=(href::section(project.id, "timeline")) { "Back to now" } };
    Ok(Page::new(SECTION.label, body).actions(now).into())
}

fn control(visit: &Visit, moment: &Moment, last: u64) -> Markup {
    let event = &moment.event;
    let go = |sequence: Option<u64>, label: &str, key: &str, icon: Icon| {
        html! {
            @if let Some(sequence) = sequence {
                a.button.icon-only href=(visit.href_with(&[("event", &sequence.to_string())])) data-swap id={ "go-" (label) }
                    data-key=(key) aria-label=(label) title={ (label) " (" (key) ")" } { (icon) }
            } @else {
                button.button.icon-only type="button" disabled aria-label=(label) { (icon) }
            }
        }
    };
    html! {
        section #moment .card.pad.stack aria-label="The moment" {
            div.row {
                (go(moment.previous, "Earlier", "[", Icon("M9.5 4.5 6 8l3.5 3.5")))
                (go(moment.next, "Later", "]", Icon::ChevronRight))
                input #scrubber type="range" min="1" max=(last.max(event.sequence)) value=(event.sequence) aria-label="Event";
                span.count.nowrap { output for="scrubber" { (event.sequence) } " of " (last.max(event.sequence)) }
            }
            div.verdict {
                (tile(event))
                div.grow {
                    p { b { (event.text) } }
                    p.muted.small {
                        (ui::ago(event.time, visit.now)) " · " (event.r#type)
                        @if let Some(run) = event.run_id {
                            " · " a href=(href::run(moment.timeline.project_id, run)) { "Its run" }
                            " · " a href={ (href::section(moment.timeline.project_id, SECTION.name)) "?run=" (run) } { "All events of the run" }
                        }
                    }
                }
            }
            details.fold {
                summary { (Icon::ChevronRight) "The event as stored" }
                div.stack.tight {
                    dl.facts {
                        dt { "Time" } dd { (event.time) }
                        dt { "Actor" } dd { (event.actor_id) }
                        dt { "Proof" } dd { (event.proof) }
                        dt { "Hash" } dd { code { (event.hash) } }
                    }
                    pre.output { (moment.payload) }
                }
            }
        }
    }
}

fn timeline(visit: &Visit, moment: &Moment) -> Markup {
    let status = &moment.status;
    let milestones: HashMap<_, _> = status.milestones.iter().map(|it| (&it.node.id, it)).collect();
    // On a long timeline, the steps that had been worked on are the ones to see.
    let is_long = status.steps.len() > LISTED_STEPS;
    let steps = status.steps.iter().filter(|step| !is_long || !step.runs.is_empty());
    let mut steps: Vec<_> = steps.collect();
    steps.drain(..steps.len().saturating_sub(LISTED_STEPS));
    let groups = steps.chunk_by(|a, b| a.step.node.parent_id == b.step.node.parent_id).map(|group| {
        html! {
            @if let Some(milestone) = group[0].step.node.parent_id.as_ref().and_then(|id| milestones.get(id)) {
                div.item.heading { (Icon::Milestone) span.key { (milestone.node.key) } span.truncate { (milestone.node.title) } }
            }
            @for step in group { (row(visit, moment, step)) }
        }
    });
    let done = status.steps.iter().filter(|it| it.step.status.is_done()).count();
    let summary = html! {
        span.muted.small {
            (done) " of " (status.steps.len()) " approved"
            @if let Some(cost) = ui::cost(status.usage) { ", " (cost) " spent" }
        }
    };
    let none = if is_long {
        "No step had run by then."
    } else {
        "There were no steps yet. Move on in time."
    };
    let body =
        html! { div #steps { (rows(groups, none)) (left_out(status.steps.len(), steps.len())) } };
    ui::card("The timeline then", summary, body)
}

fn row(visit: &Visit, moment: &Moment, step: &StepStatus) -> Markup {
    let (node, status) = (&step.step.node, step.step.status);
    html! {
        a.item id={ "node-" (node.id) } href=(visit.href_with(&[("node", &node.id.0)])) data-swap data-row
            aria-current=[(moment.node_id.as_ref() == Some(&node.id)).then_some("true")] {
            (ui::status_icon(status)) span.key { (node.key) } span.grow.truncate { (node.title) }
            span.count.truncate.caption {
                @if status == NodeStatus::Planned && !step.waiting_for.is_empty() {
                    "After " (some_of(&step.waiting_for))
                } @else {
                    (Status::from(status).label)
                }
            }
        }
    }
}
