//! One project's life, in which every call succeeds at least once.

use gate_github::testing::{issue, pull_request};
use serde_json::{Value, json};

use super::Client;
use crate::support::graph;

pub fn travel(client: &mut Client) {
    projects(client);
    memory(client);
    let run = steps(client);
    planning(client);
    records(client, &run);
}

fn projects(client: &mut Client) {
    let path = json!(client.world.repo.path());
    assert_eq!(
        client.call("project_inspect", json!({ "repoPath": path }))["defaultBranch"],
        "main"
    );
    assert_eq!(
        client.call("project_connect", json!({ "name": "again", "repoPath": path }))["id"],
        1
    );
    client.call("policy", json!({ "stableBranch": "stable", "allowDirtyBase": true }));
    client.call("provider", json!({ "providerConfig": { "permissionMode": "acceptEdits" } }));
    assert_eq!(
        client.call("stage", json!({ "stage": "greenfield" }))["protectedBranches"],
        json!(["main", "stable"])
    );
    client.call("models", json!({ "kind": "command" }));
    client.call(
        "instruction_update",
        json!({ "fileName": "AGENTS.md", "userContent": "Count in cents." }),
    );
    assert_eq!(client.call("instruction", json!({ "fileName": "AGENTS.md" }))["status"], "valid");
    for name in ["project_list", "project_get", "providers", "instructions"] {
        client.call(name, json!({}));
    }
}

/// Gives the run that was approved.
fn steps(client: &mut Client) -> Value {
    client.world.drafts(&graph(&["A", "B"], &[("A", "B")]));
    let draft = client.call("timeline_draft", json!({ "goal": "Ring it up" }));
    assert_eq!(
        client.call("timeline_accept_draft", json!({ "draftId": draft["id"] }))["status"],
        "accepted"
    );
    client.call(
        "timeline_replace_draft",
        json!({ "graph": graph(&["A", "B", "C"], &[("A", "B"), ("B", "C")]) }),
    );
    assert_eq!(
        client.call("node_update", json!({ "nodeId": "C", "locked": true }))["locked"],
        true
    );
    client.call("timeline_get", json!({}));

    let started = client.call("step_start", json!({ "nodeId": "A" }));
    client.world.wait_for_run(started["id"].as_str().unwrap());
    let run = client.call("run_get", json!({ "runId": started["id"] }));
    client.call(
        "gate_submit_evidence",
        json!({ "gateId": "A-test", "kind": "test", "headSha": run["headSha"] }),
    );
    assert_eq!(
        client.call("decide", json!({ "gateId": "A-test", "decision": "approved" }))["headSha"],
        run["headSha"]
    );
    client.world.agent("sleep 600");
    let next = client.call("step_schedule", json!({}));
    client.refused("step_start", json!({ "nodeId": "B" }), 409, "RUN_ALREADY_ACTIVE");
    assert_eq!(
        client.call("step_cancel", json!({ "runId": next[0]["id"] }))["status"],
        "cancelled"
    );
    for name in ["runs", "activity_feed", "review_get"] {
        client.call(name, json!({}));
    }
    run
}

fn memory(client: &mut Client) {
    let (cart, till) = ("memory:1:file:cart.js", "memory:1:file:till.js");
    client.refused("memory_context", json!({ "goal": "Mend the total" }), 409, "MEMORY_STALE");
    assert_eq!(client.call("memory_refresh", json!({}))["mode"], "full");
    assert_eq!(client.call("memory_status", json!({}))["stale"], false);
    client.call("memory_search", json!({ "query": "total" }));
    assert_eq!(
        client.call("memory_impact", json!({ "query": "total" }))["dependents"][0]["id"],
        till
    );
    client.call("memory_neighbors", json!({ "nodeId": cart }));
    client.call("memory_explain", json!({ "nodeId": cart, "query": "cart" }));
    client.call("memory_god_nodes", json!({}));
    client.call("memory_communities", json!({}));
    assert_eq!(
        client.call("memory_path", json!({ "fromNodeId": till, "toNodeId": cart }))["hops"],
        1
    );
    client.call("memory_query", json!({ "question": "What depends on total?" }));
    let capsule = client.call("memory_context", json!({ "goal": "Mend the total" }));
    assert_eq!(client.call("capsule", json!({ "capsuleId": capsule["id"] })), capsule);
    client.call("capsules", json!({}));
}

fn planning(client: &mut Client) {
    let feature =
        client.call("feature_create", json!({ "title": "Rounding", "intent": "Round the total" }));
    let feature = json!({ "featureId": feature["id"] });
    let plan = client.call("feature_plan", feature.clone());
    assert_eq!(
        (&plan["goal"], &plan["nodes"]),
        (&json!("Rounding\n\nRound the total"), &json!([]))
    );
    let plan = json!({ "planningRequestId": plan["id"] });
    client.call("planning_accept", plan.clone());
    client.call("planning_get", plan.clone());
    assert_eq!(client.call("planning_check_staleness", plan.clone())["status"], "CURRENT");
    assert_eq!(
        client.call("planning_reground", plan.clone())["supersedesId"],
        plan["planningRequestId"]
    );
    assert_eq!(client.call("feature_plans", feature.clone())[1]["id"], plan["planningRequestId"]);
    assert_eq!(client.call("feature_get", feature.clone())["status"], "approved");
    client.call(
        "feature_update",
        json!({ "featureId": feature["featureId"], "status": "in_progress" }),
    );
    client.call("feature_list", json!({}));

    let issue = client.call("issue_create", json!({ "title": "The total is off", "kind": "bug" }));
    client.call("issue_update", json!({ "issueId": issue["id"], "status": "in_progress" }));
    assert_eq!(client.call("issue_plan", json!({ "issueId": issue["id"] }))["sourceId"], "1");
    let total = json!({ "id": "M", "key": "M", "kind": "milestone", "title": "The work", "description": "On the total" });
    let mut timeline = client.call("timeline_get", json!({}));
    timeline["nodes"][0] = total;
    client.call("timeline_replace_draft", json!({ "graph": timeline }));
    client.call("milestone_expand", json!({ "milestoneId": "M" }));
    let inbox = client.call("inbox_list", json!({}));
    assert_eq!(inbox["counts"], json!({ "plan_proposed": 3 }));
    client.call("inbox_dismiss", json!({ "itemKey": inbox["items"][0]["key"] }));
}

fn records(client: &mut Client, run: &Value) {
    client.call("note_create", json!({ "body": "Count in cents.", "tags": ["money"] }));
    client.call("git_sync", json!({}));
    assert!(client.call("branches", json!({})).as_array().unwrap().contains(&run["branch"]));
    let dashboard = client.call("dashboard", json!({}));
    assert_eq!(
        dashboard["metrics"],
        json!({ "activeRuns": 0, "blockedGates": 4, "reviewQueue": 0, "openIssues": 1 })
    );
    assert_eq!(dashboard["timelineCounts"], json!({ "approved": 1, "cancelled": 1, "planned": 3 }));

    client.github.put(issue(1, "A bug"));
    client.github.put(pull_request(2, "A mend", run["branch"].as_str().unwrap()));
    for name in ["remote_sync", "remote_prs", "remote_issues", "remote_status"] {
        client.call(name, json!({}));
    }
    assert_eq!(client.call("run_get", json!({ "runId": run["id"] }))["pullRequest"]["number"], 2);
}
