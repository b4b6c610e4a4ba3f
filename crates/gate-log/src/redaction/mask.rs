//! Writing masks over stored content, in one commit with the events that declare them.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
};

use gate_log_core::{
    BlobHash, ByteRange, ChainId, ContentPart, Event, Hash, MASK, Replacement, Stamp, Timestamp,
};
use rusqlite::Connection;

use super::{event_of, own_stamp, stored, table, table::Replacements, vet};
use crate::{
    Chain, Log, Progress, Transaction, blob,
    db::{Cached, Db, clamp},
    error::{LogError, Result},
    events,
};

/// More are declared by several events.
const REPLACEMENTS_PER_EVENT: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// Of the event with this sequence.
    Payload(ChainId, u64),
    Reply(ChainId, u64),
    Blob(BlobHash),
}

/// The bytes to erase. A caller says where, and has no say in what replaces them.
pub type Masks = BTreeMap<Target, Vec<ByteRange>>;

/// Masked content, made ready outside the transaction.
struct Rewrite {
    target: Target,
    replacement: Replacement,
    /// As its column will hold it.
    stored: Vec<u8>,
}

/// The chains that name each blob that is to be masked.
type Owners = BTreeMap<BlobHash, BTreeSet<ChainId>>;

impl<E: Event> Log<E> {
    /// Masks content, and appends a redaction to each chain that has it, in one commit. Then it
    /// rebuilds the inline projections, which the next [`Log::open`] does if this is stopped.
    ///
    /// The old bytes stay in the store's files until [`Store::scrub`](crate::Store::scrub), and in
    /// a catch-up projection until it next follows the chain.
    pub fn redact(
        &self,
        stamp: &Stamp,
        masks: &Masks,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<()> {
        // It keeps out other redactions, and any rebuild that would carry the old bytes over.
        let lock = self.rebuild_lock(&mut progress)?;
        let (mut rewrites, mut owners) = (Vec::new(), Owners::new());
        let db = self.frozen_reader()?;
        let known = table::all(&db)?;
        for (&target, ranges) in masks {
            let Some(rewrite) = Rewrite::new::<E>(&db, &known, target, ranges)? else { continue };
            rewrites.push(rewrite);
            if let Target::Blob(hash) = target {
                owners.insert(hash, BTreeSet::new());
            }
        }
        let seen = events::last_position(&db)?;
        find_owners(&db, 0, &mut owners)?;
        drop(db);
        self.write(|transaction| {
            find_owners(transaction.db, seen, &mut owners)?;
            for (id, replacements) in by_chain(&rewrites, &owners) {
                let mut head = transaction.chain(id)?.ok_or(LogError::UnknownChain(id))?;
                transaction.declare(&mut head, stamp, &replacements)?;
            }
            rewrites.iter().try_for_each(|rewrite| rewrite.store(transaction.db))
        })?;
        self.rebuild_after_masking(&lock, &mut progress)
    }
}

impl<E: Event> Transaction<'_, E> {
    pub(crate) fn declare(
        &mut self,
        head: &mut Chain,
        stamp: &Stamp,
        replacements: &[Replacement],
    ) -> Result<()> {
        for some in replacements.chunks(REPLACEMENTS_PER_EVENT) {
            self.append_one(head, stamp, &event_of(some)?)?;
            table::insert(self.db, head.id, head.head_sequence, some)?;
        }
        Ok(())
    }

    /// Declares those of these masked blobs that are new to a chain, so that it verifies alone.
    pub(crate) fn carry_over(
        &mut self,
        head: &mut Chain,
        time: Timestamp,
        blobs: Vec<BlobHash>,
    ) -> Result<()> {
        let mut new = Vec::new();
        for hash in BTreeSet::from_iter(blobs) {
            if let Some(replacement) = table::of_blob(self.db, hash)?
                && !table::has(self.db, head.id, &replacement)?
            {
                new.push(replacement);
            }
        }
        self.declare(head, &own_stamp(time), &new)
    }
}

impl Rewrite {
    /// `None` if these bytes are masks already.
    fn new<E: Event>(
        db: &Connection,
        known: &Replacements,
        target: Target,
        ranges: &[ByteRange],
    ) -> Result<Option<Self>> {
        let misuse = |what: &str| LogError::Misuse(format!("{target:?}: {what}"));
        let (part, sequence, earlier, content) = match target {
            Target::Payload(chain, at) => {
                let payload = stored(db, chain, at, |record| Ok(record.payload.to_vec()))?;
                (ContentPart::Payload, at, known.of(chain).of_payload(at), Some(payload))
            }
            Target::Reply(chain, at) => {
                let reply = stored(db, chain, at, |record| Ok(record.reply().map(<[u8]>::to_vec)))?;
                (ContentPart::Reply, at, known.of(chain).of_event(at, ContentPart::Reply), reply)
            }
            Target::Blob(hash) => {
                (ContentPart::Blob, 0, known.blobs.get(&hash), blob::get(db, hash)?)
            }
        };
        let content = content.ok_or_else(|| misuse("there is no such content"))?;
        // Else a new replacement would vouch for whatever was changed since the last.
        if earlier.is_some_and(|earlier| !earlier.describes(&content)) {
            return Err(LogError::Corrupt(format!(
                "{target:?} is not what its redaction declares"
            )));
        }
        let masked = ByteRange::fill(ranges, &content, MASK)
            .ok_or_else(|| misuse("a range lies outside the content"))?;
        if masked == content {
            return Ok(None);
        }
        let all_ranges = ranges.iter().chain(earlier.iter().flat_map(|it| &it.ranges));
        let replacement = Replacement {
            part,
            sequence,
            original: earlier.map_or_else(|| Hash::of(&content), |earlier| earlier.original),
            masked: Hash::of(&masked),
            ranges: ByteRange::merged(all_ranges.copied()),
        };
        let is_compressed = match target {
            Target::Payload(chain, at) => {
                let refusal = stored(db, chain, at, |record| vet::<E>(record, &replacement))?;
                refusal.map_or(Ok(false), |what| Err(misuse(&what)))?
            }
            Target::Reply(chain, at) => db.value(
                "SELECT receipt_reply_size IS NOT NULL FROM events WHERE chain = ? AND sequence = ?",
                (chain.0, at),
            )?,
            Target::Blob(_) => true,
        };
        let stored = if is_compressed { blob::compress(&masked) } else { Some(masked) };
        let stored = stored.ok_or_else(|| misuse("there is no memory to compress it in"))?;
        Ok(Some(Self { target, replacement, stored }))
    }

    fn store(&self, db: &Db) -> Result<()> {
        db.masking(|| match self.target {
            Target::Payload(chain, at) => {
                db.run("INSERT OR IGNORE INTO stale_chains VALUES (?)", [chain.0])?;
                let sql = "UPDATE events SET payload = ? WHERE chain = ? AND sequence = ?";
                db.run(sql, (&self.stored, chain.0, at))
            }
            Target::Reply(chain, at) => {
                let sql = "UPDATE events SET receipt_reply = ? WHERE chain = ? AND sequence = ?";
                db.run(sql, (&self.stored, chain.0, at))
            }
            Target::Blob(hash) => {
                db.run("UPDATE blobs SET content = ? WHERE hash = ?", (&self.stored, hash.0.0))
            }
        })
    }
}

/// Adds what the events after a position name.
fn find_owners(db: &Connection, after: u64, owners: &mut Owners) -> Result<()> {
    if owners.is_empty() {
        return Ok(());
    }
    let sql = "SELECT chain, blobs FROM events WHERE position > ? AND blobs IS NOT NULL";
    let mut select = db.prepare_cached(sql)?;
    let mut rows = select.query([clamp(after)])?;
    while let Some(row) = rows.next()? {
        for hash in row.get::<_, Vec<u8>>(1)?.as_chunks().0 {
            if let Some(chains) = owners.get_mut(&BlobHash(Hash(*hash))) {
                chains.insert(ChainId(row.get(0)?));
            }
        }
    }
    Ok(())
}

/// A blob that no event names falls to the installation's chain.
fn by_chain(rewrites: &[Rewrite], owners: &Owners) -> BTreeMap<ChainId, Vec<Replacement>> {
    let mut declared = BTreeMap::<_, Vec<_>>::new();
    for Rewrite { target, replacement, .. } in rewrites {
        let chains = match *target {
            Target::Payload(chain, _) | Target::Reply(chain, _) => vec![chain],
            Target::Blob(hash) if owners[&hash].is_empty() => vec![ChainId::INSTALLATION],
            Target::Blob(hash) => owners[&hash].iter().copied().collect(),
        };
        for chain in chains {
            declared.entry(chain).or_default().push(replacement.clone());
        }
    }
    declared
}
