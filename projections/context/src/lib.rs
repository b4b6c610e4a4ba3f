//! Context capsules, and the instruction files that Gate has written.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{
    CapsuleId, Event, Hash, Timestamp,
    events::{ContextCompiled, InstructionFile},
};
use serde::{Deserialize, Serialize};

const NAME: &str = "context";
const CAPSULES: Table<u64, Compiled> = Table::new(NAME, 0);
const SEQUENCES: Table<CapsuleId, u64> = Table::new(NAME, 1);
const WRITTEN: Table<String, Hash> = Table::new(NAME, 2);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub sequence: u64,
    pub time: Timestamp,
    pub event: ContextCompiled,
}

#[derive(Clone, Copy)]
pub struct Context<'a>(pub &'a dyn Rows);

impl Context<'_> {
    pub fn capsule(self, id: CapsuleId) -> Result<Option<Compiled>, RowError> {
        SEQUENCES.get(self.0, &id)?.map(|sequence| CAPSULES.require(self.0, &sequence)).transpose()
    }

    /// Newest first, from below the sequence `before`.
    pub fn capsules(self, before: Option<u64>, limit: usize) -> Result<Vec<Compiled>, RowError> {
        CAPSULES.last(self.0, before.as_ref(), limit)
    }

    /// The hash of the file as Gate last wrote it.
    pub fn written(self, file: InstructionFile) -> Result<Option<Hash>, RowError> {
        WRITTEN.get(self.0, &file.to_string())
    }
}

pub struct ContextProjection;

impl Projection<Event> for ContextProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        match at.event {
            Event::ContextCompiled(event) => {
                let (sequence, time) = (at.sequence, at.stamp.time);
                SEQUENCES.put(rows, &event.capsule_id, &sequence)?;
                CAPSULES.put(rows, &sequence, &Compiled { sequence, time, event: event.clone() })
            }
            Event::InstructionsUpdated(updated) => {
                WRITTEN.put(rows, &updated.file_name.to_string(), &updated.written)
            }
            _ => Ok(()),
        }
    }
}
