//! Changes to single nodes: by a person's hand, or by what Gate observes.

use gate_schema::{
    Actor, Error, ErrorCode, Event, NodeId, NodeKind, NodeStatus, ObjectId, Problem, Result, Work,
    events::{EditsAccepted, NodeHeld, NodeLocked, NodeTransitioned, NodeUnlocked},
};
use serde_json::json;

use crate::{State, require_reviewer, start};

/// Where a person may move a step by hand. Only a decision leads to `approved`.
fn manual_moves(from: NodeStatus) -> &'static [NodeStatus] {
    use NodeStatus::*;
    match from {
        Planned => &[Ready, Blocked, Cancelled],
        Ready => &[Running, Blocked, Cancelled],
        Running => &[Review, Blocked, Failed, Cancelled],
        Blocked => &[Ready, Running, Cancelled],
        Review => &[Rejected, Blocked],
        Approved => &[Complete],
        Rejected | Failed => &[Ready, Cancelled],
        Cancelled => &[Ready],
        Complete => &[],
    }
}

/// `to` is a word, since an unknown status is refused like any other move that is not allowed.
pub fn transition(state: State, actor: &Actor, id: &NodeId, to: &str) -> Result<Vec<Event>> {
    require_reviewer(actor, "move a node")?;
    let linked = state.node(id)?;
    let (key, from) = (&linked.node.key, state.status(&linked)?);
    let refuse = |message: String| {
        Error::new(ErrorCode::InvalidTransition, message).details(json!({ "from": from, "to": to }))
    };
    if linked.node.kind == NodeKind::Milestone {
        return Err(refuse(format!("{key} is a milestone, whose status follows its steps.")));
    }
    let Some(to) = NodeStatus::from_word(to).filter(|to| manual_moves(from).contains(to)) else {
        let refusal = refuse(format!("{key} cannot be moved from {from} to {to}."));
        return Err(match to {
            "approved" => refusal.hint(format!("Only a decision approves: `gate approve {key}`.")),
            _ => refusal,
        });
    };
    start::refuse_active_run(state, &linked)?;
    let work = state.timeline().progress(id)?.work;
    Ok(vec![NodeTransitioned { node_id: id.clone(), from, to, work, base_sha: None }.into()])
}

pub fn set_locked(state: State, actor: &Actor, id: &NodeId, locked: bool) -> Result<Vec<Event>> {
    require_reviewer(actor, "lock or unlock a node")?;
    let node_id = state.node(id)?.node.id;
    Ok(vec![if locked { NodeLocked { node_id }.into() } else { NodeUnlocked { node_id }.into() }])
}

/// Accepts what agents did to the named nodes, or to all if none is named.
pub fn accept_edits(state: State, actor: &Actor, named: &[NodeId]) -> Result<Vec<Event>> {
    require_reviewer(actor, "accept an agent's edits")?;
    let nodes = match named {
        [] => state.timeline().nodes()?,
        _ => named.iter().map(|id| state.node(id)).collect::<Result<_>>()?,
    };
    let edited = nodes.into_iter().filter(|linked| linked.node.agent_edit.is_some());
    let node_ids: Vec<_> = edited.map(|linked| linked.node.id).collect();
    Ok(if node_ids.is_empty() { vec![] } else { vec![EditsAccepted { node_ids }.into()] })
}

/// The base branch was seen to hold this work.
pub fn complete(state: State, work: Work, base: ObjectId) -> Result<Vec<Event>> {
    let progress = state.timeline().progress(&work.node_id)?;
    if progress.status != NodeStatus::Approved || progress.work.as_ref() != Some(&work) {
        return Ok(vec![]);
    }
    let (node_id, from) = (work.node_id.clone(), progress.status);
    Ok(vec![
        NodeTransitioned {
            node_id,
            from,
            to: NodeStatus::Complete,
            work: Some(work),
            base_sha: Some(base),
        }
        .into(),
    ])
}

/// A start that failed before any agent ran leaves the step to be started again.
pub fn unstart(state: State, step: &NodeId) -> Result<Vec<Event>> {
    let (from, to) = (state.step_status(step)?, NodeStatus::Planned);
    let moved = NodeTransitioned { node_id: step.clone(), from, to, work: None, base_sha: None };
    Ok(if from == NodeStatus::Failed { vec![moved.into()] } else { vec![] })
}

/// Records why the scheduler could not start a step, unless that is already known.
pub fn hold(state: State, step: &NodeId, problem: Problem) -> Result<Vec<Event>> {
    let progress = state.timeline().progress(step)?;
    let known = progress.hold.is_some_and(|held| held.message == problem.message);
    let moved_on = progress.status == NodeStatus::Running || progress.status.is_done();
    if known || moved_on || state.timeline().node(step)?.is_none() {
        return Ok(vec![]);
    }
    let mut events = Vec::new();
    let (from, to) = (progress.status, NodeStatus::Blocked);
    let was_waiting = matches!(from, NodeStatus::Planned | NodeStatus::Ready);
    if problem.code == ErrorCode::DependencyConflict && was_waiting {
        events.push(
            NodeTransitioned { node_id: step.clone(), from, to, work: None, base_sha: None }.into(),
        );
    }
    events.push(NodeHeld { node_id: step.clone(), problem }.into());
    Ok(events)
}
