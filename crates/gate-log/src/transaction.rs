//! The only way to change a store.

use std::{ops::Deref, slice};

use gate_log_core::{ChainId, Event, REDACTION, Recorded, Stamp};
use uuid::Uuid;

use crate::{
    Blob, Chain, Receipt, Snapshot,
    blob::{self, Presence},
    chain,
    error::{LogError, Result},
    events,
    record::Record,
    rows::{self, LiveRows},
    snapshot::Pending,
    writer,
};

/// Reads as a [`Snapshot`] that has this transaction's changes. Once a change has failed, the
/// whole transaction fails, even if the caller ignores the error.
pub struct Transaction<'a, E: 'static> {
    snapshot: Snapshot<'a, E>,
    health: Result<()>,
}

impl<'a, E> Deref for Transaction<'a, E> {
    type Target = Snapshot<'a, E>;

    fn deref(&self) -> &Self::Target {
        &self.snapshot
    }
}

impl<'a, E: Event> Transaction<'a, E> {
    pub(crate) fn new(snapshot: Snapshot<'a, E>) -> Self {
        Self { snapshot, health: Ok(()) }
    }

    pub fn create_chain(&mut self, uuid: Uuid) -> Result<ChainId> {
        self.change(|this| chain::create(this.db, uuid))
    }

    /// Does nothing if the same content is already stored, or was and has been masked.
    pub fn put_blob(&mut self, blob: &Blob) -> Result<()> {
        self.change(|this| blob::put(this.db, blob))
    }

    /// Adds events, applies the inline projections to them, and returns the chain's last sequence.
    ///
    /// An event that brings a masked blob to a chain gets a redaction before it.
    pub fn append(&mut self, chain: ChainId, stamp: &Stamp, events: &[E]) -> Result<u64> {
        self.change(|this| {
            let mut head = this.chain(chain)?.ok_or(LogError::UnknownChain(chain))?;
            for event in events {
                if event.kind().name == REDACTION.name || !event.replacements().is_empty() {
                    return Err(LogError::Misuse("only `Log::redact` appends a redaction".into()));
                }
                this.append_one(&mut head, stamp, event)?;
            }
            Ok(head.head_sequence)
        })
    }

    /// Attaches a receipt to the last event that this transaction appended to `chain`. The receipt
    /// belongs to that event's actor.
    pub fn seal(&mut self, chain: ChainId, receipt: Receipt) -> Result<()> {
        self.change(|Self { snapshot, .. }| {
            let index = (snapshot.pending_heads.get(&chain).copied())
                .filter(|&index| snapshot.pending[index].record.receipt.is_none())
                .ok_or_else(|| LogError::Misuse("a receipt needs a new event of its own".into()))?;
            let last = &mut snapshot.pending[index];
            let owner = (chain, last.record.actor_id().to_owned(), receipt.key.clone());
            snapshot.pending_receipts.insert(owner, index);
            last.record.receipt = Some(receipt);
            last.record.check()?;
            last.hash = last.record.hash(last.before.uuid, last.before.head_hash);
            Ok(())
        })
    }

    pub(crate) fn project(&self, chain: ChainId, recorded: &Recorded<'_, E>) -> Result<()> {
        for (projection, table) in self.registry.projections.iter().zip(&self.registry.tables) {
            let tables = slice::from_ref(table);
            let mut own = LiveRows { db: self.db, tables, stale: &[], chain };
            rows::apply(*projection, &mut own, chain, recorded)?;
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.change(|this| {
            (this.pending.iter())
                .try_for_each(|event| event.record.insert(this.db, event.before.id, event.hash))
        })
    }

    pub(crate) fn append_one(&mut self, head: &mut Chain, stamp: &Stamp, event: &E) -> Result<()> {
        let kind = event.kind();
        let payload = (event.encode())
            .map_err(|error| LogError::Misuse(format!("{} does not encode: {error}", kind.name)))?;
        let mut record = Record::new(head.head_sequence + 1, kind, stamp, payload);
        // Projections get what a rebuild would give them, and nothing unreadable is ever stored.
        let event: E = events::decode(&record, LogError::Misuse)?;
        record.blobs = event.blobs();
        record.check()?;
        let mut masked = Vec::new();
        for &named in &record.blobs {
            match blob::presence(self.db, named)? {
                Presence::Missing => return Err(LogError::MissingBlob(named)),
                Presence::Whole => {}
                Presence::Masked => masked.push(named),
            }
        }
        if !masked.is_empty() {
            self.carry_over(head, stamp.time, masked)?;
        }
        let sequence = head.head_sequence + 1;
        record.sequence = sequence;
        self.project(head.id, &Recorded { sequence, stamp, event: &event })?;

        let hash = record.hash(head.uuid, head.head_hash);
        self.snapshot.pending_heads.insert(head.id, self.snapshot.pending.len());
        self.snapshot.pending.push(Pending { before: *head, record, hash });
        (head.head_sequence, head.head_hash) = (sequence, hash);
        Ok(())
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.health.clone()?;
        let result = writer::require_transaction(self.db).and_then(|()| change(self));
        result.inspect_err(|error| self.health = Err(error.clone()))
    }
}
