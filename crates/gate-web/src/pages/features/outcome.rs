//! What a plan would do to the timeline, or has done.

use std::collections::HashSet;

use gate_app::{
    planning::{PlanChanges, PlanStatus, PlanView},
    views::{EdgeView, GateView, NodeView, TimelineView},
};
use gate_schema::{GateStatus, Node, NodeId, NodeStatus, Result};
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Visit, href,
    pages::timeline::draft::preview,
    ui::{self, records::rows},
};

pub fn render(visit: &Visit, plan: &PlanView) -> Result<Markup> {
    if plan.summary.status == PlanStatus::Accepted {
        return Ok(in_timeline(plan));
    }
    let Some(changes) = plan.changes.as_ref().filter(|changes| changes.problem.is_none()) else {
        let (mut graph, produced) = (plan.draft.graph.clone(), &plan.provenance.produced_node_ids);
        let touched = milestones_of(&[&graph], &produced.iter().collect());
        keep_within(&mut graph, &touched);
        return Ok(preview(visit, &graph, &graph));
    };
    let mut before: TimelineView = visit.call("timeline_get", json!({}))?;
    let mut after = applied(&before, changes);
    let nodes = changes.added.nodes.iter().chain(&changes.removed.nodes).map(|node| &node.id);
    let freed = changes.removed.edges.iter().map(|edge| &edge.to_node_id);
    let touched = milestones_of(&[&before, &after], &nodes.chain(freed).collect());
    keep_within(&mut before, &touched);
    keep_within(&mut after, &touched);
    Ok(preview(visit, &before, &after))
}

fn in_timeline(plan: &PlanView) -> Markup {
    let nodes = plan.nodes.iter().map(|node| {
        html! {
            a.item.heading[node.parent_id.is_none()] href=(href::node(plan.summary.project_id, &node.id)) {
                (ui::status_icon(node.status)) span.key { (node.key) } span.truncate { (node.title) }
            }
        }
    });
    ui::card("In the timeline", html! {}, rows(nodes, "Its steps have since left the timeline."))
}

fn applied(
    current: &TimelineView,
    PlanChanges { added, removed, .. }: &PlanChanges,
) -> TimelineView {
    let (mut graph, project_id, added) = (current.clone(), current.project_id, added.clone());
    graph.nodes.retain(|view| removed.nodes.iter().all(|node| node.id != view.node.id));
    graph.edges.retain(|view| removed.edges.iter().all(|edge| edge.id != view.edge.id));
    graph.gates.retain(|view| removed.gates.iter().all(|gate| gate.id != view.gate.id));
    let node = |node| NodeView { node, project_id, status: NodeStatus::Planned, hold: None };
    let gate = |gate| GateView { gate, project_id, status: GateStatus::Pending };
    graph.nodes.extend(added.nodes.into_iter().map(node));
    graph.edges.extend(added.edges.into_iter().map(|edge| EdgeView { edge, project_id }));
    graph.gates.extend(added.gates.into_iter().map(gate));
    graph
}

fn milestone(node: &Node) -> &NodeId {
    node.parent_id.as_ref().unwrap_or(&node.id)
}

fn milestones_of(graphs: &[&TimelineView], ids: &HashSet<&NodeId>) -> HashSet<NodeId> {
    let nodes = graphs.iter().flat_map(|graph| &graph.nodes).map(|view| &view.node);
    nodes.filter(|node| ids.contains(&node.id)).map(|node| milestone(node).clone()).collect()
}

/// The rest of the timeline would only bury the plan.
fn keep_within(graph: &mut TimelineView, milestones: &HashSet<NodeId>) {
    graph.nodes.retain(|view| milestones.contains(milestone(&view.node)));
}
