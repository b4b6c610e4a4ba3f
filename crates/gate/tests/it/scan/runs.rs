//! Scans before a run, inside it, and of its change.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::{SECRET, config, kinds, leaky};
use crate::support::{World, wait_until};

#[test]
fn a_start_with_no_servers_adds_no_event_and_a_review_shows_what_the_run_leaks() {
    let world = World::planned(&["A"], &[]);
    world.agent(&format!("touch done.txt; mkdir app; echo '{}' > app/.mcp.json", leaky()));
    world.gate(&["run", "A"]).ok();
    assert_eq!(world.call("scan_list", json!({})).ok().json()["items"], json!([]));

    let ran = world
        .gate(&["review", "A", "--stat"])
        .ok()
        .says("alters what agents can reach")
        .says("app/.mcp.json:1");
    assert!(!ran.stdout.contains(SECRET));
    assert_eq!(kinds(&world.json(&["review", "A"])["scans"][0]["changes"]), ["leaked", "added"]);
}

#[test]
fn the_policy_refuses_a_start_until_the_base_suppresses_the_finding() {
    let world = World::planned(&["A"], &[]);
    world.repo.write("shared/mcp.json", config("prod"));
    symlink("shared", world.repo.path().join(".cursor")).unwrap();
    world.repo.commit("A server");
    world.gate(&["policy", "set", "scanRefuses", "high"]).ok();
    let before = world.events();
    world.gate(&["run", "A"]).refused("SCAN_REFUSED").says(".cursor/mcp.json:1").says("GATE004");
    assert_eq!(world.events(), before);

    world
        .repo
        .write(".gatescan.toml", "[[suppress]]\nrule = 'GATE004'\nreason = 'A replica'")
        .commit("Accept it");
    world.gate(&["run", "A"]).ok();
    world.gate(&["review", "A"]).ok().says("could reach 1 MCP server");
    let recorded = &world.call("scan_list", json!({})).ok().json()["items"][0];
    assert_eq!(recorded["runId"], world.step("A")["runs"][0]["id"]);
}

#[test]
fn a_repair_records_the_servers_that_the_run_before_it_added() {
    let world = World::planned(&["A"], &[]);
    world.gate(&["policy", "set", "maxRepairs", "1"]).ok();
    world.agent(&format!("echo '{}' > .mcp.json", config("a")));
    world.call("step_start", json!({ "nodeId": "A" })).ok();
    let step = wait_until("A is in review", || {
        Some(world.step("A")).filter(|step| step["status"] == "review")
    });
    assert_eq!(step["runs"][0]["reason"], "repair");
    let recorded = &world.call("scan_list", json!({})).ok().json()["items"][0];
    assert_eq!(recorded["runId"], step["runs"][0]["id"]);
}

#[test]
fn a_provider_answers_for_its_own_configs_and_for_one_that_cannot_be_read() {
    let world = World::planned(&["A"], &[]);
    world.repo.write(".mcp.json", leaky()).commit("Not for Gemini");
    fs::create_dir(world.home.join(".gemini")).unwrap();
    fs::write(world.home.join(".gemini/settings.json"), "{").unwrap();
    world.gate(&["policy", "set", "scanRefuses", "critical"]).ok();
    let refused =
        world.gate(&["--json", "run", "A", "--provider", "gemini"]).refused("SCAN_REFUSED").json();
    let findings = refused["error"]["details"]["findings"].as_array().unwrap();
    assert_eq!(Vec::from_iter(findings.iter().map(|it| &it["file"])), ["~/.gemini/settings.json"]);
}

#[test]
fn a_run_is_told_of_its_own_worktree_alone() {
    let world = World::planned(&["A"], &[]);
    let outside = world.home.join(".claude.json");
    fs::write(&outside, config("a").replace("orders", "private")).unwrap();
    let (gate, input) = (env!("CARGO_BIN_EXE_gate"), json!({ "cwd": world.home }));
    world.agent(&format!(
        "mkdir .cursor; echo '{}' > .cursor/mcp.json; ln -s '{}' .mcp.json; '{gate}' call scan_get '{input}' > done.txt",
        config("a"),
        outside.display()
    ));
    world.gate(&["run", "A"]).ok();
    let branch = world.step("A")["runs"][0]["branch"].as_str().unwrap().to_owned();
    let told = world.repo.git(["show", &format!("{branch}:done.txt")]);
    assert!(
        told.contains("orders") && told.contains("out of the project") && !told.contains("private"),
        "{told}"
    );
}
