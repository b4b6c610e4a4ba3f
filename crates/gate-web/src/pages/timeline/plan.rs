//! A graph, indexed for drawing.

use std::collections::HashMap;

use gate_app::views::{EdgeView, GateView, NodeView, StatusView, StepStatus, TimelineView};
use gate_schema::{NodeId, NodeKind, NodeStatus};

use super::{changes::Change, standing};
use crate::Visit;

type ByNode<'a, T> = HashMap<&'a NodeId, T>;

pub struct Plan<'a> {
    pub visit: &'a Visit<'a>,
    pub graph: &'a TimelineView,
    /// What a draft does to its nodes. None if this is the timeline itself.
    pub changes: Option<ByNode<'a, &'a Change<'a>>>,
    nodes: ByNode<'a, &'a NodeView>,
    steps: ByNode<'a, Vec<&'a NodeView>>,
    edges_into: ByNode<'a, Vec<&'a EdgeView>>,
    gates: ByNode<'a, Vec<&'a GateView>>,
    standings: ByNode<'a, &'a StepStatus>,
}

impl<'a> Plan<'a> {
    pub fn live(visit: &'a Visit<'a>, graph: &'a TimelineView, status: &'a StatusView) -> Self {
        let standings = status.steps.iter().map(|step| (&step.step.node.id, step)).collect();
        Self { standings, ..Self::of(visit, graph) }
    }

    pub fn drafted(visit: &'a Visit<'a>, graph: &'a TimelineView, changes: &'a [Change]) -> Self {
        let changes = changes.iter().map(|change| (&change.node.id, change)).collect();
        Self { changes: Some(changes), ..Self::of(visit, graph) }
    }

    fn of(visit: &'a Visit<'a>, graph: &'a TimelineView) -> Self {
        Self {
            visit,
            graph,
            changes: None,
            nodes: graph.nodes.iter().map(|view| (&view.node.id, view)).collect(),
            steps: grouped(&graph.nodes, |view| view.node.parent_id.as_ref()),
            edges_into: grouped(&graph.edges, |view| Some(&view.edge.to_node_id)),
            gates: grouped(&graph.gates, |view| Some(&view.gate.node_id)),
            standings: HashMap::new(),
        }
    }

    pub fn node(&self, id: &NodeId) -> Option<&'a NodeView> {
        self.nodes.get(id).copied()
    }

    pub fn milestones(&self) -> impl Iterator<Item = &'a NodeView> + use<'a> {
        self.graph.nodes.iter().filter(|view| view.node.kind == NodeKind::Milestone)
    }

    pub fn steps(&self, milestone: &NodeId) -> &[&'a NodeView] {
        self.steps.get(milestone).map_or(&[], Vec::as_slice)
    }

    pub fn gates(&self, id: &NodeId) -> &[&'a GateView] {
        self.gates.get(id).map_or(&[], Vec::as_slice)
    }

    /// The nodes that have an edge into this one, each once.
    pub fn prerequisites(&self, id: &NodeId) -> Vec<&'a NodeView> {
        let edges = self.edges_into.get(id).into_iter().flatten();
        let mut nodes: Vec<_> =
            edges.filter_map(|view| self.node(&view.edge.from_node_id)).collect();
        nodes.sort_by_key(|view| &view.node.key);
        nodes.dedup_by_key(|view| &view.node.key);
        nodes
    }

    /// None for a milestone, and in a draft.
    pub fn standing(&self, id: &NodeId) -> Option<&'a StepStatus> {
        self.standings.get(id).copied()
    }

    pub fn status(&self, view: &NodeView) -> NodeStatus {
        self.standing(&view.node.id).map_or(view.status, standing::shown_status)
    }

    pub fn agent_edits(&self) -> usize {
        self.graph.nodes.iter().filter(|view| view.node.agent_edit.is_some()).count()
    }

    pub fn is_selected(&self, id: &NodeId) -> bool {
        self.visit.query("node") == Some(&id.0)
    }

    /// This page, with the node selected. A draft's nodes cannot be.
    pub fn href(&self, id: &NodeId) -> Option<String> {
        self.changes.is_none().then(|| self.visit.href_with(&[("node", &id.0)]))
    }
}

fn grouped<'a, T>(
    items: &'a [T],
    node: impl Fn(&'a T) -> Option<&'a NodeId>,
) -> ByNode<'a, Vec<&'a T>> {
    let mut groups = ByNode::<Vec<_>>::new();
    for (id, item) in items.iter().filter_map(|item| Some((node(item)?, item))) {
        groups.entry(id).or_default().push(item);
    }
    groups
}
