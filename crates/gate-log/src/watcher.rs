//! Learning that something was committed, by any process.

use std::{
    thread,
    time::{Duration, Instant},
};

use crate::{
    Store,
    db::{Cached, Db, Role},
    error::Result,
};

/// A look reads the WAL's index in shared memory, and takes microseconds.
const LOOK_EVERY: Duration = Duration::from_millis(5);

pub struct Watcher {
    db: Db,
    seen: i64,
}

impl Store {
    /// Make it before reading, and no commit can fall between the read and the first wait.
    pub fn watcher(&self) -> Result<Watcher> {
        let mut watcher = Watcher { db: self.connect(Role::Reader)?, seen: 0 };
        watcher.look()?;
        Ok(watcher)
    }
}

impl Watcher {
    /// Whether anything was committed since this watcher was made, or last said so.
    pub fn wait(&mut self, timeout: Duration) -> Result<bool> {
        let started = Instant::now();
        while !self.look()? {
            let Some(left) = timeout.checked_sub(started.elapsed()) else { return Ok(false) };
            thread::sleep(left.min(LOOK_EVERY));
        }
        Ok(true)
    }

    fn look(&mut self) -> Result<bool> {
        let version = self.db.value("PRAGMA data_version", [])?;
        Ok(std::mem::replace(&mut self.seen, version) != version)
    }
}
