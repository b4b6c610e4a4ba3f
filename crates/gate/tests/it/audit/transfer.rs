//! `gate export`, `gate import` and `gate backup`.

use std::fs;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{approved, logged};
use crate::support::{Ran, TOKEN, World, path_text};

/// Makes a file with `gate export` or `gate backup`, and gives its path.
fn saved(world: &World, command: &[&str], name: &str) -> String {
    let path = world.home.join(name);
    let written = world.json(&[command, &[path_text(&path)]].concat());
    assert_eq!(written["sha256"], hex::encode(Sha256::digest(fs::read(&path).unwrap())));
    written["path"].as_str().unwrap().to_owned()
}

#[test]
fn an_imported_project_has_the_same_state_and_runs_nothing_until_confirmed() {
    let there = approved();
    let file = saved(&there, &["export"], "project.jsonl");
    let digests = there.json(&["replay", "--project", "1"]);

    let here = World::new();
    assert_eq!(here.json(&["replay", &file]), digests);
    here.anonymous(&["import", &file]).refused("UNAUTHENTICATED");
    assert!(!here.data.exists());

    here.repo.git([
        "fetch",
        "--update-head-ok",
        path_text(there.repo.path()),
        "+refs/heads/*:refs/heads/*",
    ]);
    assert_eq!(here.json(&["import", &file])["project"]["policyConfirmed"], false);
    assert_eq!(here.json(&["replay", "--project", "1"]), digests);
    assert_eq!(
        fs::read(saved(&here, &["export"], "again.jsonl")).unwrap(),
        fs::read(&file).unwrap()
    );
    let registered = logged(&here, &["--installation", "--type", "project.registered"]).remove(0);
    assert_eq!(registered["payload"]["importedThrough"], digests["events"]);
    assert_eq!(registered["payload"]["repoPath"], path_text(here.repo.path()));

    let start = || here.call("step_start", json!({ "nodeId": "B" }));
    start().refused("POLICY_UNCONFIRMED");
    here.call("timeline_draft", json!({ "goal": "More of it" })).refused("POLICY_UNCONFIRMED");
    here.call("project_confirm_policy", json!({})).refused("HUMAN_REVIEW_REQUIRED");
    here.gate(&["policy", "confirm"]).ok();
    assert_eq!(here.wait_for_run(start().ok().json()["id"].as_str().unwrap())["status"], "review");
    here.gate(&["replay"]).ok();
}

#[test]
fn a_refused_import_changes_nothing() {
    let there = World::planned(&["A"], &[]);
    let file = saved(&there, &["export"], "project.jsonl");
    let here = World::connected();
    let agent = here.json(&["token", "create", "agent"])["token"].as_str().unwrap().to_owned();
    let free = World::new();
    let before = here.json(&["replay"]);
    let import = |file: &str| here.gate(&["import", file, "--repo", path_text(free.repo.path())]);

    there.gate(&["import", &file]).refused("ALREADY_EXISTS");
    here.gate(&["import", &file]).refused("ALREADY_EXISTS").says("checkout of project 1");
    here.gate(&["import", &file, "--repo", path_text(&here.home)]).refused("INVALID_REPOSITORY");
    Ran::of(here.command(&["import", &file]).env("GATE_REVIEWER_TOKEN", agent))
        .refused("HUMAN_REVIEW_REQUIRED");
    import(&saved(&there, &["export", "--installation"], "own.jsonl"))
        .refused("not the export of a project");
    import(&saved(&there, &["backup"], "copy.db")).refused("is a backup");

    let text = fs::read_to_string(&file).unwrap();
    let bad = there.home.join("bad.jsonl");
    for content in
        [&text.replacen("reviewer:first", "reviewer:other", 1), &text[..text.len() / 2], ""]
    {
        fs::write(&bad, content).unwrap();
        import(path_text(&bad)).refused("INVALID_EXPORT");
        here.anonymous(&["verify", path_text(&bad)]).exits(1).says("line ");
        here.anonymous(&["replay", path_text(&bad)]).exits(1).says("line ");
    }
    assert_eq!(here.json(&["replay"]), before);

    // As an editor on Windows would save it.
    fs::write(&bad, format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))).unwrap();
    import(path_text(&bad)).ok().says("as project 2");
}

#[test]
fn outside_any_repository_an_import_takes_the_recorded_checkout() {
    let there = World::connected();
    let file = saved(&there, &["export"], "project.jsonl");
    let here = World::new();
    let mut import = here.command(&["import", &file, "--json"]);
    let imported =
        Ran::of(import.current_dir(&here.home).env("GATE_REVIEWER_TOKEN", TOKEN)).ok().json();
    assert_eq!(imported["project"]["repoPath"], path_text(there.repo.path()));
}

#[test]
fn a_backup_is_audited_unchanged_and_restores() {
    let world = approved();
    let _server = world.serve();
    let (digests, status) = (world.json(&["replay"]), world.json(&["status"]));
    fs::create_dir(world.home.join("backups")).unwrap();
    let backup = saved(&world, &["backup"], "backups/gate.db");
    let bytes = fs::read(&backup).unwrap();
    world.anonymous(&["verify", &backup]).ok();
    assert_eq!(world.json(&["replay", &backup]), digests);
    assert!(fs::read(&backup).unwrap() == bytes);
    assert_eq!(world.home.join("backups").read_dir().unwrap().count(), 1);

    let restored = World { data: world.home.join("restored"), ..world };
    fs::create_dir_all(restored.data.join("store")).unwrap();
    fs::copy(&backup, restored.data.join("store/gate.db")).unwrap();
    assert_eq!(restored.json(&["replay"]), digests);
    assert_eq!(restored.json(&["status"]), status);
    restored.gate(&["token", "create", "agent"]).ok();
}

#[test]
fn nothing_is_overwritten() {
    let world = World::connected();
    for command in ["export", "backup"] {
        world.gate(&[command, "README.md"]).refused("ALREADY_EXISTS");
        world.gate(&[command, "copy"]).ok();
        world.gate(&[command, "copy"]).refused("copy already exists");
        fs::remove_file(world.repo.path().join("copy")).unwrap();
        world.gate(&[command, "nowhere/file"]).refused("NOT_FOUND");
    }
    assert_eq!(world.repo.git(["status", "--porcelain"]), "");
}
