//! Evidence for gates, and decisions on them.

use gate_log_core::Payload;

use super::{Signature, without_blobs};
use crate::{
    ApprovalId, BlobHash, CheckRun, Decision, EvidenceId, GateId, LineComment, NodeId, ObjectId,
    RunId, macros::record,
};

record! {
    pub struct EvidenceSubmitted {
        pub id: EvidenceId,
        pub gate_id: GateId,
        /// The run that it speaks of, if the step had one.
        pub run_id: Option<RunId>,
        pub kind: String,
        /// As its author gave it, so it may name no commit at all.
        pub head_sha: String,
        /// For evidence from inside a run, the worktree's tree at that moment.
        pub tree: Option<ObjectId>,
        pub file_scope: Vec<String>,
        pub command: Option<String>,
        pub exit_code: Option<i64>,
        /// UTF-8 text; none if it was empty.
        pub output: Option<BlobHash>,
        pub artifact_path: Option<String>,
        /// Present only if Gate itself ran the command, which makes the evidence verified.
        pub check: Option<CheckRun>,
    }

    pub struct GateDecided {
        pub id: ApprovalId,
        pub gate_id: GateId,
        pub node_id: NodeId,
        pub run_id: Option<RunId>,
        pub decision: Decision,
        pub actor_id: String,
        pub note: String,
        /// None only for a rejection of a step that has no commit.
        pub head_sha: Option<ObjectId>,
        pub tree: Option<ObjectId>,
        /// The evidence on which the decision rests.
        pub evidence_id: Option<EvidenceId>,
        pub comments: Vec<LineComment>,
        /// For a rejection, the intent to send it back to the agent.
        pub follow_up: bool,
        /// Gates that were decided together each hold the same one.
        pub signature: Option<Signature>,
    }
}

impl EvidenceSubmitted {
    pub fn is_verified(&self) -> bool {
        self.check.is_some()
    }

    /// A check passes only with exit code 0. A claim fails only if it admits another.
    pub fn failed(&self) -> bool {
        match &self.check {
            Some(check) => check.timed_out || self.exit_code != Some(0),
            None => self.exit_code.is_some_and(|code| code != 0),
        }
    }
}

impl Payload for EvidenceSubmitted {
    fn blobs(&self) -> Vec<BlobHash> {
        self.output.into_iter().collect()
    }
}

without_blobs!(GateDecided);

#[derive(serde::Deserialize)]
pub struct GateDecidedV1 {
    id: ApprovalId,
    gate_id: GateId,
    node_id: NodeId,
    run_id: Option<RunId>,
    decision: Decision,
    actor_id: String,
    note: String,
    head_sha: Option<ObjectId>,
    tree: Option<ObjectId>,
    evidence_id: Option<EvidenceId>,
    comments: Vec<LineComment>,
    follow_up: bool,
}

impl From<GateDecidedV1> for GateDecided {
    fn from(old: GateDecidedV1) -> Self {
        Self {
            id: old.id,
            gate_id: old.gate_id,
            node_id: old.node_id,
            run_id: old.run_id,
            decision: old.decision,
            actor_id: old.actor_id,
            note: old.note,
            head_sha: old.head_sha,
            tree: old.tree,
            evidence_id: old.evidence_id,
            comments: old.comments,
            follow_up: old.follow_up,
            signature: None,
        }
    }
}
