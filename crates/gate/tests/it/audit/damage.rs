//! A changed log is found, and a changed read model is mended.

use std::{
    fs,
    process::Stdio,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use gate_app::{Caller, DataDir, Engine};
use gate_schema::{Component, Event, Stage, events::StageUpdated};
use rusqlite::{Connection, types::Value as Cell};
use serde_json::{Value, json};

use super::{approved, logged};
use crate::support::{TOKEN, World, path_text, wait_until};

/// As someone with an SQLite shell would open it.
fn unguarded(world: &World) -> Connection {
    let db = Connection::open(world.data.join("store/gate.db")).unwrap();
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false).unwrap();
    db
}

/// Gives a way to put the store back as it is now.
fn keep(world: &World) -> impl Fn() {
    let (copy, store) = (world.home.join("sound.db"), world.data.join("store"));
    world.gate(&["backup", path_text(&copy)]).ok();
    move || {
        fs::remove_dir_all(&store).unwrap();
        fs::create_dir(&store).unwrap();
        fs::copy(&copy, store.join("gate.db")).unwrap();
    }
}

/// Lengthens the first project's chain.
pub fn pad(world: &World, events: usize) {
    let engine = Engine::open(&DataDir::at(&world.data).unwrap(), |_| {}).unwrap();
    let event = Event::from(StageUpdated { previous_stage: Stage::Active, stage: Stage::Active });
    let padded = engine.write(&Caller::system(Component::Scheduler), |writer| {
        writer.decide("1".parse().unwrap(), |_, _| Ok(vec![event; events]))
    });
    padded.unwrap();
}

fn with_a_changed_byte(cell: Cell) -> Cell {
    let flip = |mut bytes: Vec<u8>| {
        *bytes.last_mut().unwrap() ^= 1;
        bytes
    };
    match cell {
        Cell::Integer(number) => Cell::Integer(number ^ 0x4000),
        Cell::Text(text) => Cell::Text(String::from_utf8(flip(text.into_bytes())).unwrap()),
        Cell::Blob(bytes) => Cell::Blob(flip(bytes)),
        other => panic!("the log holds no {other:?}"),
    }
}

#[test]
fn a_changed_byte_in_any_hashed_column_is_found_and_placed() {
    let world = approved();
    let restore = keep(&world);
    let columns: String = unguarded(&world)
        .query_row("SELECT group_concat(name) FROM pragma_table_info('events')", [], |row| {
            row.get(0)
        })
        .unwrap();
    for column in columns.split(',').filter(|column| *column != "position") {
        let db = unguarded(&world);
        let last = format!(
            "SELECT position, {column} FROM events WHERE chain = 1 AND {column} IS NOT NULL
             ORDER BY position DESC"
        );
        let (position, cell): (i64, Cell) =
            db.query_row(&last, [], |row| row.try_into()).expect(column);
        let update = format!("UPDATE events SET {column} = ? WHERE position = ?");
        db.execute(&update, (with_a_changed_byte(cell), position)).unwrap();
        drop(db);
        world.anonymous(&["verify"]).exits(1).says(&format!("position {position}: "));
        restore();
    }
    world.anonymous(&["verify"]).ok();
}

#[test]
fn a_removed_or_swapped_event_and_a_changed_blob_are_found_and_placed() {
    let world = approved();
    let restore = keep(&world);
    let launched = logged(&world, &["--type", "agent.run.launched"]).remove(0);
    let prompt = launched["payload"]["prompt"].as_str().unwrap();
    let head = world.events();
    let swap = "UPDATE events SET sequence = -sequence WHERE chain = 1 AND sequence IN (4, 5);
                UPDATE events SET sequence = 9 + sequence WHERE sequence < 0";
    for (sql, place) in [
        ("DELETE FROM events WHERE chain = 1 AND sequence = 4".to_owned(), json!(4)),
        (format!("DELETE FROM events WHERE chain = 1 AND sequence = {head}"), json!(head)),
        (swap.to_owned(), json!(4)),
        (
            format!("UPDATE blobs SET size = size + 1 WHERE hash = x'{prompt}'"),
            launched["sequence"].clone(),
        ),
        (format!("DELETE FROM blobs WHERE hash = x'{prompt}'"), launched["sequence"].clone()),
    ] {
        unguarded(&world).execute_batch(&sql).unwrap();
        for command in ["verify", "replay"] {
            let found = world.anonymous(&[command, "--json"]).exits(1).json();
            let is_there = |fault: &Value| fault["chain"] == 1 && fault["sequence"] == place;
            assert_eq!(found["ok"], false);
            assert!(found["faults"].as_array().unwrap().iter().any(is_there), "{sql}: {found}");
        }
        restore();
    }
}

#[test]
fn a_missing_or_foreign_store_is_not_a_pass() {
    let world = World::new();
    for command in
        [&["verify"][..], &["replay"], &["rebuild-projections"], &["log"], &["backup", "copy.db"]]
    {
        world.gate(command).refused("NOT_FOUND").says("gate.db");
    }
    world.gate(&["verify", "nothing.jsonl"]).refused("NOT_FOUND");
    assert!(!world.data.exists());

    fs::create_dir_all(world.data.join("store")).unwrap();
    for content in ["", "This is no database, though it is long enough to be taken for one."] {
        fs::write(world.data.join("store/gate.db"), content).unwrap();
        world.gate(&["verify"]).refused("STORE_DAMAGED");
    }
}

#[test]
fn edited_read_models_are_named_and_rebuilt() {
    let world = approved();
    let (sound, status) = (world.json(&["replay"]), world.json(&["status"]));
    let edits = "DELETE FROM rows_review; UPDATE rows_installation SET value = x'ff'";
    unguarded(&world).execute_batch(edits).unwrap();

    world.anonymous(&["verify"]).ok();
    world.anonymous(&["replay"]).exits(1).says("gate rebuild-projections installation review");
    world.anonymous(&["rebuild-projections", "reveiw"]).refused("NOT_FOUND").says("review");
    world.anonymous(&["rebuild-projections", "review"]).ok();
    assert_eq!(
        world.anonymous(&["replay", "--json"]).exits(1).json()["differing"],
        json!(["installation"])
    );
    assert_eq!(world.json(&["rebuild-projections"]), sound);
    assert_eq!(world.json(&["status"]), status);
}

#[test]
fn dropped_read_models_come_back_without_the_repository() {
    let world = approved();
    let sound = world.json(&["replay"]);
    for name in sound["projections"].as_object().unwrap().keys() {
        unguarded(&world).execute_batch(&format!("DROP TABLE IF EXISTS rows_{name}")).unwrap();
    }
    fs::remove_dir_all(world.repo.path().join(".git")).unwrap();
    world.anonymous(&["verify"]).ok();
    assert_eq!(world.json(&["rebuild-projections"]), sound);
    assert_eq!(world.json(&["replay"]), sound);
}

#[test]
fn an_event_of_a_later_gate_verifies_but_is_never_skipped() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Invented;
    impl gate_log_core::Payload for Invented {}
    gate_log_core::events! { enum Later { Invented = "future.invented" v 1, } }

    let world = World::new();
    let options = gate_log::OpenOptions::new(uuid::Uuid::new_v4());
    let log =
        gate_log::Log::<Later>::open(&world.data.join("store/gate.db"), &[], options).unwrap();
    let actor = gate_schema::Actor::System(Component::Scheduler).attribution("gate");
    let stamp = gate_log_core::Stamp {
        actor,
        time: Default::default(),
        correlation: "later".into(),
        causation: None,
    };
    let appended = log.write(|write| {
        let chain = write.create_chain(uuid::Uuid::new_v4())?;
        write.append(chain, &stamp, &[Invented.into()])
    });
    appended.unwrap();

    let file = world.home.join("later.jsonl");
    let file = path_text(&file);
    world.anonymous(&["verify"]).ok();
    world.anonymous(&["export", file, "--project", "1"]).ok();
    world.anonymous(&["verify", file]).ok();
    for command in [
        &["replay"][..],
        &["replay", file],
        &["import", file],
        &["rebuild-projections"],
        &["log", "--all"],
        &["token", "create", "agent"],
    ] {
        world.gate(command).refused("UPGRADE_REQUIRED").says("upgrade Gate");
    }
    assert_eq!(world.json(&["verify"])["events"], 1);
}

#[test]
fn a_killed_rebuild_leaves_the_store_in_use_and_is_finished_by_the_next() {
    let world = approved();
    pad(&world, 5000);
    let db = unguarded(&world);
    let is_unfinished = || {
        db.query_row("SELECT count(*) > 0 FROM rebuilds", [], |row| row.get::<_, bool>(0)).unwrap()
    };
    wait_until("a rebuild is killed before its end", || {
        let mut rebuild =
            world.command(&["rebuild-projections"]).stdout(Stdio::null()).spawn().unwrap();
        while !is_unfinished() && rebuild.try_wait().unwrap().is_none() {
            thread::sleep(std::time::Duration::from_millis(1));
        }
        rebuild.kill().unwrap();
        rebuild.wait().unwrap();
        is_unfinished().then_some(())
    });

    assert_eq!(world.step("A")["status"], "approved");
    world
        .call(
            "gate_submit_evidence",
            json!({ "gateId": "B-test", "kind": "test", "headSha": "0123abc" }),
        )
        .ok();
    let live = world.json(&["replay"]);
    assert_eq!(world.json(&["rebuild-projections"]), live);
    assert!(!is_unfinished());
}

#[test]
fn a_rebuild_beside_a_server_loses_none_of_its_writes() {
    let world = World::planned(&["A"], &[]);
    pad(&world, 3000);
    let server = world.serve();
    let rebuilt = AtomicBool::new(false);
    let write = || {
        let claim = json!({ "kind": "test", "headSha": "0123abc" });
        let (status, reply) =
            server.request(Some(TOKEN), "POST", "/projects/1/gates/A-test/evidence", claim);
        assert_eq!(status, 201, "{reply}");
    };
    let written = thread::scope(|scope| {
        let writer = scope.spawn(|| {
            (0..).take_while(|_| !rebuilt.load(Ordering::Relaxed)).map(|_| write()).count()
        });
        let rebuilds = [(); 3].map(|()| world.anonymous(&["rebuild-projections"]));
        rebuilt.store(true, Ordering::Relaxed);
        rebuilds.into_iter().for_each(|rebuild| drop(rebuild.ok()));
        writer.join().unwrap()
    });
    write();

    assert_eq!(logged(&world, &["--type", "gate.evidence"]).len(), written + 1);
    world.anonymous(&["replay"]).ok();
}
