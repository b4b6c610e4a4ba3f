//! A graph as a person, an agent or a provider writes it.

use gate_schema::{
    EdgeType, GateStatus, GateType, Int, JsonObject, List, NodeKind, NodeStatus, Text,
};
use schemars::JsonSchema;
use serde::Deserialize;

pub const MAX_NODES: usize = 2000;
pub const MAX_EDGES: usize = 5000;
/// Without those that Gate derives.
pub const MAX_GATES: usize = 5000;

type Id = Text<1, 200>;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct GraphInput {
    pub nodes: List<NodeInput, MAX_NODES>,
    pub edges: List<EdgeInput, MAX_EDGES>,
    /// A step with no blocking gate gets an approval gate.
    #[serde(default)]
    pub gates: List<GateInput, MAX_GATES>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeInput {
    pub id: Option<Id>,
    /// A short unique name, such as M1.2.
    pub key: Text<1, 200>,
    pub kind: NodeKind,
    pub title: Text<1, 500>,
    pub description: Option<Text<0, 20_000>>,
    /// A step's milestone.
    pub parent_id: Option<Text<0, 200>>,
    pub ordinal: Option<i64>,
    /// Cannot be changed here.
    pub status: Option<NodeStatus>,
    pub locked: Option<bool>,
    pub progress: Option<Int<0, 100>>,
    pub metadata: Option<JsonObject>,
    /// Overrides the project's provider.
    pub provider_kind: Option<Text<0, 80>>,
    pub model: Option<Text<0, 200>>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EdgeInput {
    pub id: Option<Id>,
    /// The prerequisite.
    pub from_node_id: Id,
    pub to_node_id: Id,
    pub r#type: Option<EdgeType>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GateInput {
    // Longer than other ids, because the ids of derived gates join two.
    pub id: Option<Text<1, 500>>,
    pub node_id: Id,
    pub r#type: GateType,
    pub title: Text<1, 500>,
    /// Cannot be changed here.
    pub status: Option<GateStatus>,
    pub blocking: Option<bool>,
    pub required_evidence: Option<List<Text<1, 500>, 50>>,
    /// The project's check to run, if not the one named like the type.
    pub check: Option<Text<0, 80>>,
}
