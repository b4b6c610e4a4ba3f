//! Chains and their heads.

use gate_log_core::{ChainId, Hash};
use rusqlite::{Connection, OptionalExtension, Row};
use uuid::Uuid;

use crate::{
    db::Cached,
    error::{LogError, Result},
    record,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chain {
    pub id: ChainId,
    pub uuid: Uuid,
    /// Zero while the chain is empty.
    pub head_sequence: u64,
    pub head_hash: Hash,
}

pub const SELECT_ALL: &str = "SELECT id, uuid, head_sequence, head_hash FROM chains ORDER BY id";

pub fn from_row(row: &Row<'_>) -> rusqlite::Result<Chain> {
    Ok(Chain {
        id: ChainId(row.get(0)?),
        uuid: Uuid::from_bytes(row.get(1)?),
        head_sequence: row.get(2)?,
        head_hash: Hash(row.get(3)?),
    })
}

pub fn all(db: &Connection) -> Result<Vec<Chain>> {
    Ok(db.prepare_cached(SELECT_ALL)?.query_map([], from_row)?.collect::<Result<_, _>>()?)
}

pub fn find(db: &Connection, id: ChainId) -> Result<Option<Chain>> {
    let sql = "SELECT id, uuid, head_sequence, head_hash FROM chains WHERE id = ?";
    Ok(db.prepare_cached(sql)?.query_row([id.0], from_row).optional()?)
}

pub fn require(db: &Connection, id: ChainId) -> Result<Chain> {
    find(db, id)?.ok_or(LogError::UnknownChain(id))
}

pub fn insert(db: &Connection, id: ChainId, uuid: Uuid) -> Result<()> {
    let values = (id.0, uuid.as_bytes(), record::origin(uuid).0);
    db.run("INSERT INTO chains VALUES (?, ?, 0, ?)", values)
}

pub fn create(db: &Connection, uuid: Uuid) -> Result<ChainId> {
    if db.value("SELECT EXISTS (SELECT 1 FROM chains WHERE uuid = ?)", [uuid.as_bytes()])? {
        return Err(LogError::ChainExists(uuid));
    }
    let id = ChainId(db.value("SELECT max(id) + 1 FROM chains", [])?);
    insert(db, id, uuid)?;
    Ok(id)
}
