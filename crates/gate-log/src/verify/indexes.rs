//! Checking that the indexes agree with the rows, since readers believe them.
//!
//! Each side is summed into a fingerprint that ignores order. That takes one scan of an index,
//! where SQLite's `integrity_check` takes a lookup for every row.

use std::{
    hash::{DefaultHasher, Hasher},
    iter::Sum,
    num::Wrapping,
};

use gate_log_core::{BlobHash, ChainId};
use rusqlite::{Connection, Row};

use super::{Fault, Faults};
use crate::{
    Store,
    db::Cached,
    error::{LogError, Result},
    record::Record,
};

#[derive(Clone, Copy, Default)]
pub struct Fingerprints {
    by_sequence: Wrapping<u64>,
    by_receipt: Wrapping<u64>,
    by_hash: Wrapping<u64>,
}

impl Fingerprints {
    pub fn add(&mut self, chain: ChainId, position: u64, record: &Record<'_>) {
        self.by_sequence += entry(position, chain.0, &[&record.sequence.to_be_bytes()]);
        if let Some(receipt) = &record.receipt {
            let key = [record.actor_id().as_bytes(), receipt.key.as_bytes()];
            self.by_receipt += entry(position, chain.0, &key);
        }
    }

    pub fn add_blob(&mut self, id: i64, hash: BlobHash) {
        self.by_hash += entry(id as u64, 0, &[&hash.0.0]);
    }
}

impl Sum for Fingerprints {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            by_sequence: sum.by_sequence + part.by_sequence,
            by_receipt: sum.by_receipt + part.by_receipt,
            by_hash: sum.by_hash + part.by_hash,
        })
    }
}

fn entry(position: u64, chain: u32, key: &[&[u8]]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write_u64(position);
    hasher.write_u32(chain);
    key.iter().for_each(|part| hasher.write(part));
    hasher.finish()
}

struct Index {
    name: &'static str,
    table: &'static str,
    /// The last rowid that was there to be fingerprinted.
    last: u64,
    /// The index's columns, and the condition of a partial one.
    key: &'static str,
    covers: &'static str,
    entry: fn(u64, &Row<'_>) -> rusqlite::Result<u64>,
    expected: Wrapping<u64>,
}

/// Compares the entries, up to the last event and blob, with the fingerprints of the rows.
pub fn check(
    store: &Store,
    last_event: u64,
    last_blob: u64,
    rows: Fingerprints,
    faults: &mut Faults,
) -> Result<()> {
    let indexes = [
        Index {
            name: "events_by_sequence",
            table: "events",
            last: last_event,
            key: "chain, sequence",
            covers: "true",
            entry: |at, row| Ok(entry(at, row.get(1)?, &[&row.get::<_, u64>(2)?.to_be_bytes()])),
            expected: rows.by_sequence,
        },
        Index {
            name: "events_by_receipt",
            table: "events",
            last: last_event,
            key: "chain, actor_id, receipt_key",
            covers: "receipt_key IS NOT NULL",
            entry: |at, row| {
                let text = |column| row.get_ref(column).map(|it| it.as_bytes().unwrap_or_default());
                Ok(entry(at, row.get(1)?, &[text(2)?, text(3)?]))
            },
            expected: rows.by_receipt,
        },
        Index {
            name: "sqlite_autoindex_blobs_1",
            table: "blobs",
            last: last_blob,
            key: "hash",
            covers: "true",
            entry: |at, row| Ok(entry(at, 0, &[row.get_ref(1)?.as_bytes().unwrap_or_default()])),
            expected: rows.by_hash,
        },
    ];
    let agreed = store.in_parallel(&indexes, |db, index| index.agrees(db), |_| {})?;
    for (Index { name, table, .. }, _) in indexes.iter().zip(agreed).filter(|(_, agrees)| !agrees) {
        faults.add(Fault::general(format!("index {name} disagrees with the {table}")));
    }
    Ok(())
}

impl Index {
    fn agrees(&self, db: &Connection) -> Result<bool> {
        let Self { name, table, key, covers, .. } = self;
        if !db.value::<bool>("SELECT ? IN (SELECT name FROM sqlite_schema)", [name])? {
            return Err(LogError::Corrupt(format!("{name} is missing")));
        }
        let mut select = db.prepare(&format!(
            "SELECT rowid, {key} FROM {table} INDEXED BY {name} WHERE {covers}"
        ))?;
        let (mut rows, mut sum) = (select.query([])?, Wrapping(0));
        while let Some(row) = rows.next()? {
            let rowid = row.get(0)?;
            if rowid <= self.last {
                sum += (self.entry)(rowid, row)?;
            }
        }
        Ok(sum == self.expected)
    }
}
