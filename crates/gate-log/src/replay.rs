//! Replaying the log into scratch storage, to audit it or to see an earlier state.

use std::collections::BTreeSet;

use gate_log_core::{ChainId, Event, Rows, Timestamp};
use rusqlite::Connection;

use crate::{
    Digests, Log, Progress, StoredEvent,
    db::reuse_statements,
    error::{LogError, Result},
    events::{self, Span},
    overlay::Overlay,
    redaction,
    rows::{self, LIVE, RowTable},
};

#[derive(Clone, Copy, Debug, Default)]
pub struct ReplayOptions {
    /// All chains if `None`.
    pub chain: Option<ChainId>,
    pub until: Option<Until>,
}

/// Where each chain's replay ends. The bound itself is included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    Sequence(u64),
    /// A chain ends before its first later event, even if a clock was set back after that.
    Time(Timestamp),
}

pub struct Replay {
    pub events: u64,
    pub digests: Digests,
    /// Of the live rows of the same chains, when the replay began. They should equal `digests`
    /// unless the replay was cut short by `until`.
    pub live_digests: Digests,
    scratch: Connection,
    overlay: Overlay,
}

impl Replay {
    /// One chain's rows, as the replay left them.
    pub fn rows(&self, chain: ChainId) -> impl Rows + '_ {
        self.overlay.rows(&self.scratch, chain)
    }
}

impl<E: Event> Log<E> {
    /// Never writes the store. `visit` gets each event, and its chain's rows after it.
    pub fn replay(
        &self,
        options: ReplayOptions,
        mut visit: impl FnMut(&StoredEvent<E>, &dyn Rows),
        mut progress: impl FnMut(Progress),
    ) -> Result<Replay> {
        let (chains, total, live_digests) = self.read(|live| -> Result<_> {
            let (chains, total) = match options.chain {
                None => (live.chains()?, live.position()?),
                Some(id) => {
                    let chain = live.chain(id)?.ok_or(LogError::UnknownChain(id))?;
                    let last = match options.until {
                        Some(Until::Sequence(last)) => last.min(chain.head_sequence),
                        _ => chain.head_sequence,
                    };
                    (vec![chain], last)
                }
            };
            chains.iter().try_for_each(|chain| redaction::vet_chain::<E>(live.db, chain.id))?;
            let digests = live.digests_of(&chains)?;
            Ok((chains, total, digests))
        })?;

        let projections = self.registry().projections;
        let mut overlay =
            Overlay::new(projections.iter().map(|each| RowTable::new(LIVE, each.name())).collect());
        let scratch = scratch(&overlay.tables)?;
        let (mut events, mut ended) = (0, BTreeSet::new());
        events::stream(self, Span { chain: options.chain, after: 0, until: total }, |event| {
            progress(Progress { done: event.place(options.chain), total });
            if options.until.is_some_and(|until| until.is_before(event)) {
                ended.insert(event.chain);
            }
            if ended.contains(&event.chain) {
                return Ok(());
            }
            for (index, &projection) in projections.iter().enumerate() {
                overlay.apply(&scratch, index, projection, event)?;
            }
            events += 1;
            visit(event, &overlay.rows(&scratch, event.chain));
            if overlay.is_full() { overlay.flush(&scratch) } else { Ok(()) }
        })?;
        overlay.flush(&scratch)?;
        let digests = rows::digests(&scratch, &overlay.tables, &chains)?;
        Ok(Replay { events, digests, live_digests, scratch, overlay })
    }
}

impl Until {
    fn is_before<E>(self, event: &StoredEvent<E>) -> bool {
        match self {
            Self::Sequence(last) => last < event.sequence,
            Self::Time(last) => last < event.stamp.time,
        }
    }
}

/// A database with no name, which SQLite spills to a private file that is already unlinked.
fn scratch(tables: &[RowTable]) -> Result<Connection> {
    let db = Connection::open("")?;
    reuse_statements(&db)?;
    db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; BEGIN")?;
    tables.iter().try_for_each(|table| rows::create_table(&db, &table.name))?;
    Ok(db)
}
