//! The rules that a graph must meet by itself.

use std::collections::{BTreeMap, BTreeSet};

use gate_schema::{
    Edge, EdgeId, Error, ErrorCode, Gate, GateId, Graph, Node, NodeId, NodeKind, Result, Text,
};
use serde_json::json;

use super::{EdgeInput, GateInput, GraphInput, NewId, NodeInput, cycle};

/// Fills in defaults and ids. What comes without an id keeps that of its like in `present`.
///
/// The result has one element for each of the input's, in the same order.
pub fn validate(input: &GraphInput, present: &Graph, new_id: NewId) -> Result<Graph> {
    let nodes = nodes(&input.nodes, present, new_id)?;
    let kinds: BTreeMap<_, _> = nodes.iter().map(|node| (&node.id, node.kind)).collect();
    nodes.iter().try_for_each(|node| check_parent(node, &kinds))?;
    let edges = edges(&input.edges, &kinds, present, new_id)?;
    cycle::refuse(&nodes, &edges)?;
    let gates = gates(&input.gates, &kinds, present, new_id)?;
    Ok(Graph { nodes, edges, gates })
}

type Kinds<'a> = BTreeMap<&'a NodeId, NodeKind>;

/// Hands out the ids of one list, each once.
struct Ids {
    list: &'static str,
    taken: BTreeSet<String>,
}

impl Ids {
    fn new<'a>(list: &'static str, given: impl Iterator<Item = Option<&'a str>>) -> Result<Self> {
        let mut ids = Self { list, taken: BTreeSet::new() };
        for (index, id) in given.enumerate() {
            // A browser takes these out of an address, however they are encoded.
            if matches!(id, Some("." | "..")) {
                return Err(Error::invalid(&format!("{list}.{index}.id"), "must not be . or .."));
            }
            if let Some(id) = id.filter(|id| !ids.taken.insert((*id).to_owned())) {
                return Err(ids.repeated(index, "id", id));
            }
        }
        Ok(ids)
    }

    fn choose(&mut self, given: Option<&str>, like: Option<&String>, new_id: NewId) -> String {
        match (given, like) {
            (Some(id), _) => id.to_owned(),
            (None, Some(id)) if self.taken.insert(id.clone()) => id.clone(),
            (None, _) => new_id().to_string(),
        }
    }

    fn repeated(&self, index: usize, field: &str, value: &str) -> Error {
        Error::invalid(&format!("{}.{index}.{field}", self.list), format!("{value} is repeated"))
    }
}

fn nodes(inputs: &[NodeInput], present: &Graph, new_id: NewId) -> Result<Vec<Node>> {
    let mut ids = Ids::new("nodes", inputs.iter().map(|input| input.id.as_deref()))?;
    let by_key: BTreeMap<_, _> = present.nodes.iter().map(|n| (&*n.key, &n.id.0)).collect();
    let mut keys = BTreeSet::new();
    let mut nodes = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        if !keys.insert(&*input.key) {
            return Err(ids.repeated(index, "key", &input.key));
        }
        nodes.push(Node {
            id: NodeId(ids.choose(input.id.as_deref(), by_key.get(&*input.key).copied(), new_id)),
            key: input.key.to_string(),
            kind: input.kind,
            title: input.title.to_string(),
            description: input.description.as_deref().unwrap_or_default().to_owned(),
            parent_id: input.parent_id.clone().and_then(Text::non_empty).map(NodeId),
            ordinal: input.ordinal.unwrap_or(index as i64),
            locked: input.locked.unwrap_or(false),
            progress: input.progress.map_or(0, |percent| percent.get() as u8),
            metadata: input.metadata.clone().unwrap_or_default(),
            provider_kind: input.provider_kind.clone().and_then(Text::non_empty),
            model: input.model.clone().and_then(Text::non_empty),
            agent_edit: None,
        });
    }
    Ok(nodes)
}

pub(super) fn check_parent(node: &Node, kinds: &Kinds) -> Result<()> {
    let key = &node.key;
    let message = match (node.kind, &node.parent_id) {
        (NodeKind::Milestone, None) => return Ok(()),
        (NodeKind::Milestone, Some(_)) => format!("Milestone {key} has a parent."),
        (NodeKind::Step, None) => format!("Step {key} has no parent."),
        (NodeKind::Step, Some(parent)) => match kinds.get(parent) {
            Some(NodeKind::Milestone) => return Ok(()),
            Some(NodeKind::Step) => format!("The parent of step {key}, {parent}, is a step."),
            None => format!("The parent of step {key}, {parent}, is not a node's id."),
        },
    };
    Err(Error::new(ErrorCode::InvalidParent, message).details(json!({ "nodeId": node.id })))
}

fn edges(inputs: &[EdgeInput], kinds: &Kinds, present: &Graph, new_id: NewId) -> Result<Vec<Edge>> {
    let mut ids = Ids::new("edges", inputs.iter().map(|input| input.id.as_deref()))?;
    let ends = |edge: &Edge| (edge.from_node_id.clone(), edge.to_node_id.clone(), edge.r#type);
    let alike: BTreeMap<_, _> = present.edges.iter().map(|e| (ends(e), &e.id.0)).collect();
    let mut seen = BTreeSet::new();
    let mut edges = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let (from, to) = (input.from_node_id.to_string(), input.to_node_id.to_string());
        let ends = (NodeId(from), NodeId(to), input.r#type.unwrap_or_default());
        let id = EdgeId(ids.choose(input.id.as_deref(), alike.get(&ends).copied(), new_id));
        if !seen.insert(ends.clone()) {
            return Err(ids.repeated(index, "toNodeId", &format!("{} to {}", ends.0, ends.1)));
        }
        let edge = Edge { id, from_node_id: ends.0, to_node_id: ends.1, r#type: ends.2 };
        let both = [&edge.from_node_id, &edge.to_node_id];
        if let Some(unknown) = both.iter().find(|end| !kinds.contains_key(*end)) {
            let message = format!("An edge names {unknown}, which is not a node's id.");
            return Err(
                Error::new(ErrorCode::DanglingEdge, message).details(json!({ "edge": edge }))
            );
        }
        edges.push(edge);
    }
    Ok(edges)
}

fn gates(inputs: &[GateInput], kinds: &Kinds, present: &Graph, new_id: NewId) -> Result<Vec<Gate>> {
    let mut ids = Ids::new("gates", inputs.iter().map(|input| input.id.as_deref()))?;
    let declared = present.gates.iter().filter(|gate| !gate.is_derived());
    let alike: BTreeMap<_, _> =
        declared.map(|gate| ((&*gate.node_id.0, gate.r#type, &*gate.title), &gate.id.0)).collect();
    let mut gates = Vec::new();
    for input in inputs {
        let node_id = NodeId(input.node_id.to_string());
        if !kinds.contains_key(&node_id) {
            let message =
                format!("Gate {:?} names {node_id}, which is not a node's id.", &*input.title);
            return Err(Error::new(ErrorCode::InvalidGateNode, message));
        }
        let like = alike.get(&(&*input.node_id, input.r#type, &*input.title)).copied();
        gates.push(Gate {
            id: GateId(ids.choose(input.id.as_deref(), like, new_id)),
            node_id,
            r#type: input.r#type,
            title: input.title.to_string(),
            blocking: input.blocking.unwrap_or(true),
            required_evidence: input
                .required_evidence
                .iter()
                .flat_map(|l| l.to_strings())
                .collect(),
            check: input.check.clone().and_then(Text::non_empty),
            implicit: false,
            inherited_from: None,
            accepted: false,
        });
    }
    Ok(gates)
}
