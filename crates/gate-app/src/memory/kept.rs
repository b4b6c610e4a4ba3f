//! What a process keeps open between questions.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gate_projection_memory::{Revision, Topology};
use gate_projection_search::SearchIndex;
use uuid::Uuid;

const KEPT_PROJECTS: usize = 4;

/// A refresh, and the chain's latest redaction, which changes what the refresh holds.
type Version = (Revision, u64);

#[derive(Default)]
pub(crate) struct Opened {
    pub(super) topologies: Kept<Topology>,
    pub(super) indexes: Kept<SearchIndex>,
}

/// One value for each of the projects last asked about, newest first.
pub(super) struct Kept<T>(Mutex<Vec<(Uuid, Version, Arc<T>)>>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Kept<T> {
    pub fn find(&self, chain: Uuid, revision: Version) -> Option<Arc<T>> {
        let mut kept = self.lock();
        let place = kept.iter().position(|it| (it.0, it.1) == (chain, revision))?;
        kept[..=place].rotate_right(1);
        Some(Arc::clone(&kept[0].2))
    }

    /// In place of whatever was kept for the project.
    pub fn keep(&self, chain: Uuid, revision: Version, value: T) -> Arc<T> {
        let (mut kept, value) = (self.lock(), Arc::new(value));
        kept.retain(|it| it.0 != chain);
        kept.insert(0, (chain, revision, Arc::clone(&value)));
        kept.truncate(KEPT_PROJECTS);
        value
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(Uuid, Version, Arc<T>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
