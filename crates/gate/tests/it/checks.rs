//! Each check's record.

use serde_json::{Value, json};

use crate::support::{World, graph};

fn page(world: &World, input: Value) -> Value {
    world.call("check_list", input).ok().json()
}

/// Each check's name, and how often it ran, passed, failed and timed out.
fn counts(page: &Value) -> Value {
    let of =
        |it: &Value| json!([it["name"], it["runs"], it["passed"], it["failed"], it["timedOut"]]);
    page["items"].as_array().unwrap().iter().map(of).collect()
}

#[test]
fn a_record_counts_each_outcome_and_no_claim() {
    let world = World::planned(&["A"], &[]);
    assert_eq!(counts(&page(&world, json!({}))), json!([]));
    world.gate(&["run"]).ok();
    world.gate(&["policy", "set", "checks.test.command", "exit 1"]).ok();
    world.gate(&["recheck", "A"]).ok();
    world.gate(&["policy", "set", "checks.test.command", "sleep 600"]).ok();
    world.gate(&["policy", "set", "checks.test.timeoutSeconds", "1"]).ok();
    world.gate(&["recheck", "A"]).ok();
    let listed = page(&world, json!({}));
    assert_eq!(counts(&listed), json!([["test", 3, 1, 1, 1]]));

    let evidence = world.call("review_get", json!({})).ok().json()["evidence"].take();
    let millis = |it: &Value| it["check"]["durationMillis"].as_u64().unwrap();
    let record = &listed["items"][0];
    assert_eq!(record["totalMillis"], evidence.as_array().unwrap().iter().map(millis).sum::<u64>());
    assert_eq!(record["lastMillis"], millis(&evidence[0]));
    assert_eq!(record["lastRunId"], evidence[0]["runId"].as_str().unwrap());

    let head = &evidence[0]["headSha"];
    let claim = json!({ "gateId": "A-test", "kind": "test", "headSha": head, "exitCode": 0 });
    world.call("gate_submit_evidence", claim).ok();
    assert_eq!(page(&world, json!({})), listed);
}

#[test]
fn a_check_that_two_gates_share_counts_once_and_the_latest_is_listed_first() {
    let world = World::connected();
    world.gate(&["policy", "set", "checks.lint.command", "true"]).ok();
    let mut timeline = graph(&["A", "B"], &[]);
    timeline["gates"] = json!([
        { "nodeId": "A", "type": "test", "title": "Tests pass" },
        { "nodeId": "A", "type": "test", "title": "Old tests still pass" },
        { "nodeId": "A", "type": "test", "title": "No warnings", "check": "lint" },
        { "nodeId": "B", "type": "test", "title": "No warnings", "check": "lint" },
    ]);
    world.drafts(&timeline);
    world.gate(&["plan", "Get it done"]).ok();
    world.gate(&["accept"]).ok();
    world.gate(&["run", "A"]).ok();
    world.gate(&["run", "B"]).ok();

    let first = page(&world, json!({ "limit": 1 }));
    assert_eq!(counts(&first), json!([["lint", 2, 2, 0, 0]]));
    let rest = page(&world, json!({ "cursor": first["nextCursor"] }));
    assert_eq!(counts(&rest), json!([["test", 1, 1, 0, 0]]));
    assert_eq!(rest["nextCursor"], Value::Null);
}
