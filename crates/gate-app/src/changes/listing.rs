//! The files between two commits. Commits never change, so the latest lists are kept.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use gate_git::{Repository, diff::DiffEntry};
use gate_schema::{BytePath, Error, Hash, ObjectId, ProjectId, Result};

use crate::{Engine, Explain};

const KEPT: usize = 8;

static RECENT: Mutex<VecDeque<Arc<Listing>>> = Mutex::new(VecDeque::new());

pub(crate) struct Listing {
    checkout: BytePath,
    pub repository: Repository,
    pub from: ObjectId,
    pub to: ObjectId,
    /// By path, each with its id.
    pub entries: Vec<(String, DiffEntry)>,
}

impl Listing {
    pub fn of(
        engine: &Engine,
        project: ProjectId,
        from: ObjectId,
        to: ObjectId,
    ) -> Result<Arc<Self>> {
        let checkout = engine.root_of(project)?;
        let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        let is_wanted = |it: &&Arc<Self>| (it.from, it.to) == (from, to) && it.checkout == checkout;
        if let Some(found) = recent().iter().find(is_wanted) {
            return Ok(found.clone());
        }
        let repository = engine.repository(project)?;
        // Git's own words for a missing commit do not say which.
        let entries = repository.diff_entries(from, to).or_else(|error| {
            repository.tree_of(from).and_then(|_| repository.tree_of(to)).and(Err(error))
        });
        let entries = entries.explain()?.into_iter();
        let entries = entries.map(|entry| (file_id(&entry.change.path), entry)).collect();
        let listing = Arc::new(Self { checkout, repository, from, to, entries });
        let mut recent = recent();
        recent.push_front(listing.clone());
        recent.truncate(KEPT);
        Ok(listing)
    }

    /// By its id, or else by its path.
    pub fn find(&self, file: &str) -> Result<&(String, DiffEntry)> {
        let by_path = || self.entries.iter().find(|(_, it)| it.change.path.0 == file.as_bytes());
        self.entries.iter().find(|(id, _)| id == file).or_else(by_path).ok_or_else(|| {
            Error::not_found("changed file", file).hint("`change_list` lists the run's files.")
        })
    }
}

/// Names a file in a URL, even if its path is not UTF-8. Too long for anyone to make two alike.
fn file_id(path: &BytePath) -> String {
    hex::encode(&Hash::of(&path.0).0[..16])
}
