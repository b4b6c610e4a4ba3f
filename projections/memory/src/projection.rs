//! Following the log.

use std::path::PathBuf;

use gate_index::RESOLVER_VERSION;
use gate_log::{Blobs, CatchUp, CatchUpError, Cursor, Log};
use gate_log_core::{Hash, Recorded, encode};
use gate_schema::Event;
use rusqlite::Connection;
use uuid::Uuid;

use crate::{
    Graph, Result, Revision,
    publish::publish,
    storage::{self, CURSOR, REVISION, Sql},
};

const STORAGE_VERSION: u32 = 2;

pub struct MemoryProjection {
    folder: PathBuf,
    /// The resolver reads blobs from many threads, which the handle given to `apply` does not allow.
    log: Log<Event>,
    /// Inside a transaction.
    writer: Option<Connection>,
}

impl MemoryProjection {
    pub fn new(folder: PathBuf, log: Log<Event>) -> Self {
        Self { folder, log, writer: None }
    }

    /// The last revision that was committed, which stays the same while the graph is held.
    pub fn graph(&self, chain: Uuid) -> Result<Option<Graph>> {
        storage::open(&self.folder, chain)?.map_or(Ok(None), Graph::begin)
    }

    fn writer(&mut self, chain: Uuid) -> Result<Connection> {
        if let Some(db) = self.writer.take() {
            return Ok(db);
        }
        let db = storage::open(&self.folder, chain)?.ok_or(crate::GraphError::Dangling)?;
        // What a power cut loses is applied again from the log.
        db.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768; BEGIN IMMEDIATE",
        )?;
        Ok(db)
    }

    fn follow(&self, db: &Connection, events: &[Recorded<'_, Event>]) -> Result<()> {
        let is_completion = |at: &&Recorded<Event>| matches!(at.event, Event::IndexCompleted(_));
        // Nobody can see the revisions before the last, so they are not worked out.
        let last = events.iter().rfind(is_completion).map(|at| at.sequence);
        for at in events {
            match at.event {
                Event::FilesRecorded(recorded) => {
                    for (path, file) in recorded.changes() {
                        db.run("REPLACE INTO pending VALUES (?, ?)", (path, encode(&file)?))?;
                    }
                }
                Event::IndexCompleted(completed) if Some(at.sequence) == last => {
                    let (sequence, time) = (at.sequence, at.stamp.time);
                    let (commit, (counts, numbering)) =
                        (completed.repository_sha, publish(db, &self.log)?);
                    db.set_state(
                        REVISION,
                        &Revision { sequence, commit, time, counts, numbering },
                    )?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl CatchUp<Event> for MemoryProjection {
    fn name(&self) -> &'static str {
        "memory"
    }

    fn version(&self) -> u32 {
        STORAGE_VERSION << 16 | RESOLVER_VERSION
    }

    fn cursor(&mut self, chain: Uuid) -> Result<Option<Cursor>, CatchUpError> {
        Ok(storage::open(&self.folder, chain)?.map_or(Ok(None), |db| db.state(CURSOR))?)
    }

    fn reset(&mut self, chain: Uuid) -> Result<(), CatchUpError> {
        self.writer = None;
        Ok(storage::create(&self.folder, chain)?)
    }

    fn apply(
        &mut self,
        chain: Uuid,
        events: &[Recorded<'_, Event>],
        _: &dyn Blobs,
    ) -> Result<(), CatchUpError> {
        let db = self.writer(chain)?;
        self.follow(&db, events)?;
        self.writer = Some(db);
        Ok(())
    }

    fn commit(&mut self, chain: Uuid, cursor: Cursor) -> Result<(), CatchUpError> {
        let db = self.writer(chain)?;
        db.set_state(CURSOR, &cursor)?;
        Ok(db.run("COMMIT", [])?)
    }

    fn discard(&mut self, _: Uuid) {
        self.writer = None;
    }

    fn digest(&mut self, chain: Uuid) -> Result<Hash, CatchUpError> {
        Ok(self.graph(chain)?.map_or(Ok(Hash::of(&[])), |graph| graph.digest())?)
    }
}
