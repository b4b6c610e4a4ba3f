//! `gate init`, `gate policy`, `gate provider` and `gate token`.

use serde_json::json;

use crate::support::{CHECK, Ran, World, path_text};

#[test]
fn init_again_changes_only_what_it_is_given() {
    let world = World::connected();
    world.gate(&["policy", "set", "checks.lint", "true"]).ok();
    let before = world.events();
    world.anonymous(&["init"]).ok().says("Already connected");
    world.gate(&["init", "--try-check"]).exits(1).says("Check test failed");
    world.gate(&["init", "--base", "absent"]).exits(1).says("--base");
    assert_eq!(world.events(), before);

    let project = world.json(&["init", "--check", "test -f README.md", "--try-check"]);
    assert_eq!([&project["id"], &project["checkPassed"]], [&json!(1), &json!(true)]);
    assert_eq!(
        [&project["providerKind"], &project["checks"]["lint"]["command"]],
        ["command", "true"]
    );
}

#[test]
fn policy_values_are_read_by_their_keys_types() {
    let world = World::connected();
    let original = world.json(&["policy"]);
    for (key, words, expected) in [
        ("maxRepairs", &["2"][..], json!(2)),
        ("setup", &["true"], json!("true")),
        ("runAhead", &["true"], json!(true)),
        ("interactionLevel", &["observe"], json!("observe")),
        ("copyFiles", &[".env", "a b"], json!([".env", "a b"])),
        ("allowEnv", &[r#"["A"]"#], json!(["A"])),
        ("runLimits.costUsd", &["1.5"], json!(1.5)),
        ("checks.test.timeoutSeconds", &["60"], json!(60)),
        ("checks.lint", &["{ true; }"], json!({ "command": "{ true; }", "timeoutSeconds": null })),
    ] {
        let policy = world.json(&[&["policy", "set", key], words].concat());
        assert_eq!(policy.pointer(&format!("/{}", key.replace('.', "/"))), Some(&expected));
        assert_eq!(policy["checks"]["test"]["command"], CHECK);
        assert_eq!(world.json(&["policy", "unset", key]), original);
    }
}

#[test]
fn a_policy_that_gate_would_misread_is_refused() {
    let world = World::connected();
    let (before, file) = (world.events(), world.repo.beside("policy.json"));
    world
        .gate(&["policy", "set", "maxRepair", "2"])
        .refused("VALIDATION_FAILED")
        .says("Did you mean `maxRepairs`")
        .says("allowWrite");
    world
        .gate(&["policy", "set", "maxRepairs", "many"])
        .refused("VALIDATION_FAILED")
        .says("maxRepairs");
    world.gate(&["policy", "set", "setup.x", "1"]).refused("VALIDATION_FAILED");
    world.anonymous(&["policy", "set", "confine", "false"]).refused("UNAUTHENTICATED");
    for (text, cause) in [
        (r#"{"checks": {"a": {"command": "x", "timeout": 5}}}"#, "timeoutSeconds"),
        ("{\n\"a\" 1}", "line 2"),
        ("", "object"),
    ] {
        std::fs::write(&file, text).unwrap();
        world.gate(&["policy", "apply", path_text(&file)]).exits(1).says(cause);
    }
    assert_eq!(world.events(), before);
}

#[test]
fn a_policy_file_is_read_as_people_save_it() {
    let world = World::connected();
    let file = world.repo.beside("policy.json");
    let saved = |runs| {
        format!(
            "\u{feff}// Ours\r\n{{\r\n  \"maxParallelRuns\": {runs}, /* few */\r\n  \"copyFiles\": [\"é\",],\r\n}}\r\n"
        )
    };
    let utf16: Vec<_> = saved(3).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, runs) in [(saved(2).into_bytes(), 2), (utf16, 3)] {
        std::fs::write(&file, bytes).unwrap();
        let policy = world.json(&["policy", "apply", path_text(&file)]);
        assert_eq!(
            [&policy["maxParallelRuns"], &policy["copyFiles"]],
            [&json!(runs), &json!(["é"])]
        );
    }
    std::fs::write(&file, world.gate(&["policy", "--json"]).stdout).unwrap();
    world.gate(&["policy", "apply", path_text(&file)]).ok().says("already says that");
}

#[test]
fn the_provider_and_its_model_can_be_changed() {
    let world = World::connected();
    let config = world.json(&["provider", "command", "--model", "big", "--", "sh", "-c", "true"])["providerConfig"].clone();
    assert_eq!([&config["model"], &config["argv"]], [&json!("big"), &json!(["sh", "-c", "true"])]);
    assert_eq!(world.json(&["provider", "--model", ""])["providerConfig"].get("model"), None);
    world.gate(&["provider", "nobody"]).exits(2).says("claude");
}

#[test]
fn a_token_works_until_it_is_revoked() {
    let world = World::connected();
    let secret = world.gate(&["token", "create", "reviewer", "--name", "ci"]).ok().stdout;
    let list = || Ran::of(world.command(&["token", "list"]).env("GATE_REVIEWER_TOKEN", &secret));
    assert!(!list().ok().says("ci").stdout.contains(secret.trim()));
    world.gate(&["token", "revoke", "ci"]).ok();
    list().refused("UNAUTHENTICATED");
}
