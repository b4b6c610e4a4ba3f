use serde_json::json;

use super::*;
use crate::redaction::redact;

fn store_holds(world: &World, part: &str) -> bool {
    let files = world
        .data
        .join("store")
        .read_dir()
        .unwrap()
        .flat_map(|entry| std::fs::read(entry.unwrap().path()));
    files.into_iter().any(|bytes| String::from_utf8_lossy(&bytes).to_lowercase().contains(part))
}

/// Every text field of every tool holds it.
fn say_everywhere(world: &World, secret: &str) -> String {
    let with = |lead: &str| format!("{lead} {secret}");
    let claim = json!({
        "text": with("The staging login is"), "reason": with("It is"), "rejected": [with("Not")],
        "keywords": [secret], "source_ref": secret,
    });
    let named = remember(world, claim);
    let doc = json!({ "title": with("Access"), "doc_type": "note", "markdown": with("# Use"), "user_approved": true });
    let doc = tool(world, "create_doc", doc);
    tool(world, "append_to_doc", json!({ "id": doc["id"], "markdown": with("Or") }));
    let report = json!({ "branch": "b", "summary": with("Set"), "goal": with("Use"), "open_items": [with("Rotate")], "decisions": [with("Bad")] });
    tool(world, "log_mission_progress", report);
    tool(world, "handoff", json!({ "note": with("Try"), "to": secret }));
    tool(
        world,
        "propose_memory_change",
        json!({ "action": "skill", "title": with("Log in"), "text": with("Type"), "reason": with("For") }),
    );
    named
}

#[test]
fn a_secret_is_never_stored_even_if_an_invisible_character_splits_it() {
    for gap in ["", "\u{200b}", "\u{200d}", "\u{3164}"] {
        let world = World::connected();
        let named = say_everywhere(&world, &format!("gh{gap}p_{}", "a1B2".repeat(9)));
        assert_eq!(memory(&world, &named)["text"], "The staging login is [REDACTED]");
        assert!(store_holds(&world, "the staging login") && !store_holds(&world, "a1b2a1b2"));
    }
}

#[test]
fn a_secret_that_a_sentence_tells_is_never_stored() {
    let world = World::connected();
    let named = remember(
        &world,
        json!({ "text": "The API key is Xk9mP2vL8qRw4Tz7. A token is optional." }),
    );
    assert_eq!(memory(&world, &named)["text"], "The API key is [REDACTED]. A token is optional.");
    assert!(!store_holds(&world, "xk9mp2vl"));
}

#[test]
fn gate_redact_reaches_knowledge_and_its_index() {
    let world = World::connected();
    let named = say_everywhere(&world, "QuinceHarbourZephyr9Lantern");
    assert_eq!(recalled(&world, json!({ "query": "quince" })).len(), 1);
    redact(&world, "QuinceHarbourZephyr9Lantern", &[]).ok();
    assert!(!store_holds(&world, "quinc") && !store_holds(&world, "zephyr"));
    assert_eq!(recalled(&world, json!({ "query": "quince" })), [""; 0]);
    assert!(recalled(&world, json!({ "query": "staging login" }))[0].ends_with("***"));
    person(&world, &["retire", &named]).ok();
    world.gate(&["verify"]).ok();
}

#[test]
fn a_correction_reaches_every_project_only_when_it_says_so() {
    let world = World::connected();
    let old = remember(&world, json!({ "text": "Prefer rebases.", "global": true }));
    let mut claim = json!({ "text": "Falcon prefers squashes.", "replaces": old });
    assert_eq!(tool(&world, "remember", claim.clone())["saved"], false);
    claim["global"] = json!(true);
    remember(&world, claim);
}

#[test]
fn one_projects_knowledge_shows_in_another_only_when_asked_for() {
    let world = World::connected();
    let other = TestRepo::with_files(&[("README.md", "# Other\n")]);
    connect(&world, &other);
    let named = remember(&world, json!({ "text": "Invoices are numbered without gaps." }));
    remember(&world, json!({ "text": "Prefer short commit subjects.", "global": true }));

    let there = |name, input| through(&world, ("codex", other.path()), name, input);
    assert_eq!(there("recall", json!({ "query": "invoices" }))["hits"], json!([]));
    assert_eq!(there("get_memory", json!({ "refs": [named] }))["unknown"], json!([named]));
    assert_eq!(
        each(&there("recall", json!({}))["brief"]["memories"], "text"),
        ["Prefer short commit subjects."]
    );
    assert_eq!(there("recall", json!({ "query": "commit subjects" }))["hits"][0]["global"], true);
    assert_eq!(
        there("recall", json!({ "query": "invoices", "scope": "all" }))["hits"][0]["projectId"],
        1
    );
    assert_eq!(
        there("remember", json!({ "text": "Gaps are fine.", "replaces": [named] }))["error"]["code"],
        "NOT_FOUND"
    );
}
