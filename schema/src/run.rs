//! Runs, and the work that they produce.

use crate::{NodeId, ObjectId, RunId, macros::record, words};

words! {
    pub enum RunStatus {
        Starting = "starting",
        Running = "running",
        Review = "review",
        Failed = "failed",
        Cancelled = "cancelled",
        Interrupted = "interrupted",
    }

    /// Why a run was started. All but `start` go on in the worktree of an earlier run.
    pub enum RunReason {
        Start = "start",
        /// To address a rejection.
        FollowUp = "follow_up",
        /// To mend a failing check.
        Repair = "repair",
        /// To go on after a failure, a cancellation or an interruption.
        Retry = "retry",
        /// To check the branch as it is now, with no agent.
        Recheck = "recheck",
    }

    pub enum WarningKind {
        ProtectedBranchMoved = "protected_branch_moved",
        AccessDenied = "access_denied",
        /// Work that a commit cannot hold, such as changes inside a submodule.
        UncommittedWork = "uncommitted_work",
    }
}

impl RunStatus {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Starting | Self::Running)
    }
}

record! {
    /// The commit that one run of a step produced.
    pub struct Work {
        pub node_id: NodeId,
        pub run_id: RunId,
        pub commit: ObjectId,
    }

    pub struct Warning {
        pub kind: WarningKind,
        pub message: String,
    }

    /// The size of a run's change against the commit that its worktree started from.
    #[derive(Copy, Default)]
    pub struct ChangeSize {
        pub files: u32,
        pub additions: u64,
        pub deletions: u64,
    }
}
