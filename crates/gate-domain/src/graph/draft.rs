//! A provider's proposal for the timeline.

use gate_schema::{
    Actor, DraftId, EdgeType, Error, ErrorCode, Event, GateType, Graph, Node, NodeKind, Proof,
    Result,
};
use serde_json::{Value, json};

use super::{
    GraphInput, NewId,
    derive::add_derived_gates,
    guard,
    replace::{install, keep},
    validate,
};
use crate::State;

/// The strict form that structured output needs: every property required, and no others.
pub fn draft_schema() -> Value {
    let object = |properties: Value| {
        let required: Vec<_> = properties.as_object().into_iter().flat_map(|p| p.keys()).collect();
        json!({ "type": "object", "required": required, "properties": properties, "additionalProperties": false })
    };
    let list = |item: Value| json!({ "type": "array", "items": item });
    let word = |words: Value| json!({ "type": "string", "enum": words });
    let (text, maybe) = (json!({ "type": "string" }), json!({ "type": ["string", "null"] }));
    object(json!({
        "nodes": list(object(json!({
            "id": text, "key": text, "kind": word(json!(NodeKind::ALL)), "title": text,
            "description": text, "parentId": maybe, "ordinal": { "type": "integer" },
        }))),
        "edges": list(object(json!({
            "fromNodeId": text, "toNodeId": text, "type": word(json!(EdgeType::ALL)),
        }))),
        "gates": list(object(json!({
            "nodeId": text, "type": word(json!(GateType::ALL)), "title": text,
            "blocking": { "type": "boolean" }, "requiredEvidence": list(text.clone()), "check": maybe,
        }))),
    }))
}

/// The nodes that every draft keeps: those that are locked or have run, and their milestones.
pub fn kept_by_a_draft(state: State) -> Result<Vec<Node>> {
    let mut kept = Graph::default();
    keep(&mut kept, &state.timeline().graph()?, |node| stays(state, node))?;
    Ok(kept.nodes)
}

/// The timeline that a provider's answer would make, or why it makes none.
pub fn draft_graph(state: State, input: &GraphInput, new_id: NewId) -> Result<Graph> {
    let old = state.timeline().graph()?;
    let mut graph = read_answer(state, input, &old, new_id)?;
    refuse_taken_ids(&graph, &kept_by_a_draft(state)?)?;
    keep(&mut graph, &old, |node| stays(state, node))?;
    add_derived_gates(&mut graph)?;
    Ok(graph)
}

/// What every answer of a provider must meet.
pub(super) fn read_answer(
    state: State,
    input: &GraphInput,
    present: &Graph,
    new_id: NewId,
) -> Result<Graph> {
    let mut graph = validate(input, present, new_id)?;
    if !graph.nodes.iter().any(|node| node.kind == NodeKind::Step) {
        return Err(Error::invalid("nodes", "a draft needs at least one milestone and one step"));
    }
    guard::refuse_statuses(state, &Actor::Agent { proof: Proof::Local }, input, &graph)?;
    let checks = state.policy()?.settings.0.checks;
    let mut named = graph.gates.iter().flat_map(|gate| &gate.check);
    if let Some(unknown) = named.find(|name| !checks.keys().any(|known| **known == ***name)) {
        return Err(Error::invalid("gates", format!("the project has no check named {unknown}")));
    }
    graph.nodes.iter_mut().for_each(|node| node.locked = false);
    Ok(graph)
}

pub fn accept_draft(state: State, actor: &Actor, id: DraftId) -> Result<Vec<Event>> {
    let draft = state.timeline().draft(id)?.ok_or_else(|| Error::not_found("draft", id))?;
    if let Some(plan) = state.timeline().plan_of(id)? {
        let code = if actor.is_reviewer() {
            ErrorCode::ValidationFailed
        } else {
            ErrorCode::HumanReviewRequired
        };
        return Err(Error::new(
            code,
            format!("Draft {id} belongs to plan {plan}, and is accepted only with it."),
        )
        .hint(format!("A reviewer accepts it with `gate plans accept {plan}`."))
        .details(json!({ "planningRequestId": plan })));
    }
    if draft.accepted_at.is_some() {
        return Err(Error::new(
            ErrorCode::DraftNotProposed,
            format!("Draft {id} was already accepted."),
        ));
    }
    let mut graph = draft.proposed.graph;
    graph.gates.retain(|gate| !gate.is_derived());
    // The work that stays may have been given gates, or unlocked, since the draft was made.
    let old = state.timeline().graph()?;
    let kept = kept_by_a_draft(state)?;
    for node in &kept {
        if let Some(drafted) = graph.nodes.iter().find(|drafted| drafted.id == node.id) {
            guard::refuse_altered_work(state, node, Some(drafted))?;
        }
    }
    refuse_taken_ids(&graph, &kept)
        .map_err(|refusal| refusal.hint("The timeline has moved on. Draft again."))?;
    for kept in kept {
        let same = |node: &&mut Node| node.id == kept.id && guard::is_same_work(&kept, node);
        let Some(node) = graph.nodes.iter_mut().find(same) else { continue };
        for gate in old.gates.iter().filter(|gate| gate.node_id == kept.id && !gate.is_derived()) {
            graph.gates.retain(|drafted| drafted.id != gate.id);
            graph.gates.push(gate.clone());
        }
        *node = kept;
    }
    Ok(vec![install(state, actor.is_reviewer(), &old, graph, Some(id))?.into()])
}

/// New work under such an id would inherit the runs of the old.
fn refuse_taken_ids(graph: &Graph, kept: &[Node]) -> Result<()> {
    let takes = |node: &&Node| {
        kept.iter().any(|kept| kept.id == node.id && !guard::is_same_work(kept, node))
    };
    graph.nodes.iter().find(takes).map_or(Ok(()), |node| {
        let message = format!("the id {} belongs to work that stays in the timeline", node.id);
        Err(Error::invalid("nodes", message).hint("Give the new node another id."))
    })
}

pub(super) fn stays(state: State, node: &Node) -> Result<bool> {
    Ok(guard::is_protected(node, state.step_status(&node.id)?) || state.runs().has_run(&node.id)?)
}
