//! `gate restore`.

use std::fs;

use serde_json::json;

use super::{backup, finish, planned, printed, swap_database};
use crate::{
    audit::logged,
    support::{Ran, World, path_text},
};

#[test]
fn a_restore_is_recorded_keeps_what_it_replaces_and_lets_work_go_on() {
    let world = planned(&["A", "B"], &[]);
    finish(&world, "A");
    let older = backup(&world, "older.db");
    finish(&world, "B");
    let (elsewhere, reached) = (printed(&world, &["checkpoint"], "kept.jsonl"), world.events());

    let restored = world.json(&["restore", &older]);
    assert_eq!(
        [world.step("A")["status"].take(), world.step("B")["status"].take()],
        ["approved", "planned"]
    );
    let recorded = logged(&world, &["--type", "log.restore"]).remove(0);
    assert_eq!(recorded["actor"]["id"], "reviewer:first");
    assert_eq!(recorded["payload"]["lost"][0]["sequence"], reached);
    assert!(recorded["payload"]["backupSha256"].is_string());
    let replaced = format!("{}/gate.db", restored["setAside"].as_str().unwrap());
    world.anonymous(&["verify", &replaced, "--checkpoint", &elsewhere]).ok();

    world
        .anonymous(&["replay"])
        .ok()
        .says("restored a backup")
        .says("the history behind 1 commit was given up");
    world
        .anonymous(&["verify", "--checkpoint", &elsewhere])
        .exits(1)
        .says("records a restore since");

    // The restore excuses no commit made after it. Git's dates are whole seconds.
    let after_restoring = backup(&world, "after.db");
    std::thread::sleep(std::time::Duration::from_secs(1));
    let commit = finish(&world, "B");
    world.anonymous(&["verify"]).ok();
    swap_database(&world, &after_restoring);
    world.anonymous(&["verify"]).exits(1).says(&format!("commit {}", &commit[..10]));
}

#[test]
fn a_copy_put_in_place_by_hand_is_refused_until_it_is_recorded() {
    let world = World::connected();
    let older = backup(&world, "older.db");
    world.gate(&["checkpoint"]).ok();
    fs::remove_dir_all(world.data.join("store")).unwrap();
    fs::create_dir(world.data.join("store")).unwrap();
    swap_database(&world, &older);

    world.gate(&["token", "create", "agent"]).refused("LOG_BEHIND_CHECKPOINT");
    world.gate(&["restore"]).ok().says("gave up");
    world.gate(&["token", "create", "agent"]).ok();
    world.anonymous(&["verify"]).ok().says("reviewer:first restored a backup");
}

#[test]
fn a_deleted_or_ruined_database_has_a_way_back() {
    let world = World::connected();
    let copy = backup(&world, "copy.db");
    fs::write(world.data.join("store/gate.db"), "This is no database, though it is long enough.")
        .unwrap();
    world.gate(&["restore", &copy]).ok();
    world.anonymous(&["replay"]).ok();

    fs::remove_dir_all(world.data.join("store")).unwrap();
    assert_eq!(world.json(&["restore"])["lost"].as_array().unwrap().len(), 2);
    world.connect();
    world.anonymous(&["verify"]).ok();
}

#[test]
fn a_refused_restore_changes_nothing() {
    let world = World::connected();
    let token = |role| world.json(&["token", "create", role]);
    let (agent, revoked) = (token("agent"), token("reviewer"));
    let copy = backup(&world, "copy.db");
    world.gate(&["token", "revoke", revoked["id"].as_str().unwrap()]).ok();
    let export = world.home.join("project.jsonl");
    world.gate(&["export", path_text(&export)]).ok();
    let before = world.json(&["replay"]);

    world.anonymous(&["restore", &copy]).refused("UNAUTHENTICATED");
    for (token, code) in [(agent, "HUMAN_REVIEW_REQUIRED"), (revoked, "UNAUTHENTICATED")] {
        let mut restore = world.command(&["restore", &copy]);
        Ran::of(restore.env("GATE_REVIEWER_TOKEN", token["token"].as_str().unwrap())).refused(code);
    }
    world.gate(&["restore", "nothing.db"]).refused("NOT_FOUND");
    world.gate(&["restore", path_text(&export)]).exits(1).says("gate import");
    let server = world.serve();
    assert_eq!(server.request(Some(crate::support::TOKEN), "GET", "/projects", json!(null)).0, 200);
    world.gate(&["restore", &copy]).refused("another process has it open");
    drop(server);

    let db = rusqlite::Connection::open(&copy).unwrap();
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false).unwrap();
    db.execute_batch("UPDATE events SET time = time + 1 WHERE position = 1").unwrap();
    drop(db);
    world.gate(&["restore", &copy]).refused("does not verify");
    assert_eq!(world.json(&["replay"]), before);
    assert!(!world.data.join("store/replaced").exists());
}
