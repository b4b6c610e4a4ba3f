//! The files between two commits. Commits never change, so the latest lists are kept.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use gate_git::Repository;
use gate_schema::{BytePath, Error, ObjectId, ProjectId, Result};

use super::{ChangedFile, flags::Flagger};
use crate::{Engine, Explain};

const KEPT: usize = 8;

static RECENT: Mutex<VecDeque<Arc<Listing>>> = Mutex::new(VecDeque::new());

pub(crate) struct Listing {
    checkout: BytePath,
    pub repository: Repository,
    pub from: ObjectId,
    pub to: ObjectId,
    /// By path. None has the flag `check`, which depends on the policy.
    pub files: Vec<ChangedFile>,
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
        let (entries, flagger) = (entries.explain()?, Flagger::new()?);
        let files = entries.into_iter().map(|entry| ChangedFile::new(entry, &flagger)).collect();
        let listing = Arc::new(Self { checkout, repository, from, to, files });
        let mut recent = recent();
        recent.push_front(listing.clone());
        recent.truncate(KEPT);
        Ok(listing)
    }

    /// By its id, or else by its path.
    pub fn find(&self, file: &str) -> Result<&ChangedFile> {
        let by_path = || self.files.iter().find(|it| it.change.path.0 == file.as_bytes());
        self.files.iter().find(|it| it.id == file).or_else(by_path).ok_or_else(|| {
            Error::not_found("changed file", file).hint("`change_list` lists the run's files.")
        })
    }
}
