//! A real store with a few planned projects, and the writers that work on them.

use std::{path::Path, thread};

use gate_app::{DataDir, Engine};
use gate_benches::{Outcome, time};
use gate_git::testing::TestRepo;
use gate_schema::ProjectId;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    prose::Prose,
    worker::{self, STEPS, Worker},
};

const PROJECTS: usize = 4;
/// In each project. One writer works through each.
const MILESTONES: usize = 8;
pub const WRITERS: usize = PROJECTS * MILESTONES;

pub struct Store {
    pub engine: Engine,
    workers: Vec<Worker>,
    _folder: TempDir,
}

impl Store {
    pub fn new(parent: &Path) -> Outcome<Self> {
        let folder = TempDir::with_prefix_in("store-", parent)?;
        let engine = Engine::open(&DataDir::at(folder.path())?, |_| {})?;
        let mut workers = Vec::new();
        for _ in 0..PROJECTS {
            let project = planned_project(&engine)?;
            workers.extend((0..MILESTONES).map(|own| Worker::new(engine.clone(), project, own)));
        }
        Ok(Self { engine, workers, _folder: folder })
    }

    pub fn with_events(parent: &Path, events: u64) -> Outcome<Self> {
        let mut store = Self::new(parent)?;
        loop {
            let stored = store.engine.log().read(|snapshot| snapshot.position())?;
            let Some(lacking @ 1..) = events.checked_sub(stored) else { return Ok(store) };
            // A command makes fewer than two events, on average.
            store.rate(WRITERS, usize::try_from(lacking)?.div_ceil(2 * WRITERS))?;
        }
    }

    /// Has some writers do `each` commands, all at once, and gives the commands a second.
    pub fn rate(&mut self, writers: usize, each: usize) -> Outcome<f64> {
        let work = |worker: &mut Worker| (0..each).try_for_each(|_| worker.command());
        let took = time(|| {
            thread::scope(|scope| -> Outcome {
                let workers = self.workers.iter_mut().take(writers);
                let threads: Vec<_> = workers.map(|one| scope.spawn(move || work(one))).collect();
                threads
                    .into_iter()
                    .try_for_each(|one| one.join().map_err(|_| "a writer panicked")?)
            })
        })?;
        Ok((writers * each) as f64 / took.as_secs_f64())
    }
}

fn planned_project(engine: &Engine) -> Outcome<ProjectId> {
    let repository = TestRepo::with_files(&[("README.md", "# Shop\n")]);
    let connect = json!({
        "idempotencyKey": engine.world().new_id(),
        "name": "shop",
        "repoPath": repository.path(),
        "maxParallelRuns": MILESTONES,
        "checks": { "test": { "command": worker::CHECK } },
    });
    let project = engine.call(&worker::reviewer(), "project_connect", connect)?["id"].take();
    let replace = json!({ "idempotencyKey": "plan", "projectId": project, "graph": plan() });
    engine.call(&worker::reviewer(), "timeline_replace_draft", replace)?;
    Ok(serde_json::from_value(project)?)
}

/// Each step follows the one before it in its milestone, and has a test gate and a code gate.
fn plan() -> Value {
    let (mut nodes, mut edges, mut gates) = (Vec::new(), Vec::new(), Vec::new());
    let mut prose = Prose::new(0);
    let mut node = |id: &str, kind: &str, parent: Option<&str>| {
        let (title, description) = (prose.text(40), prose.text(300));
        nodes.push(json!({
            "id": id, "key": id, "kind": kind, "parentId": parent,
            "title": title, "description": description,
        }));
    };
    for milestone in 0..MILESTONES {
        let parent = format!("M{milestone}");
        node(&parent, "milestone", None);
        for step in 0..STEPS {
            let id = worker::step_id(milestone, step).0;
            node(&id, "step", Some(&parent));
            let before = step.checked_sub(1).map(|before| worker::step_id(milestone, before));
            edges.extend(before.map(|from| json!({ "fromNodeId": from, "toNodeId": id })));
            gates.extend(["test", "code"].map(
                |kind| json!({ "id": format!("{id}-{kind}"), "nodeId": id, "type": kind, "title": kind }),
            ));
        }
    }
    json!({ "nodes": nodes, "edges": edges, "gates": gates })
}
