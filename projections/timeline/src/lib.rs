//! The plan, and where each step stands.

mod apply;

use gate_log_core::{RowError, Rows, Table};
use gate_schema::{
    DraftId, Edge, Gate, GateId, Graph, Node, NodeId, NodeStatus, PlanId, Problem, Timestamp, Work,
    events::DraftProposed,
};
use serde::{Deserialize, Serialize};

pub use apply::TimelineProjection;

const NAME: &str = "timeline";
// A step's progress changes often and its description seldom, so they are rows of their own.
const PROGRESS: Table<NodeId, Progress> = Table::new(NAME, 0);
const NODES: Table<NodeId, Linked> = Table::new(NAME, 1);
const GATES: Table<GateId, Gate> = Table::new(NAME, 2);
const EDGES: Table<(), Vec<Edge>> = Table::new(NAME, 3);
const LATEST_DRAFT: Table<(), DraftId> = Table::new(NAME, 4);
const DRAFTS: Table<DraftId, Draft> = Table::new(NAME, 5);
const PLAN_OF_DRAFT: Table<DraftId, PlanId> = Table::new(NAME, 6);

/// A node with its neighbours, so that a command on one step reads no other part of the plan.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Linked {
    pub node: Node,
    pub gates: Vec<GateId>,
    /// The nodes that its own edges come from.
    pub prerequisites: Vec<NodeId>,
    pub children: Vec<NodeId>,
    /// The draft that brought it in, whose goal it serves.
    pub draft: Option<DraftId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub status: NodeStatus,
    /// Why the scheduler last failed to start it.
    pub hold: Option<Problem>,
    /// What was approved.
    pub work: Option<Work>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draft {
    pub proposed: DraftProposed,
    pub created_at: Timestamp,
    pub accepted_at: Option<Timestamp>,
}

/// Reads a project's timeline.
#[derive(Clone, Copy)]
pub struct Timeline<'a>(pub &'a dyn Rows);

impl Timeline<'_> {
    pub fn node(self, id: &NodeId) -> Result<Option<Linked>, RowError> {
        NODES.get(self.0, id)
    }

    /// By ordinal, then by id.
    pub fn nodes(self) -> Result<Vec<Linked>, RowError> {
        let mut nodes = NODES.all(self.0)?;
        nodes.sort_by_key(|linked| linked.node.ordinal);
        Ok(nodes)
    }

    pub fn progress(self, id: &NodeId) -> Result<Progress, RowError> {
        Ok(PROGRESS.get(self.0, id)?.unwrap_or_default())
    }

    /// The approved work that the base is not yet known to hold.
    pub fn approved_work(self) -> Result<Vec<Work>, RowError> {
        let all = PROGRESS.all(self.0)?.into_iter();
        Ok(all
            .filter(|each| each.status == NodeStatus::Approved)
            .flat_map(|each| each.work)
            .collect())
    }

    pub fn gate(self, id: &GateId) -> Result<Option<Gate>, RowError> {
        GATES.get(self.0, id)
    }

    pub fn gates_of(self, linked: &Linked) -> Result<Vec<Gate>, RowError> {
        linked.gates.iter().map(|id| GATES.require(self.0, id)).collect()
    }

    /// By id.
    pub fn gates(self) -> Result<Vec<Gate>, RowError> {
        GATES.all(self.0)
    }

    /// By id.
    pub fn edges(self) -> Result<Vec<Edge>, RowError> {
        Ok(EDGES.get(self.0, &())?.unwrap_or_default())
    }

    pub fn graph(self) -> Result<Graph, RowError> {
        Ok(Graph {
            nodes: self.nodes()?.into_iter().map(|linked| linked.node).collect(),
            edges: self.edges()?,
            gates: self.gates()?,
        })
    }

    pub fn draft(self, id: DraftId) -> Result<Option<Draft>, RowError> {
        DRAFTS.get(self.0, &id)
    }

    /// The plan whose draft this is, if it is not a draft of the whole timeline.
    pub fn plan_of(self, draft: DraftId) -> Result<Option<PlanId>, RowError> {
        PLAN_OF_DRAFT.get(self.0, &draft)
    }

    /// Those of the whole timeline, newest first.
    pub fn drafts(self) -> Result<Vec<Draft>, RowError> {
        let mut drafts = Vec::new();
        for draft in DRAFTS.all(self.0)? {
            if self.plan_of(draft.proposed.draft_id)?.is_none() {
                drafts.push(draft);
            }
        }
        drafts.sort_by_key(|draft| std::cmp::Reverse(draft.created_at));
        Ok(drafts)
    }

    /// Of the whole timeline.
    pub fn latest_draft(self) -> Result<Option<Draft>, RowError> {
        LATEST_DRAFT.get(self.0, &())?.map(|id| DRAFTS.require(self.0, &id)).transpose()
    }
}
