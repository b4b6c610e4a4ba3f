//! Checking each blob against its hash, and remembering which there are.

use std::{
    collections::{BTreeSet, HashSet},
    hash::{BuildHasher, RandomState},
};

use gate_log_core::{BlobHash, Hash};
use rusqlite::Connection;

use super::{Faults, Rowids, indexes::Fingerprints};
use crate::{blob, error::Result};

/// Answers for the blobs that events name. Asking SQLite would read a random page for each.
#[derive(Default)]
pub struct Blobs {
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

impl Blobs {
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
                if blob::content(row, hash).is_none() {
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

    /// What is wrong with a blob that an event names, if anything is.
    pub fn flaw(&self, hash: BlobHash) -> Option<&'static str> {
        if self.damaged.contains(&hash) {
            return Some("damaged");
        }
        (!self.present.contains(&self.key.hash_one(hash.0.0))).then_some("missing")
    }
}
