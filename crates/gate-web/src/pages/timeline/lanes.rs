//! The graph: a lane for each milestone. A prerequisite from another lane is a small stub.

use std::collections::{HashMap, HashSet};

use gate_app::views::NodeView;
use gate_schema::{NodeId, NodeKind};
use maud::{Markup, html};

use super::{layout::lay_out, plan::Plan, standing};
use crate::ui::{self, Icon, Tone};

const CARD: (f64, f64) = (212.0, 84.0);
const STUB: (f64, f64) = (84.0, 26.0);
/// Past these a drawing is slow to make, and too tangled to read.
const LANE_STEPS: usize = 60;
const LANE_EDGES: usize = 120;
const LANE_SPAN: usize = 240;
const PAGE_STEPS: usize = 150;
/// Of a milestone's own prerequisites, in its heading.
const NAMED_PREREQUISITES: usize = 4;

pub fn render(plan: &Plan) -> Markup {
    let drawn = choose_drawn(plan);
    let folded: Vec<_> = plan.milestones().filter(|view| !drawn.contains(&view.node.id)).collect();
    let hidden: usize = folded.iter().map(|view| plan.steps(&view.node.id).len()).sum();
    html! {
        @if !folded.is_empty() {
            (ui::notice(Tone::Neutral, format!(
                "Folded {} with {}, to keep the graph readable. Open one to see its steps.",
                ui::count(folded.len(), "milestone"), ui::count(hidden, "step"),
            ), html! {}))
        }
        div #lanes .lanes {
            @for milestone in plan.milestones() {
                (lane(plan, milestone, drawn.contains(&milestone.node.id)))
            }
        }
    }
}

/// The milestone that was asked for comes first, then those under way, and finished ones last.
fn choose_drawn<'a>(plan: &Plan<'a>) -> HashSet<&'a NodeId> {
    let mut milestones: Vec<_> = plan.milestones().collect();
    milestones.sort_by_cached_key(|view| {
        (!is_asked_for(plan, view), view.status.is_done(), view.status == Default::default())
    });
    let mut room = PAGE_STEPS;
    milestones.retain(|view| {
        let steps = plan.steps(&view.node.id).len();
        let fits = steps <= room && is_drawable(plan, view);
        room -= if fits { steps } else { 0 };
        fits
    });
    milestones.into_iter().map(|view| &view.node.id).collect()
}

fn is_asked_for(plan: &Plan, milestone: &NodeView) -> bool {
    let id = &milestone.node.id;
    plan.visit.query("milestone") == Some(&id.0)
        || plan.steps(id).iter().any(|step| plan.is_selected(&step.node.id))
}

fn is_drawable(plan: &Plan, milestone: &NodeView) -> bool {
    let steps = plan.steps(&milestone.node.id);
    if steps.len() > LANE_STEPS {
        return false;
    }
    let edges = edges_into(plan, &milestone.node.id, steps);
    edges.len() <= LANE_EDGES && total_span(&edges) <= LANE_SPAN
}

type Edge<'a> = (&'a NodeView, &'a NodeView);

fn edges_into<'a>(plan: &Plan<'a>, milestone: &NodeId, steps: &[&'a NodeView]) -> Vec<Edge<'a>> {
    let into = |to: &&'a NodeView| {
        let to = *to;
        plan.prerequisites(&to.node.id).into_iter().map(move |from| (from, to))
    };
    // An edge from a step's own milestone only restates that one holds the other.
    steps.iter().flat_map(into).filter(|(from, _)| from.node.id != *milestone).collect()
}

/// How many columns the edges cross in all, which is what the time of a layout grows with.
fn total_span(edges: &[Edge]) -> usize {
    let mut columns = HashMap::<&NodeId, usize>::new();
    let mut span = 0;
    // No chain of a lane is longer than this.
    for _ in 0..=LANE_STEPS {
        let before = columns.clone();
        span = 0;
        for (from, to) in edges {
            let start = columns.get(&from.node.id).copied().unwrap_or(0);
            let end = columns.entry(&to.node.id).or_default();
            *end = (*end).max(start + 1);
            span += *end - start;
        }
        if columns == before {
            break;
        }
    }
    span
}

fn lane(plan: &Plan, milestone: &NodeView, is_drawn: bool) -> Markup {
    let (node, steps) = (&milestone.node, plan.steps(&milestone.node.id));
    let done = steps.iter().filter(|step| step.status.is_done()).count();
    let before = plan.prerequisites(&node.id);
    let unfold = || {
        let view = if is_drawable(plan, milestone) { "" } else { "list" };
        plan.visit.href_with(&[("milestone", &node.id.0), ("view", view)])
    };
    html! {
        section.lane id={ "lane-" (node.id) } {
            header.lane-head {
                h2.grow {
                    a.row href=[plan.href(&node.id)] data-swap[plan.changes.is_none()]
                        aria-current=[plan.is_selected(&node.id).then_some("true")] {
                        (Icon::Milestone) span.key { (node.key) } span.truncate { (node.title) }
                        (marks(plan, milestone))
                    }
                }
                @if !before.is_empty() {
                    span.row.muted.small.wide-only {
                        "after"
                        @for view in before.iter().take(NAMED_PREREQUISITES) { (stub(plan, view)) }
                        @if before.len() > NAMED_PREREQUISITES { "+" (before.len() - NAMED_PREREQUISITES) }
                    }
                }
                @if plan.changes.is_some() {
                    span.count { (ui::count(steps.len(), "step")) }
                } @else {
                    span.count { (done) "/" (steps.len()) }
                    progress value=(done) max=(steps.len().max(1)) aria-label="Steps approved" {}
                }
                @if !is_drawn {
                    a.button.small href=(unfold()) data-swap aria-label={ "Open " (node.key) } { "Open" }
                }
            }
            @if is_drawn { (drawing(plan, &node.id)) }
        }
    }
}

fn drawing(plan: &Plan, milestone: &NodeId) -> Markup {
    let steps = plan.steps(milestone);
    let edges = edges_into(plan, milestone, steps);
    let (mut joined, mut places) = (Vec::new(), HashMap::new());
    for view in edges.iter().flat_map(|(from, to)| [*from, *to]) {
        places.entry(&view.node.id).or_insert_with(|| {
            joined.push(view);
            joined.len() - 1
        });
    }
    let is_own = |view: &NodeView| view.node.parent_id.as_ref() == Some(milestone);
    let sizes: Vec<_> = joined.iter().map(|view| if is_own(view) { CARD } else { STUB }).collect();
    let ends: Vec<_> =
        edges.iter().map(|(from, to)| (places[&from.node.id], places[&to.node.id])).collect();
    let loose: Vec<_> = steps.iter().filter(|step| !places.contains_key(&step.node.id)).collect();
    html! {
        div.lane-body tabindex=[plan.changes.is_some().then_some(0)] {
            @if !edges.is_empty() {
                @let layout = lay_out(&sizes, &ends);
                svg.graph width=(layout.width) height=(layout.height) {
                    @for ((from, to), path) in edges.iter().zip(&layout.paths) {
                        path.edge.met[from.status.is_done()]
                            .near[plan.is_selected(&from.node.id) || plan.is_selected(&to.node.id)] d=(path) {}
                    }
                    @for (view, at) in joined.iter().zip(&layout.boxes) {
                        foreignObject id={ "box-" (milestone) "-" (view.node.id) } x=(at.x) y=(at.y)
                            width=(at.width) height=(at.height) {
                            @if is_own(view) { (card(plan, view)) } @else { (stub(plan, view)) }
                        }
                    }
                }
            }
            @if !loose.is_empty() { div.loose-steps { @for step in loose { (card(plan, step)) } } }
            @if steps.is_empty() { p.muted { "No steps yet." } }
        }
    }
}

fn card(plan: &Plan, view: &NodeView) -> Markup {
    let (node, gates) = (&view.node, plan.gates(&view.node.id));
    html! {
        a.step-card id={ "node-" (node.id) } href=[plan.href(&node.id)] data-swap[plan.changes.is_none()]
            data-status=(view.status) aria-current=[plan.is_selected(&node.id).then_some("true")] {
            span.row.small {
                @if let Some(step) = plan.standing(&node.id) {
                    @let (tone, caption) = standing::caption(step);
                    (ui::status_icon(plan.status(view))) span.key { (node.key) }
                    span class={ "grow truncate toned " (tone) } title=(caption) { (caption) }
                } @else {
                    span.key.grow { (node.key) }
                }
                (marks(plan, view))
            }
            span.step-foot {
                span.step-title title=(node.title) { (node.title) }
                (standing::gate_tally(gates))
            }
        }
    }
}

fn stub(plan: &Plan, view: &NodeView) -> Markup {
    html! {
        a.stub href=[plan.href(&view.node.id)] data-swap[plan.changes.is_none()] title=(view.node.title) {
            @if plan.changes.is_none() { (ui::status_icon(plan.status(view))) }
            @else if view.node.kind == NodeKind::Milestone { (Icon::Milestone) }
            span.truncate { (view.node.key) }
        }
    }
}

/// A lock, an agent's edit, and what a draft does to it.
pub fn marks(plan: &Plan, view: &NodeView) -> Markup {
    let change = plan.changes.as_ref().and_then(|changes| changes.get(&view.node.id));
    html! {
        @if view.node.locked { span.flag role="img" aria-label="Locked" title="Locked" { (Icon::Lock) } }
        @if let Some(change) = change {
            (change.badge())
        } @else if let Some(edit) = view.node.agent_edit {
            @let words = format!("An agent {edit} this");
            span.flag.tone-warning role="img" aria-label=(words) title=(words) { (Icon::Spark) }
        }
    }
}
