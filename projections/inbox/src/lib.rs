//! What the inbox needs beyond the other read models: failed runs, and dismissals.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{Event, RunId, Timestamp};
use serde::{Deserialize, Serialize};

const NAME: &str = "inbox";
const FAILED: Table<u64, RunId> = Table::new(NAME, 0);
const DISMISSED: Table<String, Dismissal> = Table::new(NAME, 1);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dismissal {
    pub time: Timestamp,
    pub actor_type: String,
    pub actor_id: String,
}

#[derive(Clone, Copy)]
pub struct Inbox<'a>(pub &'a dyn Rows);

impl Inbox<'_> {
    /// Newest first.
    pub fn failed_runs(self) -> Result<Vec<RunId>, RowError> {
        FAILED.last(self.0, None, usize::MAX)
    }

    pub fn dismissal(self, item_key: &String) -> Result<Option<Dismissal>, RowError> {
        DISMISSED.get(self.0, item_key)
    }
}

pub struct InboxProjection;

impl Projection<Event> for InboxProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        match at.event {
            Event::RunFailed(failed) => FAILED.put(rows, &at.sequence, &failed.run_id),
            Event::InboxDismissed(dismissed) => {
                let (time, actor) = (at.stamp.time, at.stamp.actor.clone());
                DISMISSED.put(
                    rows,
                    &dismissed.item_key,
                    &Dismissal { time, actor_type: actor.kind, actor_id: actor.id },
                )
            }
            _ => Ok(()),
        }
    }
}
