//! Listing and calling tools.

use gate_app::catalogue::{self, Access};
use serde_json::{Value, json};

use crate::support::{Store, timeline};

fn assert_plain(schema: &Value) {
    assert!(schema["type"].is_string(), "{schema}");
    for keyword in ["$ref", "anyOf", "oneOf", "allOf", "const", "format", "maxItems"] {
        assert!(schema.get(keyword).is_none(), "{schema}");
    }
    let fields = schema["properties"].as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain((schema["type"] == "array").then(|| &schema["items"])).for_each(assert_plain);
}

#[tokio::test]
async fn tools_have_plain_schemas_and_annotations_and_none_is_a_reviewers() {
    let store = Store::new();
    let tools = store.client().await.tools().await;
    for tool in &tools {
        assert_ne!(
            catalogue::find(tool["name"].as_str().unwrap()).unwrap().access,
            Access::Reviewer
        );
        assert_plain(&tool["inputSchema"]);
        assert_eq!(tool["inputSchema"]["properties"]["maxBytes"]["default"], 80_000);
    }
    let hints = |name| &tools.iter().find(|tool| tool["name"] == name).unwrap()["annotations"];
    assert_eq!(*hints("timeline_get"), json!({ "readOnlyHint": true, "openWorldHint": false }));
    for (name, destructive) in [("gate_submit_evidence", false), ("step_cancel", true)] {
        let expected = json!({
            "readOnlyHint": false, "destructiveHint": destructive, "idempotentHint": true,
            "openWorldHint": false,
        });
        assert_eq!(*hints(name), expected);
    }
}

#[tokio::test]
async fn refusals_are_results_with_a_code() {
    let store = Store::new();
    let mut client = store.client().await;
    for (tool, arguments, field) in [
        ("timeline_get", json!({ "projectId": "1" }), "projectId"),
        ("timeline_get", json!({ "projectId": 1, "maxBytes": 1 }), "maxBytes"),
        ("step_schedule", json!({ "projectId": 1 }), "idempotencyKey"),
    ] {
        let error = client.refusal(tool, arguments).await;
        assert_eq!(error["code"], "VALIDATION_FAILED");
        assert_eq!(error["details"][0]["path"], field);
    }
    assert_eq!(
        client.refusal("timeline_get", json!({ "projectId": 2 })).await["code"],
        "NOT_FOUND"
    );
    assert_eq!(client.refusal("gate_decide", json!({})).await["code"], "HUMAN_REVIEW_REQUIRED");
    client.refusal("timeline_get", json!({ "projectId": "9".repeat(200_000) })).await;
    assert!(client.bytes < 80_000, "{}", client.bytes);
    let unknown = client.request("tools/call", json!({ "name": "no_such_tool" })).await;
    assert_eq!(unknown["error"]["code"], -32602);
}

#[tokio::test]
async fn a_retry_with_more_room_gets_the_whole_first_reply() {
    let store = Store::new();
    let mut client = store.client().await;
    let description = "\"é".repeat(10_000);
    let mut input = timeline(&description);
    let cut = client.call("timeline_replace_draft", input.clone()).await;
    assert!(client.bytes < 80_000, "{}", client.bytes);
    assert!(cut["omitted"]["characters"]["nodes.*.description"].is_u64(), "{}", cut["omitted"]);
    input["maxBytes"] = cut["omitted"]["wholeBytes"].clone();
    let whole = client.call("timeline_replace_draft", input).await;
    assert_eq!(whole["nodes"][0]["description"], description);
    assert_eq!(whole.get("omitted"), None);
}

#[tokio::test]
async fn shortened_pages_lose_nothing_between_them() {
    let store = Store::new();
    let mut client = store.client().await;
    client.call("timeline_replace_draft", timeline("")).await;
    let mut submitted = Vec::new();
    for n in 0..40 {
        let evidence = json!({
            "projectId": 1, "gateId": "g", "kind": "test", "headSha": "abc",
            "output": "passed\n".repeat(200), "idempotencyKey": n.to_string(),
        });
        submitted.insert(0, client.call("gate_submit_evidence", evidence).await["id"].take());
    }
    let (mut read, mut input) = (Vec::new(), json!({ "projectId": 1 }));
    loop {
        let page = client.call("review_get", input.clone()).await;
        assert!(client.bytes < 80_000, "{}", client.bytes);
        assert!(!read.is_empty() || page["omitted"]["limit"].is_u64(), "{}", page["omitted"]);
        read.extend(page["evidence"].as_array().unwrap().iter().map(|each| each["id"].clone()));
        input["cursor"] = page["nextCursor"].clone();
        if input["cursor"].is_null() {
            break;
        }
    }
    assert_eq!(read, submitted);
}
