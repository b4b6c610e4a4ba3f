//! What agents' MCP configs grant.

use gate_schema::events::{ScanRecorded, Severity};

use super::{Narrator, Tone, Words, count, short, story};

impl Narrator<'_> {
    pub(super) fn scan_recorded(&self, scan: &ScanRecorded) -> Words {
        let counts =
            [(scan.servers, "MCP server"), (scan.tools, "known tool"), (scan.findings, "finding")];
        let [servers, tools, findings] = counts.map(|(number, noun)| count(number, noun));
        let worst = scan.worst.map(|worst| format!(", the worst {worst}")).unwrap_or_default();
        let unread = if scan.complete { "" } else { " Not every config could be read." };
        let what = match scan.run_id {
            Some(run) => format!("The provider of run {} can reach", short(run)),
            None => format!("{} scanned the project, and found", self.who()),
        };
        let is_alarming = scan.worst >= Some(Severity::High) || !scan.complete;
        let tone = if is_alarming { Tone::Warning } else { Tone::Plain };
        story(tone, format!("{what} {servers} with {tools}: {findings}{worst}.{unread}"))
    }
}
