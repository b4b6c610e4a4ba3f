//! Group commit: the writes that one process has in flight share a transaction.
//!
//! Each runs on its own thread, and can fail alone. Whoever finds nobody waiting behind it commits,
//! and all return after that: even a refusal may rest on an earlier write of the same batch.

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use gate_log_core::Event;

use crate::{
    Store,
    db::{Cached, Db, Role},
    error::{LogError, Result},
    lock::Lock,
    registry::{self, Registry},
    store::lock,
};

/// A batch takes no more writes once it is this old, so that other processes get their turn.
const BATCH_TIME: Duration = Duration::from_millis(10);

thread_local! {
    static WRITING: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub struct Writer {
    waiting: AtomicUsize,
    /// Opened by the first write.
    session: Mutex<Option<Session>>,
}

struct Session {
    db: Db,
    /// The `data_version` at which this program last found the store fit to write.
    checked: Option<i64>,
    batch: Option<Batch>,
}

struct Batch {
    began: Instant,
    outcome: Arc<OnceLock<Result<()>>>,
    _lock: Lock,
}

impl Writer {
    pub fn write<E: Event, T, X: From<LogError>>(
        &self,
        store: &Store,
        registry: &Registry<E>,
        work: impl FnOnce(&Db) -> Result<T, X>,
    ) -> Result<T, X> {
        if WRITING.get() {
            return Err(LogError::Misuse("a write was begun inside another".into()).into());
        }
        let deadline = store.deadline();
        self.waiting.fetch_add(1, Ordering::SeqCst);
        let mut guard = lock(&self.session);
        self.waiting.fetch_sub(1, Ordering::SeqCst);
        let session = match &mut *guard {
            Some(session) => session,
            none => {
                let db = store.connect(Role::Appender)?;
                none.insert(Session { db, checked: None, batch: None })
            }
        };
        let is_first = session.batch.is_none();
        let batch = match session.batch.take() {
            Some(batch) => batch,
            None => session.begin(store, registry, deadline)?,
        };
        let outcome = Arc::clone(&batch.outcome);

        // A savepoint copies each page before it changes, which the first write can do without.
        let db = &session.db;
        let mut intact = if is_first { Ok(()) } else { db.run("SAVEPOINT one_write", []) };
        WRITING.set(true);
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            intact.clone()?;
            work(db)
        }));
        WRITING.set(false);
        let succeeded = matches!(result, Ok(Ok(_)));
        intact = intact.and_then(|()| end_write(db, is_first, succeeded));

        let is_broken = intact.is_err();
        let others_wait = self.waiting.load(Ordering::SeqCst) > 0;
        if !is_broken && others_wait && batch.began.elapsed() < BATCH_TIME {
            session.batch = Some(batch);
        } else {
            let ended = intact.and_then(|()| db.run("COMMIT", []));
            if ended.is_err() {
                // Closing the connection rolls back whatever state the failure left.
                *guard = None;
            }
            drop(batch);
            outcome.get_or_init(|| ended);
        }
        drop(guard);

        match result.unwrap_or_else(|panic| panic::resume_unwind(panic)) {
            // This write broke the batch, and its own error says why.
            Err(cause) if is_broken => Err(cause),
            result => outcome.wait().clone().map_err(X::from).and(result),
        }
    }
}

impl Session {
    fn begin<E: Event>(
        &mut self,
        store: &Store,
        registry: &Registry<E>,
        deadline: Instant,
    ) -> Result<Batch> {
        let _lock = store.locks().write(deadline)?;
        self.db.run("BEGIN IMMEDIATE", [])?;
        if let Err(unfit) = self.check(registry) {
            let _ = self.db.run("ROLLBACK", []);
            return Err(unfit);
        }
        Ok(Batch { began: Instant::now(), outcome: Arc::default(), _lock })
    }

    /// Only another connection can make the store unfit, and its commits move `data_version`.
    fn check<E: Event>(&mut self, registry: &Registry<E>) -> Result<()> {
        let version = Some(self.db.value("PRAGMA data_version", [])?);
        if self.checked != version {
            let drift = registry.drift(&self.db)?;
            registry::refuse_unknown_events::<E>(&self.db)?;
            drift.refuse()?;
            self.checked = version;
        }
        Ok(())
    }
}

/// Keeps or undoes one write, and leaves the batch's transaction open.
fn end_write(db: &Db, is_first: bool, keep: bool) -> Result<()> {
    require_transaction(db)?;
    let statements: &[&str] = match (is_first, keep) {
        (true, true) => &[],
        (true, false) => &["ROLLBACK", "BEGIN IMMEDIATE"],
        (false, true) => &["RELEASE one_write"],
        (false, false) => &["ROLLBACK TO one_write", "RELEASE one_write"],
    };
    statements.iter().try_for_each(|sql| db.run(sql, []))
}

/// After some failures, such as a full disk, SQLite rolls back the whole transaction, and would
/// commit each further statement by itself.
pub fn require_transaction(db: &Db) -> Result<()> {
    if db.is_autocommit() {
        let what = "a write failed and its whole batch was undone; check the disk, and try again";
        return Err(LogError::Sqlite(what.into()));
    }
    Ok(())
}
