//! What can go wrong, sorted by remedy.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use gate_log_core::{BlobHash, ChainId, RowError};
use rusqlite::{ErrorCode, ffi};
use uuid::Uuid;

use crate::CatchUpError;

pub(crate) type Result<T, X = LogError> = std::result::Result<T, X>;

/// It is `Clone` because one failed commit is the answer to every write that shared it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LogError {
    #[error("{0}; upgrade Gate, and restart any Gate process that is still running")]
    UpgradeNeeded(String),
    #[error("{0} is not a Gate store; choose another data folder")]
    NotAStore(PathBuf),
    #[error("the disk is full; free some space and try again")]
    DiskFull,
    #[error("cannot write ({0}); check the permissions, and that the disk is not read-only")]
    ReadOnly(String),
    #[error("the store is damaged ({0}); run `gate verify`, and restore a backup if it fails")]
    Corrupt(String),
    #[error("another process has kept the store busy for too long; try again, or stop it")]
    Busy,
    #[error("{what} is {size}, over the limit of {limit}")]
    TooLarge { what: &'static str, size: usize, limit: usize },
    #[error("there is no chain {0}")]
    UnknownChain(ChainId),
    #[error("chain {0} is already in this store")]
    ChainExists(Uuid),
    #[error("blob {0} is named by an event, but is not stored")]
    MissingBlob(BlobHash),
    #[error("there is no read model named {0}")]
    UnknownProjection(String),
    #[error("read model {name} failed on event {sequence} of chain {chain}: {source}")]
    Projection { name: &'static str, chain: ChainId, sequence: u64, source: Arc<RowError> },
    #[error("{0}; run `gate rebuild-projections`")]
    Rows(Arc<RowError>),
    #[error("read model {name} could not catch up: {source}")]
    CatchUp { name: &'static str, source: Arc<CatchUpError> },
    #[error("interrupted; run it again to carry on from here")]
    Interrupted,
    #[error("{0} already exists; choose another name")]
    TargetExists(PathBuf),
    #[error("{path}, line {line}: {what}")]
    BadExport { path: PathBuf, line: u64, what: String },
    /// A mistake in the calling program.
    #[error("the log was misused: {0}")]
    Misuse(String),
    #[error("{path}: {source}")]
    Io { path: PathBuf, source: Arc<io::Error> },
    #[error("SQLite failed: {0}")]
    Sqlite(String),
}

impl LogError {
    /// For `map_err`, on an operation on `path`.
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::DiskFull,
            io::ErrorKind::ReadOnlyFilesystem => {
                Self::ReadOnly(format!("{}: {error}", path.display()))
            }
            _ => Self::Io { path: path.to_owned(), source: Arc::new(error) },
        }
    }

    /// Like [`Self::io`], where a lack of permission means that `path` is read-only.
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| match error.kind() {
            io::ErrorKind::PermissionDenied => {
                Self::ReadOnly(format!("{}: {error}", path.display()))
            }
            _ => Self::io(path)(error),
        }
    }

    pub(crate) fn stale(projection: &str) -> Self {
        Self::UpgradeNeeded(format!("another program has changed read model {projection}"))
    }

    pub(crate) fn unknown_event(name: &str, version: impl std::fmt::Display) -> Self {
        Self::UpgradeNeeded(format!("event type {name:?} version {version} is unknown here"))
    }
}

impl From<rusqlite::Error> for LogError {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::*;
        match &error {
            SqliteFailure(failure, _) => match failure.code {
                ErrorCode::DiskFull => Self::DiskFull,
                // SQLite's report that it could not grow the WAL's index file.
                _ if failure.extended_code.get() == ffi::SQLITE_IOERR_SHMSIZE => Self::DiskFull,
                ErrorCode::ReadOnly | ErrorCode::PermissionDenied | ErrorCode::CannotOpen => {
                    Self::ReadOnly(error.to_string())
                }
                ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => {
                    Self::Corrupt(error.to_string())
                }
                ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked => Self::Busy,
                _ => Self::Sqlite(error.to_string()),
            },
            FromSqlConversionFailure(..)
            | IntegralValueOutOfRange(..)
            | InvalidColumnType(..)
            | Utf8Error(..) => Self::Corrupt(error.to_string()),
            _ => Self::Sqlite(error.to_string()),
        }
    }
}

impl From<RowError> for LogError {
    /// A failure of the store keeps its own variant, also after passing through a projection.
    fn from(error: RowError) -> Self {
        match &error {
            RowError::Storage(source) if let Some(own) = source.downcast_ref::<Self>() => {
                own.clone()
            }
            _ => Self::Rows(Arc::new(error)),
        }
    }
}

impl From<LogError> for RowError {
    fn from(error: LogError) -> Self {
        Self::Storage(Box::new(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_or_read_only_database_says_so_also_through_a_projection() {
        let failure = |pragma: &str| {
            let db = rusqlite::Connection::open_in_memory().unwrap();
            let error = db.execute_batch(&format!("PRAGMA {pragma}; CREATE TABLE t (c)"));
            LogError::from(RowError::from(LogError::from(error.unwrap_err())))
        };
        assert!(matches!(failure("max_page_count = 1"), LogError::DiskFull));
        assert!(matches!(failure("query_only = ON"), LogError::ReadOnly(_)));
    }
}
