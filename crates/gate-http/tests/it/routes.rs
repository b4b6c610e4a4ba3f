//! How a request becomes a call, and its result an answer.

use std::thread;

use gate_app::catalogue::{self, Route};
use serde_json::json;

use crate::support::{Gate, REVIEWER, graph};

/// In project 1, and naming nothing else that exists.
pub fn sample_path(route: &Route) -> String {
    let segments = route.path.split('/').map(|segment| match segment {
        "{projectId}" => "1",
        _ if segment.starts_with('{') => "00000000-0000-4000-8000-000000000000",
        _ => segment,
    });
    segments.collect::<Vec<_>>().join("/")
}

#[test]
fn every_route_reaches_its_operation() {
    let gate = Gate::new();
    let described = gate.request("GET", "/openapi.json").token(REVIEWER).send().body;
    assert_eq!(gate.api("GET", "/openapi.json").send().body, described);
    for operation in catalogue::operations() {
        let Some(route) = operation.route else { continue };
        let (method, path) = (route.method.to_string(), format!("/api/v1{}", route.path));
        let entry = &described["paths"][&path][method.to_lowercase()];
        assert_eq!(entry["operationId"], operation.name);
        let in_path = entry["parameters"].as_array().unwrap().iter().filter(|p| p["in"] == "path");
        assert_eq!(in_path.count(), path.matches('{').count(), "{path}");
        // The bad `refresh` keeps the list of providers from starting this machine's agent CLIs.
        let url = format!("{}?refresh=maybe", sample_path(&route));
        let answer = gate.api(&method, &url).json(&json!({}));
        match answer.body["error"]["code"].as_str() {
            None => drop(answer.expect(route.status)),
            Some("ROUTE_NOT_FOUND") => panic!("{method} {path} has no route"),
            Some("REMOTE_NOT_CONFIGURED") => assert_eq!(operation.name, "remote_sync"),
            Some(_) => assert!(answer.status < 500, "{path}: {}", answer.body),
        }
    }
}

#[test]
fn a_list_is_the_data_and_its_cursor_is_in_meta() {
    let gate = Gate::new();
    let second = gate_git::testing::TestRepo::with_files(&[("a", "a")]);
    let project = json!({ "name": "second", "repoPath": second.path() });
    gate.api("POST", "/projects").json(&project).expect(201);
    let first = gate.api("GET", "/projects?limit=1").send();
    assert_eq!(first.expect(200)[0]["name"], "second");
    let cursor = first.body["meta"]["nextCursor"].as_str().unwrap();
    let last = gate.api("GET", &format!("/projects?limit=1&cursor={cursor}")).send();
    assert_eq!(last.expect(200)[0]["name"], "demo");
    assert_eq!(last.body["meta"], json!({ "apiVersion": "v1", "nextCursor": null }));
}

#[test]
fn the_path_wins_over_the_body_and_is_decoded() {
    let gate = Gate::new();
    let mut graph = graph(1);
    graph["nodes"][1]["id"] = "a/b é".into();
    gate.api("PUT", "/projects/1/timeline").body(&format!("\u{feff}{graph}\r\n")).expect(200);
    let patch = json!({ "projectId": 9, "nodeId": "m", "locked": true });
    let node = gate.api("PATCH", "/projects/1/timeline/nodes/a%2Fb%20%C3%A9").json(&patch);
    let node = node.expect(200);
    assert_eq!((&node["id"], &node["locked"]), (&json!("a/b é"), &json!(true)));
}

#[test]
fn only_the_activity_route_clamps_its_limit() {
    let gate = Gate::new();
    for limit in ["0", "-3", "5000"] {
        gate.api("GET", &format!("/projects/1/activity?limit={limit}")).send().expect(200);
        let runs = gate.api("GET", &format!("/projects/1/runs?limit={limit}")).send();
        assert_eq!(runs.refused(422, "VALIDATION_FAILED")["details"][0]["path"], "limit");
    }
}

#[test]
fn every_failure_is_in_the_envelope() {
    let gate = Gate::new();
    let stage = || gate.api("PATCH", "/projects/1/stage");
    stage().body("{").refused(400, "INVALID_JSON");
    stage().body("[]").refused(422, "VALIDATION_FAILED");
    let keyless = stage().without("idempotency-key").json(&json!({ "stage": "active" }));
    keyless.refused(400, "IDEMPOTENCY_REQUIRED");
    let error = gate.api("GET", "/projects/one").send().refused(422, "VALIDATION_FAILED");
    assert_eq!(error["details"][0]["path"], "projectId");
    gate.api("GET", "/projects/2/timeline").send().refused(404, "NOT_FOUND");
    gate.api("GET", "/nowhere").send().refused(404, "ROUTE_NOT_FOUND");
    gate.api("DELETE", "/projects/1").send().refused(404, "ROUTE_NOT_FOUND");
    gate.request("POST", "/health").send().refused(404, "ROUTE_NOT_FOUND");
    // These two are axum's own.
    gate.api("GET", "/runs/%FF").send().refused(400, "VALIDATION_FAILED");
    gate.request("GET", "/ws").token(REVIEWER).send().refused(400, "VALIDATION_FAILED");
}

#[test]
fn a_body_may_reach_the_limit_but_not_pass_it() {
    let gate = Gate::with(&[("GATE_JSON_LIMIT", "2kb")]);
    let body = |size: usize| format!("{:size$}", r#"{"stage":"maintenance"}"#);
    gate.api("PATCH", "/projects/1/stage").body(&body(2048)).expect(200);
    let error = gate.api("PATCH", "/projects/1/stage").body(&body(2049));
    assert_eq!(error.refused(413, "PAYLOAD_TOO_LARGE")["details"]["limit"], 2048);
    let huge = gate.request("POST", "/mcp").token(REVIEWER).body(&" ".repeat(4 << 20));
    huge.refused(413, "PAYLOAD_TOO_LARGE");
}

#[test]
fn retries_get_the_first_answer_and_add_nothing() {
    let gate = Gate::new();
    let put = |steps| {
        gate.api("PUT", "/projects/1/timeline").header("idempotency-key", "k").json(&graph(steps))
    };
    let answers = thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| put(2).expect(200))).map(|thread| thread.join().unwrap())
    });
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    put(3).refused(409, "IDEMPOTENCY_CONFLICT");
    let events = gate.events();
    assert_eq!(events.iter().filter(|event| event.kind.name == "timeline.replaced").count(), 1);
}

#[test]
fn a_plain_request_id_is_echoed_and_correlates_the_events() {
    let gate = Gate::new();
    for (id, stage, echoed) in [("build-7.a_b", "maintenance", true), ("a b", "active", false)] {
        let request = gate.api("PATCH", "/projects/1/stage").header("x-request-id", id);
        let answer = request.json(&json!({ "stage": stage }));
        let stamp = gate.events().pop().unwrap().stamp;
        assert_eq!(answer.headers["x-request-id"], stamp.correlation);
        assert_eq!(stamp.correlation == id, echoed);
        assert_eq!((&*stamp.actor.kind, &*stamp.actor.client), ("human", "http"));
    }
}
