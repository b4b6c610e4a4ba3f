//! One consistent view of the store.

use std::collections::BTreeMap;

use gate_log_core::{BlobHash, ChainId, Event, Hash, Rows};

use crate::{
    Chain, Digests, EventQuery, Receipt, StoredEvent, blob, chain,
    db::Db,
    error::{LogError, Result},
    event_row::{ALL_COLUMNS, EventRow},
    events::{self, Span},
    record::Record,
    registry::Registry,
    rows::{self, LiveRows},
};

pub struct Snapshot<'a, E: 'static> {
    pub(crate) db: &'a Db,
    pub(crate) registry: &'a Registry<E>,
    stale: Vec<&'static str>,
    /// A transaction's events are stored only when it ends, since a receipt may yet join one.
    pub(crate) pending: Vec<Pending>,
    /// Where in `pending` each chain's last event is.
    pub(crate) pending_heads: BTreeMap<ChainId, usize>,
    /// Where in `pending` the latest receipt of each chain, actor and key is.
    pub(crate) pending_receipts: BTreeMap<(ChainId, String, String), usize>,
}

pub struct Pending {
    /// The chain as it was before this event.
    pub before: Chain,
    pub record: Record<'static>,
    pub hash: Hash,
}

impl<'a, E: Event> Snapshot<'a, E> {
    pub(crate) fn new(db: &'a Db, registry: &'a Registry<E>, stale: Vec<&'static str>) -> Self {
        let (pending, pending_heads, pending_receipts) = Default::default();
        Self { db, registry, stale, pending, pending_heads, pending_receipts }
    }

    /// In the order of their aliases, so the installation chain is first.
    pub fn chains(&self) -> Result<Vec<Chain>> {
        let stored = chain::all(self.db)?;
        Ok(stored.into_iter().map(|chain| self.pending_head(chain.id).unwrap_or(chain)).collect())
    }

    pub fn chain(&self, id: ChainId) -> Result<Option<Chain>> {
        self.pending_head(id).map_or_else(|| chain::find(self.db, id), |chain| Ok(Some(chain)))
    }

    /// One chain's rows in every inline projection.
    pub fn rows(&self, chain: ChainId) -> impl Rows + '_ {
        LiveRows { db: self.db, tables: &self.registry.tables, stale: &self.stale, chain }
    }

    /// The content, checked against its hash.
    pub fn blob(&self, hash: BlobHash) -> Result<Option<Vec<u8>>> {
        blob::get(self.db, hash)
    }

    pub fn has_blob(&self, hash: BlobHash) -> Result<bool> {
        blob::exists(self.db, hash)
    }

    /// The position of the last event, or 0.
    pub fn position(&self) -> Result<u64> {
        Ok(events::last_position(self.db)? + self.pending.len() as u64)
    }

    pub fn events(&self, query: &EventQuery) -> Result<Vec<StoredEvent<E>>> {
        let span = Span { chain: query.chain, after: query.after, until: u64::MAX };
        let mut found = events::read(self.db, span, query.limit, usize::MAX)?;
        if self.pending.is_empty() {
            return Ok(found);
        }
        let positions = events::last_position(self.db)? + 1..;
        let wanted = positions.zip(&self.pending).filter(|(position, pending)| match query.chain {
            Some(id) => pending.before.id == id && pending.record.sequence > query.after,
            None => *position > query.after,
        });
        for (position, Pending { before, record, hash }) in wanted.take(query.limit - found.len()) {
            found.push(StoredEvent {
                position,
                chain: before.id,
                sequence: record.sequence,
                kind: events::known_kind::<E>(&record.kind, record.version)?,
                stamp: record.stamp(),
                event: events::decode(record, LogError::Misuse)?,
                hash: *hash,
                idempotency_key: record.receipt.as_ref().map(|receipt| receipt.key.clone()),
            });
        }
        Ok(found)
    }

    /// The latest receipt that this actor has under this key.
    pub fn receipt(&self, chain: ChainId, actor_id: &str, key: &str) -> Result<Option<Receipt>> {
        if let Some(&index) = self.pending_receipts.get(&(chain, actor_id.into(), key.into())) {
            return Ok(self.pending[index].record.receipt.clone());
        }
        let mut select = self.db.prepare_cached(&format!(
            "SELECT {ALL_COLUMNS} FROM events INDEXED BY events_by_receipt
             WHERE chain = ? AND actor_id = ? AND receipt_key = ? ORDER BY position DESC LIMIT 1"
        ))?;
        let mut rows = select.query((chain.0, actor_id, key))?;
        rows.next()?.map(EventRow).map_or(Ok(None), |row| row.receipt().map_err(row.damaged()))
    }

    /// Compares between stores that hold the same chains, within one version of a projection.
    pub fn digests(&self) -> Result<Digests> {
        self.digests_of(&self.chains()?)
    }

    pub fn digests_of(&self, chains: &[Chain]) -> Result<Digests> {
        match self.stale.first() {
            Some(name) => Err(LogError::stale(name)),
            None => rows::digests(self.db, &self.registry.tables, chains),
        }
    }

    fn pending_head(&self, id: ChainId) -> Option<Chain> {
        let last = &self.pending[*self.pending_heads.get(&id)?];
        Some(Chain { head_sequence: last.record.sequence, head_hash: last.hash, ..last.before })
    }
}
