//! The timeline and its drafts, with statuses.

use std::collections::BTreeSet;

use gate_domain::gates;
use gate_projection_timeline::{Draft, Linked};
use gate_schema::{
    DraftId, Edge, Error, Gate, GateStatus, Graph, Hash, Node, NodeKind, NodeStatus, Problem,
    ProjectId, Result, Timestamp, TranscriptEntry, Usage, words,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cursor, View};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimelineView {
    pub project_id: ProjectId,
    pub nodes: Vec<NodeView>,
    /// On a page, the edges into its nodes.
    pub edges: Vec<EdgeView>,
    pub gates: Vec<GateView>,
    /// Set if this is only a part. Read every page before replacing the timeline.
    pub next_cursor: Option<Cursor>,
    /// Changes with any node, edge or gate, but not with a status. Null in a draft.
    pub version: Option<Hash>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeView {
    #[serde(flatten)]
    pub node: Node,
    pub project_id: ProjectId,
    pub status: NodeStatus,
    /// Why the scheduler could not start it.
    pub hold: Option<Problem>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EdgeView {
    #[serde(flatten)]
    pub edge: Edge,
    pub project_id: ProjectId,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GateView {
    #[serde(flatten)]
    pub gate: Gate,
    pub project_id: ProjectId,
    pub status: GateStatus,
}

words! {
    pub enum DraftStatus {
        Proposed = "proposed",
        Accepted = "accepted",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DraftView {
    pub id: DraftId,
    pub project_id: ProjectId,
    pub goal: String,
    pub status: DraftStatus,
    /// The whole timeline that accepting it would make, with the work that it keeps. The draft of a
    /// feature's or an issue's plan holds only the nodes that it adds.
    pub graph: TimelineView,
    pub provider_kind: String,
    pub model: Option<String>,
    /// Whether the provider's first answer was refused, and this is its second.
    pub repaired: bool,
    pub usage: Usage,
    pub created_at: Timestamp,
    pub accepted_at: Option<Timestamp>,
}

/// A draft or a plan that a provider is at work on. The log does not hold it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DraftProgress {
    /// The draft's, if one comes of it.
    pub id: DraftId,
    pub goal: String,
    pub provider_kind: String,
    pub started_at: Timestamp,
    pub tool_calls: u64,
    /// The last few things that it said and did, shortened, without what its tools answered.
    pub recent: Vec<TranscriptEntry>,
}

/// A draft without its graph.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DraftRow {
    pub id: DraftId,
    pub goal: String,
    pub status: DraftStatus,
    pub steps: usize,
    pub provider_kind: String,
    pub usage: Usage,
    pub created_at: Timestamp,
}

impl From<Draft> for DraftRow {
    fn from(draft: Draft) -> Self {
        let (status, proposed) = (status_of(&draft), draft.proposed);
        Self {
            id: proposed.draft_id,
            goal: proposed.goal,
            status,
            steps: proposed.graph.nodes.iter().filter(|node| node.kind == NodeKind::Step).count(),
            provider_kind: proposed.provider_kind,
            usage: proposed.usage,
            created_at: draft.created_at,
        }
    }
}

fn status_of(draft: &Draft) -> DraftStatus {
    draft.accepted_at.map_or(DraftStatus::Proposed, |_| DraftStatus::Accepted)
}

pub(crate) fn version_of(graph: &Graph) -> Result<Hash> {
    Ok(Hash::of(&serde_json::to_vec(graph).map_err(Error::internal)?))
}

impl View<'_> {
    pub fn timeline(self) -> Result<TimelineView> {
        self.timeline_page(0, usize::MAX)
    }

    pub fn timeline_page(self, skip: usize, limit: usize) -> Result<TimelineView> {
        let timeline = self.state.timeline();
        let (all, graph) = (timeline.nodes()?, timeline.graph()?);
        let version = Some(version_of(&graph)?);
        let next = skip.checked_add(limit).filter(|next| *next < all.len());
        let nodes = all.into_iter().skip(skip).take(limit).map(|linked| self.node(linked));
        let nodes: Vec<_> = nodes.collect::<Result<_>>()?;
        let shown: BTreeSet<_> = nodes.iter().map(|view| &view.node.id).collect();
        let edges = graph.edges.into_iter().filter(|edge| shown.contains(&edge.to_node_id));
        let gates = graph.gates.into_iter().filter(|gate| shown.contains(&gate.node_id));
        Ok(TimelineView {
            project_id: self.project,
            edges: edges.map(|edge| EdgeView { edge, project_id: self.project }).collect(),
            gates: gates.map(|gate| self.gate(gate)).collect::<Result<_>>()?,
            nodes,
            next_cursor: Cursor::at(&[next.unwrap_or(0) as u64]),
            version,
        })
    }

    pub fn node(self, linked: Linked) -> Result<NodeView> {
        let status = self.state.status(&linked)?;
        let hold = self.state.timeline().progress(&linked.node.id)?.hold;
        let mut node = linked.node;
        if status == NodeStatus::Complete {
            node.progress = 100;
        }
        Ok(NodeView { node, project_id: self.project, status, hold })
    }

    pub fn gate(self, gate: Gate) -> Result<GateView> {
        Ok(GateView { status: gates::status(self.state, &gate)?, gate, project_id: self.project })
    }

    pub fn draft_of(self, id: DraftId) -> Result<DraftView> {
        Ok(self
            .draft(self.state.timeline().draft(id)?.ok_or_else(|| Error::not_found("draft", id))?))
    }

    pub fn draft(self, draft: Draft) -> DraftView {
        let (project_id, status, proposed) = (self.project, status_of(&draft), draft.proposed);
        let node = |node| NodeView { node, project_id, status: NodeStatus::Planned, hold: None };
        let gate = |gate| GateView { gate, project_id, status: GateStatus::Pending };
        DraftView {
            id: proposed.draft_id,
            project_id,
            goal: proposed.goal,
            status,
            graph: TimelineView {
                project_id,
                nodes: proposed.graph.nodes.into_iter().map(node).collect(),
                edges: proposed
                    .graph
                    .edges
                    .into_iter()
                    .map(|edge| EdgeView { edge, project_id })
                    .collect(),
                gates: proposed.graph.gates.into_iter().map(gate).collect(),
                next_cursor: None,
                version: None,
            },
            provider_kind: proposed.provider_kind,
            model: proposed.model,
            repaired: proposed.prompts.len() > 1,
            usage: proposed.usage,
            created_at: draft.created_at,
            accepted_at: draft.accepted_at,
        }
    }
}
