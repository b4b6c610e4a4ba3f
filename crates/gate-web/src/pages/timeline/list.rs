//! The steps as rows, under their milestones.

use gate_app::views::NodeView;
use gate_schema::{NodeId, NodeStatus, Usage};
use maud::{Markup, html};

use super::{lanes::marks, plan::Plan, standing};
use crate::ui::{self, Icon};

const PAGE_ROWS: usize = 200;

pub fn render(plan: &Plan) -> Markup {
    let visit = plan.visit;
    let only = visit.query("milestone").and_then(|id| plan.node(&NodeId(id.to_owned())));
    let status = visit.query("status").and_then(NodeStatus::from_word);
    let words = visit.query("q").unwrap_or_default().to_lowercase();
    let matches = |step: &&&NodeView| {
        let text = format!("{} {}", step.node.key, step.node.title).to_lowercase();
        status.is_none_or(|status| plan.status(step) == status)
            && words.split_whitespace().all(|word| text.contains(word))
    };
    let milestones =
        plan.milestones().filter(|it| only.is_none_or(|only| only.node.id == it.node.id));
    let steps: Vec<_> = milestones.flat_map(|it| plan.steps(&it.node.id)).filter(matches).collect();
    let from = visit.query_as("from").filter(|from| *from < steps.len()).unwrap_or(0);
    let to = steps.len().min(from + PAGE_ROWS);
    let page = |from: usize| visit.href_with(&[("from", &from.to_string())]);
    html! {
        form #filter .row data-swap role="search" {
            input type="search" name="q" value=[visit.query("q")] placeholder="Filter by key or title"
                aria-label="Filter the steps" data-key="/" autocomplete="off";
            input type="hidden" name="from";
            @if let Some(only) = only {
                a.button href=(visit.href_with(&[("milestone", "")])) data-swap { "Only " (only.node.key) (Icon::Close) }
            }
        }
        div #steps .card.rows.step-list {
            @for group in steps[from..to].chunk_by(|a, b| a.node.parent_id == b.node.parent_id) {
                @if let Some(milestone) = group[0].node.parent_id.as_ref().and_then(|id| plan.node(id)) {
                    a.item.group id={ "lane-" (milestone.node.id) } href=[plan.href(&milestone.node.id)]
                        data-swap[plan.changes.is_none()] {
                        (Icon::Milestone) span.key { (milestone.node.key) } b.truncate { (milestone.node.title) }
                    }
                }
                @for step in group { (row(plan, step)) }
            }
            @if steps.is_empty() { p.pad.muted { "No step matches." } }
        }
        @if steps.len() > PAGE_ROWS {
            div.row {
                span.muted.grow { "Showing " (from + 1) " to " (to) " of " (ui::count(steps.len(), "step")) "." }
                @if from > 0 { a.button href=(page(from.saturating_sub(PAGE_ROWS))) { "Previous" } }
                @if to < steps.len() { a.button href=(page(to)) { "Next" } }
            }
        }
    }
}

fn row(plan: &Plan, view: &NodeView) -> Markup {
    let node = &view.node;
    html! {
        a.item.step-row id={ "node-" (node.id) } href=[plan.href(&node.id)] data-swap[plan.changes.is_none()]
            aria-current=[plan.is_selected(&node.id).then_some("true")] {
            (ui::status_icon(plan.status(view)))
            span.key { (node.key) }
            span.row.grow { span.truncate { (node.title) } (marks(plan, view)) }
            @if let Some(step) = plan.standing(&node.id) {
                @let (tone, caption) = standing::caption(step);
                @let usage = step.providers.iter().fold(Usage::default(), |sum, it| sum.plus(it.usage));
                span.count.wide-only { (ui::cost(usage).unwrap_or_default()) }
                span class={ "caption truncate small toned wide-only " (tone) } { (caption) }
            }
            (standing::gate_tally(plan.gates(&node.id)))
        }
    }
}
