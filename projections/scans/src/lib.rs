//! The scans of a project's MCP configs.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{Event, RunId, Timestamp, events::ScanRecorded};
use serde::{Deserialize, Serialize};

const NAME: &str = "scans";
const SCANS: Table<u64, Scanned> = Table::new(NAME, 0);
/// The sequences of the scans of the checkout.
const OF_CHECKOUT: Table<u64, u64> = Table::new(NAME, 1);
const OF_RUN: Table<RunId, u64> = Table::new(NAME, 2);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scanned {
    pub sequence: u64,
    pub time: Timestamp,
    pub event: ScanRecorded,
}

#[derive(Clone, Copy)]
pub struct Scans<'a>(pub &'a dyn Rows);

impl Scans<'_> {
    pub fn get(self, sequence: u64) -> Result<Option<Scanned>, RowError> {
        SCANS.get(self.0, &sequence)
    }

    /// Newest first, from below the sequence `before`.
    pub fn list(self, before: Option<u64>, limit: usize) -> Result<Vec<Scanned>, RowError> {
        SCANS.last(self.0, before.as_ref(), limit)
    }

    /// The last scan of the checkout below the sequence `before`.
    pub fn of_checkout(self, before: Option<u64>) -> Result<Option<Scanned>, RowError> {
        let last = OF_CHECKOUT.last(self.0, before.as_ref(), 1)?.pop();
        last.map(|sequence| SCANS.require(self.0, &sequence)).transpose()
    }

    pub fn of_run(self, run: RunId) -> Result<Option<Scanned>, RowError> {
        OF_RUN.get(self.0, &run)?.map(|sequence| SCANS.require(self.0, &sequence)).transpose()
    }
}

pub struct ScansProjection;

impl Projection<Event> for ScansProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        let Event::ScanRecorded(event) = at.event else { return Ok(()) };
        let (sequence, time) = (at.sequence, at.stamp.time);
        match &event.run_id {
            Some(run) => OF_RUN.put(rows, run, &sequence)?,
            None => OF_CHECKOUT.put(rows, &sequence, &sequence)?,
        }
        SCANS.put(rows, &sequence, &Scanned { sequence, time, event: event.clone() })
    }
}
