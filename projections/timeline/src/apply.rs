//! How events change the timeline.

use std::collections::BTreeMap;

use gate_log_core::{Projection, Recorded, RowError, RowsMut};
use gate_schema::{DraftId, Event, Graph, NodeId};

use crate::{
    DRAFTS, Draft, EDGES, GATES, LATEST_DRAFT, Linked, NAME, NODES, PLAN_OF_DRAFT, PROGRESS,
    Progress,
};

pub struct TimelineProjection;

impl Projection<Event> for TimelineProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        let time = at.stamp.time;
        if let Some(plan) = at.event.proposal() {
            return PLAN_OF_DRAFT.put(rows, &plan.draft_id, &plan.planning_request_id);
        }
        match at.event {
            Event::DraftProposed(proposed) => {
                let draft =
                    Draft { proposed: proposed.clone(), created_at: time, accepted_at: None };
                DRAFTS.put(rows, &proposed.draft_id, &draft)?;
                match PLAN_OF_DRAFT.get(rows, &proposed.draft_id)? {
                    Some(_) => Ok(()),
                    None => LATEST_DRAFT.put(rows, &(), &proposed.draft_id),
                }
            }
            Event::TimelineReplaced(replaced) => {
                if let Some(id) = &replaced.draft_id {
                    DRAFTS.update(rows, id, |draft| draft.accepted_at = Some(time))?;
                }
                replace(rows, &replaced.graph, replaced.draft_id)
            }
            Event::NodeTransitioned(moved) => {
                let progress = Progress { status: moved.to, hold: None, work: moved.work.clone() };
                PROGRESS.put(rows, &moved.node_id, &progress)
            }
            Event::NodeHeld(held) => {
                PROGRESS.upsert(rows, &held.node_id, |step| step.hold = Some(held.problem.clone()))
            }
            Event::NodeLocked(locked) => {
                NODES.update(rows, &locked.node_id, |linked| linked.node.locked = true)
            }
            Event::NodeUnlocked(unlocked) => {
                NODES.update(rows, &unlocked.node_id, |linked| linked.node.locked = false)
            }
            Event::EditsAccepted(accepted) => {
                accepted.node_ids.iter().try_for_each(|id| accept_edits(rows, id))
            }
            _ => Ok(()),
        }
    }
}

/// Nodes that stay keep their progress.
fn replace(rows: &mut dyn RowsMut, graph: &Graph, draft: Option<DraftId>) -> Result<(), RowError> {
    let mut linked = link(graph, draft);
    let only_adds =
        draft.map(|draft| PLAN_OF_DRAFT.get(rows, &draft)).transpose()?.flatten().is_some();
    for old in NODES.all(rows)? {
        match linked.get_mut(&old.node.id) {
            Some(new) if only_adds => new.draft = old.draft,
            Some(new) if draft.is_none() || new.node.title == old.node.title => {
                new.draft = old.draft.or(draft)
            }
            Some(_) => {}
            None => {
                NODES.delete(rows, &old.node.id)?;
                PROGRESS.delete(rows, &old.node.id)?;
            }
        }
    }
    linked.iter().try_for_each(|(id, linked)| NODES.put(rows, id, linked))?;
    GATES.clear(rows)?;
    graph.gates.iter().try_for_each(|gate| GATES.put(rows, &gate.id, gate))?;
    let mut edges = graph.edges.clone();
    edges.sort_by(|a, b| a.id.cmp(&b.id));
    EDGES.put(rows, &(), &edges)
}

fn link(graph: &Graph, draft: Option<DraftId>) -> BTreeMap<&NodeId, Linked> {
    let mut linked = BTreeMap::new();
    for node in &graph.nodes {
        let alone = Linked {
            node: node.clone(),
            gates: vec![],
            prerequisites: vec![],
            children: vec![],
            draft,
        };
        linked.insert(&node.id, alone);
    }
    for node in &graph.nodes {
        if let Some(parent) = node.parent_id.as_ref().and_then(|id| linked.get_mut(id)) {
            parent.children.push(node.id.clone());
        }
    }
    for edge in &graph.edges {
        if let Some(dependent) = linked.get_mut(&edge.to_node_id) {
            dependent.prerequisites.push(edge.from_node_id.clone());
        }
    }
    for gate in &graph.gates {
        if let Some(guarded) = linked.get_mut(&gate.node_id) {
            guarded.gates.push(gate.id.clone());
        }
    }
    linked
}

fn accept_edits(rows: &mut dyn RowsMut, id: &NodeId) -> Result<(), RowError> {
    let gates = NODES.update(rows, id, |linked| {
        linked.node.agent_edit = None;
        linked.gates.clone()
    })?;
    gates.iter().try_for_each(|id| GATES.update(rows, id, |gate| gate.accepted = true))
}
