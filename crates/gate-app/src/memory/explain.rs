//! What one node is, why it matches a query, and what it is connected to.

use std::collections::BTreeMap;

use gate_projection_memory::{Edge, EdgeType, Node};
use gate_schema::{ProjectId, Result, Text, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Memory,
    search::MatchStrategy,
    views::{MemoryNode, Origin, Provenance},
};
use crate::{
    Explain,
    catalogue::{Access, Both, Call, Method, Operation},
    views::{Cursor, Paging},
};

pub(super) fn operations() -> Vec<Operation> {
    let summary =
        "Say what a file, folder or symbol is, how it is connected, and why it matches a query.";
    vec![
        Operation::read("memory_explain", summary, explain)
            .tool_for(Access::Run)
            .route(Method::Get, "/projects/{projectId}/memory/nodes/{nodeId}/explain", 200)
            .parameters_are(&[("query", "q")]),
    ]
}

words! {
    pub enum EdgeDirection {
        Incoming = "incoming",
        Outgoing = "outgoing",
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Subject {
    /// A node's id, a path, or a symbol's name.
    node_id: Text<1, 5000>,
    query: Option<Text<1, 500>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub project_id: ProjectId,
    pub node: MemoryNode,
    pub source_location: String,
    pub query: Option<String>,
    pub matched: bool,
    pub match_strategy: Option<MatchStrategy>,
    pub score: Option<f64>,
    pub match_reasons: Vec<String>,
    pub provenance: Provenance,
    pub relationships: Vec<Relationship>,
    /// Over all pages.
    pub edge_counts: EdgeCounts,
    pub summary: String,
    pub next_cursor: Option<Cursor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Relationship {
    pub edge_id: String,
    #[serde(rename = "type")]
    pub edge_type: EdgeType,
    pub direction: EdgeDirection,
    pub origin: Origin,
    /// The other end.
    pub node_id: String,
    pub source_location: String,
    pub label: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EdgeCounts {
    pub incoming: usize,
    pub outgoing: usize,
    pub by_type: BTreeMap<EdgeType, usize>,
}

fn explain(call: &Call, Both(subject, paging): Both<Subject, Paging<5000>>) -> Result<Explanation> {
    let memory = call.memory()?;
    let node = memory.find("nodeId", &subject.node_id)?;
    let matched =
        subject.query.as_ref().map(|query| memory.match_of(&node, query)).transpose()?.flatten();
    let edges = memory.graph.edges(&node.key(), EdgeType::ALL).explain()?;
    let mut edge_counts = EdgeCounts::default();
    for edge in &edges {
        *edge_counts.by_type.entry(edge.edge_type()).or_default() += 1;
        match direction(&node, edge) {
            EdgeDirection::Incoming => edge_counts.incoming += 1,
            EdgeDirection::Outgoing => edge_counts.outgoing += 1,
        }
    }
    let start = (paging.place(0).unwrap_or(0) as usize).min(edges.len());
    let end = (start + paging.limit_or(50)).min(edges.len());
    let relationships = edges[start..end].iter().map(|edge| relationship(&memory, &node, edge));
    let mut summary = format!(
        "{}, with {} incoming and {} outgoing edges.",
        identify(&node),
        edge_counts.incoming,
        edge_counts.outgoing
    );
    match (&subject.query, &matched) {
        (_, Some(matched)) => {
            summary += &format!(" It matches: {}.", matched.match_reasons.join("; "))
        }
        (Some(_), None) => summary += " It does not match the query.",
        (None, None) => {}
    }
    let shown = memory.show(&node);
    Ok(Explanation {
        project_id: memory.project,
        source_location: shown.source_location.clone(),
        provenance: shown.provenance.clone(),
        node: shown,
        query: subject.query.map(Text::into_string),
        matched: matched.is_some(),
        match_strategy: matched.as_ref().map(|it| it.match_strategy),
        score: matched.as_ref().map(|it| it.score),
        match_reasons: matched.map(|it| it.match_reasons).unwrap_or_default(),
        relationships: relationships.collect::<Result<_>>()?,
        edge_counts,
        summary,
        next_cursor: Cursor::at(&[if end < edges.len() { end as u64 } else { 0 }]),
    })
}

/// What a node is, and where: `The function total is declared at cart.js:3`.
pub(super) fn identify(node: &Node) -> String {
    let place = node.location();
    match (node.symbol(), node.file()) {
        (Some(symbol), _) => {
            format!("The {} {} is declared at {place}", symbol.kind.as_str(), node.qualified_name())
        }
        (None, Some(file)) => format!("{place} is a {} file", file.class().as_str()),
        (None, None) if place.is_empty() => "This is the repository's root".to_owned(),
        (None, None) => format!("{place} is a folder"),
    }
}

fn direction(node: &Node, edge: &Edge) -> EdgeDirection {
    if edge.source == node.key() { EdgeDirection::Outgoing } else { EdgeDirection::Incoming }
}

fn relationship(memory: &Memory, node: &Node, edge: &Edge) -> Result<Relationship> {
    let (shown, other) = (memory.show_edge(edge)?, memory.node(edge.other_end(&node.key()))?);
    Ok(Relationship {
        edge_id: shown.id,
        edge_type: shown.edge_type,
        direction: direction(node, edge),
        origin: shown.provenance.origin,
        node_id: memory.node_id(&other),
        source_location: other.location(),
        label: memory.describe(edge)?,
    })
}
