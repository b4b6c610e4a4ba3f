//! What agents' MCP configs grant.

use gate_schema::events::ScanRecorded;

use super::{Narrator, Words};

impl Narrator<'_> {
    pub(super) fn scan_recorded(&self, _event: &ScanRecorded) -> Words {
        self.did("TODO".into())
    }
}
