//! Checking that each event follows the one before it in its chain.

use std::collections::{BTreeMap, btree_map::Entry};

use gate_log_core::{ChainId, Hash};
use rusqlite::Connection;

use super::{Fault, Faults, Rowids, blobs::Blobs, indexes::Fingerprints};
use crate::{
    Chain,
    error::Result,
    event_row::{ALL_COLUMNS, EventRow},
    record::{self, Preimage},
    redaction::table::Replacements,
};

#[derive(Clone, Copy)]
struct Link {
    chain: ChainId,
    sequence: u64,
    position: Option<u64>,
    /// As stored, so that one changed event is one fault. `None` if it cannot be read.
    hash: Option<Hash>,
}

/// A chain's events within a stretch. The first is checked once the stretch before is known.
struct Ends {
    first: Link,
    first_preimage: Option<Preimage>,
    last: Link,
}

/// What was found in a range of positions.
#[derive(Default)]
pub struct Stretch {
    pub events: u64,
    pub fingerprints: Fingerprints,
    ends: BTreeMap<ChainId, Ends>,
    faults: Faults,
}

impl Stretch {
    pub fn scan(
        db: &Connection,
        positions: Rowids,
        chains: &BTreeMap<ChainId, Chain>,
        blobs: &Blobs<'_>,
        declared: &Replacements,
    ) -> Result<Self> {
        let (mut stretch, mut preimage) = (Self::default(), Preimage::default());
        let mut read = || {
            let sql = format!("SELECT {ALL_COLUMNS} FROM events WHERE position BETWEEN ? AND ?");
            let mut select = db.prepare_cached(&sql)?;
            let mut rows = select.query(positions)?;
            while let Some(row) = rows.next()?.map(EventRow) {
                stretch.events += 1;
                let Some((link, chain)) = stretch.place(row, chains) else { continue };
                let mut record = row.record();
                if let Ok(found) = &mut record
                    && let Err(what) = declared.of(link.chain).check_event(found)
                {
                    record = Err(what);
                }
                let record = record
                    .as_ref()
                    .map_err(|what| stretch.faults.add(link.fault(what.clone())))
                    .ok();
                if let Some(record) = record {
                    preimage.fill(chain.uuid, record);
                    stretch.fingerprints.add(link.chain, link.position.unwrap_or(0), record);
                    for named in &record.blobs {
                        if let Some(flaw) = blobs.flaw(link.chain, *named) {
                            stretch.faults.add(link.fault(format!("its blob {named} is {flaw}")));
                        }
                    }
                }
                stretch.extend(link, record.and(Some(&mut preimage)));
            }
            Ok(())
        };
        let result = read();
        let (first, last) = positions;
        stretch.faults.tolerate(&format!("the events at positions {first} to {last}"), result)?;
        Ok(stretch)
    }

    /// Where a row says that it belongs, if that is anywhere.
    fn place<'c>(
        &mut self,
        row: EventRow<'_>,
        chains: &'c BTreeMap<ChainId, Chain>,
    ) -> Option<(Link, &'c Chain)> {
        let (chain, sequence) = (row.chain(), row.sequence());
        let (position, hash) = (row.position(), row.hash());
        let mut report = |what: &str| {
            let (chain, sequence) = (chain.clone().ok(), sequence.clone().ok());
            let position = position.clone().ok();
            self.faults.add(Fault { chain, sequence, position, what: what.to_owned() });
        };
        let unreadable = [position.as_ref().err(), hash.as_ref().err()];
        unreadable.into_iter().flatten().for_each(|what| report(what));
        let id = *chain.as_ref().inspect_err(|what| report(what)).ok()?;
        let number = *sequence.as_ref().inspect_err(|what| report(what)).ok()?;
        let Some(known) = chains.get(&id) else {
            report("the event's chain is not in table chains");
            return None;
        };
        Some((
            Link { chain: id, sequence: number, position: position.ok(), hash: hash.ok() },
            known,
        ))
    }

    fn extend(&mut self, link: Link, preimage: Option<&mut Preimage>) {
        match self.ends.entry(link.chain) {
            Entry::Vacant(entry) => {
                entry.insert(Ends { first: link, first_preimage: preimage.cloned(), last: link });
            }
            Entry::Occupied(mut entry) => {
                link.check(entry.get().last, preimage, &mut self.faults);
                entry.get_mut().last = link;
            }
        }
    }
}

/// Checks the links between stretches, and from each chain's last event to its head.
pub fn join(stretches: Vec<Stretch>, chains: &BTreeMap<ChainId, Chain>, faults: &mut Faults) {
    let origin = |chain: &Chain| {
        let hash = Some(record::origin(chain.uuid));
        (chain.id, Link { chain: chain.id, sequence: 0, position: None, hash })
    };
    let mut lasts: BTreeMap<_, _> = chains.values().map(origin).collect();
    for stretch in stretches {
        for (chain, mut ends) in stretch.ends {
            if let Some(previous) = lasts.insert(chain, ends.last) {
                ends.first.check(previous, ends.first_preimage.as_mut(), faults);
            }
        }
        faults.merge(stretch.faults);
    }
    for (chain, last) in chains.values().zip(lasts.into_values()) {
        let head = chain.head_sequence;
        if last.sequence < head {
            faults.add(last.next_is_missing(format!("the chain should end at event {head}")));
        } else if last.sequence > head {
            faults.add(last.fault(format!("the event is past the chain's head, {head}")));
        } else if last.hash.is_some_and(|hash| hash != chain.head_hash) {
            faults.add(last.fault("the chain's head has another hash".into()));
        }
    }
}

impl Link {
    fn check(self, previous: Self, preimage: Option<&mut Preimage>, faults: &mut Faults) {
        let (this, before) = (self.sequence, previous.sequence);
        if this <= before {
            faults.add(self.fault(format!("the event is out of order, after event {before}")));
        } else if this > before + 1 {
            faults.add(previous.next_is_missing(format!("event {this} is stored next")));
        } else if let (Some(preimage), Some(previous), Some(hash)) =
            (preimage, previous.hash, self.hash)
            && preimage.hash_after(previous) != hash
        {
            faults.add(self.fault("the event does not match its hash".into()));
        }
    }

    fn fault(self, what: String) -> Fault {
        let Self { chain, sequence, position, .. } = self;
        Fault { chain: Some(chain), sequence: Some(sequence), position, what }
    }

    fn next_is_missing(self, evidence: String) -> Fault {
        let next = Self { sequence: self.sequence + 1, position: None, ..self };
        next.fault(format!("the event is missing or out of place: {evidence}"))
    }
}
