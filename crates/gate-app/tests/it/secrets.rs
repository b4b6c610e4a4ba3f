//! No secret reaches the store.

use gate_log::ReceiptState;
use gate_log_core::Event as _;
use gate_schema::ErrorCode;
use serde_json::json;

use crate::scene::{AGENT, PERSON, Scene};

/// Every event with its envelope, receipt and blobs, uncompressed.
fn stored(scene: &Scene) -> String {
    let everything = scene.engine.log().read(|log| {
        let mut text = String::new();
        for each in scene.events_after(0) {
            text += &format!("{each:?}");
            for blob in each.event.blobs() {
                text += &String::from_utf8_lossy(&log.blob(blob)?.unwrap());
            }
            let Some(key) = &each.idempotency_key else { continue };
            let receipt = log.receipt(each.chain, &each.stamp.actor.id, key)?.unwrap();
            if let ReceiptState::Replied(reply) = receipt.state {
                text += &String::from_utf8_lossy(&reply);
            }
        }
        Ok::<_, gate_log::LogError>(text)
    });
    everything.unwrap()
}

fn secret() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

#[test]
fn a_secret_anywhere_in_an_input_is_redacted() {
    let (scene, secret) = (Scene::new(), secret());
    let text = |place: &str| format!("{place} {secret}");
    let nodes = json!([
        { "id": "M", "key": "M", "kind": "milestone", "title": text("title") },
        {
            "id": "a", "key": "a", "kind": "step", "parentId": "M", "title": "a",
            "metadata": { "deep": [text("value")], text("name"): 1 },
        },
    ]);
    let gate = "a:approval";
    for (actor, operation, input) in [
        (AGENT, "timeline_replace_draft", json!({ "graph": { "nodes": nodes, "edges": [] } })),
        (
            AGENT,
            "gate_submit_evidence",
            json!({
                "gateId": gate, "kind": "test", "headSha": "none",
                "command": text("command"), "output": text("output"),
            }),
        ),
        (
            PERSON,
            "gate_decide",
            json!({ "gateId": gate, "decision": "rejected", "note": text("note") }),
        ),
    ] {
        let mut input = scene.keyed(input);
        input["idempotencyKey"] = text(operation).into();
        let reply = scene.call(actor, operation, &input).unwrap();
        assert_eq!(scene.call(actor, operation, &input), Ok(reply));
    }
    let stored = stored(&scene);
    assert!(!stored.contains("a1B2a1B2"), "{stored}");
    for place in ["title", "value", "name", "command", "output", "note"] {
        assert!(stored.contains(&format!("{place} [REDACTED]")), "{place}");
    }
}

#[test]
fn a_command_that_gate_would_run_is_refused_rather_than_altered() {
    let scene = Scene::new();
    let before = scene.position();
    let patch = json!({ "checks": { "test": { "command": format!("deploy {}", secret()) } } });
    let refusal = scene.call(PERSON, "project_update_policy", &scene.keyed(patch)).unwrap_err();
    assert_eq!(refusal.code, ErrorCode::ValidationFailed);
    assert_eq!(refusal.message, "checks.test.command: holds a secret, and Gate stores none");
    assert_eq!(scene.position(), before);
}

#[test]
fn a_tokens_secret_is_told_once_and_stored_nowhere() {
    let scene = Scene::new();
    let input = scene.keyed(json!({ "role": "reviewer", "name": "ci" }));
    let first = scene.call(PERSON, "token_create", &input).unwrap();
    let secret = first["token"].as_str().unwrap();
    assert!(scene.engine.authenticate(secret).unwrap().is_reviewer());

    let again = scene.call(PERSON, "token_create", &input).unwrap();
    assert_eq!((&again["id"], &again["token"]), (&first["id"], &json!(null)));
    let stored = stored(&scene);
    assert!(stored.contains(r#""name":"ci""#) && !stored.contains(&secret[secret.len() - 32..]));
}
