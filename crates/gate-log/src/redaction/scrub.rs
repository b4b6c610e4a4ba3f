//! Clearing what SQLite has deleted out of the store's files.

use std::time::{Duration, Instant};

use crate::{
    Store,
    db::{self, Cached},
    error::{LogError, Result},
};

/// Writers wait while a checkpoint waits for readers, so they get a turn this often.
const CHECKPOINT_WAIT: Duration = Duration::from_millis(500);

impl Store {
    /// Writes the database afresh and empties its WAL, so that neither holds a byte of any row
    /// that is gone. Writers wait meanwhile. A reader that keeps an earlier state for longer than a
    /// write would wait makes it [`LogError::Busy`].
    pub fn scrub(&self) -> Result<()> {
        let lock = self.write_lock()?;
        let db = db::connect(self.path(), self.deadline() - Instant::now())?;
        // The copy is as large as the store, and is made of live rows only.
        db.execute_batch("PRAGMA temp_store = FILE; PRAGMA secure_delete = ON; VACUUM")?;
        drop(lock);
        db.busy_timeout(CHECKPOINT_WAIT)?;
        let deadline = self.deadline();
        loop {
            let lock = self.write_lock()?;
            let is_blocked: bool = db.value("PRAGMA wal_checkpoint(TRUNCATE)", [])?;
            drop(lock);
            match is_blocked {
                false => return Ok(()),
                true if Instant::now() > deadline => return Err(LogError::Busy),
                true => std::thread::sleep(Duration::from_millis(10)),
            }
        }
    }
}
