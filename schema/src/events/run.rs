//! A run, from the intent to start it to its outcome.

use gate_log_core::Payload;

use super::without_blobs;
use crate::{
    BlobHash, BytePath, ChangeSize, Confinement, NodeId, ObjectId, Problem, RunId, RunReason,
    RunStatus, Usage, Warning, Work, macros::record,
};

record! {
    /// The intent. It is recorded before the worktree is made or any process starts.
    pub struct RunStarted {
        pub run_id: RunId,
        pub node_id: NodeId,
        pub branch: String,
        /// The commit that the branch started from: the base, with any prerequisites' work.
        pub base_sha: ObjectId,
        pub worktree_path: BytePath,
        pub provider_kind: String,
        pub model: Option<String>,
        pub reason: RunReason,
        /// The run whose worktree and conversation this one goes on with.
        pub follows: Option<RunId>,
        /// From 0, among attempts that compete for the step.
        pub attempt: u32,
        /// The prerequisites' work on which this run depends.
        pub builds_on: Vec<Work>,
    }

    /// The supervisor started the provider.
    pub struct RunLaunched {
        pub run_id: RunId,
        pub prompt: BlobHash,
        pub confinement: Confinement,
        /// Files that Gate put into the worktree, and keeps out of commits.
        pub private_files: Vec<BytePath>,
    }

    pub struct RunOutput {
        pub run_id: RunId,
        /// A list of transcript entries, in postcard.
        pub entries: BlobHash,
    }

    /// What the provider has told so far.
    pub struct RunProgressed {
        pub run_id: RunId,
        pub session_id: Option<String>,
        pub model: Option<String>,
        pub usage: Usage,
    }

    pub struct RunWarned {
        pub run_id: RunId,
        pub warning: Warning,
    }

    /// Gate committed what the agent left. The checks run at this commit.
    pub struct RunCommitted {
        pub run_id: RunId,
        pub head_sha: ObjectId,
        pub tree: ObjectId,
        pub change: ChangeSize,
    }

    pub struct RunCancelRequested {
        pub run_id: RunId,
    }

    pub struct RunReachedReview {
        pub run_id: RunId,
        pub node_id: NodeId,
        pub status: RunStatus,
        pub head_sha: ObjectId,
    }

    pub struct RunFailed {
        pub run_id: RunId,
        pub node_id: NodeId,
        pub status: RunStatus,
        pub head_sha: ObjectId,
        pub problem: Problem,
    }

    pub struct RunCancelled {
        pub run_id: RunId,
        pub node_id: NodeId,
        pub status: RunStatus,
        pub head_sha: ObjectId,
    }

    /// The run had no outcome, and nobody held its lease.
    pub struct RunInterrupted {
        pub run_id: RunId,
        pub node_id: NodeId,
        pub previous_status: RunStatus,
    }

    /// The worktree was freed. Its branch stays.
    pub struct WorktreeRemoved {
        /// The last run that used it.
        pub run_id: RunId,
    }
}

impl Payload for RunLaunched {
    fn blobs(&self) -> Vec<BlobHash> {
        vec![self.prompt]
    }
}

impl Payload for RunOutput {
    fn blobs(&self) -> Vec<BlobHash> {
        vec![self.entries]
    }
}

without_blobs!(
    RunStarted,
    RunProgressed,
    RunWarned,
    RunCommitted,
    RunCancelRequested,
    RunReachedReview,
    RunFailed,
    RunCancelled,
    RunInterrupted,
    WorktreeRemoved
);
