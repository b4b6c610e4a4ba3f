//! Reading a row of `events`, trusting nothing in it.

use std::borrow::Cow;

use gate_log_core::{BlobHash, ChainId, Hash};
use rusqlite::{Connection, Params, Row, types::ValueRef};

use crate::{
    blob,
    error::LogError,
    limits,
    record::{Originals, Receipt, ReceiptState, Record},
};

/// The columns of `events`, in the order that [`EventRow`] expects.
pub const ALL_COLUMNS: &str = "position, chain, sequence, hash, type, version, actor_type, \
    actor_id, actor_client, actor_proof, time, correlation, causation, payload, receipt_key, \
    receipt_request, receipt_state, receipt_reply_size, receipt_reply, blobs";

/// The first columns, which are all that a reader of events needs.
pub const EVENT_COLUMNS: &str = "position, chain, sequence, hash, type, version, actor_type, \
    actor_id, actor_client, actor_proof, time, correlation, causation, payload, receipt_key";

/// A row of `events`. A value of the wrong SQLite type is an error, and is never converted.
#[derive(Clone, Copy)]
pub struct EventRow<'a>(pub &'a Row<'a>);

/// Visits the rows that meet an SQL condition, which may end with an order.
pub fn each(
    db: &Connection,
    condition: &str,
    params: impl Params,
    mut visit: impl FnMut(EventRow<'_>) -> Result<(), LogError>,
) -> Result<(), LogError> {
    let mut select =
        db.prepare_cached(&format!("SELECT {ALL_COLUMNS} FROM events WHERE {condition}"))?;
    let mut rows = select.query(params)?;
    while let Some(row) = rows.next()? {
        visit(EventRow(row))?;
    }
    Ok(())
}

/// Says what is wrong with a row.
pub type Parsed<T> = Result<T, String>;

impl<'a> EventRow<'a> {
    pub fn position(self) -> Parsed<u64> {
        self.column(0, integer)
    }

    pub fn chain(self) -> Parsed<ChainId> {
        self.column(1, integer).map(ChainId)
    }

    pub fn sequence(self) -> Parsed<u64> {
        self.column(2, integer)
    }

    pub fn hash(self) -> Parsed<Hash> {
        self.column(3, hash)
    }

    pub fn receipt_key(self) -> Parsed<Option<&'a str>> {
        self.optional(14, text)
    }

    /// The record without its receipt and blobs. Needs only [`EVENT_COLUMNS`].
    pub fn event(self) -> Parsed<Record<'a>> {
        let words = |index| self.column(index, text).map(Cow::Borrowed);
        Ok(Record {
            sequence: self.sequence()?,
            kind: words(4)?,
            version: self.column(5, integer)?,
            actor: [words(6)?, words(7)?, words(8)?, words(9)?],
            time: self.column(10, integer)?,
            correlation: words(11)?,
            causation: self.optional(12, integer)?,
            receipt: None,
            blobs: Vec::new(),
            payload: self.column(13, bytes)?.into(),
            originals: Originals::default(),
        })
    }

    pub fn record(self) -> Parsed<Record<'a>> {
        let mut record = self.event()?;
        record.receipt = self.receipt()?;
        record.blobs = self.optional(19, blob_hashes)?.unwrap_or_default();
        record.check_found()?;
        Ok(record)
    }

    pub fn receipt(self) -> Parsed<Option<Receipt>> {
        let disagree = || "the receipt's columns disagree".to_owned();
        let reply = match (self.optional(17, integer)?, self.optional(18, bytes)?) {
            (None, plain) => plain.map(<[u8]>::to_vec),
            (Some(size), Some(compressed)) => Some(
                blob::decompress(compressed, size, limits::REPLY_BYTES)
                    .ok_or("the receipt's reply does not decompress")?,
            ),
            (Some(_), None) => return Err(disagree()),
        };
        match (self.receipt_key()?, self.optional(15, hash)?, self.optional(16, text)?) {
            (None, None, None) if reply.is_none() => Ok(None),
            (Some(key), Some(request), Some(state)) => {
                let state = ReceiptState::from_parts(state, reply).ok_or_else(disagree)?;
                Ok(Some(Receipt { key: key.to_owned(), request, state }))
            }
            _ => Err(disagree()),
        }
    }

    /// For `map_err`: says which row is at fault.
    pub fn damaged(self) -> impl Fn(String) -> LogError {
        move |what| {
            let position = self.0.get::<_, i64>(0).unwrap_or_default();
            LogError::Corrupt(format!("the event at position {position}: {what}"))
        }
    }

    fn column<T>(self, index: usize, read: impl Fn(ValueRef<'a>) -> Option<T>) -> Parsed<T> {
        self.0.get_ref(index).ok().and_then(read).ok_or_else(|| {
            let name = self.0.as_ref().column_name(index).unwrap_or_default();
            format!("column {name} holds a value of the wrong type or size")
        })
    }

    fn optional<T>(
        self,
        index: usize,
        read: impl Fn(ValueRef<'a>) -> Option<T>,
    ) -> Parsed<Option<T>> {
        self.column(index, |value| match value {
            ValueRef::Null => Some(None),
            value => read(value).map(Some),
        })
    }
}

fn integer<T: TryFrom<i64>>(value: ValueRef<'_>) -> Option<T> {
    value.as_i64().ok()?.try_into().ok()
}

fn text(value: ValueRef<'_>) -> Option<&str> {
    value.as_str().ok()
}

fn bytes(value: ValueRef<'_>) -> Option<&[u8]> {
    value.as_blob().ok()
}

fn hash(value: ValueRef<'_>) -> Option<Hash> {
    bytes(value)?.try_into().ok().map(Hash)
}

fn blob_hashes(value: ValueRef<'_>) -> Option<Vec<BlobHash>> {
    match bytes(value)?.as_chunks() {
        (hashes @ [_, ..], []) => Some(hashes.iter().map(|hash| BlobHash(Hash(*hash))).collect()),
        _ => None,
    }
}
