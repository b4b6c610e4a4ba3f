//! Runs that are left alone: scheduling, follow-ups, confinement, limits and recovery.

mod confinement;
mod follow_ups;
mod output;
#[cfg(target_os = "linux")]
mod recovery;
mod scheduling;
mod worktrees;

use std::{fs, path::PathBuf};

use gate_git::testing::Folder;
use serde_json::{Value, json};

use crate::support::{World, wait_until};

impl World {
    fn set(&self, key: &str, value: &str) {
        self.gate(&["policy", "set", key, value]).ok();
    }

    /// Starts a step as an agent, and gives its run at once.
    fn start(&self, step: &str) -> Value {
        self.call("step_start", json!({ "nodeId": step })).ok().json()
    }

    /// Starts a step, and gives its run once that has ended.
    fn finish(&self, step: &str) -> Value {
        self.ended(&self.start(step))
    }

    fn ended(&self, run: &Value) -> Value {
        self.wait_for_run(text(&run["id"]))
    }

    /// Waits for a step to have this status, and gives its latest run.
    fn reaches(&self, step: &str, status: &str) -> Value {
        wait_until(&format!("{step} is {status}"), || {
            let step = self.step(step);
            (step["status"] == status).then(|| step["runs"][0].clone())
        })
    }

    /// Oldest first.
    fn runs(&self) -> Vec<Value> {
        let page = self.call("run_list", json!({})).ok().json();
        page["items"].as_array().unwrap().iter().rev().cloned().collect()
    }

    fn file_at(&self, run: &Value, path: &str) -> String {
        self.repo.git(["show", &format!("{}:{path}", text(&run["headSha"]))])
    }

    fn run_branches(&self) -> usize {
        self.repo.git(["for-each-ref", "refs/heads/work"]).lines().count()
    }

    /// A shell line that waits until [`World::release`].
    fn pause(&self) -> String {
        format!("until [ -e '{}' ]; do sleep 0.05; done", self.release_file().display())
    }

    fn release(&self) {
        fs::write(self.release_file(), "").unwrap();
    }

    fn release_file(&self) -> PathBuf {
        self.repo.beside("scripts").join("released")
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

fn worktree(run: &Value) -> Folder {
    Folder::at(text(&run["worktreePath"]))
}

/// Waits for a run's agent to have written a whole line to a file, and gives it.
fn written(run: &Value, file: &str) -> String {
    let path = worktree(run).path().join(file);
    wait_until(&format!("{file} is written"), || {
        fs::read_to_string(&path).ok()?.strip_suffix('\n').map(str::to_owned)
    })
}
