//! Changes to the plan.

use gate_log_core::Payload;

use super::without_blobs;
use crate::{
    BlobHash, DraftId, Graph, NodeId, NodeStatus, ObjectId, Problem, Usage, Work, macros::record,
};

record! {
    pub struct DraftProposed {
        pub draft_id: DraftId,
        pub goal: String,
        pub graph: Graph,
        pub provider_kind: String,
        pub model: Option<String>,
        /// What the provider was asked: a second prompt is the repair of a bad draft.
        pub prompts: Vec<BlobHash>,
        pub usage: Usage,
        pub millis: u64,
        /// The base branch's commit at the time.
        pub base_sha: ObjectId,
    }

    /// A provider was asked, and gave no usable draft. What it used still counts.
    pub struct DraftFailed {
        pub goal: String,
        pub provider_kind: String,
        pub prompts: Vec<BlobHash>,
        pub usage: Usage,
        pub millis: u64,
        pub problem: Problem,
    }

    pub struct TimelineReplaced {
        pub node_count: u32,
        pub edge_count: u32,
        pub gate_count: u32,
        /// The draft that this accepts, if any.
        pub draft_id: Option<DraftId>,
        pub graph: Graph,
    }

    pub struct NodeTransitioned {
        pub node_id: NodeId,
        pub from: NodeStatus,
        pub to: NodeStatus,
        /// For a move to `approved` or `complete`, the work that was approved.
        pub work: Option<Work>,
        /// For a move to `complete` that Gate observed, the base's commit that held the work.
        pub base_sha: Option<ObjectId>,
    }

    pub struct NodeLocked {
        pub node_id: NodeId,
    }

    pub struct NodeUnlocked {
        pub node_id: NodeId,
    }

    /// The scheduler could not start a step that was ready, and there was no caller to tell.
    pub struct NodeHeld {
        pub node_id: NodeId,
        pub problem: Problem,
    }

    /// A reviewer accepted what agents added to or changed in these nodes, and their gates.
    pub struct EditsAccepted {
        pub node_ids: Vec<NodeId>,
    }
}

impl Payload for DraftProposed {
    fn blobs(&self) -> Vec<BlobHash> {
        self.prompts.clone()
    }
}

impl Payload for DraftFailed {
    fn blobs(&self) -> Vec<BlobHash> {
        self.prompts.clone()
    }
}

without_blobs!(
    TimelineReplaced,
    NodeTransitioned,
    NodeLocked,
    NodeUnlocked,
    NodeHeld,
    EditsAccepted
);
