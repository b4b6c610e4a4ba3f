//! Reading, proving, mending and moving the log.

mod damage;
mod history;
mod transfer;

use serde_json::Value;

use crate::support::World;

/// Step `A` has run, passed its check and been approved. `B` waits to start.
fn approved() -> World {
    let world = World::planned(&["A", "B"], &[("A", "B")]);
    let started = world.call("step_start", serde_json::json!({ "nodeId": "A" })).ok().json();
    world.wait_for_run(started["id"].as_str().unwrap());
    world.gate(&["approve", "A"]).ok();
    world
}

/// What `gate log --json` prints with these options.
pub fn logged(world: &World, options: &[&str]) -> Vec<Value> {
    let printed = world.anonymous(&[&["log", "--json"], options].concat()).ok().stdout;
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
