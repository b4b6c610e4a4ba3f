//! The signing keys that reviewers have enrolled.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{
    Event, Hash, Timestamp,
    events::{ActionSigned, Fingerprint, GateDecided, ReviewerKey},
};
use serde::{Deserialize, Serialize};

const NAME: &str = "keys";
const TALLY: Table<(), Tally> = Table::new(NAME, 0);
const KEYS: Table<String, Enrolled> = Table::new(NAME, 1);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Enrolled {
    pub key: ReviewerKey,
    pub sequence: u64,
    pub enrolled_by: String,
    pub enrolled_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

/// What makes the next statement differ from every earlier one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub enrolments: u64,
    pub last_statement: Option<Hash>,
}

pub struct KeysProjection;

impl Projection<Event> for KeysProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        match at.event {
            Event::KeyEnrolled(event) => {
                let enrolled = Enrolled {
                    key: event.key.clone(),
                    sequence: at.sequence,
                    enrolled_by: at.stamp.actor.id.clone(),
                    enrolled_at: at.stamp.time,
                    revoked_at: None,
                };
                KEYS.put(rows, &event.key.fingerprint.text, &enrolled)?;
                TALLY.upsert(rows, &(), |tally| tally.enrolments += 1)
            }
            Event::KeyRevoked(event) => KEYS.update(rows, &event.fingerprint.text, |enrolled| {
                enrolled.revoked_at = Some(at.stamp.time);
            }),
            Event::ActionSigned(ActionSigned { signature, .. })
            | Event::GateDecided(GateDecided { signature: Some(signature), .. }) => {
                let hash = Hash::of(signature.statement.as_bytes());
                TALLY.upsert(rows, &(), |tally| tally.last_statement = Some(hash))
            }
            _ => Ok(()),
        }
    }
}

/// Reads a project's keys.
#[derive(Clone, Copy)]
pub struct Keys<'a>(pub &'a dyn Rows);

impl Keys<'_> {
    pub fn get(self, fingerprint: &Fingerprint) -> Result<Option<Enrolled>, RowError> {
        KEYS.get(self.0, &fingerprint.text)
    }

    /// Revoked ones too, oldest first.
    pub fn all(self) -> Result<Vec<Enrolled>, RowError> {
        let mut all = KEYS.all(self.0)?;
        all.sort_by_key(|enrolled| enrolled.sequence);
        Ok(all)
    }

    /// Oldest first.
    pub fn active(self) -> Result<Vec<ReviewerKey>, RowError> {
        let active = self.all()?.into_iter().filter(|enrolled| enrolled.revoked_at.is_none());
        Ok(active.map(|enrolled| enrolled.key).collect())
    }

    pub fn tally(self) -> Result<Tally, RowError> {
        Ok(TALLY.get(self.0, &())?.unwrap_or_default())
    }
}
