//! Making a store, and bringing its format up to date.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use gate_log_core::ChainId;
use rusqlite::{Connection, TransactionBehavior};
use uuid::Uuid;

use crate::{
    Store, chain,
    db::{self, Cached},
    error::{LogError, Result},
    files,
    lock::Locks,
};

/// A store's `user_version` is the number of these that it has had.
const MIGRATIONS: &[&str] = &[
    include_str!("../../../migrations/0001_log.sql"),
    include_str!("../../../migrations/0002_redaction.sql"),
];
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"Gate");

/// Makes sure that `path` is a store of the current format.
pub fn prepare(path: &Path, installation: Uuid, patience: Duration) -> Result<Store> {
    if !path.metadata().is_ok_and(|file| file.len() > 0) {
        // Closing the file drops this process's SQLite locks on it, so no other thread may have
        // begun to use it.
        let _lock = Locks::beside(path).write(Instant::now() + patience)?;
        if !path.exists() {
            files::touch(path)?;
        }
    }
    let store = Store::at(path, patience)?;
    let is_current = {
        let db = store.frozen_reader()?;
        format(&db, path)? == MIGRATIONS.len()
            && db.value::<String>("PRAGMA journal_mode", [])? == "wal"
    };
    if !is_current {
        let _lock = store.write_lock()?;
        let mut connection = db::connect(store.path(), patience)?;
        connection.pragma_update(None, "journal_mode", "wal")?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let applied = format(&transaction, path)?;
        for migration in &MIGRATIONS[applied..] {
            transaction.execute_batch(migration)?;
        }
        if applied == 0 {
            chain::insert(&transaction, ChainId::INSTALLATION, installation)?;
        }
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len())?;
        transaction.commit()?;
    }
    Ok(store)
}

/// The format of a store, or 0 for an empty database. Refuses any that this program cannot read.
pub fn format(connection: &Connection, path: &Path) -> Result<usize> {
    match connection.value("PRAGMA application_id", [])? {
        APPLICATION_ID => refuse_newer(connection),
        0 if connection.value::<u64>("SELECT count(*) FROM sqlite_schema", [])? == 0 => Ok(0),
        _ => Err(LogError::NotAStore(path.to_owned())),
    }
}

pub fn refuse_newer(connection: &Connection) -> Result<usize> {
    let (found, known) = (connection.value("PRAGMA user_version", [])?, MIGRATIONS.len());
    if found > known {
        let reason = format!("the store has format {found}, and this program knows up to {known}");
        return Err(LogError::UpgradeNeeded(reason));
    }
    Ok(found)
}
