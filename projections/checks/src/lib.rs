//! How each named check has fared. `docs/extending.md` uses this as its example.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{Event, RunId};
use serde::{Deserialize, Serialize};

const NAME: &str = "checks";
/// Keyed by sequence so that it can be paged: over time, a project may use any number of names.
const RECORDS: Table<u64, Record> = Table::new(NAME, 0);
const SEQUENCE_BY_NAME: Table<String, u64> = Table::new(NAME, 1);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub passed: u64,
    pub failed: u64,
    pub timed_out: u64,
    pub total_millis: u64,
    pub last_millis: u64,
    pub last_run: Option<RunId>,
    pub last_sequence: u64,
}

pub struct ChecksProjection;

impl Projection<Event> for ChecksProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        let Event::EvidenceSubmitted(evidence) = at.event else { return Ok(()) };
        // An agent's claim has no `check`.
        let Some(check) = &evidence.check else { return Ok(()) };
        let mut record = match SEQUENCE_BY_NAME.get(rows, &check.name)? {
            Some(sequence) => RECORDS.require(rows, &sequence)?,
            None => Record { name: check.name.clone(), ..Record::default() },
        };
        // A check runs once in a run, and its result is recorded for each gate that uses it.
        if evidence.run_id.is_some() && evidence.run_id == record.last_run {
            return Ok(());
        }
        RECORDS.delete(rows, &record.last_sequence)?;
        match (check.timed_out, evidence.failed()) {
            (true, _) => record.timed_out += 1,
            (false, true) => record.failed += 1,
            (false, false) => record.passed += 1,
        }
        // An imported log may hold any number.
        record.total_millis = record.total_millis.saturating_add(check.duration_millis);
        record.last_millis = check.duration_millis;
        record.last_run = evidence.run_id;
        record.last_sequence = at.sequence;
        SEQUENCE_BY_NAME.put(rows, &check.name, &at.sequence)?;
        RECORDS.put(rows, &at.sequence, &record)
    }
}

/// Up to `limit` checks that last ran before the sequence `before`, the latest first.
pub fn list(rows: &dyn Rows, before: Option<u64>, limit: usize) -> Result<Vec<Record>, RowError> {
    RECORDS.last(rows, before.as_ref(), limit)
}
