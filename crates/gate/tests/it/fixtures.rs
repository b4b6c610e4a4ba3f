//! The logs under `replay-fixtures/` still open, and still mean what they meant.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use gate_app::{DataDir, Engine, audit};
use gate_log::{EventQuery, Log, LogError, ReceiptState, ReplayOptions, StoredEvent};
use gate_log_core::{ChainId, Event as _};
use gate_schema::{ActorKind, Event, Hash, NodeStatus};
use serde_json::{Value, json};

use crate::support::{World, path_text};

const SEEDS: u8 = 4;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}

/// Each holds one store, and an export of each of its chains.
fn recordings() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../replay-fixtures");
    let found: Vec<_> = entries(&root).filter(|path| path.join("gate.db.gz").is_file()).collect();
    assert!(!found.is_empty());
    found
}

fn exports_of(recording: &Path) -> Vec<PathBuf> {
    entries(recording).filter(|path| path.extension().is_some_and(|each| each == "jsonl")).collect()
}

fn exports() -> Vec<PathBuf> {
    recordings().iter().flat_map(|recording| exports_of(recording)).collect()
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The objects under `kind` in an export, read without Gate's help.
fn lines_of(export: &Path, kind: &str) -> Vec<Value> {
    let text = fs::read_to_string(export).unwrap();
    let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter_map(|mut line| line.get_mut(kind).map(Value::take)).collect()
}

fn restored(recording: &Path) -> World {
    let world = World::new();
    fs::create_dir_all(world.data.join("store")).unwrap();
    let mut packed =
        flate2::read::GzDecoder::new(File::open(recording.join("gate.db.gz")).unwrap());
    std::io::copy(&mut packed, &mut File::create(world.data.join("store/gate.db")).unwrap())
        .unwrap();
    world
}

fn chain_of(log: &Log<Event>, export: &Path) -> ChainId {
    let uuid = lines_of(export, "header").remove(0)["chain"].take();
    log.chains().unwrap().iter().find(|chain| json!(chain.uuid) == uuid).unwrap().id
}

fn events_of(export: &Path) -> Vec<StoredEvent<Event>> {
    let query = EventQuery { chain: None, after: 0, limit: usize::MAX };
    audit::load(export).unwrap().log.read(|snapshot| snapshot.events(&query)).unwrap()
}

/// Fields that a later Gate adds to its views are let through.
#[track_caller]
fn assert_holds(now: &Value, recorded: &Value, path: &str) {
    match (now, recorded) {
        (Value::Object(now), Value::Object(recorded)) => {
            for (key, recorded) in recorded {
                let path = format!("{path}.{key}");
                assert_holds(
                    now.get(key).unwrap_or_else(|| panic!("{path} is gone")),
                    recorded,
                    &path,
                );
            }
        }
        (Value::Array(now), Value::Array(recorded)) if now.len() == recorded.len() => {
            for (index, (now, recorded)) in now.iter().zip(recorded).enumerate() {
                assert_holds(now, recorded, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(now, recorded, "{path}"),
    }
}

fn assert_ends_as_recorded(world: &World, project: ChainId, export: &Path) {
    let state = read_json(&export.with_extension("state.json"));
    for (operation, recorded) in state["end"].as_object().unwrap() {
        let now = world.call(operation, json!({ "projectId": project })).ok().json();
        assert_holds(&now, recorded, &format!("{}: {operation}", export.display()));
    }
    // A plan's capsule and impact are stored as JSON, which every later Gate must still read.
    for plan in state["end"]["planning_list"]["items"].as_array().into_iter().flatten() {
        world
            .call("planning_get", json!({ "projectId": project, "planningRequestId": plan["id"] }))
            .ok();
    }
}

fn is_of_a_project(export: &Path) -> bool {
    lines_of(export, "header")[0]["installation"] == false
}

/// Rebuilds in every way, each of which must give the live digests.
fn assert_every_way_agrees(log: &Log<Event>, name: &Path) {
    let digests = || log.read(|snapshot| snapshot.digests()).unwrap();
    let (live, events) = (digests(), log.read(|snapshot| snapshot.position()).unwrap());
    assert_eq!(
        log.replay(ReplayOptions::default(), |_, _| {}, |_| {}).unwrap().digests,
        live,
        "{name:?}"
    );
    assert_eq!(log.rebuild(&[], |_| ControlFlow::Continue(())).unwrap(), events);
    assert_eq!(digests(), live, "{name:?}");

    for seed in 0..SEEDS {
        let Hash(random) = Hash::of(&[seed]);
        let stop = |pair: &[u8]| 1 + u64::from(u16::from_le_bytes([pair[0], pair[1]])) % events;
        let stops: BTreeSet<_> = random.chunks(2).take(3).map(stop).collect();
        for &stop in &stops {
            let broken = log.rebuild(&[], |at| {
                if at.done == stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            assert!(
                matches!(broken, Err(LogError::Interrupted)),
                "{name:?}, seed {seed}: {broken:?}"
            );
            assert_eq!(digests(), live, "{name:?}, seed {seed}");
        }
        let resumed = log.rebuild(&[], |_| ControlFlow::Continue(())).unwrap();
        assert_eq!(resumed, events - stops.last().unwrap(), "{name:?}, seed {seed}");
        assert_eq!(digests(), live, "{name:?}, seed {seed}");
    }
}

fn assert_receipts_are_found(log: &Log<Event>, export: &Path) {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let sealed = lines_of(export, "event").into_iter().filter(|event| !event["receipt"].is_null());
    let latest: BTreeMap<_, _> = sealed
        .map(|mut event| {
            ((text(&event["actor"]["id"]), text(&event["receipt"]["key"])), event["receipt"].take())
        })
        .collect();
    assert!(!latest.is_empty(), "{export:?}");
    let chain = chain_of(log, export);
    for ((actor, key), recorded) in latest {
        let found =
            log.read(|snapshot| snapshot.receipt(chain, &actor, &key)).unwrap().expect(&key);
        let (state, reply) = match found.state {
            ReceiptState::Claimed => ("claimed", None),
            ReceiptState::Released => ("released", None),
            ReceiptState::Replied(reply) => {
                ("replied", Some(base64::Engine::encode(&base64::prelude::BASE64_STANDARD, reply)))
            }
        };
        assert_eq!(
            json!({ "key": key, "request": found.request, "state": state, "reply": reply }),
            recorded
        );
    }
}

#[test]
fn the_fixtures_hold_every_event_type() {
    let events = exports().into_iter().flat_map(|export| events_of(&export));
    let held: BTreeSet<_> = events.map(|stored| stored.kind.name).collect();
    let missing: Vec<_> = Event::KINDS.iter().filter(|kind| !held.contains(kind.name)).collect();
    assert!(missing.is_empty(), "record {missing:?}, as replay-fixtures/README.md says");
}

#[test]
fn each_export_replays_and_imports_to_its_recorded_states() {
    for export in exports().iter().filter(|export| is_of_a_project(export)) {
        let world = World::new();
        for recorded in
            read_json(&export.with_extension("state.json"))["status"].as_array().unwrap()
        {
            let sequence = recorded["project"]["lastSequence"].to_string();
            let replayed = world.json(&["replay", path_text(export), "--until", &sequence]);
            assert_holds(
                &replayed["state"],
                recorded,
                &format!("{} at {sequence}", export.display()),
            );
        }
        world.gate(&["import", path_text(export)]).ok();
        assert_ends_as_recorded(&world, ChainId(1), export);
    }
}

#[test]
fn each_store_opens_with_its_recorded_state() {
    for recording in recordings() {
        let world = restored(&recording);
        world.anonymous(&["replay"]).ok();
        let engine = Engine::open(&DataDir::at(&world.data).unwrap(), |_| {}).unwrap();
        for export in exports_of(&recording).iter().filter(|export| is_of_a_project(export)) {
            assert_ends_as_recorded(&world, chain_of(engine.log(), export), export);
        }
        let reviewer = gate_schema::Actor::Reviewer {
            name: "ada".into(),
            proof: gate_schema::Proof::Terminal,
        };
        let tokens =
            engine.call(&gate_app::Caller::new(reviewer, "test"), "token_list", json!({})).unwrap();
        assert_holds(&tokens["items"], &read_json(&recording.join("tokens.json")), "tokens");
    }
}

#[test]
fn a_store_from_before_the_checks_projection_gains_it() {
    let recording = recordings().into_iter().find(|it| it.ends_with("first")).unwrap();
    let world = restored(&recording);
    let engine = Engine::open(&DataDir::at(&world.data).unwrap(), |_| {}).unwrap();
    let project = chain_of(engine.log(), &recording.join("loop.jsonl"));
    let listed = world.call("check_list", json!({ "projectId": project })).ok().json();
    let record = json!({ "name": "test", "passed": 1, "failed": 2, "totalMillis": 186 });
    assert_holds(&listed["items"], &json!([record]), "check_list");
}

#[test]
fn live_rebuilt_resumed_and_replayed_state_agree_and_receipts_survive() {
    for recording in recordings() {
        let world = restored(&recording);
        let engine = Engine::open(&DataDir::at(&world.data).unwrap(), |_| {}).unwrap();
        assert_every_way_agrees(engine.log(), &recording);
        for export in exports_of(&recording) {
            let loaded = audit::load(&export).unwrap();
            assert_every_way_agrees(&loaded.log, &export);
            assert_receipts_are_found(&loaded.log, &export);
            assert_receipts_are_found(engine.log(), &export);
        }
    }
}

#[test]
fn only_people_decide_and_only_their_decisions_approve() {
    let mut approvals = 0;
    for export in exports() {
        let mut passed = BTreeSet::new();
        for StoredEvent { event, stamp, sequence, .. } in events_of(&export) {
            match event {
                Event::GateDecided(decided) => {
                    assert_eq!(
                        ActorKind::of(&stamp.actor),
                        Some(ActorKind::Human),
                        "{export:?} at {sequence}"
                    );
                    if decided.decision != gate_schema::Decision::Rejected {
                        passed.insert((decided.node_id, decided.head_sha));
                    }
                }
                Event::NodeTransitioned(moved) if moved.to.is_done() => {
                    let work = (moved.node_id, Some(moved.work.unwrap().commit));
                    assert!(passed.contains(&work), "{export:?} at {sequence}");
                    approvals += usize::from(moved.to == NodeStatus::Approved);
                }
                _ => {}
            }
        }
    }
    assert!(approvals > 0);
}
