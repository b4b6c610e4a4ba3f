use std::{fs, process::Stdio};

use gate_log::Blob;
use gate_log_core::{ChainId, Stamp};
use gate_schema::{
    Actor, Event, Hash, Proof, Timestamp,
    events::{FilesRecorded, IndexMode, IndexStarted, IndexedFile},
};
use serde_json::{Value, json};

use super::{SHOP, connected, engine, indexed, paths};
use crate::support::World;

fn status(world: &World) -> Value {
    world.json(&["memory", "status"])
}

fn refresh(world: &World) -> Value {
    world.json(&["memory", "refresh"])
}

#[test]
fn a_refresh_reads_the_commit_and_only_what_changed() {
    let world = connected(SHOP);
    assert_eq!(
        (&status(&world)["state"], &status(&world)["stale"]),
        (&json!("unindexed"), &json!(true))
    );
    world.gate(&["memory", "impact", "round"]).refused("MEMORY_STALE");
    world.repo.write("uncommitted.js", "export const a = 1;\n");
    let first = refresh(&world);
    assert_eq!((&first["mode"], &first["counts"]["files"]), (&json!("full"), &json!(SHOP.len())));
    assert_eq!(refresh(&world)["mode"], "unchanged");

    world.repo.git(["mv", "src/app.js", "src/main.js"]);
    world.repo.commit("Move");
    assert_eq!(status(&world)["stale"], true);
    let second = refresh(&world);
    assert_eq!(second["mode"], "incremental");
    assert_eq!(second["changedPaths"], json!(["src/app.js", "src/main.js", "uncommitted.js"]));
    assert_eq!(status(&world)["stale"], false);

    let before = world.events();
    assert_eq!(world.json(&["memory", "refresh", "--force"])["mode"], "full");
    assert_eq!(
        world.events() - before,
        3,
        "started, completed and the receipt: no file is recorded twice"
    );
}

#[test]
fn skipped_files_are_counted_and_secrets_stay_out_of_the_log() {
    let key = ["ghp_", "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC2eF4hJ6"].concat();
    let pem = [
        "-----BEGIN RSA PRIVATE",
        " KEY-----\nMIIEowIBAAKCAQEA7x9Qz3\nb2Kp8Lm4Nv6Rt1Yw5Zs0\n-----END RSA PRIVATE KEY-----",
    ]
    .concat();
    let source =
        format!("const token = '{key}';\nconst pem = `{pem}`;\nexport function after() {{}}\n");
    let large = "x".repeat(1_000_001);
    let world = connected(&[
        (".gateignore", "\u{feff}# drafts\r\ndrafts/\r\n!kept.md\r\n"),
        ("drafts/a.md", "draft"),
        (".env", "PASSWORD=1"),
        ("logo.png", "\0"),
        ("large.txt", &large),
        ("node_modules/a/index.js", ""),
        ("keys.js", &source),
    ]);
    std::os::unix::fs::symlink("keys.js", world.repo.path().join("link.js")).unwrap();
    world.repo.commit("Link");
    let reasons = ["ignored", "secret", "vendored", "oversized", "binary", "symlink"];
    assert_eq!(
        refresh(&world)["skipped"],
        json!(reasons.map(|it| json!({ "reason": it, "files": 1 })))
    );
    world.gate(&["memory", "neighbors", ".env"]).refused("NOT_FOUND").says("skipped as secret");
    assert_eq!(
        world.json(&["memory", "neighbors", "after"])["node"]["sourceLocation"],
        "keys.js:6"
    );

    let log = engine(&world).log().clone();
    let query = gate_log::EventQuery { chain: None, after: 0, limit: usize::MAX };
    let events = log.read(|snapshot| snapshot.events(&query)).unwrap();
    let blobs: Vec<_> =
        events.iter().flat_map(|it| gate_log_core::Event::blobs(&it.event)).collect();
    let stored = blobs.iter().flat_map(|&blob| log.read(|it| it.blob(blob)).unwrap().unwrap());
    let stored = String::from_utf8_lossy(&stored.collect::<Vec<_>>()).into_owned();
    assert!(
        stored.contains("export function after")
            && !stored.contains(&key)
            && !stored.contains("MIIEow")
    );

    world.repo.write(".gateignore", "keys.js\n").commit("Ignore less");
    let again = refresh(&world);
    assert_eq!(again["mode"], "full");
    assert_eq!(again["changedPaths"], json!([".gateignore", "drafts/a.md", "keys.js"]));
}

#[test]
fn a_failed_refresh_leaves_the_last_index_readable() {
    let world = indexed(SHOP);
    world.repo.write(".gateignore", "ok\n[z-a]\n").commit("Break");
    world.gate(&["memory", "refresh"]).refused("VALIDATION_FAILED").says("line 2");
    assert_eq!(status(&world)["state"], "failed");
    world.gate(&["memory", "impact", "round"]).ok().says("src/app.js");
    world.repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    refresh(&world);
    assert_eq!(
        (&status(&world)["state"], &status(&world)["lastError"]),
        (&json!("ready"), &Value::Null)
    );
}

#[test]
fn a_refresh_that_died_shows_nothing_and_the_next_one_mends_it() {
    let world = indexed(SHOP);
    let digests = || world.json(&["replay"])["projections"]["memory"].take();
    let (before, head, text) = (digests(), world.repo.head(), Blob::new(b"ghost"));
    let ghost = IndexedFile {
        path: "ghost.md".into(),
        git_blob: head,
        size: 5,
        sha256: Hash::default(),
        text: text.hash(),
        facts: None,
    };
    let events: [Event; 2] = [
        IndexStarted {
            mode: IndexMode::Incremental,
            repository_sha: head,
            changed_paths: Vec::new(),
        }
        .into(),
        FilesRecorded {
            extractor: 1,
            files: vec![ghost],
            skipped: Vec::new(),
            removed: vec!["src/cart.js".into()],
        }
        .into(),
    ];
    let actor = Actor::Agent { proof: Proof::Local }.attribution("test");
    let stamp = Stamp { actor, time: Timestamp(0), correlation: "died".into(), causation: None };
    let died = engine(&world).log().write(|log| {
        log.put_blob(&text)?;
        log.append(ChainId(1), &stamp, &events)
    });
    died.unwrap();

    assert_eq!(digests(), before);
    assert_eq!(status(&world)["lastError"], "The last refresh was interrupted.");
    assert_eq!(refresh(&world)["changedPaths"], json!(["ghost.md", "src/cart.js"]));
    assert_eq!(digests(), before);
}

#[test]
fn of_several_processes_one_indexes() {
    let world = connected(SHOP);
    let start =
        |_| world.command(&["--json", "memory", "refresh"]).stdout(Stdio::piped()).spawn().unwrap();
    let outputs = [(); 4].map(start).map(|child| child.wait_with_output().unwrap().stdout);
    let mut modes =
        outputs.map(|output| serde_json::from_slice::<Value>(&output).unwrap()["mode"].to_string());
    modes.sort();
    assert_eq!(modes.join(" "), r#""full" "unchanged" "unchanged" "unchanged""#);
}

#[test]
fn rewritten_history_and_sha256_repositories_are_indexed() {
    for options in [&[][..], &["--object-format=sha256"]] {
        let world = World::around(gate_git::testing::TestRepo::init("repo", options));
        world.repo.write("a.py", "import b\n").write("b.py", "").commit("Start");
        world.connect();
        refresh(&world);
        world.repo.write("c.py", "import b\n").git(["add", "--all"]);
        world.repo.git(["commit", "--quiet", "--amend", "-m", "Again"]);
        world.repo.git(["reflog", "expire", "--expire=now", "--all"]);
        world.repo.git(["gc", "--quiet", "--prune=now"]);
        assert_eq!(refresh(&world)["changedPaths"], json!(["c.py"]));
        assert_eq!(
            paths(&world.json(&["memory", "impact", "b.py"])["dependents"]),
            ["a.py", "c.py"]
        );
    }
}

#[test]
fn without_the_repository_and_the_indexes_a_rebuild_gives_the_same_answers() {
    let world = indexed(SHOP);
    world.repo.write("src/tax.js", "import { CENTS } from './money.js';\n").git([
        "rm",
        "-q",
        "src/app.js",
    ]);
    world.repo.commit("Change");
    refresh(&world);
    let gate = |args: &[&str]| {
        let mut command = world.command(&[&["--json", "--project", "1"], args].concat());
        crate::support::Ran::of(command.current_dir(&world.home)).ok().json()
    };
    let questions = [
        &["memory", "search", "cart total"][..],
        &["memory", "neighbors", "src/money.js", "--depth", "4"],
        &["memory", "impact", "CENTS"],
        &["memory", "path", "src/tax.js", "check"],
        &["memory", "god-nodes"],
        &["memory", "communities"],
    ];
    let (answers, live) = (questions.map(gate), gate(&["replay"])["projections"].take());

    fs::remove_dir_all(world.repo.path()).unwrap();
    fs::remove_dir_all(world.data.join("store/projections")).unwrap();
    let rebuilt = gate(&["rebuild-projections"])["projections"].take();
    for name in ["memory", "search"] {
        assert!(live[name].is_string() && rebuilt[name] == live[name], "{name}");
    }
    assert_eq!(questions.map(gate), answers);
    assert_eq!(gate(&["memory", "status"])["repositorySha"], Value::Null);
}

#[test]
fn a_damaged_graph_is_built_again_and_an_altered_one_is_found() {
    let world = indexed(SHOP);
    let mut files = world.data.join("store/projections/memory").read_dir().unwrap();
    let database = files.next().unwrap().unwrap().path().with_extension("db");
    fs::write(&database, "not a database, though long enough to have a header").unwrap();
    world.gate(&["memory", "impact", "round"]).ok().says("src/app.js");

    rusqlite::Connection::open(&database).unwrap().execute("DELETE FROM links", []).unwrap();
    assert_eq!(world.gate(&["--json", "replay"]).exits(1).json()["differing"], json!(["memory"]));
    world.gate(&["rebuild-projections", "memory"]).ok();
    world.gate(&["replay"]).ok();
}
