//! Projections with storage of their own, which follow a chain by cursor.

use std::{error::Error, ops::ControlFlow, sync::Arc};

use gate_log_core::{BlobHash, ChainId, Event, Hash, Recorded};
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    Chain, Log, Progress, Report, Store, StoredEvent, blob, chain,
    db::clamp,
    error::{LogError, Result},
    events::{self, Span},
    record, registry,
};

/// What a catch-up projection has applied of one chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// The projection's, when it made this.
    pub version: u32,
    pub sequence: u64,
    /// Of the event at `sequence`. It shows when the log is no longer the one that was followed,
    /// as after restoring a backup. In a chain with a redaction it also covers the latest one, so
    /// that whatever was made of the erased content is made again.
    pub hash: Hash,
}

#[derive(Debug, thiserror::Error)]
pub enum CatchUpError {
    /// Starting again from nothing would cure it, and the log does so once.
    #[error("its storage is damaged: {0}")]
    Damaged(Box<dyn Error + Send + Sync>),
    #[error(transparent)]
    Failed(Box<dyn Error + Send + Sync>),
    #[error(transparent)]
    Log(#[from] LogError),
}

pub trait Blobs {
    /// The content of a blob that an event names.
    fn get(&self, hash: BlobHash) -> Result<Vec<u8>>;
}

impl Blobs for Store {
    fn get(&self, hash: BlobHash) -> Result<Vec<u8>> {
        blob::get(&*self.reader()?, hash)?.ok_or(LogError::MissingBlob(hash))
    }
}

/// A read model that is too slow or too foreign to commit with its events.
///
/// All but `cursor` and `digest` are called under a file lock on this projection and chain.
/// Another process may be next, so hold no writer's lock after `commit` or `discard`.
pub trait CatchUp<E> {
    /// Lower-case letters and underscores.
    fn name(&self) -> &'static str;
    /// Raise it when the content or its meaning changes: the log then resets the projection.
    fn version(&self) -> u32;
    /// The cursor last committed by any process, read afresh.
    fn cursor(&mut self, chain: Uuid) -> Result<Option<Cursor>, CatchUpError>;
    /// Removes all that is kept for this chain, damaged or not, and its cursor first.
    fn reset(&mut self, chain: Uuid) -> Result<(), CatchUpError>;
    /// Applies the events that follow the cursor.
    fn apply(
        &mut self,
        chain: Uuid,
        events: &[Recorded<'_, E>],
        blobs: &dyn Blobs,
    ) -> Result<(), CatchUpError>;
    /// Stores what was applied together with the cursor. Where that cannot be atomic, store the
    /// cursor last, and make it harmless to apply an event again.
    fn commit(&mut self, chain: Uuid, cursor: Cursor) -> Result<(), CatchUpError>;
    /// Forgets what was applied and not committed. Called after a failure.
    fn discard(&mut self, chain: Uuid);
    /// One hash of the whole logical content that is committed for this chain.
    fn digest(&mut self, chain: Uuid) -> Result<Hash, CatchUpError>;
}

impl<E: Event> Log<E> {
    /// Brings a projection at least to `sequence`, or to the chain's head if that is `None`.
    ///
    /// It starts from nothing if its version has changed, its storage is damaged, its cursor is
    /// not on this chain, or content has been masked since. `progress` is called after each commit and while waiting for another
    /// process, and may break off with [`LogError::Interrupted`].
    pub fn catch_up(
        &self,
        projection: &mut dyn CatchUp<E>,
        chain: ChainId,
        sequence: Option<u64>,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Cursor> {
        let mut follower = Follower::new(self, projection, chain, sequence)?;
        match follower.valid_cursor() {
            Ok(Some(cursor)) if cursor.sequence >= follower.target => Ok(cursor),
            // Without the lock nothing else is certain: another process may be at work.
            _ => follower.run(false, &mut progress),
        }
    }

    /// Resets a projection, and brings it to the chain's head.
    pub fn rebuild_catch_up(
        &self,
        projection: &mut dyn CatchUp<E>,
        chain: ChainId,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Cursor> {
        Follower::new(self, projection, chain, None)?.run(true, &mut progress)
    }
}

struct Follower<'a, E> {
    store: &'a Store,
    projection: &'a mut dyn CatchUp<E>,
    chain: Chain,
    target: u64,
    /// The sequence of the chain's latest redaction, read before any content is.
    redaction: u64,
}

impl<'a, E: Event> Follower<'a, E> {
    fn new(
        store: &'a Store,
        projection: &'a mut dyn CatchUp<E>,
        chain: ChainId,
        sequence: Option<u64>,
    ) -> Result<Self> {
        registry::check_name(projection.name())?;
        let chain = chain::require(&*store.reader()?, chain)?;
        let target = sequence.unwrap_or(u64::MAX).min(chain.head_sequence);
        let redaction = store.last_redaction(chain.id)?;
        Ok(Self { store, projection, chain, target, redaction })
    }

    fn run(&mut self, mut afresh: bool, progress: &mut Report<'_>) -> Result<Cursor> {
        let (name, uuid) = (self.projection.name(), self.chain.uuid);
        let waiting = || progress(Progress { done: 0, total: self.target });
        let _lock = self.store.locks().job(&format!("{name}-{uuid}"), waiting)?;
        self.redaction = self.store.last_redaction(self.chain.id)?;
        loop {
            match self.advance(afresh, progress).inspect_err(|_| self.projection.discard(uuid)) {
                Ok(cursor) => return Ok(cursor),
                Err(CatchUpError::Damaged(_)) if !afresh => afresh = true,
                Err(CatchUpError::Log(error)) => return Err(error),
                Err(error) => return Err(LogError::CatchUp { name, source: Arc::new(error) }),
            }
        }
    }

    fn advance(&mut self, afresh: bool, progress: &mut Report<'_>) -> Result<Cursor, CatchUpError> {
        let (uuid, total) = (self.chain.uuid, self.target);
        let stored = if afresh { None } else { self.valid_cursor()? };
        let mut cursor = match stored {
            Some(cursor) => cursor,
            None => self.reset()?,
        };
        let mut span = Span { chain: Some(self.chain.id), after: cursor.sequence, until: total };
        while cursor.sequence < total {
            let batch = events::next_batch::<E>(self.store, &mut span)?;
            let last = batch.last().ok_or_else(|| {
                LogError::Corrupt(format!("chain {} lacks event {total}", self.chain.id))
            })?;
            let recorded: Vec<_> = batch.iter().map(StoredEvent::recorded).collect();
            self.projection.apply(uuid, &recorded, self.store)?;
            cursor = Cursor { sequence: last.sequence, hash: self.mark(last.hash), ..cursor };
            self.projection.commit(uuid, cursor)?;
            if progress(Progress { done: cursor.sequence, total }).is_break() {
                return Err(LogError::Interrupted.into());
            }
        }
        Ok(cursor)
    }

    fn reset(&mut self) -> Result<Cursor, CatchUpError> {
        let (uuid, version) = (self.chain.uuid, self.projection.version());
        let cursor = Cursor { version, sequence: 0, hash: self.mark(record::origin(uuid)) };
        self.projection.reset(uuid)?;
        if self.target == 0 {
            // No batch will follow to commit a cursor.
            self.projection.commit(uuid, cursor)?;
        }
        Ok(cursor)
    }

    fn valid_cursor(&mut self) -> Result<Option<Cursor>, CatchUpError> {
        let Some(cursor) = self.projection.cursor(self.chain.uuid)? else { return Ok(None) };
        let is_valid = cursor.version == self.projection.version()
            && self.hash_at(cursor.sequence)?.map(|hash| self.mark(hash)) == Some(cursor.hash);
        Ok(is_valid.then_some(cursor))
    }

    fn mark(&self, event: Hash) -> Hash {
        match self.redaction {
            0 => event,
            sequence => Hash::of(&[&event.0[..], &sequence.to_be_bytes()].concat()),
        }
    }

    fn hash_at(&self, sequence: u64) -> Result<Option<Hash>> {
        if sequence == 0 {
            return Ok(Some(record::origin(self.chain.uuid)));
        }
        let db = self.store.reader()?;
        let mut select =
            db.prepare_cached("SELECT hash FROM events WHERE chain = ? AND sequence = ?")?;
        let found = select.query_row((self.chain.id.0, clamp(sequence)), |row| row.get(0));
        Ok(found.optional()?.map(Hash))
    }
}
