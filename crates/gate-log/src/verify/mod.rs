//! Checking every hash in a store, on all cores.
//!
//! Stored rows change only by a redaction, so the workers need no common snapshot: each reads only
//! rows that were there when the heads were read. A check that a redaction overtakes starts again.

mod blobs;
mod indexes;
mod links;

use std::{
    collections::BTreeMap,
    fmt,
    num::NonZero,
    sync::{
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

use gate_log_core::ChainId;
use rusqlite::Connection;

use self::{blobs::Blobs, indexes::Fingerprints, links::Stretch};
use crate::{
    Chain, Progress, Store, chain,
    error::{LogError, Result},
    limits,
    redaction::{self, Redaction, table},
};

/// Enough parts of a table to keep every core busy to the end, and progress moving.
const PARTS: i128 = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verification {
    pub chains: u64,
    pub events: u64,
    pub blobs: u64,
    /// The content that these masked is vouched for by them, and no longer by its own event's hash.
    pub redactions: Vec<Redaction>,
    /// Empty if the store is sound. No more than [`limits::FAULTS`] are listed.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub chain: Option<ChainId>,
    pub sequence: Option<u64>,
    pub position: Option<u64>,
    pub what: String,
}

impl Fault {
    pub(crate) fn general(what: impl Into<String>) -> Self {
        Self { chain: None, sequence: None, position: None, what: what.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = [
            self.chain.map(|chain| format!("chain {chain}")),
            self.sequence.map(|sequence| format!("sequence {sequence}")),
            self.position.map(|position| format!("position {position}")),
        ];
        match place.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            place if place.is_empty() => f.write_str(&self.what),
            place => write!(f, "{place}: {}", self.what),
        }
    }
}

#[derive(Default)]
struct Faults(Vec<Fault>);

impl Faults {
    fn add(&mut self, fault: Fault) {
        if self.0.len() < limits::FAULTS {
            self.0.push(fault);
        }
    }

    fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|fault| self.add(fault));
    }

    /// A damaged page is a finding, where any other error ends the verification.
    fn tolerate<T: Default>(&mut self, reading: &str, result: Result<T>) -> Result<T> {
        if let Err(LogError::Corrupt(why)) = &result {
            self.add(Fault::general(format!("{reading} cannot be read: {why}")));
            return Ok(T::default());
        }
        result
    }
}

/// The first and last rowid of some rows.
type Rowids = (i64, i64);

impl Store {
    /// Damage is reported as faults. An error means that the check itself could not be made.
    pub fn verify(&self, mut progress: impl FnMut(Progress)) -> Result<Verification> {
        let replacements = || Faults::default().tolerate("", table::count(&*self.reader()?));
        loop {
            let before = replacements()?;
            let found = self.verify_once(&mut progress)?;
            if found.faults.is_empty() || replacements()? == before {
                return Ok(found);
            }
        }
    }

    fn verify_once(&self, progress: &mut impl FnMut(Progress)) -> Result<Verification> {
        let mut faults = Faults::default();
        let db = self.frozen_reader()?;
        let chains = read_chains(&db, &mut faults);
        let chains = faults.tolerate("the chains", chains)?;
        let positions = faults.tolerate("the events", extent(&db, "events"))?;
        let blob_ids = faults.tolerate("the blobs", extent(&db, "blobs"))?;
        let declared = faults.tolerate("the replacements", table::all(&db))?;
        let mut redactions = Vec::new();
        for (&chain, declared) in &declared.chains {
            let listed = redaction::list(&db, chain, declared);
            redactions
                .extend(faults.tolerate(&format!("the redactions of chain {chain}"), listed)?);
        }
        drop(db);

        let last = |rows: Option<Rowids>| rows.map_or(0, |(_, last)| last.max(0) as u64);
        let (mut done, total) = (0, last(positions) + last(blob_ids));
        let mut advance = |rows: u64| {
            done += rows;
            progress(Progress { done, total });
        };

        let mut blobs = Blobs::new(&declared);
        let scan = |db: &Connection, part: &Rowids| blobs.scan(db, *part);
        let scans =
            self.in_parallel(&split(blob_ids), scan, |part| advance(part.present.len() as u64))?;
        blobs.add(scans, &mut faults);

        let scan =
            |db: &Connection, part: &Rowids| Stretch::scan(db, *part, &chains, &blobs, &declared);
        let stretches = self.in_parallel(&split(positions), scan, |part| advance(part.events))?;
        let events = stretches.iter().map(|stretch| stretch.events).sum();
        let in_rows = stretches.iter().map(|stretch| stretch.fingerprints);
        let in_rows: Fingerprints = in_rows.chain([blobs.fingerprints]).sum();
        links::join(stretches, &chains, &mut faults);
        for hash in &blobs.damaged {
            faults.add(Fault::general(format!("blob {hash} does not match its hash")));
        }

        // Any fault above would show in these too, and with no place.
        if faults.0.is_empty() {
            if positions.is_some_and(|found| found != (1, events as i64)) {
                faults.add(Fault::general("positions have gaps, as when a whole chain is removed"));
            }
            let check = indexes::check(self, last(positions), last(blob_ids), in_rows, &mut faults);
            faults.tolerate("an index", check)?;
        }
        Ok(Verification {
            chains: chains.len() as u64,
            events,
            blobs: blobs.count,
            redactions,
            faults: faults.0,
        })
    }

    /// Returns results in the order of `tasks`. `finished` is called on this thread.
    fn in_parallel<T: Sync, R: Send>(
        &self,
        tasks: &[T],
        work: impl Fn(&Connection, &T) -> Result<R> + Sync,
        mut finished: impl FnMut(&R),
    ) -> Result<Vec<R>> {
        let next = AtomicUsize::new(0);
        let (next, work) = (&next, &work);
        thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            let cores = thread::available_parallelism().map_or(1, NonZero::get);
            for sender in std::iter::repeat_n(sender, cores.min(tasks.len())) {
                scope.spawn(move || {
                    loop {
                        let index = next.fetch_add(1, Ordering::Relaxed);
                        let Some(task) = tasks.get(index) else { break };
                        let result = self.frozen_reader().and_then(|db| work(&db, task));
                        if sender.send((index, result)).is_err() {
                            break;
                        }
                    }
                });
            }
            let mut ordered = BTreeMap::new();
            for (index, result) in results {
                ordered.insert(index, result.inspect(&mut finished)?);
            }
            Ok(ordered.into_values().collect())
        })
    }
}

fn read_chains(db: &Connection, faults: &mut Faults) -> Result<BTreeMap<ChainId, Chain>> {
    let mut chains = BTreeMap::new();
    let mut select = db.prepare(chain::SELECT_ALL)?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        match chain::from_row(row) {
            Ok(chain) => drop(chains.insert(chain.id, chain)),
            Err(error) => faults.add(Fault {
                chain: row.get(0).ok().map(ChainId),
                ..Fault::general(format!("its row in table chains cannot be read: {error}"))
            }),
        }
    }
    if !chains.contains_key(&ChainId::INSTALLATION) {
        let missing = Fault::general("the installation chain is missing");
        faults.add(Fault { chain: Some(ChainId::INSTALLATION), ..missing });
    }
    Ok(chains)
}

fn extent(db: &Connection, table: &str) -> Result<Option<Rowids>> {
    let sql = format!("SELECT (SELECT min(rowid) FROM {table}), (SELECT max(rowid) FROM {table})");
    let (first, last): (Option<i64>, Option<i64>) = db.query_row(&sql, [], |row| row.try_into())?;
    Ok(first.zip(last))
}

fn split(rows: Option<Rowids>) -> Vec<Rowids> {
    let Some((first, last)) = rows else { return Vec::new() };
    let count = i128::from(last) - i128::from(first) + 1;
    let start = |part| i128::from(first) + count * part / PARTS;
    (0..PARTS)
        .filter(|&part| start(part) < start(part + 1))
        .map(|part| (start(part) as i64, (start(part + 1) - 1) as i64))
        .collect()
}
