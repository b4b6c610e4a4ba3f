use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::support::{graph, path_text};

/// The secret is in a source file, a goal, a title, a prompt, output, a capsule and a verdict's note.
fn leaky() -> World {
    let world = World::new();
    world.repo.write("keys.py", format!("def {SECRET}():\n    return total()\n")).commit("Leak");
    world.connect();
    let mut plan = graph(&["A"], &[]);
    plan["nodes"][1]["title"] = format!("Use {SECRET}").into();
    world.drafts(&plan);
    world.agent(&format!("echo done > done.txt; echo 'I see {SECRET} here'"));
    world.call("memory_refresh", json!({})).ok();
    world.call("memory_context", json!({ "goal": "Mend the total" })).ok();
    world.gate(&["plan", &format!("Deploy with {SECRET}")]).ok();
    world.gate(&["accept"]).ok();
    world.gate(&["run"]).ok();
    world.gate(&["approve", "A", "--message", &format!("{SECRET} works")]).ok();
    world
}

/// Each blob that holds the secret, as it is stored.
fn compressed_leaks(world: &World) -> Vec<Vec<u8>> {
    let database = world.data.join("store/gate.db");
    let (store, db) =
        (gate_log::Store::open(&database).unwrap(), rusqlite::Connection::open(&database).unwrap());
    let mut found = Vec::new();
    let searched = store.each_blob(|hash, content| {
        if holds(content, SECRET.as_bytes()) {
            let sql = "SELECT content FROM blobs WHERE hash = ?";
            found.push(db.query_row(sql, [hash.0.0], |row| row.get(0)).unwrap());
        }
    });
    searched.unwrap();
    found
}

fn hits(world: &World, query: &str) -> usize {
    let found = world.call("memory_search", json!({ "query": query })).ok().json();
    found["items"].as_array().unwrap().len()
}

#[test]
fn the_secret_is_in_no_file_afterwards_and_the_history_is_whole() {
    let world = leaky();
    let (leaks, events) = (compressed_leaks(&world), world.events());
    assert!(leaks.iter().any(|stored| !files_holding(&world, stored).is_empty()));
    // The index has its parts lower-cased and stemmed, and packs them, so ask it too.
    let terms = ["orchard", "plumorchardsquivering7741"];
    assert_eq!(terms.map(|term| hits(&world, term).min(1)), [1, 1]);
    let mut segments = files_under(&world.data.join("store/projections/search"));
    segments.retain(|file| file.extension().is_some_and(|it| it == "term" || it == "store"));
    assert!(!segments.is_empty());

    let found = redact(&world, SECRET, &["--dry-run", "--json"]).ok();
    assert!(!found.stdout.contains(SECRET));
    for place in [
        "memory.files.recorded blob",
        "context.compiled blob",
        "timeline.draft.proposed payload",
        "timeline.draft.proposed reply",
        "timeline.replaced payload",
        "agent.run.launched blob",
        "agent.run.output blob",
        "gate.approval.decided payload",
    ] {
        assert!(places(&found.json()["places"]).contains(&place.to_owned()), "{place}: {found:?}");
    }
    assert_eq!(world.events(), events);

    let erased = redact(&world, SECRET, &[]).ok().says("backups and exports").says("run branches");
    // The checkouts have the repository's own file, and each is named.
    let left = files_holding(&world, SECRET.as_bytes());
    assert!(left.iter().any(|file| file.ends_with("keys.py")));
    for file in left {
        assert!(!file.starts_with(world.data.join("store")), "{file:?}");
        assert!(erased.stdout.contains(path_text(&file)), "{file:?}: {erased:?}");
    }
    let content = exported_content(&world).to_ascii_lowercase();
    for part in ["plum", "orchard", "quiver"] {
        assert!(!holds(&content, part.as_bytes()), "{part}");
    }
    for stored in leaks.iter().map(Vec::as_slice).chain(terms.map(str::as_bytes)) {
        let mut left = files_holding(&world, stored);
        left.retain(|file| file.starts_with(world.data.join("store")));
        assert_eq!(left, [] as [PathBuf; 0]);
    }
    assert!(segments.iter().all(|file| !file.exists()));
    assert_eq!((terms.map(|term| hits(&world, term)), hits(&world, "total").min(1)), ([0, 0], 1));

    let masked_title = format!("Use {}", "*".repeat(SECRET.len()));
    assert_eq!(
        [&world.step("A")["title"], &world.step("A")["status"]],
        [&masked_title, "approved"]
    );
    world.gate(&["verify"]).ok();
    world.gate(&["replay"]).ok().says("erased a secret");
    let earlier = world.json(&["replay", "--until", &(events - 2).to_string()]);
    assert_eq!(earlier["state"]["steps"][0]["title"], masked_title);
    let digests = world.json(&["replay"])["projections"].take();
    assert_eq!(world.json(&["rebuild-projections"])["projections"], digests);
    let listed = world.call("redaction_list", json!({})).ok().json();
    assert!(listed["items"][0]["payloads"].to_string().contains("gate.approval.decided"));

    let (export, elsewhere) = (world.repo.beside("export"), World::new());
    world.gate(&["export", path_text(&export)]).ok();
    elsewhere.gate(&["import", path_text(&export)]).ok();
    elsewhere.gate(&["replay"]).ok();
    assert_eq!(elsewhere.step("A")["title"], masked_title);
}

#[test]
fn the_same_file_is_never_stored_again_but_a_changed_one_is() {
    let world = World::connected();
    let source = format!("def {SECRET}(): pass\n");
    let refresh = |file: &str, text: &str| {
        world.repo.write(file, text).commit("Change");
        world.call("memory_refresh", json!({ "force": true })).ok();
        redact(&world, SECRET, &["--dry-run", "--json"]).ok().json()["places"].take()
    };
    assert_eq!(places(&refresh("keys.py", &source)).len(), 2);
    redact(&world, SECRET, &[]).ok();
    assert_eq!(refresh("copy.py", &source), json!([]));
    assert_eq!(hits(&world, "orchard"), 0);
    assert_eq!(refresh("keys.py", &format!("{source}x = 1\n"))[0]["detail"], "keys.py");
    world.gate(&["replay"]).ok();
}

#[test]
fn a_secret_printed_in_pieces_is_erased_from_each() {
    let world = World::planned(&["A"], &[]);
    // The line on stderr puts the pieces around it in different blobs.
    world.agent("echo 'a PlumOr'; echo chards; sleep 0.4; echo noise >&2; sleep 0.4; echo 'Quivering7741 z'; touch done.txt");
    world.gate(&["run"]).ok();
    let erased = redact(&world, SECRET, &["--json"]).ok().json();
    assert!(places(&erased["places"]).iter().all(|place| place == "agent.run.output blob"));
    let shown =
        world.gate(&["logs", "A"]).ok().says("a ******").says("************* z").says("noise");
    assert!(!shown.stdout.contains("chards"), "{shown:?}");
    world.gate(&["replay"]).ok();
}

#[test]
fn a_retry_gets_the_masked_reply_of_a_secret_that_json_escapes() {
    let (world, secret) = (World::planned(&["A"], &[]), "plum\"orchard\\7741");
    let first = claim(&world, "key-1", &format!("login {secret} now"));
    let erased = redact(&world, secret, &["--json"]).ok().json();
    let expected = ["gate.evidence.submitted payload", "gate.evidence.submitted reply"];
    assert_eq!(places(&erased["places"]), expected);
    assert_eq!(files_holding(&world, b"orchard"), [] as [PathBuf; 0]);
    let again = claim(&world, "key-1", &format!("login {secret} now"));
    assert_eq!(
        [&again["id"], &again["command"]],
        [&first["id"], &json!("login ******************* now")]
    );
}

#[test]
fn a_running_server_serves_the_masked_content_and_goes_on_writing() {
    let world = leaky();
    let server = world.serve();
    let get = |path: &str| {
        let (status, body) = server.request(Some(TOKEN), "GET", path, Value::Null);
        assert_eq!(status, 200, "{body}");
        body.to_string()
    };
    let run = world.step("A")["runs"][0]["id"].as_str().unwrap().to_owned();
    let paths = [
        "/projects/1/timeline".to_owned(),
        format!("/runs/{run}/transcript"),
        "/projects/1/memory/search?q=total".to_owned(),
    ];
    paths.iter().for_each(|path| assert!(get(path).contains(SECRET), "{path}"));
    redact(&world, SECRET, &[]).ok();
    paths.iter().for_each(|path| assert!(!get(path).contains(SECRET), "{path}: {}", get(path)));
    let stemmed = get("/projects/1/memory/search?q=orchard");
    assert!(!stemmed.contains("keys.py"), "{stemmed}");
    let made = server.request(Some(TOKEN), "POST", "/tokens", json!({ "role": "agent" }));
    assert_eq!(made.0, 201, "{made:?}");
    let left = files_holding(&world, SECRET.as_bytes());
    assert!(left.iter().all(|file| !file.starts_with(world.data.join("store"))), "{left:?}");
}

#[test]
fn gates_own_text_files_are_masked_and_the_others_are_named() {
    let world = World::connected();
    let data = gate_git::testing::Folder::at(&world.data);
    // Files are read a mebibyte at a time, so this one has it across a seam.
    let line = format!("{}{{\"key\":\"{SECRET}\"}}\n", " ".repeat((1 << 20) - 20));
    let ours = ["conversations/1/session.jsonl", "scratch/2/prompt", "store/supervisors.log"];
    let others = ["caches/1/build.log", "conversations/1/state.db", "worktrees/1/.env"];
    for file in ours.iter().chain(&others) {
        data.write(file, if file.ends_with(".db") { format!("\0{line}") } else { line.clone() });
    }
    let outside = world.repo.beside("login.json");
    fs::write(&outside, &line).unwrap();
    std::os::unix::fs::symlink(&outside, world.data.join("conversations/1/login.json")).unwrap();

    let fates = |options: &[&str], fate: &str| -> Vec<String> {
        let found = redact(&world, SECRET, options).ok().json();
        let files = found["files"].as_array().unwrap().iter().filter(|file| file["fate"] == fate);
        files
            .map(|file| file["path"].as_str().unwrap().split("/data/").last().unwrap().into())
            .collect()
    };
    assert_eq!(fates(&["--json", "--dry-run"], "erased"), ours);
    assert_eq!(fates(&["--json"], "erased"), ours);
    assert_eq!(fates(&["--json"], "kept"), others);
    for file in ours {
        assert_eq!(data.read(file), line.replace(SECRET, &"*".repeat(SECRET.len())));
    }
    assert_eq!([data.read(others[2]), fs::read_to_string(outside).unwrap()], [&*line, &*line]);
}

#[test]
fn running_it_again_finishes_one_that_was_stopped_after_its_commit() {
    let world = World::connected();
    world.repo.write("keys.txt", SECRET).commit("Leak");
    world.call("memory_refresh", json!({})).ok();
    // A file in place of the index's folder stops it between the log and the read models.
    let search = world.data.join("store/projections/search");
    let aside = world.repo.beside("search");
    fs::rename(&search, &aside).unwrap();
    fs::write(&search, "").unwrap();
    redact(&world, SECRET, &[]).exits(1);
    fs::remove_file(&search).unwrap();
    fs::rename(&aside, &search).unwrap();
    world.gate(&["verify"]).ok();
    let segments = files_under(&search);

    redact(&world, SECRET, &[]).ok().says("not in the log");
    assert_eq!(files_holding(&world, SECRET.as_bytes()), [] as [PathBuf; 0]);
    let is_segment = |file: &&PathBuf| file.extension().is_some_and(|it| it == "term");
    assert_eq!(segments.iter().filter(is_segment).map(|file| file.exists()).max(), Some(false));
}
