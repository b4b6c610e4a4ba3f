//! A store with one connected project, a clock that counts, and ids that repeat from run to run.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use gate_app::{Caller, DataDir, Engine, World};
use gate_domain::State;
use gate_git::testing::TestRepo;
use gate_log::{EventQuery, StoredEvent};
use gate_schema::{Actor, Event, Hash, ProjectId, Proof, Result, Timestamp};
use serde_json::{Value, json};
use uuid::Uuid;

pub const PERSON: &Actor = &Actor::Reviewer { name: String::new(), proof: Proof::Terminal };
pub const AGENT: &Actor = &Actor::Agent { proof: Proof::Local };
pub const PROJECT: ProjectId = ProjectId(std::num::NonZero::<u32>::MIN);

#[derive(Default)]
struct Counting(AtomicU64);

impl World for Counting {
    fn now(&self) -> Timestamp {
        Timestamp(1_800_000_000_000 + self.0.fetch_add(1, Ordering::Relaxed) as i64)
    }

    fn new_id(&self) -> Uuid {
        let Hash(bytes) = Hash::of(&self.now().0.to_be_bytes());
        Uuid::from_slice(&bytes[..16]).unwrap()
    }
}

pub struct Scene {
    pub engine: Engine,
    pub repo: TestRepo,
    world: Arc<Counting>,
}

impl Scene {
    pub fn new() -> Self {
        let (repo, world) = (TestRepo::with_files(&[("shared", "start\n")]), Arc::default());
        let scene = Self { engine: open(&repo, &world), repo, world };
        let connect = json!({
            "name": "shop",
            "repoPath": scene.repo.path(),
            "providerKind": "command",
            "providerConfig": { "argv": ["true"] },
            "checks": { "test": { "command": "make test" } },
            "confine": false,
            "desktopNotifications": false,
        });
        scene.call(PERSON, "project_connect", &scene.keyed(connect)).unwrap();
        scene
    }

    pub fn reopen(&mut self) {
        self.engine = open(&self.repo, &self.world);
    }

    /// Adds the project, and a key that has not been used.
    pub fn keyed(&self, mut input: Value) -> Value {
        input["projectId"] = json!(PROJECT);
        input["idempotencyKey"] = json!(self.new_id());
        input
    }

    pub fn call(&self, actor: &Actor, operation: &str, input: &Value) -> Result<Value> {
        self.engine.call(&Caller::new(actor.clone(), "test"), operation, input.clone())
    }

    pub fn read<T>(&self, read: impl FnOnce(State) -> Result<T>) -> T {
        self.engine.view(PROJECT, |view| read(view.state)).unwrap()
    }

    pub fn new_id(&self) -> Uuid {
        self.world.new_id()
    }

    pub fn position(&self) -> u64 {
        self.engine.log().read(|log| log.position()).unwrap()
    }

    pub fn events_after(&self, after: u64) -> Vec<StoredEvent<Event>> {
        let query = EventQuery { chain: None, after, limit: usize::MAX };
        self.engine.log().read(|log| log.events(&query)).unwrap()
    }
}

/// Its supervisors are `true`, which ends at once and so leaves a run's lease to the test.
fn open(repo: &TestRepo, world: &Arc<Counting>) -> Engine {
    let data = DataDir::at(repo.beside("data")).unwrap();
    Engine::open_with(&data, world.clone(), "true".into(), |_| {}).unwrap()
}
