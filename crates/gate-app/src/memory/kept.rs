//! What a process keeps open between questions.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use gate_projection_memory::{Revision, Topology};
use gate_projection_search::SearchIndex;
use gate_schema::Result;
use uuid::Uuid;

const KEPT_PROJECTS: usize = 4;

#[derive(Default)]
pub(crate) struct Opened {
    pub(super) topologies: Kept<Topology>,
    pub(super) indexes: Kept<SearchIndex>,
}

/// One value for each of the projects last asked about, newest first.
pub(super) struct Kept<T>(Mutex<VecDeque<(Uuid, Revision, Arc<T>)>>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Kept<T> {
    /// `open` runs unlocked, since it can be slow.
    pub fn get(
        &self,
        chain: Uuid,
        revision: Revision,
        open: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found =
            kept().iter().find(|it| (it.0, it.1) == (chain, revision)).map(|it| Arc::clone(&it.2));
        let value = found.map_or_else(|| open().map(Arc::new), Ok)?;
        self.forget(chain);
        let mut kept = kept();
        kept.push_front((chain, revision, Arc::clone(&value)));
        kept.truncate(KEPT_PROJECTS);
        Ok(value)
    }

    pub fn forget(&self, chain: Uuid) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).retain(|it| it.0 != chain);
    }
}
