//! What agents' MCP configs grant.

use gate_log_core::Payload;

use crate::{BlobHash, RunId, macros::record, words};

words! {
    pub enum Severity {
        Info = "info",
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

record! {
    pub struct ScanRecorded {
        /// The run whose provider loads these configs. None for a scan of the project's checkout.
        pub run_id: Option<RunId>,
        pub servers: u32,
        /// Those of enabled servers whose tools are known.
        pub tools: u32,
        /// Without those that are suppressed.
        pub findings: u32,
        pub worst: Option<Severity>,
        /// Whether every config could be read.
        pub complete: bool,
        /// The report in JSON, which states its own version and holds no secret.
        pub report: BlobHash,
    }
}

impl Payload for ScanRecorded {
    fn blobs(&self) -> Vec<BlobHash> {
        vec![self.report]
    }
}
