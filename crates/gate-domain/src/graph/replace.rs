//! Swapping the timeline for a new graph.

use std::collections::{BTreeMap, BTreeSet};

use gate_schema::{
    Actor, AgentEdit, DraftId, Error, Event, Gate, Graph, Node, NodeId, Result,
    events::TimelineReplaced,
};

use super::{
    GraphInput, NewId, cycle, derive::add_derived_gates, guard, input::MAX_NODES, validate,
    validate::check_parent,
};
use crate::State;

pub fn replace(
    state: State,
    actor: &Actor,
    input: &GraphInput,
    new_id: NewId,
) -> Result<Vec<Event>> {
    let old = state.timeline().graph()?;
    let mut new = validate(input, &old, new_id)?;
    guard::refuse_statuses(state, actor, input, &new)?;
    if !actor.is_reviewer() {
        guard::refuse_unlocking(input, &new, &by_id(&old))?;
    }
    // A graph that was read and sent back repeats the derived gates, which are derived afresh.
    let derived: BTreeMap<_, _> =
        old.gates.iter().filter(|gate| gate.is_derived()).map(|gate| (&gate.id, gate)).collect();
    new.gates.retain(|gate| derived.get(&gate.id).is_none_or(|old| !is_same_gate(gate, old)));
    Ok(vec![install(state, actor.is_reviewer(), &old, new, None)?.into()])
}

/// Sets a valid graph, with no derived gates, against the present one.
pub(super) fn install(
    state: State,
    by_person: bool,
    old: &Graph,
    mut new: Graph,
    draft_id: Option<DraftId>,
) -> Result<TimelineReplaced> {
    let new_nodes = by_id(&new);
    for node in &old.nodes {
        guard::refuse_altered_work(state, node, new_nodes.get(&node.id).copied())?;
    }
    keep(&mut new, old, |node| Ok(state.runs().has_run(&node.id)?))?;
    add_derived_gates(&mut new)?;
    let old_nodes = by_id(old);
    for node in &mut new.nodes {
        let Some(old) = old_nodes.get(&node.id) else { continue };
        if guard::is_protected(old, state.step_status(&old.id)?) {
            (node.locked, node.progress) = (old.locked, old.progress);
        }
    }
    keep_implicit_gates(state, old, &mut new)?;
    if by_person {
        // Only nodes that were carried over still bear a mark, and the person did not see those.
        let unseen: BTreeSet<_> = new
            .nodes
            .iter()
            .filter(|node| node.agent_edit.is_some())
            .map(|node| &node.id)
            .collect();
        new.gates.iter_mut().for_each(|gate| gate.accepted |= !unseen.contains(&gate.node_id));
    } else {
        guard::refuse_weakening(state, old, &new)?;
        guard::refuse_overruling(state, old, &new)?;
        mark_agent_edits(old, &mut new);
    }
    Ok(TimelineReplaced {
        node_count: new.nodes.len() as u32,
        edge_count: new.edges.len() as u32,
        gate_count: new.gates.len() as u32,
        draft_id,
        graph: new,
    })
}

/// Adds to `new` the wanted nodes of `old` that it lacks, with their milestones, edges and gates.
pub(super) fn keep(
    new: &mut Graph,
    old: &Graph,
    wanted: impl Fn(&Node) -> Result<bool>,
) -> Result<()> {
    let mut present: BTreeSet<_> = new.nodes.iter().map(|node| node.id.clone()).collect();
    let mut kept = BTreeSet::new();
    for node in old.nodes.iter().filter(|node| !present.contains(&node.id)) {
        if wanted(node)? {
            kept.insert(node.id.clone());
            kept.extend(node.parent_id.clone().filter(|parent| !present.contains(parent)));
        }
    }
    if kept.is_empty() {
        return Ok(());
    }
    let kept_nodes = old.nodes.iter().filter(|node| kept.contains(&node.id));
    let keys: BTreeSet<_> = new.nodes.iter().map(|node| &node.key).collect();
    if let Some(Node { key, id, .. }) = kept_nodes.clone().find(|node| keys.contains(&node.key)) {
        let message = format!("the key {key} belongs to {id}, which stays in the timeline");
        return Err(Error::invalid("nodes", message).hint("Give the new node another key."));
    }
    new.nodes.splice(0..0, kept_nodes.cloned());
    if new.nodes.len() > MAX_NODES {
        let message = format!("with the work that has run, the limit of {MAX_NODES} is passed");
        return Err(Error::invalid("nodes", message));
    }
    present.extend(kept.iter().cloned());
    let edge_ids: BTreeSet<_> = new.edges.iter().map(|edge| edge.id.clone()).collect();
    let edges = old.edges.iter().filter(|edge| {
        kept.contains(&edge.to_node_id)
            && present.contains(&edge.from_node_id)
            && !edge_ids.contains(&edge.id)
    });
    new.edges.extend(edges.cloned());
    let gate_ids: BTreeSet<_> = new.gates.iter().map(|gate| gate.id.clone()).collect();
    let gates = old.gates.iter().filter(|gate| {
        kept.contains(&gate.node_id) && !gate.is_derived() && !gate_ids.contains(&gate.id)
    });
    new.gates.extend(gates.cloned());
    let kinds = new.nodes.iter().map(|node| (&node.id, node.kind)).collect();
    new.nodes.iter().try_for_each(|node| check_parent(node, &kinds))?;
    cycle::refuse(&new.nodes, &new.edges)
}

/// A blocking gate displaces the implicit one. Once a step has run, that may hold a rejection.
fn keep_implicit_gates(state: State, old: &Graph, new: &mut Graph) -> Result<()> {
    let ids: BTreeSet<_> = new.gates.iter().map(|gate| gate.id.clone()).collect();
    for gate in old.gates.iter().filter(|gate| gate.implicit && !ids.contains(&gate.id)) {
        if state.runs().has_run(&gate.node_id)? {
            new.gates.push(gate.clone());
        }
    }
    Ok(())
}

/// Marks each node whose own fields, prerequisites or gates differ, and keeps earlier marks.
fn mark_agent_edits(old: &Graph, new: &mut Graph) {
    let old_gates: BTreeMap<_, _> = old.gates.iter().map(|gate| (&gate.id, gate)).collect();
    let mut changed = BTreeSet::new();
    for gate in &mut new.gates {
        let before = old_gates.get(&gate.id);
        gate.accepted = before.is_some_and(|old| old.accepted && guard::is_as_strong(gate, old));
        if before.is_none_or(|old| !is_same_gate(gate, old)) {
            changed.insert(gate.node_id.clone());
        }
    }
    let new_gates: BTreeSet<_> = new.gates.iter().map(|gate| &gate.id).collect();
    let removed = old.gates.iter().filter(|gate| !new_gates.contains(&gate.id));
    changed.extend(removed.map(|gate| gate.node_id.clone()));
    let ends = |graph: &Graph| -> BTreeSet<_> {
        graph.edges.iter().map(|e| (e.from_node_id.clone(), e.to_node_id.clone())).collect()
    };
    changed.extend(ends(old).symmetric_difference(&ends(new)).map(|(_, to)| to.clone()));
    // What waits for a milestone waits for less once a step has left it.
    let new_nodes = by_id(new);
    let has_left =
        |old: &&Node| new_nodes.get(&old.id).is_none_or(|n| n.parent_id != old.parent_id);
    let thinned: BTreeSet<_> =
        old.nodes.iter().filter(has_left).flat_map(|n| &n.parent_id).collect();
    let freed = old.edges.iter().filter(|edge| thinned.contains(&edge.from_node_id));
    changed.extend(freed.map(|edge| edge.to_node_id.clone()));
    changed.extend(thinned.into_iter().cloned());

    let old_nodes = by_id(old);
    for node in &mut new.nodes {
        node.agent_edit = match old_nodes.get(&node.id) {
            None => Some(AgentEdit::Added),
            Some(old) => {
                let differs = guard::differs(old, node) || changed.contains(&node.id);
                old.agent_edit.or(differs.then_some(AgentEdit::Changed))
            }
        };
    }
}

fn is_same_gate(one: &Gate, other: &Gate) -> bool {
    guard::is_as_strong(one, other) && guard::is_as_strong(other, one)
}

fn by_id(graph: &Graph) -> BTreeMap<&NodeId, &Node> {
    graph.nodes.iter().map(|node| (&node.id, node)).collect()
}
