use serde_json::json;

use super::{HOSTILE, each, plan_feature, shop};
use crate::support::World;

#[test]
fn issues_are_listed_by_status_and_notes_by_tag_a_page_at_a_time() {
    let world = World::connected();
    world.anonymous(&["issue"]).ok().says("No issue is open");
    world.anonymous(&["note"]).ok().says("There is no note yet");
    world.anonymous(&["note", "list", "--tag", "money"]).ok().says("No note has that tag");
    for title in ["One", "Two", "Three"] {
        world.anonymous(&["issue", "add", title, "--kind", "bug"]).ok().says(title);
    }
    world.anonymous(&["issue", "close", "#2"]).ok();
    world.anonymous(&["issue", "start", "3"]).ok();
    assert_eq!(each(&world.json(&["issue"])["items"], "title"), ["Three", "One"]);
    assert_eq!(
        each(&world.json(&["issue", "list", "--status", "closed"])["items"], "title"),
        ["Two"]
    );
    let first = world.call("issue_list", json!({ "limit": 2 })).ok().json();
    let rest =
        world.call("issue_list", json!({ "limit": 2, "cursor": first["nextCursor"] })).ok().json();
    assert_eq!((each(&rest["items"], "title"), &rest["nextCursor"]), (vec!["One"], &json!(null)));
    world.anonymous(&["issue", "show", "4"]).refused("NOT_FOUND").says("gate issue");

    world.anonymous(&["note", "add", "Plain"]).ok();
    let note = world.json(&[
        "note", "add", "Count", "cents", "--tag", "money", "--tag", "bug", "--tag", "money",
    ]);
    assert_eq!(
        (each(&note["tags"], "name"), &note["tags"][0]["id"]),
        (vec!["bug", "money"], &json!(1))
    );
    assert_eq!(
        each(&world.json(&["note", "list", "--tag", "money"])["items"], "body"),
        ["Count cents"]
    );
    assert_eq!(world.json(&["note", "list", "--tag", "none"])["items"], json!([]));
}

#[test]
fn an_agent_in_a_run_may_add_issues_and_notes_and_close_none() {
    let world = World::planned(&["A"], &[]);
    world.agent(r#""$GATE_PROGRAM" call issue_create '{"title":"Seen"}' && "$GATE_PROGRAM" call note_create '{"body":"Noted"}'
        "$GATE_PROGRAM" call issue_update '{"issueId":1,"status":"closed"}'; echo done > done.txt"#);
    world.gate(&["run", "A"]).ok().says("FORBIDDEN");
    let issue = world.json(&["issue", "show", "1"]);
    assert!(
        issue["status"] == "open" && super::text(&issue["author"]).starts_with("run:"),
        "{issue}"
    );
    assert_eq!(world.json(&["note", "show", "1"])["body"], "Noted");
}

#[test]
fn no_title_reaches_the_terminal_as_anything_but_text() {
    let world = shop();
    let mut answer = crate::support::graph(&["A"], &[]);
    answer["nodes"][1]["title"] = HOSTILE.into();
    world.drafts(&answer);
    world
        .call("issue_create", json!({ "title": HOSTILE, "body": HOSTILE, "branch": HOSTILE }))
        .ok();
    world.call("note_create", json!({ "body": HOSTILE, "tags": ["\x1b[2J<script>"] })).ok();
    let plan = plan_feature(&world, HOSTILE);
    let feature = super::text(&plan["sourceId"]);
    let commands: [&[&str]; 9] = [
        &["issue"],
        &["issue", "show", "1"],
        &["note"],
        &["feature"],
        &["feature", "show", feature],
        &["plans"],
        &["plans", "show"],
        &["inbox"],
        &["log"],
    ];
    for command in commands {
        let printed = world.anonymous(command).ok().says("<script>").stdout;
        assert!(
            !printed.contains(|it| it != '\n' && gate_schema::is_unsafe(it)),
            "{command:?}: {printed:?}"
        );
    }
}
