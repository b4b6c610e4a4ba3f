//! Checking each blob against its hash, and remembering which there are.

use std::{
    collections::{BTreeSet, HashSet},
    hash::{BuildHasher, RandomState},
};

use gate_log_core::{BlobHash, ChainId, Hash};
use rusqlite::Connection;

use super::{Faults, Rowids, indexes::Fingerprints};
use crate::{blob, error::Result, redaction::table::Replacements};

/// Answers for the blobs that events name. Asking SQLite would read a random page for each.
pub struct Blobs<'a> {
    declared: &'a Replacements,
    pub count: u64,
    pub damaged: BTreeSet<BlobHash>,
    pub fingerprints: Fingerprints,
    /// Each hash is held in 8 bytes, under a key that no forger can know.
    present: HashSet<u64>,
    key: RandomState,
}

/// What was found in a range of ids.
#[derive(Default)]
pub struct Scan {
    pub present: Vec<u64>,
    damaged: Vec<BlobHash>,
    fingerprints: Fingerprints,
    faults: Faults,
}

impl<'a> Blobs<'a> {
    pub fn new(declared: &'a Replacements) -> Self {
        let (count, damaged, fingerprints, present, key) = Default::default();
        Self { declared, count, damaged, fingerprints, present, key }
    }

    pub fn scan(&self, db: &Connection, ids: Rowids) -> Result<Scan> {
        let mut scan = Scan::default();
        let mut read = || {
            let sql = "SELECT size, content, hash, id FROM blobs WHERE id BETWEEN ? AND ?";
            let mut select = db.prepare_cached(sql)?;
            let mut rows = select.query(ids)?;
            while let Some(row) = rows.next()? {
                let hash = BlobHash(Hash(row.get(2)?));
                scan.present.push(self.key.hash_one(hash.0.0));
                scan.fingerprints.add_blob(row.get(3)?, hash);
                let is_sound = |content: Vec<u8>| match self.declared.blobs.get(&hash) {
                    Some(replacement) => replacement.describes(&content),
                    None => BlobHash::of(&content) == hash,
                };
                if !blob::content(row).is_some_and(is_sound) {
                    scan.damaged.push(hash);
                }
            }
            Ok(())
        };
        let result = read();
        scan.faults.tolerate(&format!("blobs {} to {}", ids.0, ids.1), result)?;
        Ok(scan)
    }

    pub fn add(&mut self, scans: Vec<Scan>, faults: &mut Faults) {
        self.fingerprints = scans.iter().map(|scan| scan.fingerprints).sum();
        self.present.reserve(scans.iter().map(|scan| scan.present.len()).sum());
        for scan in scans {
            self.count += scan.present.len() as u64;
            self.present.extend(scan.present);
            self.damaged.extend(scan.damaged);
            faults.merge(scan.faults);
        }
    }

    /// What is wrong with a blob that an event of `chain` names, if anything is.
    pub fn flaw(&self, chain: ChainId, hash: BlobHash) -> Option<&'static str> {
        if self.damaged.contains(&hash) {
            return Some("damaged");
        }
        if let Some(latest) = self.declared.blobs.get(&hash)
            && self.declared.of(chain).of_blob(hash) != Some(latest)
        {
            return Some("masked, and no redaction in this chain says so");
        }
        (!self.present.contains(&self.key.hash_one(hash.0.0))).then_some("missing")
    }
}
