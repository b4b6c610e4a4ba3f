//! The installation keys that a chain trusts, and its signed checkpoints.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{
    Event, Timestamp,
    events::{CheckpointSigned, InstallationKey},
};
use serde::{Deserialize, Serialize};

const NAME: &str = "checkpoints";
const LATEST: Table<(), Latest> = Table::new(NAME, 0);
const SIGNERS: Table<(), Vec<InstallationKey>> = Table::new(NAME, 1);
const MARKS: Table<u64, u64> = Table::new(NAME, 2);

/// A chain's last checkpoint, or its first event while it has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Latest {
    pub sequence: u64,
    pub time: Timestamp,
    pub signed: Option<CheckpointSigned>,
}

pub struct CheckpointsProjection;

impl Projection<Event> for CheckpointsProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        let latest = |signed| Latest { sequence: at.sequence, time: at.stamp.time, signed };
        if at.sequence == 1 {
            LATEST.put(rows, &(), &latest(None))?;
        }
        match at.event {
            Event::SignerEnrolled(enrolled) => {
                SIGNERS.upsert(rows, &(), |keys| keys.push(enrolled.key))?;
            }
            Event::CheckpointSigned(signed) => {
                LATEST.put(rows, &(), &latest(Some(signed.clone())))?;
            }
            Event::RestoreRecorded(_) => {}
            _ => return Ok(()),
        }
        MARKS.put(rows, &at.sequence, &at.sequence)
    }
}

/// Reads what one chain holds of checkpoints.
#[derive(Clone, Copy)]
pub struct Checkpoints<'a>(pub &'a dyn Rows);

impl Checkpoints<'_> {
    pub fn latest(self) -> Result<Latest, RowError> {
        Ok(LATEST.get(self.0, &())?.unwrap_or_default())
    }

    pub fn is_enrolled(self, key: &InstallationKey) -> Result<bool, RowError> {
        Ok(SIGNERS.get(self.0, &())?.is_some_and(|keys| keys.contains(key)))
    }

    /// The sequences of the enrolments, checkpoints and restores, in order.
    pub fn marks(self) -> Result<Vec<u64>, RowError> {
        MARKS.all(self.0)
    }
}
