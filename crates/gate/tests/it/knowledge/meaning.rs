//! Recall with a model, here one that knows a few groups of words.

use std::{fs, net::TcpListener, path::PathBuf};

use gate_embed::testing::write_model;

use super::*;
use crate::{
    redaction::redact,
    support::{TOKEN, path_text, wait_until},
};

const GROUPS: &[&str] = &["vans lorries", "tea chai", "quinceharbour medlar"];
const VANS: &str = "Vans are washed on Mondays.";

fn add_model(world: &World, groups: &[&str]) -> Value {
    let folder = world.repo.beside("model");
    write_model(&folder, groups, 0.0).unwrap();
    person(world, &["model", "add", "--from", path_text(&folder)]).ok().json()
}

fn asked(world: &World, query: &str) -> Vec<String> {
    recalled(world, json!({ "query": query }))
}

fn unread(world: &World) -> Value {
    person(world, &["model"]).ok().json()["unread"].take()
}

fn vector_files(world: &World) -> Vec<PathBuf> {
    let files = world.data.join("store/projections/vectors").read_dir().into_iter().flatten();
    files.map(|file| file.unwrap().path()).collect()
}

#[test]
fn a_person_adds_a_model_and_other_words_find_a_memory_until_it_is_removed() {
    let world = World::connected();
    remember(&world, json!({ "text": VANS }));
    let silent = tool(&world, "recall", json!({ "query": "lorries" }));
    assert!(text(&silent["message"]).contains("gate knowledge model add"), "{silent}");
    world.anonymous(&["--json", "knowledge", "model", "add"]).refused("UNAUTHENTICATED");

    assert_eq!(add_model(&world, GROUPS)["unread"], 0);
    remember(&world, json!({ "text": "Tea is free." }));
    assert_eq!(asked(&world, "lorries"), [VANS]);
    assert_eq!(asked(&world, "chai"), ["Tea is free."]);
    assert_eq!(asked(&world, "mondays"), [VANS]);
    assert_eq!(recalled(&world, json!({ "query": "ferries", "also": ["lorries"] })), [VANS]);
    let silent = tool(&world, "recall", json!({ "query": "medlar" }));
    assert!(!text(&silent["message"]).contains("model"), "{silent}");

    add_model(&world, &["tea lorries", "vans", "medlar"]);
    assert_eq!(asked(&world, "lorries"), ["Tea is free."]);
    assert_eq!(vector_files(&world).len(), 1);

    world.call("knowledge_model_remove", json!({})).refused("HUMAN_REVIEW_REQUIRED");
    person(&world, &["model", "remove"]).ok();
    assert_eq!((asked(&world, "lorries").len(), vector_files(&world).len()), (0, 0));
}

#[test]
fn meaning_finds_what_was_held_at_the_time_and_in_the_scope() {
    let world = World::connected();
    add_model(&world, GROUPS);
    let old = "- Vans are leased.\n  - ref: m:00000001\n  - saved: 2020-01-01\n";
    let new = "- Vans are bought.\n  - replaces: m:00000001\n  - saved: 2021-01-01\n";
    import(&world, &[old, new].concat()).ok();
    assert_eq!(unread(&world), 0);
    assert_eq!(asked(&world, "lorries"), ["Vans are bought."]);
    let then = |day| recalled(&world, json!({ "query": "lorries", "as_of": day }));
    assert_eq!(
        [then("2020-06-01"), then("2021-06-01")],
        [["Vans are leased."], ["Vans are bought."]]
    );

    let other = TestRepo::with_files(&[("README.md", "# Other\n")]);
    connect(&world, &other);
    remember(&world, json!({ "text": "Tea is free.", "global": true }));
    let there =
        |input| each(&through(&world, ("codex", other.path()), "recall", input)["hits"], "text");
    assert_eq!(there(json!({ "query": "lorries" })), [""; 0]);
    assert_eq!(there(json!({ "query": "chai" })), ["Tea is free."]);
    assert_eq!(there(json!({ "query": "lorries", "scope": "all" })), ["Vans are bought."]);
}

#[test]
fn damaged_vectors_are_made_again_without_holding_up_a_recall() {
    let world = World::connected();
    add_model(&world, GROUPS);
    let others: String = (0..300).map(|number| format!("- Shelf {number} holds tea.\n")).collect();
    import(&world, &format!("- {VANS}\n{others}")).ok();
    fs::write(&vector_files(&world)[0], "damage".repeat(2000)).unwrap();
    assert_eq!(unread(&world), 301);

    let server = world.serve();
    let path = "/projects/1/knowledge/recall?query=mondays";
    let first = server.request(Some(TOKEN), "GET", path, Value::Null).1["data"].take();
    assert_eq!(each(&first["hits"], "text"), [VANS]);
    assert!(text(&first["warnings"][0]).contains("yet to read 293"), "{first}");
    wait_until("the server to make the rest", || (unread(&world) == 0).then_some(()));
    assert_eq!(asked(&world, "lorries"), [VANS]);
}

#[test]
fn the_vectors_of_a_log_that_was_replaced_are_not_trusted() {
    let world = World::connected();
    add_model(&world, GROUPS);
    let backup = world.repo.beside("backup.db");
    world.gate(&["backup", path_text(&backup)]).ok();
    import(&world, &format!("- {VANS}")).ok();
    let (file, stale) =
        (vector_files(&world).remove(0), fs::read(&vector_files(&world)[0]).unwrap());
    world.gate(&["restore", path_text(&backup)]).ok();
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, stale).unwrap();
    remember(&world, json!({ "text": "Tea is free." }));
    assert_eq!(asked(&world, "lorries"), [""; 0]);
    assert_eq!(asked(&world, "chai"), ["Tea is free."]);
}

#[test]
fn a_redaction_erases_the_vectors_of_the_secret() {
    let world = World::connected();
    remember(&world, json!({ "text": "Vans open with QuinceHarbour." }));
    add_model(&world, GROUPS);
    assert_eq!(asked(&world, "medlar").len(), 1);
    redact(&world, "QuinceHarbour", &[]).ok();
    assert_eq!(vector_files(&world), [""; 0].map(PathBuf::from));
    assert_eq!((asked(&world, "medlar").len(), asked(&world, "lorries").len()), (0, 1));
}

#[test]
fn a_redaction_keeps_no_vector_that_was_made_before_it_ended() {
    let world = World::connected();
    remember(&world, json!({ "text": "Vans open with QuinceHarbour." }));
    add_model(&world, GROUPS);
    let (file, of_the_secret) =
        (vector_files(&world).remove(0), fs::read(&vector_files(&world)[0]).unwrap());
    redact(&world, "QuinceHarbour", &[]).ok();
    assert_eq!(asked(&world, "lorries").len(), 1);

    // What a server leaves if it recalls after the masks commit, and before the read models follow.
    let begun = vector_files(&world).remove(0);
    assert_ne!(begun, file);
    fs::write(begun, of_the_secret).unwrap();
    assert_eq!(asked(&world, "medlar").len(), 1);
    redact(&world, "QuinceHarbour", &[]).ok();
    assert_eq!((vector_files(&world).len(), asked(&world, "medlar").len()), (0, 0));
}

#[test]
fn a_model_that_is_unfit_is_refused_and_one_that_is_damaged_leaves_the_words() {
    let world = World::connected();
    remember(&world, json!({ "text": VANS }));
    add_model(&world, GROUPS);
    let add = |folder| person(&world, &["model", "add", "--from", folder]);
    add("nowhere").refused("VALIDATION_FAILED").says("nowhere/config.json");
    fs::write(world.repo.beside("model/model.safetensors"), "A page of HTML").unwrap();
    add(path_text(&world.repo.beside("model")))
        .refused("VALIDATION_FAILED")
        .says("not a safetensors");
    assert_eq!(asked(&world, "lorries"), [VANS]);

    fs::write(world.data.join("store/model/model.safetensors"), "").unwrap();
    let found = tool(&world, "recall", json!({ "query": "vans" }));
    assert_eq!(each(&found["hits"], "text"), [VANS]);
    assert!(text(&found["warnings"][0]).contains("gate knowledge model add"), "{found}");
    person(&world, &["model"]).exits(1).says("has changed");

    let mirror = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", mirror.local_addr().unwrap());
    std::thread::spawn(move || mirror.incoming().for_each(drop));
    let mut download = world.command(&["--json", "knowledge", "model", "add"]);
    let download = download.env("GATE_REVIEWER_TOKEN", TOKEN).env("HF_ENDPOINT", &endpoint);
    Ran::of(download).refused("REMOTE_ERROR").says(&endpoint).says("--from");
}
