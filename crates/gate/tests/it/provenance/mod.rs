//! Checkpoints, attestations and `gate why`.

mod attestations;
mod checkpoints;
mod coverage;
mod restore;
mod signed;
mod why;

use std::fs;

use serde_json::{Value, json};

use crate::support::{World, path_text};

/// Each run writes its step's file, differently every time.
const AGENT: &str = r#"echo done > done.txt; echo "$GATE_RUN_ID" >> "$GATE_STEP_KEY.txt""#;

fn planned(steps: &[&str], edges: &[(&str, &str)]) -> World {
    let world = World::planned(steps, edges);
    world.agent(AGENT);
    world
}

/// Gives the run's commit.
fn run(world: &World, key: &str) -> String {
    let started = world.call("step_start", json!({ "nodeId": key })).ok().json();
    commit_of(world, &started)
}

fn commit_of(world: &World, run: &Value) -> String {
    let ended = world.wait_for_run(run["id"].as_str().unwrap());
    assert_eq!(ended["status"], "review", "{ended}");
    ended["headSha"].as_str().unwrap().to_owned()
}

/// Runs a step and approves it.
fn finish(world: &World, key: &str) -> String {
    let commit = run(world, key);
    world.gate(&["approve", key]).ok();
    commit
}

/// Has the agent add a commit, which is then approved. Gives the rejected commit and that one.
fn finish_at_the_second_try(world: &World, key: &str) -> [String; 2] {
    let first = run(world, key);
    let verdict = json!({ "decision": "rejected", "note": "Once more", "followUp": true });
    let path = format!("/projects/1/steps/{key}/decisions");
    assert_eq!(world.serve().request(Some(crate::support::TOKEN), "POST", &path, verdict).0, 201);
    let second = commit_of(world, &world.step(key)["runs"][0]);
    assert_ne!(first, second);
    world.gate(&["approve", key]).ok();
    [first, second]
}

/// Keeps what a command prints in a file outside the repository, and gives its path.
fn printed(world: &World, command: &[&str], name: &str) -> String {
    let path = world.home.join(name);
    fs::write(&path, world.anonymous(command).ok().stdout).unwrap();
    path_text(&path).to_owned()
}

fn public_key(world: &World) -> String {
    printed(world, &["checkpoint", "--public-key"], "gate.pub")
}

fn backup(world: &World, name: &str) -> String {
    let path = world.home.join(name);
    world.gate(&["backup", path_text(&path)]).ok();
    path_text(&path).to_owned()
}

/// As someone with `cp` would, while nothing has the store open.
fn swap_database(world: &World, copy: &str) {
    for name in ["gate.db", "gate.db-wal", "gate.db-shm"] {
        let _ = fs::remove_file(world.data.join("store").join(name));
    }
    fs::copy(copy, world.data.join("store/gate.db")).unwrap();
}

fn head(world: &World) -> String {
    world.repo.head().to_string()
}
