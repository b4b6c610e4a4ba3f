//! What agents' MCP configs grant.

use super::without_blobs;
use crate::macros::record;

record! {
    pub struct ScanRecorded {}
}

without_blobs!(ScanRecorded);

crate::words! {
    pub enum Severity {
        Info = "info",
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}
