//! The steps that wait for a person, and those that a person has just dealt with.

use gate_app::{
    ops::timeline::StepCounts,
    views::{StatusView, StepStatus},
};
use gate_schema::{NodeStatus, Result, RunReason, RunStatus};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, provider};
use crate::{
    Page, Reply, Visit, href,
    ui::{self, Tone},
};

const LISTED: usize = 200;

pub fn count(visit: &Visit) -> Result<usize> {
    let StepCounts { steps } = visit.call("timeline_count_steps", json!({}))?;
    Ok(steps.get(&NodeStatus::Review).copied().unwrap_or(0))
}

pub fn show(visit: &Visit) -> Result<Reply> {
    let status: StatusView = visit.call("project_status", json!({}))?;
    let among = |wanted: fn(&StepStatus) -> bool| {
        let mut steps: Vec<_> = status.steps.iter().filter(|step| wanted(step)).collect();
        steps.sort_by_key(|step| step.runs.iter().map(|run| run.finished_at).max());
        steps
    };
    let waiting = among(|it| it.step.status == NodeStatus::Review);
    let sent_back = among(|it| match it.step.status {
        NodeStatus::Running => it.runs.iter().any(|run| run.reason == RunReason::FollowUp),
        status => status == NodeStatus::Rejected,
    });
    let approved = among(|it| it.step.status == NodeStatus::Approved);
    let timeline = href::section(status.project.id, "timeline");
    let body = html! {
        div.stack {
            @if waiting.is_empty() {
                (ui::empty(
                    SECTION.icon,
                    "Nothing waits for review",
                    "A step comes here once its agent has finished, and Gate has run its checks.",
                    html! { a.button.primary href=(timeline) { "Start a step on the timeline" } },
                ))
            }
            (group(visit, "Waiting for you", &waiting))
            (group(visit, "Sent back", &sent_back))
            (group(visit, "Approved, and not yet merged", &approved))
        }
    };
    Ok(Page::new(SECTION.label, body).into())
}

fn group(visit: &Visit, title: &str, steps: &[&StepStatus]) -> Markup {
    let rows = html! {
        ul.rows.queue {
            @for step in steps.iter().take(LISTED) { (row(visit, step)) }
            @if steps.len() > LISTED {
                li.item.muted { "And " (ui::count(steps.len() - LISTED, "newer step")) ", which the timeline lists." }
            }
        }
    };
    html! { @if !steps.is_empty() { (ui::card(title, ui::badge(Tone::Neutral, steps.len()), rows)) } }
}

fn row(visit: &Visit, step: &StepStatus) -> Markup {
    let node = &step.step.node;
    let run = step.runs.iter().find(|run| run.status == RunStatus::Review).or(step.runs.first());
    html! {
        li { a.item href=(href::review(step.step.project_id, &node.id)) {
            (ui::status_icon(step.step.status)) span.key { (node.key) } span.grow.truncate { (node.title) }
            span.about {
                @for check in &step.failed_checks { (ui::badge(Tone::Bad, format!("{check} failed"))) }
                @if step.runs.len() > 1 && step.step.status == NodeStatus::Review {
                    (ui::badge(Tone::Accent, ui::count(step.runs.len(), "attempt")))
                } @else if let Some(run) = run {
                    span { (provider(run)) }
                    @if let Some(change) = run.change {
                        span { (ui::count(change.files, "file")) } (ui::change(change))
                    }
                }
                @if let Some(time) = run.and_then(|run| run.finished_at) { (ui::ago(time, visit.now)) }
            }
        } }
    }
}
