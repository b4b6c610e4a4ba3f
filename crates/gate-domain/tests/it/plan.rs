//! Timelines, written briefly.

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Plan(pub Value);

/// `"M: a b; N: c"` is two milestones and their steps. A name is a node's id, key and title.
pub fn plan(outline: &str) -> Plan {
    let mut nodes = Vec::new();
    for (milestone, steps) in outline.split(';').filter_map(|part| part.trim().split_once(':')) {
        let node = |name: &str, kind: &str, parent: Option<&str>| json!({ "id": name, "key": name, "title": name, "kind": kind, "parentId": parent });
        nodes.push(node(milestone, "milestone", None));
        nodes.extend(steps.split_whitespace().map(|step| node(step, "step", Some(milestone))));
    }
    Plan(json!({ "nodes": nodes, "edges": [], "gates": [] }))
}

impl Plan {
    /// `"a>b c>d"`: b waits for a, and d for c.
    pub fn edges(mut self, edges: &str) -> Self {
        for (from, to) in edges.split_whitespace().filter_map(|edge| edge.split_once('>')) {
            self.push("edges", json!({ "fromNodeId": from, "toNodeId": to }));
        }
        self
    }

    /// A blocking gate with the id `NODE-TYPE`.
    pub fn gate(mut self, node: &str, kind: &str) -> Self {
        let id = format!("{node}-{kind}");
        self.push("gates", json!({ "id": id, "nodeId": node, "type": kind, "title": kind }));
        self
    }

    /// Sets a field of the node or gate with this id.
    pub fn with(mut self, id: &str, field: &str, value: impl Into<Value>) -> Self {
        let lists = self.0.as_object_mut().unwrap().values_mut();
        let mut elements = lists.filter_map(Value::as_array_mut).flatten();
        elements.find(|element| element["id"] == id).unwrap()[field] = value.into();
        self
    }

    fn push(&mut self, list: &str, element: Value) {
        self.0[list].as_array_mut().unwrap().push(element);
    }
}

impl From<Plan> for Value {
    fn from(plan: Plan) -> Self {
        plan.0
    }
}
