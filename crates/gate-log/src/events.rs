//! Reading decoded events, by the page or as a stream.

use std::{sync::mpsc, thread};

use gate_log_core::{ChainId, CodecError, Event, EventKind, Hash, Recorded, Stamp};
use rusqlite::Connection;

use crate::{
    Store,
    db::{Cached, clamp},
    error::{LogError, Result},
    event_row::{EVENT_COLUMNS, EventRow},
    record::Record,
};

#[derive(Clone, Copy, Debug)]
pub struct EventQuery {
    pub chain: Option<ChainId>,
    /// A sequence if `chain` is set, else a position.
    pub after: u64,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredEvent<E> {
    /// Orders all events of this store, from 1. It is local, and not hashed.
    pub position: u64,
    pub chain: ChainId,
    pub sequence: u64,
    /// As stored: `event` may have been upcast from it.
    pub kind: EventKind,
    pub stamp: Stamp,
    pub event: E,
    pub hash: Hash,
    /// Set on the event that carries a receipt.
    pub idempotency_key: Option<String>,
}

impl<E> StoredEvent<E> {
    pub fn recorded(&self) -> Recorded<'_, E> {
        Recorded { sequence: self.sequence, stamp: &self.stamp, event: &self.event }
    }

    /// The number that a query for `chain` counts by.
    pub(crate) fn place(&self, chain: Option<ChainId>) -> u64 {
        if chain.is_some() { self.sequence } else { self.position }
    }
}

/// The events above `after` and up to `until`: sequences if `chain` is set, else positions.
#[derive(Clone, Copy)]
pub struct Span {
    pub chain: Option<ChainId>,
    pub after: u64,
    pub until: u64,
}

/// A batch ends at whichever of these it reaches first, which bounds a long job's memory.
const BATCH_EVENTS: usize = 2048;
const BATCH_BYTES: usize = 4 << 20;

pub fn last_position(db: &Connection) -> Result<u64> {
    db.value("SELECT coalesce(max(position), 0) FROM events", [])
}

pub fn known_kind<E: Event>(name: &str, version: u16) -> Result<EventKind> {
    let known = E::KINDS.iter().find(|kind| kind.version == version && kind.name == name);
    known.copied().ok_or_else(|| LogError::unknown_event(name, version))
}

/// `malformed` makes the error for a payload of a known kind that does not decode.
pub fn decode<E: Event>(
    record: &Record<'_>,
    malformed: impl FnOnce(String) -> LogError,
) -> Result<E> {
    E::decode(&record.kind, record.version, &record.payload).map_err(|error| match error {
        CodecError::Unknown { name, version } => LogError::unknown_event(&name, version),
        error => malformed(format!("{} does not decode: {error}", record.kind)),
    })
}

/// Stops after `most` events, or once their payloads add up to `most_bytes`.
pub fn read<E: Event>(
    db: &Connection,
    span: Span,
    most: usize,
    most_bytes: usize,
) -> Result<Vec<StoredEvent<E>>> {
    let filter = match span.chain {
        Some(_) => "chain = ?1 AND sequence > ?2 AND sequence <= ?3 ORDER BY sequence",
        None => "position > ?2 AND position <= ?3 ORDER BY position",
    };
    let mut select =
        db.prepare_cached(&format!("SELECT {EVENT_COLUMNS} FROM events WHERE {filter}"))?;
    let mut rows =
        select.query((span.chain.map(|id| id.0), clamp(span.after), clamp(span.until)))?;
    let (mut events, mut bytes) = (Vec::new(), 0);
    while events.len() < most
        && bytes < most_bytes
        && let Some(row) = rows.next()?
    {
        let row = EventRow(row);
        let damaged = row.damaged();
        let record = row.event().map_err(&damaged)?;
        bytes += record.payload.len();
        events.push(StoredEvent {
            position: row.position().map_err(&damaged)?,
            chain: row.chain().map_err(&damaged)?,
            sequence: record.sequence,
            kind: known_kind::<E>(&record.kind, record.version)?,
            stamp: record.stamp(),
            event: decode(&record, &damaged)?,
            hash: row.hash().map_err(&damaged)?,
            idempotency_key: row.receipt_key().map_err(&damaged)?.map(String::from),
        });
    }
    Ok(events)
}

/// Takes a batch off the front of `span`. Stored events change only by a redaction, so batches
/// that are read at different times fit together.
pub fn next_batch<E: Event>(store: &Store, span: &mut Span) -> Result<Vec<StoredEvent<E>>> {
    let batch = read(&*store.reader()?, *span, BATCH_EVENTS, BATCH_BYTES)?;
    span.after = batch.last().map_or(span.until, |last| last.place(span.chain));
    Ok(batch)
}

/// Visits each event of `span` in order, while another thread reads and decodes ahead.
pub fn stream<E: Event>(
    store: &Store,
    mut span: Span,
    mut visit: impl FnMut(&StoredEvent<E>) -> Result<()>,
) -> Result<()> {
    if span.after >= span.until {
        return Ok(());
    }
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(2);
        // Freeing a batch is much quicker on the thread that allocated it.
        let (give_back, spent) = mpsc::channel();
        scope.spawn(move || {
            while span.after < span.until && sender.send(next_batch(store, &mut span)).is_ok() {
                spent.try_iter().for_each(drop);
            }
        });
        for batch in batches {
            let batch = batch?;
            batch.iter().try_for_each(&mut visit)?;
            let _ = give_back.send(batch);
        }
        Ok(())
    })
}
