//! A plan's nodes, which join the timeline and leave the rest of it as it is.

use std::collections::{BTreeMap, BTreeSet};

use gate_schema::{
    Edge, EdgeId, EdgeType, Error, ErrorCode, GateId, Graph, Hash, Node, NodeId, NodeKind,
    NodeStatus, Result, Text,
    events::{DraftProposed, TimelineReplaced},
};

use super::{
    GraphInput, NewId, NodeInput, cycle,
    derive::add_derived_gates,
    draft::{read_answer, stays},
    input::{MAX_EDGES, MAX_GATES, MAX_NODES},
    keys,
    replace::install,
};
use crate::State;

/// The milestone under which an expansion's steps are checked, before they move to the real one.
const STAND_IN: &str = "(the milestone)";

#[derive(Clone, Debug)]
pub struct Addition {
    /// For an expansion, the milestone that gets the steps. Any other plan brings its own.
    pub milestone: Option<NodeId>,
    /// The nodes of earlier plans for the same thing. Those that have not been worked on make way.
    pub replaces: BTreeSet<NodeId>,
}

impl Addition {
    /// The draft that a provider's answer makes: its own nodes, and for an expansion the timeline too.
    /// With it come the ids of its own.
    pub fn draft(
        &self,
        state: State,
        answer: &GraphInput,
        new_id: NewId,
    ) -> Result<(Graph, Vec<NodeId>)> {
        let answer = if self.milestone.is_some() { &steps_alone(answer)? } else { answer };
        let mut added = read_answer(state, answer, &Graph::default(), new_id)?;
        renew_ids(&mut added, new_id);
        if let Some(milestone) = &self.milestone {
            added.nodes.retain(|node| node.kind == NodeKind::Step);
            added.nodes.iter_mut().for_each(|node| node.parent_id = Some(milestone.clone()));
        }
        let own = ids(&added);
        let mut graph = self.joined(state, &state.timeline().graph()?, added)?;
        if self.milestone.is_none() {
            retain(&mut graph, |id| own.contains(id));
        }
        add_derived_gates(&mut graph)?;
        let in_order =
            graph.nodes.iter().map(|node| node.id.clone()).filter(|id| own.contains(id)).collect();
        Ok((graph, in_order))
    }

    /// Adds the `produced` nodes of a draft to the timeline as it is now, as a person's change.
    pub(crate) fn join(
        &self,
        state: State,
        draft: DraftProposed,
        produced: &[NodeId],
    ) -> Result<TimelineReplaced> {
        let (mut added, old) = (draft.graph, state.timeline().graph()?);
        let produced: BTreeSet<_> = produced.iter().collect();
        retain(&mut added, |id| produced.contains(id));
        added.gates.retain(|gate| !gate.is_derived());
        install(state, true, &old, self.joined(state, &old, added)?, Some(draft.draft_id))
    }

    /// The timeline without the nodes that make way, and without derived gates.
    pub fn remaining(&self, state: State, mut timeline: Graph) -> Result<Graph> {
        let mut leaving = BTreeSet::new();
        for node in timeline.nodes.iter().filter(|node| self.replaces.contains(&node.id)) {
            leaving.extend((!stays(state, node)?).then(|| node.id.clone()));
        }
        let staying = timeline.nodes.iter().filter(|node| !leaving.contains(&node.id));
        let needed: Vec<_> = staying.filter_map(|node| node.parent_id.clone()).collect();
        needed.iter().for_each(|milestone| _ = leaving.remove(milestone));
        retain(&mut timeline, |id| !leaving.contains(id));
        timeline.gates.retain(|gate| !gate.is_derived());
        Ok(timeline)
    }

    /// The edges that put new steps where the replaced ones were: from the work that is kept, and
    /// to whatever waited for a node that has gone.
    fn links(
        &self,
        state: State,
        old: &Graph,
        remaining: &Graph,
        added: &Graph,
    ) -> Result<(Vec<Edge>, Vec<Edge>)> {
        let (staying, mut kept, mut waiting) = (ids(remaining), BTreeSet::new(), BTreeSet::new());
        for id in steps(remaining).filter(|id| self.replaces.contains(id)) {
            kept.extend((state.step_status(id)? != NodeStatus::Cancelled).then_some(id));
        }
        for edge in old.edges.iter().filter(|edge| !staying.contains(&edge.from_node_id)) {
            let (to, is_new_milestone) =
                (&edge.to_node_id, Some(&edge.to_node_id) == self.milestone.as_ref());
            let still_waits = staying.contains(to)
                && !is_new_milestone
                && !kept.contains(to)
                && !state.runs().has_run(to)?;
            waiting.extend(still_waits.then_some(to));
        }
        let first =
            steps(added).filter(|id| !added.edges.iter().any(|edge| edge.to_node_id == **id));
        let last =
            steps(added).filter(|id| !added.edges.iter().any(|edge| edge.from_node_id == **id));
        let edge = |from: &NodeId, to: &NodeId| Edge {
            id: EdgeId(format!("{:.32}", Hash::of(format!("{from}\n{to}").as_bytes()).to_string())),
            from_node_id: from.clone(),
            to_node_id: to.clone(),
            r#type: EdgeType::DependsOn,
        };
        Ok((
            first.flat_map(|to| kept.iter().map(|from| edge(from, to))).collect(),
            last.flat_map(|from| waiting.iter().map(|to| edge(from, to))).collect(),
        ))
    }

    fn joined(&self, state: State, old: &Graph, mut added: Graph) -> Result<Graph> {
        let conflict = |message| Err(Error::new(ErrorCode::ExpansionConflict, message));
        let mut graph = self.remaining(state, old.clone())?;
        let own = ids(&added);
        if let Some(Node { id, key, .. }) = old.nodes.iter().find(|node| own.contains(&node.id)) {
            return conflict(format!("The plan's id {id} now belongs to {key}."));
        }
        added.nodes.sort_by_key(|node| node.ordinal);
        let last = graph.nodes.iter().map(|node| node.ordinal).max().unwrap_or(-1);
        for (node, place) in added.nodes.iter_mut().zip(1..) {
            node.ordinal = last.saturating_add(place);
        }
        match &self.milestone {
            None => keys::make_unique(&mut added.nodes, &graph.nodes),
            Some(id) => match graph
                .nodes
                .iter()
                .find(|node| node.id == *id && node.kind == NodeKind::Milestone)
            {
                Some(milestone) => keys::count_on(&mut added.nodes, milestone, &graph.nodes),
                None => {
                    return conflict(format!("The milestone {id} is no longer in the timeline."));
                }
            },
        }
        let (before, after) = self.links(state, old, &graph, &added)?;
        graph.nodes.append(&mut added.nodes);
        graph.edges.extend(added.edges.into_iter().chain(before));
        graph.gates.append(&mut added.gates);
        let with_after = [&graph.edges[..], &after].concat();
        // Kept work may itself wait for what waited for a removed step.
        if cycle::refuse(&graph.nodes, &with_after).is_ok() {
            graph.edges = with_after;
        }
        cycle::refuse(&graph.nodes, &graph.edges)?;
        let sizes = [
            ("nodes", graph.nodes.len(), MAX_NODES),
            ("edges", graph.edges.len(), MAX_EDGES),
            ("gates", graph.gates.len(), MAX_GATES),
        ];
        match sizes.into_iter().find(|(_, size, limit)| size > limit) {
            Some((list, size, limit)) => Err(Error::invalid(
                list,
                format!("the timeline would have {size}, and the limit is {limit}"),
            )
            .hint("Remove some steps that have not run, or make a smaller plan.")),
            None => Ok(graph),
        }
    }
}

/// An answer's steps under one milestone, with the edges and gates among them.
fn steps_alone(answer: &GraphInput) -> Result<GraphInput> {
    let mut own = answer.clone();
    own.nodes.0.retain(|node| node.kind == NodeKind::Step);
    let first = own
        .nodes
        .first()
        .ok_or_else(|| Error::invalid("nodes", "an expansion needs at least one step"))?;
    let name = Text::new(STAND_IN).map_err(Error::internal)?;
    let milestone = NodeInput {
        id: Some(name.clone()),
        key: name,
        kind: NodeKind::Milestone,
        parent_id: None,
        ..first.clone()
    };
    let parent = Text::new(STAND_IN).map_err(Error::internal)?;
    own.nodes.0.iter_mut().for_each(|step| step.parent_id = Some(parent.clone()));
    let steps: BTreeSet<_> = own.nodes.iter().filter_map(|node| node.id.as_deref()).collect();
    own.edges
        .0
        .retain(|edge| steps.contains(&*edge.from_node_id) && steps.contains(&*edge.to_node_id));
    own.gates.0.retain(|gate| steps.contains(&*gate.node_id));
    own.nodes.0.push(milestone);
    Ok(own)
}

/// Providers choose the same ids for every plan.
fn renew_ids(graph: &mut Graph, new_id: NewId) {
    let new: BTreeMap<_, _> =
        graph.nodes.iter().map(|node| (node.id.clone(), NodeId(new_id().to_string()))).collect();
    let renew = |id: &mut NodeId| new.get(id).into_iter().for_each(|new| id.clone_from(new));
    for node in &mut graph.nodes {
        renew(&mut node.id);
        node.parent_id.iter_mut().for_each(renew);
    }
    for edge in &mut graph.edges {
        edge.id = EdgeId(new_id().to_string());
        renew(&mut edge.from_node_id);
        renew(&mut edge.to_node_id);
    }
    for gate in &mut graph.gates {
        gate.id = GateId(new_id().to_string());
        renew(&mut gate.node_id);
    }
}

fn steps(graph: &Graph) -> impl Iterator<Item = &NodeId> {
    graph.nodes.iter().filter(|node| node.kind == NodeKind::Step).map(|node| &node.id)
}

fn ids(graph: &Graph) -> BTreeSet<NodeId> {
    graph.nodes.iter().map(|node| node.id.clone()).collect()
}

fn retain(graph: &mut Graph, wanted: impl Fn(&NodeId) -> bool) {
    graph.nodes.retain(|node| wanted(&node.id));
    graph.edges.retain(|edge| wanted(&edge.from_node_id) && wanted(&edge.to_node_id));
    graph.gates.retain(|gate| wanted(&gate.node_id));
}
