//! The table `replacements`, which repeats what the redaction events declare.

use std::collections::BTreeMap;

use gate_log_core::{BlobHash, ChainId, ContentPart, Hash, Replacement, decode, encode};
use rusqlite::{Connection, Params};

use super::Declared;
use crate::{
    db::Cached,
    error::{LogError, Result},
};

/// Those of a whole store.
#[derive(Default)]
pub struct Replacements {
    pub chains: BTreeMap<ChainId, Declared>,
    /// Chains share blobs, so the latest in any of them counts.
    pub blobs: BTreeMap<BlobHash, Replacement>,
}

impl Replacements {
    pub fn of(&self, chain: ChainId) -> &Declared {
        self.chains.get(&chain).unwrap_or(Declared::NONE)
    }
}

pub fn all(db: &Connection) -> Result<Replacements> {
    let mut all = Replacements::default();
    for (chain, declared_in, replacement) in select(db, "true", [])? {
        if replacement.part == ContentPart::Blob {
            all.blobs.insert(BlobHash(replacement.original), replacement.clone());
        }
        all.chains.entry(chain).or_default().add(declared_in, replacement);
    }
    Ok(all)
}

pub fn of_chain(db: &Connection, chain: ChainId) -> Result<Declared> {
    let mut declared = Declared::default();
    for (_, declared_in, replacement) in select(db, "chain = ?", [chain.0])? {
        declared.add(declared_in, replacement);
    }
    Ok(declared)
}

pub fn of_blob(db: &Connection, hash: BlobHash) -> Result<Option<Replacement>> {
    let mut found = select(db, "part = 'blob' AND original = ?", [hash.0.0])?;
    Ok(found.pop().map(|(.., replacement)| replacement))
}

/// Whether a chain has declared this replacement of a blob.
pub fn has(db: &Connection, chain: ChainId, blob: &Replacement) -> Result<bool> {
    let found = select(db, "part = 'blob' AND original = ?", [blob.original.0])?;
    Ok(found.iter().any(|(owner, _, replacement)| (*owner, replacement) == (chain, blob)))
}

pub fn last(db: &Connection, chain: ChainId) -> Result<u64> {
    let sql = "SELECT coalesce(max(declared_in), 0) FROM replacements WHERE chain = ?";
    if exists(db)? { db.value(sql, [chain.0]) } else { Ok(0) }
}

pub fn count(db: &Connection) -> Result<u64> {
    if exists(db)? { db.value("SELECT count(*) FROM replacements", []) } else { Ok(0) }
}

pub fn insert(
    db: &Connection,
    chain: ChainId,
    declared_in: u64,
    replacements: &[Replacement],
) -> Result<()> {
    for Replacement { part, sequence, original, masked, ranges } in replacements {
        let ranges = encode(ranges).map_err(|error| LogError::Misuse(error.to_string()))?;
        db.run(
            "INSERT OR FAIL INTO replacements VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (chain.0, declared_in, part.as_str(), sequence, original.0, masked.0, ranges),
        )?;
    }
    Ok(())
}

/// A backup is read in the format that it was made in, which may be from before redactions.
fn exists(db: &Connection) -> Result<bool> {
    db.value("SELECT 'replacements' IN (SELECT name FROM sqlite_schema)", [])
}

/// Oldest first, each with the chain and the sequence of the event that declares it.
fn select(
    db: &Connection,
    condition: &str,
    params: impl Params,
) -> Result<Vec<(ChainId, u64, Replacement)>> {
    if !exists(db)? {
        return Ok(Vec::new());
    }
    let mut select = db.prepare_cached(&format!(
        "SELECT chain, declared_in, part, sequence, original, masked, ranges
         FROM replacements WHERE {condition} ORDER BY id"
    ))?;
    let damaged = || LogError::Corrupt("a row of table replacements is malformed".into());
    let rows = select.query_and_then(params, |row| {
        let (part, ranges): (String, Vec<u8>) = (row.get(2)?, row.get(6)?);
        let replacement = Replacement {
            part: *ContentPart::ALL.iter().find(|it| it.as_str() == part).ok_or_else(damaged)?,
            sequence: row.get(3)?,
            original: Hash(row.get(4)?),
            masked: Hash(row.get(5)?),
            ranges: decode(&ranges).map_err(|_| damaged())?,
        };
        Ok((ChainId(row.get(0)?), row.get(1)?, replacement))
    })?;
    rows.collect()
}
