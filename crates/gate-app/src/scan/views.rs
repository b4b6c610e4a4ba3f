//! What callers see of scans.

use gate_projection_scans::Scanned;
use gate_scan::{Change, Finding, Report, Server, Summary};
use gate_schema::{RunId, Timestamp, events::Severity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::views::{Cursor, Paging};

/// So many servers, with their tools and findings, fit an MCP reply.
const PAGE: usize = 20;
const MAX_CHANGES: usize = 200;

/// A recorded scan.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScanRow {
    pub sequence: u64,
    pub time: Timestamp,
    /// Set if it is what this run's provider could reach.
    pub run_id: Option<RunId>,
    pub servers: u32,
    pub tools: u32,
    pub findings: u32,
    pub worst: Option<Severity>,
    pub complete: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScanView {
    /// Null for a scan that was made for this reply.
    pub scan: Option<ScanRow>,
    pub summary: Summary,
    pub servers: Vec<Server>,
    /// The most severe first.
    pub findings: Vec<Finding>,
    pub suppressed: Vec<Finding>,
    /// The scan that `changes` start from.
    pub since: Option<ScanRow>,
    pub changes: Vec<Change>,
    /// Null on the last page.
    pub next_cursor: Option<Cursor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RecordedScan {
    pub scan: ScanRow,
    /// Null for the project's first scan, which has no changes.
    pub since: Option<ScanRow>,
    pub changes: ChangeList,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RunScan {
    /// What its provider could reach when its worktree was made. Null if that was no server.
    pub reach: Option<ScanRow>,
    /// From the run's `baseSha` to its `headSha`.
    pub changes: ChangeList,
}

/// Leaks first, then what was added, then what was widened.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ScanChangeList")]
pub struct ChangeList {
    pub items: Vec<Change>,
    pub left_out: usize,
}

impl From<Vec<Change>> for ChangeList {
    fn from(mut items: Vec<Change>) -> Self {
        let left_out = items.len().saturating_sub(MAX_CHANGES);
        items.truncate(MAX_CHANGES);
        Self { items, left_out }
    }
}

impl From<Scanned> for ScanRow {
    fn from(Scanned { sequence, time, event }: Scanned) -> Self {
        let gate_schema::events::ScanRecorded {
            run_id,
            servers,
            tools,
            findings,
            worst,
            complete,
            ..
        } = event;
        Self { sequence, time, run_id, servers, tools, findings, worst, complete }
    }
}

impl ScanView {
    pub(super) fn new(
        report: Report,
        scan: Option<ScanRow>,
        before: Option<(ScanRow, Report)>,
        paging: &Paging<500>,
    ) -> Self {
        let (since, earlier) = before.unzip();
        let mut changes =
            earlier.map(|earlier| gate_scan::changes(&earlier, &report)).unwrap_or_default();
        let Report { summary, mut servers, mut findings, mut suppressed, .. } = report;
        let next_cursor = Cursor::at(&[
            cut(&mut servers, paging, 0),
            cut(&mut findings, paging, 1),
            cut(&mut suppressed, paging, 2),
            cut(&mut changes, paging, 3),
        ]);
        Self { scan, summary, servers, findings, suppressed, since, changes, next_cursor }
    }
}

/// Leaves one page of a list, and gives the place at which the next starts.
fn cut<T>(items: &mut Vec<T>, paging: &Paging<500>, list: usize) -> u64 {
    let start = match paging.place(list) {
        None => 0,
        Some(0) => items.len(),
        Some(place) => items.len().min(place as usize),
    };
    let limit = paging.limit_or(PAGE);
    items.drain(..start);
    Cursor::cut(items, limit, |_| (start + limit) as u64)
}
