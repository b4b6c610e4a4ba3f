//! What agents are given to read: capsules, and the project's instructions.

use gate_log_core::Payload;

use crate::{BlobHash, CapsuleId, Hash, ObjectId, macros::record, words};

words! {
    /// A label for what a capsule is for.
    pub enum CapsuleKind {
        Context = "context",
        Planning = "planning",
        Execution = "execution",
    }

    pub enum InstructionFile {
        Agents = "AGENTS.md",
        Claude = "CLAUDE.md",
    }

    pub enum InstructionStatus {
        Missing = "missing",
        /// It has none of Gate's markers.
        Untracked = "untracked",
        Valid = "valid",
        /// Its markers are repeated, missing or out of order.
        Corrupt = "corrupt",
    }
}

record! {
    pub struct ContextCompiled {
        pub capsule_id: CapsuleId,
        pub kind: CapsuleKind,
        pub repository_sha: ObjectId,
        pub memory_revision_sha: ObjectId,
        pub token_budget: u32,
        pub estimated_tokens: u32,
        pub graph_node_count: u32,
        pub source_file_count: u32,
        /// SHA-256 of the payload's compact JSON.
        pub content_hash: Hash,
        /// The goal, payload and provenance in JSON, as they were handed out.
        pub content: BlobHash,
    }

    pub struct InstructionsUpdated {
        pub file_name: InstructionFile,
        pub previous_status: InstructionStatus,
        /// SHA-256 of the managed section.
        pub managed_contract_hash: Hash,
        /// BLAKE3 of the file as Gate wrote it.
        pub written: Hash,
        /// The file that it replaced, with secrets redacted.
        pub previous: Option<BlobHash>,
    }
}

impl Payload for ContextCompiled {
    fn blobs(&self) -> Vec<BlobHash> {
        vec![self.content]
    }
}

impl Payload for InstructionsUpdated {
    fn blobs(&self) -> Vec<BlobHash> {
        self.previous.into_iter().collect()
    }
}
