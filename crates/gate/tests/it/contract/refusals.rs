//! The error codes that the project can meet where the journey has left it.

use gate_github::testing::Reply;
use serde_json::{Value, json};

use super::{Call, Client};
use crate::support::{TOKEN, graph};

const NO_ID: &str = "00000000-0000-4000-8000-000000000000";

pub fn meet(client: &mut Client) {
    unknown_records(client);
    graphs(client);
    states(client);
    outside(client);
}

/// Each call, about a project that is not there, and about each record that it names.
fn unknown_records(client: &mut Client) {
    for call in Call::all() {
        let known = client.inputs[call.name].clone();
        let with = |field: &str, value: Value| {
            let mut input = known.clone();
            input[field] = value;
            input
        };
        if call.path.starts_with('P') {
            let code = if call.name == "timeline_replace_draft" {
                "PROJECT_NOT_FOUND"
            } else {
                "NOT_FOUND"
            };
            client.refused(call.name, with("projectId", json!(99)), 404, code);
        }
        let named = known.as_object().unwrap().iter().filter(|(field, _)| field.ends_with("Id"));
        for (field, value) in named {
            let (status, code) = if call.name == "step_cancel" {
                (409, "RUN_NOT_ACTIVE")
            } else {
                (404, "NOT_FOUND")
            };
            client.refused(
                call.name,
                with(field, if value.is_number() { json!(99) } else { json!(NO_ID) }),
                status,
                code,
            );
        }
    }
    client.refused("models", json!({ "kind": "none" }), 404, "UNKNOWN_PROVIDER");
    let (status, reply) = client.server.request(Some(TOKEN), "GET", "/none", Value::Null);
    assert_eq!((status, &reply["error"]["code"]), (404, &json!("ROUTE_NOT_FOUND")));
}

fn graphs(client: &mut Client) {
    let mut refused = |change: fn(&mut Value), status, code| {
        let mut changed = graph(&["A", "B", "C"], &[("A", "B")]);
        change(&mut changed);
        client.refused("timeline_replace_draft", json!({ "graph": changed }), status, code);
    };
    refused(|graph| graph["nodes"][1]["key"] = json!("B"), 422, "VALIDATION_FAILED");
    refused(|graph| graph["nodes"][1]["parentId"] = json!("none"), 422, "INVALID_PARENT");
    refused(|graph| graph["edges"][0]["toNodeId"] = json!("none"), 422, "DANGLING_EDGE");
    refused(|graph| graph["edges"][0]["toNodeId"] = json!("A"), 422, "TIMELINE_CYCLE");
    refused(|graph| graph["gates"][0]["nodeId"] = json!("none"), 422, "INVALID_GATE_NODE");
    refused(|graph| graph["nodes"][1]["title"] = json!("Other"), 409, "ACTIVE_NODE_CONFLICT");
    refused(|graph| graph["nodes"][3]["title"] = json!("Other"), 409, "LOCKED_NODE_CONFLICT");
    refused(
        |graph| graph["nodes"] = vec![graph["nodes"][1].clone(); 2001].into(),
        422,
        "VALIDATION_FAILED",
    );
    refused(
        |graph| graph["edges"] = vec![graph["edges"][0].clone(); 5001].into(),
        422,
        "VALIDATION_FAILED",
    );
}

fn states(client: &mut Client) {
    let again = |client: &mut Client, name: &str, code| {
        client.refused(name, client.inputs[name].clone(), 409, code)
    };
    again(client, "timeline_accept_draft", "DRAFT_NOT_PROPOSED");
    again(client, "planning_accept", "PLANNING_NOT_PROPOSED");
    again(client, "issue_plan", "PLANNING_ALREADY_PROPOSED");
    again(client, "feature_update", "INVALID_FEATURE_TRANSITION");
    again(client, "step_cancel", "RUN_NOT_ACTIVE");
    client.refused("step_start", json!({ "nodeId": "M" }), 400, "STEP_REQUIRED");
    client.refused("step_start", json!({ "nodeId": "C" }), 409, "STEP_BLOCKED");
    client.refused(
        "node_update",
        json!({ "nodeId": "C", "status": "approved" }),
        409,
        "INVALID_TRANSITION",
    );
    client.refused(
        "decide",
        json!({ "gateId": "C-test", "decision": "approved" }),
        409,
        "STALE_EVIDENCE",
    );
    client.refused("inbox_dismiss", json!({ "itemKey": "no key" }), 422, "VALIDATION_FAILED");
    client.refused(
        "issue_create",
        json!({ "title": "A", "kind": "epic" }),
        422,
        "VALIDATION_FAILED",
    );
    let apart =
        json!({ "fromNodeId": "memory:1:repository:root", "toNodeId": "total", "maxHops": 1 });
    client.refused("memory_path", apart, 404, "MEMORY_PATH_NOT_FOUND");
    client.refused(
        "project_inspect",
        json!({ "repoPath": client.world.home }),
        422,
        "INVALID_REPOSITORY",
    );
}

fn outside(client: &mut Client) {
    let goal = json!({ "goal": "Anything" });
    for (script, code) in [
        ("exit 1", "PROVIDER_FAILED"),
        ("echo words", "PROVIDER_OUTPUT_INVALID"),
        ("echo {}", "PROVIDER_OUTPUT_INCOMPLETE"),
    ] {
        client.world.drafter(script);
        client.refused("timeline_draft", goal.clone(), 502, code);
    }
    for (status, code) in
        [(401, "REMOTE_UNAUTHORIZED"), (404, "REMOTE_NOT_FOUND"), (422, "REMOTE_ERROR")]
    {
        client.github.interrupt(0, Reply::error(status, "No"));
        client.refused("remote_sync", json!({}), 503, code);
    }
    client.world.repo.git(["remote", "remove", "origin"]);
    client.refused("remote_sync", json!({}), 422, "REMOTE_UNKNOWN");
    client.call("provider", json!({ "providerKind": "none" }));
    client.refused("timeline_draft", goal, 422, "DRAFTING_UNSUPPORTED");
}
