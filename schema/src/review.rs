//! Evidence and decisions.

use crate::{BytePath, Confinement, ObjectId, macros::record, words};

words! {
    pub enum Decision {
        Approved = "approved",
        Rejected = "rejected",
        /// Passed without the evidence that it needs, for a stated reason.
        Waived = "waived",
    }

    pub enum EvidenceState {
        Missing = "missing",
        Fresh = "fresh",
        Stale = "stale",
    }
}

record! {
    /// How Gate itself ran a check.
    pub struct CheckRun {
        pub name: String,
        /// The policy's set-up command, which ran first.
        pub setup: Option<String>,
        pub timeout_seconds: u64,
        pub timed_out: bool,
        pub duration_millis: u64,
        pub confinement: Confinement,
    }

    pub struct LineComment {
        pub path: BytePath,
        /// From 1, in the file as it is at `commit`.
        pub line: u32,
        pub commit: ObjectId,
        pub body: String,
    }
}
