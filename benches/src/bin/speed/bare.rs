//! The baselines: SQLite with nothing on top.

use std::{hint::black_box, path::Path};

use gate_benches::{Outcome, time};
use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

/// One table with no index, as durable as Gate's store.
pub struct Bare {
    connection: Connection,
    _folder: TempDir,
}

impl Bare {
    pub fn new(parent: &Path) -> Outcome<Self> {
        let folder = TempDir::with_prefix_in("bare-", parent)?;
        let connection = Connection::open(folder.path().join("bare.db"))?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             CREATE TABLE events (position INTEGER PRIMARY KEY, payload BLOB NOT NULL)",
        )?;
        Ok(Self { connection, _folder: folder })
    }

    /// Commits one row at a time, and gives the commits a second.
    pub fn rate(&self, commits: usize) -> Outcome<f64> {
        let mut insert = self.connection.prepare_cached("INSERT INTO events VALUES (NULL, ?)")?;
        let took = time(|| (0..commits).try_for_each(|_| insert.execute([[7; 200]]).map(drop)))?;
        Ok(commits as f64 / took.as_secs_f64())
    }
}

/// The seconds that it takes to fetch every value of one column.
pub fn scan(database: &Path, table: &str, column: &str) -> Outcome<f64> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(database, flags)?;
    let mut select = connection.prepare(&format!("SELECT {column} FROM {table}"))?;
    let took = time(|| -> Outcome {
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            black_box(row.get_ref(0)?.as_blob()?);
        }
        Ok(())
    })?;
    Ok(took.as_secs_f64())
}
