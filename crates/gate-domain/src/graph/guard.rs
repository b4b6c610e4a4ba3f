//! What a new timeline may not do to the present one.

use std::collections::{BTreeMap, BTreeSet};

use gate_schema::{
    Actor, AgentEdit, AgentEdits, Error, ErrorCode, Gate, GateStatus, Graph, Node, NodeId,
    NodeStatus, Result,
};
use serde_json::json;

use super::GraphInput;
use crate::{State, gates};

/// A graph may repeat the statuses that it read, or give the initial ones, which change nothing.
pub fn refuse_statuses(state: State, actor: &Actor, input: &GraphInput, new: &Graph) -> Result<()> {
    let refuse = |path: String, what: String| match actor.is_reviewer() {
        true => Error::invalid(&path, format!("a timeline cannot set {what}")),
        false => Error::new(ErrorCode::HumanReviewRequired, format!("An agent cannot set {what}.")),
    };
    let hint = "Leave `status` out: it follows from runs and from a person's decisions.";
    for (index, (given, node)) in input.nodes.iter().zip(&new.nodes).enumerate() {
        let Some(status) = given.status.filter(|status| *status != NodeStatus::Planned) else {
            continue;
        };
        let present = state.timeline().node(&node.id)?.map(|linked| state.status(&linked));
        if present.transpose()? != Some(status) {
            let what = format!("the status of {} to {status}", node.key);
            return Err(refuse(format!("nodes.{index}.status"), what).hint(hint));
        }
    }
    for (index, (given, gate)) in input.gates.iter().zip(&new.gates).enumerate() {
        let Some(status) = given.status.filter(|status| *status != GateStatus::Pending) else {
            continue;
        };
        let present = state.timeline().gate(&gate.id)?.map(|gate| gates::status(state, &gate));
        if present.transpose()? != Some(status) {
            let what = format!("the status of gate {:?} to {status}", gate.title);
            return Err(refuse(format!("gates.{index}.status"), what).hint(hint));
        }
    }
    Ok(())
}

/// Whether a node must reappear in every new timeline.
pub fn is_protected(node: &Node, status: NodeStatus) -> bool {
    node.locked || matches!(status, NodeStatus::Running | NodeStatus::Review | NodeStatus::Approved)
}

pub fn is_same_work(old: &Node, new: &Node) -> bool {
    new.title == old.title && new.parent_id == old.parent_id && new.kind == old.kind
}

pub fn refuse_altered_work(state: State, old: &Node, new: Option<&Node>) -> Result<()> {
    let status = state.step_status(&old.id)?;
    let (code, why) = match new {
        Some(new) if is_same_work(old, new) => return Ok(()),
        _ if old.locked => (ErrorCode::LockedNodeConflict, "is locked".to_owned()),
        _ if is_protected(old, status) => {
            (ErrorCode::ActiveNodeConflict, format!("has status {status}"))
        }
        // Another node under the same id would inherit a status that it has not earned.
        Some(new)
            if status == NodeStatus::Complete
                || (new.kind != old.kind && state.runs().has_run(&old.id)?) =>
        {
            (ErrorCode::ActiveNodeConflict, "has already run".to_owned())
        }
        _ => return Ok(()),
    };
    let message = format!("{} {why}, so its id, title, parent and kind must stay.", old.key);
    Err(Error::new(code, message).details(json!({ "nodeId": old.id })))
}

/// An agent may add to what a person accepted, and take nothing from it. Nor may it loosen the
/// gates of a step that has run, whoever wrote them: that would undo a failing check.
pub fn refuse_weakening(state: State, old: &Graph, new: &Graph) -> Result<()> {
    let gates: BTreeMap<_, _> = new.gates.iter().map(|gate| (&gate.id, gate)).collect();
    for gate in &old.gates {
        let why = match gates.get(&gate.id) {
            Some(new) if is_as_strong(new, gate) => continue,
            _ if gate.accepted && !gate.implicit => "a person accepted",
            _ if state.runs().has_run(&gate.node_id)? => "guards a step that has run",
            _ => continue,
        };
        let message =
            format!("An agent cannot remove or weaken gate {:?}, which {why}.", gate.title);
        return Err(Error::new(ErrorCode::HumanReviewRequired, message)
            .hint("Keep the gate as `timeline_get` shows it, or ask a person to change it.")
            .details(json!({ "gateId": gate.id, "nodeId": gate.node_id })));
    }
    Ok(())
}

/// An agent may not change a locked node or what it waits for, nor shed a status that a person
/// gave. Under `propose` it may not drop what a person accepted, since no mark would be left.
pub fn refuse_overruling(state: State, old: &Graph, new: &Graph) -> Result<()> {
    let proposes = state.policy()?.settings.agent_edits == AgentEdits::Propose;
    let nodes: BTreeMap<_, _> = new.nodes.iter().map(|node| (&node.id, node)).collect();
    let edges: BTreeSet<_> =
        new.edges.iter().map(|edge| (&edge.from_node_id, &edge.to_node_id)).collect();
    let dropped =
        old.edges.iter().filter(|edge| !edges.contains(&(&edge.from_node_id, &edge.to_node_id)));
    let freed: BTreeSet<_> = dropped.map(|edge| &edge.to_node_id).collect();
    for node in &old.nodes {
        let now = nodes.get(&node.id);
        if now.is_some_and(|now| !differs(node, now)) && !freed.contains(&node.id) {
            continue;
        }
        let progress = state.timeline().progress(&node.id)?;
        let by_hand = progress.status != NodeStatus::Planned
            && progress.hold.is_none()
            && !state.runs().has_run(&node.id)?;
        let why = match now {
            _ if node.locked => "is locked".to_owned(),
            _ if by_hand => format!("a person moved to {}", progress.status),
            None if proposes && node.agent_edit != Some(AgentEdit::Added) => {
                "a person accepted".to_owned()
            }
            _ => continue,
        };
        let message = format!("An agent cannot change or remove {}, which {why}.", node.key);
        return Err(Error::new(ErrorCode::HumanReviewRequired, message)
            .hint("Keep the node as `timeline_get` shows it, or ask a person to change it.")
            .details(json!({ "nodeId": node.id })));
    }
    Ok(())
}

/// Order and progress do not change what a step does.
pub fn differs(old: &Node, new: &Node) -> bool {
    let (ordinal, progress, agent_edit) = (old.ordinal, old.progress, old.agent_edit);
    Node { ordinal, progress, agent_edit, ..new.clone() } != *old
}

pub fn refuse_unlocking(
    input: &GraphInput,
    new: &Graph,
    old: &BTreeMap<&NodeId, &Node>,
) -> Result<()> {
    for (given, node) in input.nodes.iter().zip(&new.nodes) {
        if given.locked == Some(false) && old.get(&node.id).is_some_and(|old| old.locked) {
            let message = format!("An agent cannot unlock {}.", node.key);
            return Err(Error::new(ErrorCode::HumanReviewRequired, message)
                .details(json!({ "nodeId": node.id })));
        }
    }
    Ok(())
}

pub fn is_as_strong(new: &Gate, old: &Gate) -> bool {
    (&new.node_id, new.r#type, &new.title, &new.check)
        == (&old.node_id, old.r#type, &old.title, &old.check)
        && (new.blocking || !old.blocking)
        && old.required_evidence.iter().all(|kind| new.required_evidence.contains(kind))
}
