//! SQLite connections, and the authorizer that says what each may change.

use std::{
    ops::Deref,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU8, Ordering},
    },
    time::Duration,
};

use rusqlite::{
    Connection, OpenFlags, Params,
    config::DbConfig,
    hooks::{AuthAction, AuthContext, Authorization},
    types::FromSql,
};

use crate::{
    error::Result,
    rows::{LIVE, SHADOW},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Reader,
    /// Adds to the log. It changes read models from inside [`Db::projecting`], and stored content
    /// from inside [`Db::masking`].
    Appender,
    /// Replaces read models, and cannot touch the log.
    Rebuilder,
}

/// What an appender is in the middle of.
const APPENDING: u8 = 0;
const PROJECTING: u8 = 1;
const MASKING: u8 = 2;

pub struct Db {
    connection: Connection,
    task: Arc<AtomicU8>,
}

impl Db {
    pub fn open(path: &Path, role: Role, patience: Duration) -> Result<Self> {
        let mut connection = connect(path, patience)?;
        match role {
            Role::Reader => {}
            Role::Appender => connection.pragma_update(None, "cache_size", -8 * 1024)?,
            Role::Rebuilder => connection.pragma_update(None, "cache_size", -32 * 1024)?,
        }
        let task = Arc::new(AtomicU8::new(APPENDING));
        let current = Arc::clone(&task);
        connection.authorizer(Some(move |context: AuthContext<'_>| {
            if permits(role, current.load(Ordering::Relaxed), &context) {
                Authorization::Allow
            } else {
                Authorization::Deny
            }
        }))?;
        Ok(Self { connection, task })
    }

    /// Runs one write of a projection's row.
    pub fn projecting<T>(&self, write: impl FnOnce() -> T) -> T {
        self.during(PROJECTING, write)
    }

    /// Runs one write of masked content over the original.
    pub fn masking<T>(&self, write: impl FnOnce() -> T) -> T {
        self.during(MASKING, write)
    }

    fn during<T>(&self, task: u8, write: impl FnOnce() -> T) -> T {
        self.task.store(task, Ordering::Relaxed);
        let result = write();
        self.task.store(APPENDING, Ordering::Relaxed);
        result
    }
}

impl Deref for Db {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

/// A connection with no authorizer, to a file that exists. `patience` is for locks taken by
/// SQLite itself or by other programs: Gate's writers wait on a file lock.
pub fn connect(path: &Path, patience: Duration) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(patience)?;
    reuse_statements(&connection)?;
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
         PRAGMA journal_size_limit = 67108864;",
    )?;
    Ok(connection)
}

pub fn reuse_statements(connection: &Connection) -> Result<()> {
    connection.set_prepared_statement_cache_capacity(256);
    // Else SQLite compiles a statement again whenever a bound value might change its plan.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(())
}

/// Shorthands over the statement cache.
pub trait Cached {
    fn run(&self, sql: &str, params: impl Params) -> Result<()>;
    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T>;
}

impl Cached for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }
}

/// A caller's number as an SQLite integer, for comparisons.
pub fn clamp(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

fn permits(role: Role, task: u8, context: &AuthContext<'_>) -> bool {
    use AuthAction::*;
    let is_read_model = |table: &str| table.starts_with(LIVE) || table.starts_with(SHADOW);
    match (role, context.action) {
        (_, Select | Read { .. } | Function { .. } | Transaction { .. } | Savepoint { .. }) => true,
        (_, Pragma { pragma_value, .. }) => pragma_value.is_none(),
        (Role::Appender, Insert { table_name: "events" | "blobs" | "chains" | "replacements" }) => {
            true
        }
        (
            Role::Appender,
            Update { table_name: "events", column_name: "payload" | "receipt_reply" }
            | Update { table_name: "blobs", column_name: "content" }
            | Insert { table_name: "stale_chains" },
        ) => task == MASKING,
        (
            Role::Appender,
            Insert { table_name: "event_kinds" } | Update { table_name: "chains", .. },
        ) => context.accessor == Some("events_advance_head"),
        (Role::Appender, Insert { table_name } | Delete { table_name }) => {
            task == PROJECTING && table_name.starts_with(LIVE)
        }
        (
            Role::Rebuilder,
            Insert { table_name } | Update { table_name, .. } | Delete { table_name },
        ) => {
            is_read_model(table_name)
                || table_name.starts_with("sqlite_")
                || matches!(table_name, "projections" | "rebuilds" | "stale_chains")
        }
        (
            Role::Rebuilder,
            CreateTable { table_name }
            | CreateIndex { table_name, .. }
            | DropTable { table_name }
            | AlterTable { table_name, .. },
        ) => is_read_model(table_name),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;
    use crate::{limits::WRITE_WAIT, migrate, rows};

    #[test]
    fn each_role_may_prepare_only_its_own_writes() {
        let folder = tempfile::tempdir().unwrap();
        let store = migrate::prepare(&folder.path().join("db"), Uuid::nil(), WRITE_WAIT).unwrap();
        rows::create_table(&connect(store.path(), WRITE_WAIT).unwrap(), "rows_toy").unwrap();
        let open = |role| store.connect(role).unwrap();
        let (reader, appender) = (open(Role::Reader), open(Role::Appender));
        let rebuilder = open(Role::Rebuilder);

        // By a reader, an appender, an appender inside a projection, and a rebuilder.
        for (sql, expected) in [
            ("SELECT * FROM events", [true; 4]),
            ("INSERT INTO events (chain) VALUES (0)", [false, true, true, false]),
            ("DELETE FROM rows_toy", [false, false, true, true]),
            ("INSERT INTO rows_toy VALUES (0, x'', x'')", [false, false, true, true]),
            ("DROP TABLE rows_toy", [false, false, false, true]),
            ("DELETE FROM projections", [false, false, false, true]),
            ("UPDATE events SET time = 0", [false; 4]),
            ("UPDATE events SET payload = x''", [false; 4]),
            ("UPDATE blobs SET content = x''", [false; 4]),
            ("DELETE FROM replacements", [false; 4]),
            ("UPDATE chains SET head_sequence = 0", [false; 4]),
            ("DELETE FROM blobs", [false; 4]),
            ("DELETE FROM event_kinds", [false; 4]),
            ("DROP TABLE events", [false; 4]),
            ("ALTER TABLE events RENAME TO rows_events", [false; 4]),
            ("DROP TRIGGER events_guard_update", [false; 4]),
            ("PRAGMA synchronous = OFF", [false; 4]),
            ("ATTACH ':memory:' AS other", [false; 4]),
        ] {
            let may = |db: &Db| db.prepare(sql).is_ok();
            let projection = appender.projecting(|| may(&appender));
            assert_eq!(
                [may(&reader), may(&appender), projection, may(&rebuilder)],
                expected,
                "{sql}"
            );
        }
        assert_eq!(appender.value::<u8>("PRAGMA synchronous", []).unwrap(), 2);
        assert_eq!(appender.value::<String>("PRAGMA journal_mode", []).unwrap(), "wal");
    }
}
