//! Where a tool call goes.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use gate_app::{Caller, DataDir, Engine, catalogue::Access, runs::socket};
use gate_schema::{Actor, Proof, Result};
use serde_json::Value;

/// None of these acts as a reviewer.
#[derive(Clone)]
pub struct Backend(Target);

#[derive(Clone)]
enum Target {
    Open(Engine),
    Local(Arc<LazyEngine>),
    Supervisor(PathBuf),
}

struct LazyEngine {
    data: DataDir,
    engine: Mutex<Option<Engine>>,
}

impl Backend {
    /// For a client whose token has been checked.
    pub fn with_token(engine: Engine) -> Self {
        Self(Target::Open(engine))
    }

    /// Opens the store at the first call: most sessions that list Gate's tools never call one.
    pub fn local(data: DataDir) -> Self {
        Self(Target::Local(Arc::new(LazyEngine { data, engine: Mutex::default() })))
    }

    /// Inside a run, which cannot read the store.
    pub fn supervisor(socket: PathBuf) -> Self {
        Self(Target::Supervisor(socket))
    }

    pub(crate) fn access(&self) -> Access {
        match self.0 {
            Target::Open(_) | Target::Local(_) => Access::Agent,
            Target::Supervisor(_) => Access::Run,
        }
    }

    /// Blocks.
    pub(crate) fn call(&self, client: &str, operation: &str, input: Value) -> Result<Value> {
        let agent = |proof| Caller::new(Actor::Agent { proof }, client);
        match &self.0 {
            Target::Open(engine) => engine.call(&agent(Proof::Token), operation, input),
            Target::Local(lazy) => {
                let engine = lazy.open()?;
                let reply = engine.call(&agent(Proof::Local).here(), operation, input);
                // Clients end this process as they please, so nothing is left for its exit.
                engine.write_mirrors();
                reply
            }
            Target::Supervisor(path) => socket::call(path, client, operation, input),
        }
    }
}

impl LazyEngine {
    /// A failure is not kept, so the next call tries again.
    fn open(&self) -> Result<Engine> {
        let mut slot = self.engine.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(engine) => Ok(engine.clone()),
            None => Ok(slot.insert(Engine::open(&self.data, |_| {})?).clone()),
        }
    }
}
