//! Checking that the indexes agree with the rows, since readers believe them.
//!
//! Each side is summed into a fingerprint that ignores order. That takes one scan of an index,
//! where SQLite's `integrity_check` takes a lookup for every row.

use std::{
    hash::{DefaultHasher, Hasher},
    iter::Sum,
    num::Wrapping,
};

use gate_log_core::ChainId;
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
}

impl Fingerprints {
    pub fn add(&mut self, chain: ChainId, position: u64, record: &Record<'_>) {
        self.by_sequence += entry(position, chain.0, &[&record.sequence.to_be_bytes()]);
        if let Some(receipt) = &record.receipt {
            let key = [record.actor_id().as_bytes(), receipt.key.as_bytes()];
            self.by_receipt += entry(position, chain.0, &key);
        }
    }
}

impl Sum for Fingerprints {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            by_sequence: sum.by_sequence + part.by_sequence,
            by_receipt: sum.by_receipt + part.by_receipt,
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
    /// The columns after the chain, and the condition of a partial index.
    key: &'static str,
    covers: &'static str,
    entry: fn(u64, &Row<'_>) -> rusqlite::Result<u64>,
    expected: Wrapping<u64>,
}

/// Compares the entries up to position `last` with the fingerprints of the rows.
pub fn check(store: &Store, last: u64, rows: Fingerprints, faults: &mut Faults) -> Result<()> {
    let indexes = [
        Index {
            name: "events_by_sequence",
            key: "sequence",
            covers: "true",
            entry: |at, row| Ok(entry(at, row.get(1)?, &[&row.get::<_, u64>(2)?.to_be_bytes()])),
            expected: rows.by_sequence,
        },
        Index {
            name: "events_by_receipt",
            key: "actor_id, receipt_key",
            covers: "receipt_key IS NOT NULL",
            entry: |at, row| {
                let text = |column| row.get_ref(column).map(|it| it.as_bytes().unwrap_or_default());
                Ok(entry(at, row.get(1)?, &[text(2)?, text(3)?]))
            },
            expected: rows.by_receipt,
        },
    ];
    let agreed = store.in_parallel(&indexes, |db, index| index.agrees(db, last), |_| {})?;
    for (Index { name, .. }, _) in indexes.iter().zip(agreed).filter(|(_, agrees)| !agrees) {
        faults.add(Fault::general(format!("index {name} disagrees with the events")));
    }
    Ok(())
}

impl Index {
    fn agrees(&self, db: &Connection, last: u64) -> Result<bool> {
        let Self { name, key, covers, .. } = self;
        if !db.value::<bool>("SELECT ? IN (SELECT name FROM sqlite_schema)", [name])? {
            return Err(LogError::Corrupt(format!("{name} is missing")));
        }
        let mut select = db.prepare(&format!(
            "SELECT position, chain, {key} FROM events INDEXED BY {name} WHERE {covers}"
        ))?;
        let (mut rows, mut sum) = (select.query([])?, Wrapping(0));
        while let Some(row) = rows.next()? {
            let position = row.get(0)?;
            if position <= last {
                sum += (self.entry)(position, row)?;
            }
        }
        Ok(sum == self.expected)
    }
}
