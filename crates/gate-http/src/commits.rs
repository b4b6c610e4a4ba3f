//! Tells every open socket when any process commits.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use gate_app::{Engine, Explain};
use gate_log::Watcher;
use gate_schema::{Error, Result};
use tokio::sync::watch;

const IDLE_CHECK: Duration = Duration::from_millis(500);

/// One thread watches the store, and only while somebody listens.
#[derive(Clone, Default)]
pub struct Commits(Arc<Mutex<Option<watch::Sender<()>>>>);

impl Commits {
    /// The receiver hears of every commit after this call, and closes if the store fails.
    pub fn subscribe(&self, engine: &Engine) -> Result<watch::Receiver<()>> {
        let mut slot = self.slot();
        if let Some(sender) = &*slot {
            return Ok(sender.subscribe());
        }
        let (watcher, commits) = (engine.log().watcher().explain()?, self.clone());
        let thread = thread::Builder::new().name("gate-commits".to_owned());
        thread.spawn(move || commits.relay(watcher)).map_err(Error::internal)?;
        Ok(slot.insert(watch::Sender::new(())).subscribe())
    }

    fn relay(&self, mut watcher: Watcher) {
        loop {
            let committed = watcher.wait(IDLE_CHECK);
            let mut slot = self.slot();
            match (committed, slot.as_ref().filter(|sender| !sender.is_closed())) {
                (Ok(true), Some(sender)) => sender.send_replace(()),
                (Ok(false), Some(_)) => {}
                (ended, _) => {
                    if let Err(error) = ended {
                        tracing::warn!("cannot watch the store: {error}");
                    }
                    *slot = None;
                    return;
                }
            }
        }
    }

    fn slot(&self) -> MutexGuard<'_, Option<watch::Sender<()>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
