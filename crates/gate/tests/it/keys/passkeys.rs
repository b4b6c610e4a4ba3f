//! What needs a signature, and which signatures are taken.

use gate_schema::ErrorCode::{SignatureInvalid, ValidationFailed};
use gate_signature::software::Passkey;
use serde_json::{Value, json};

use super::{Desk, ORIGIN, approve, in_review, plan, with};
use crate::support::{TOKEN, World, path_text};

#[test]
fn over_http_one_signature_decides_all_gates_of_a_step_and_no_other() {
    let desk = Desk::strict(in_review());
    let server = desk.world.serve();
    let decide = |step: &str, body: Value| {
        server.request(Some(TOKEN), "POST", &format!("/projects/1/steps/{step}/decisions"), body)
    };
    let (status, refused) = decide("A", approve("A"));
    assert_eq!((status, &refused["error"]["code"]), (403, &json!("SIGNATURE_REQUIRED")));
    let demand = &refused["error"]["details"];
    assert_eq!(demand["keys"].as_array().unwrap().len(), 1, "the recovery key cannot decide");
    assert_eq!(demand["keys"][0]["credentialId"], desk.passkey.credential_id);
    let statement = demand["statement"].as_str().unwrap();
    let run = &desk.world.step("A")["runs"][0];
    for line in [
        &format!("commit: {}\ntree: ", run["headSha"].as_str().unwrap()),
        r#"gate: approved "Tests pass" (id "A-test")"#,
        r#"gate: approved "It reads well" (id "A-code")"#,
    ] {
        assert!(statement.contains(line), "{statement}");
    }

    let signature = desk.passkey.sign(statement);
    let mut elsewhere = desk.passkey.clone();
    elsewhere.client_data["origin"] = "http://localhost:3000".into();
    for (step, body) in [
        ("B", with(approve("B"), signature.clone())),
        ("A", with(json!({ "decision": "rejected" }), signature.clone())),
        ("A", with(json!({ "decision": "approved", "note": "Unsigned" }), signature.clone())),
        ("A", with(approve("A"), elsewhere.sign(statement))),
        ("A", with(approve("A"), Passkey::new("eve", ORIGIN).sign(statement))),
        ("A", with(approve("A"), json!({ "kind": "recovery", "secret": desk.recovery_secret }))),
    ] {
        assert_eq!(decide(step, body).1["error"]["code"], "SIGNATURE_INVALID");
    }
    let (status, decided) = decide("A", with(approve("A"), signature.clone()));
    assert_eq!((status, &decided["data"]["step"]["status"]), (201, &json!("approved")));
    assert_eq!(decided["data"]["approvals"][1]["proof"], "passkey");
    assert_eq!(decide("A", with(approve("A"), signature)).1["error"]["code"], "SIGNATURE_INVALID");

    // This route's body is the graph, and ids that are left out differ from try to try.
    let mut graph = plan();
    graph["gates"][2] = json!({ "nodeId": "B", "type": "code", "title": "Another" });
    let put = |body| server.request(Some(TOKEN), "PUT", "/projects/1/timeline", body);
    let statement = put(graph.clone()).1["error"]["details"]["statement"].take();
    assert!(statement.as_str().unwrap().contains(r#"remove or weaken: "It reads well" of "A""#));
    assert_eq!(put(with(graph, desk.passkey.sign(statement.as_str().unwrap()))).0, 200);

    desk.world.gate(&["approve", "B"]).refused("SIGNATURE_REQUIRED").says("gate open");
    desk.world.gate(&["replay"]).ok().says("3 verified").says("signing with the passkey");
}

#[test]
fn whatever_would_weaken_decisions_needs_a_signature_and_the_offline_check_agrees() {
    let desk = Desk::strict(World::connected());
    let replace = "timeline_replace_draft";
    desk.call(replace, json!({ "graph": plan() })).unwrap();
    let pace = json!({
        "maxParallelRuns": 2, "maxRepairs": 1, "runAhead": true, "allowDirtyBase": true,
        "interactionLevel": "observe", "desktopNotifications": false,
        "switches": { "resumeInterrupted": true },
        "runLimits": { "seconds": 60 }, "projectLimits": { "tokens": 9 },
    });
    desk.call("project_update_policy", pace).unwrap();

    let mut weaker = plan();
    weaker["gates"][0]["blocking"] = false.into();
    let by_agent = desk.world.call(replace, json!({ "graph": weaker }));
    by_agent.refused("HUMAN_REVIEW_REQUIRED");
    desk.signed(replace, json!({ "graph": weaker })).unwrap();
    desk.world.drafts(&crate::support::graph(&["C"], &[]));
    let draft = desk.world.call("timeline_draft", json!({ "goal": "Less" })).ok().json();
    desk.signed("timeline_accept_draft", json!({ "draftId": draft["id"] })).unwrap();
    desk.signed("project_update_provider", json!({ "providerConfig": { "argv": ["true"] } }))
        .unwrap();
    let second = desk.enrolment(&Passkey::new("bob", ORIGIN), false).0;
    let keys = desk.signed("key_enrol", second).unwrap()["keys"].take();
    desk.signed("key_revoke", json!({ "fingerprint": keys[2]["fingerprint"] })).unwrap();
    let last = desk.call("key_revoke", json!({ "fingerprint": keys[0]["fingerprint"] }));
    assert_eq!(last.unwrap_err().code, ValidationFailed);
    for change in [
        json!({ "checks": { "test": { "command": "true" } } }),
        json!({ "setup": "true" }),
        json!({ "confine": false }),
        json!({ "allowWrite": ["/srv"] }),
        json!({ "notifyCommand": "true" }),
        json!({ "baseBranch": "other" }),
        json!({ "requireSignature": false }),
    ] {
        desk.signed("project_update_policy", change).unwrap();
    }
    desk.call("project_update_policy", json!({ "confine": true })).unwrap();
    let report = &desk.world.json(&["replay"])["signatures"][0];
    assert_eq!((&report["verified"], &report["requiredSince"]), (&json!(13), &Value::Null));
}

#[test]
fn signatures_cannot_be_required_with_no_key_and_a_key_needs_its_proof() {
    let world = World::connected();
    world.gate(&["policy", "set", "requireSignature", "true"]).exits(1).says("gate key add");
    let desk = Desk::at(world);
    let (mut enrolment, secret) = desk.enrolment(&Passkey::new("bob", ORIGIN), false);
    assert_eq!(secret, Value::Null, "the project has a recovery key already");
    enrolment["publicKey"] = Passkey::new("eve", ORIGIN).public_key().into();
    assert_eq!(desk.call("key_enrol", enrolment).unwrap_err().code, SignatureInvalid);
    let again = desk.call("key_prepare", desk.passkey.description()).unwrap_err();
    assert!(again.message.contains("already enrolled"), "{again}");
}

#[test]
fn a_recovery_key_replaces_a_lost_key_once_and_is_stored_nowhere() {
    let mut desk = Desk::strict(World::connected());
    let recovery = json!({ "kind": "recovery", "secret": desk.recovery_secret });
    let loosen = json!({ "requireSignature": false });
    let refused = desk.call("project_update_policy", with(loosen.clone(), recovery.clone()));
    assert_eq!(refused.unwrap_err().code, SignatureInvalid);
    let new = Passkey::new("new", ORIGIN);
    let keeping_it = with(desk.enrolment(&new, false).0, recovery.clone());
    assert_eq!(desk.call("key_enrol", keeping_it).unwrap_err().code, SignatureInvalid);

    let lost = desk.call("key_list", json!({})).unwrap()["keys"][0]["fingerprint"].take();
    let (mut enrolment, next_secret) = desk.enrolment(&new, true);
    enrolment["replaces"] = json!([lost]);
    desk.call("key_enrol", with(enrolment, recovery.clone())).unwrap();
    let again = with(desk.enrolment(&Passkey::new("eve", ORIGIN), true).0, recovery);
    assert_eq!(desk.call("key_enrol", again).unwrap_err().code, SignatureInvalid);
    let by_lost = desk.signed("project_update_policy", loosen.clone());
    assert_eq!(by_lost.unwrap_err().code, SignatureInvalid);
    desk.passkey = new;
    desk.signed("project_update_policy", loosen).unwrap();

    let export = desk.world.home.join("shop.jsonl");
    desk.world.gate(&["export", path_text(&export)]).ok();
    desk.world.gate(&["replay", path_text(&export)]).ok().says("with the recovery key");
    let mut stored = Vec::new();
    for line in std::fs::read_to_string(export).unwrap().lines() {
        use base64::prelude::*;
        let event = serde_json::from_str::<Value>(line).unwrap()["event"].take();
        let parts = [&event["payload"], &event["receipt"]["reply"]].map(Value::as_str);
        stored.extend(parts.iter().flatten().flat_map(|it| BASE64_STANDARD.decode(it).unwrap()));
    }
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("enrolledBy") && stored.contains(lost.as_str().unwrap()));
    for secret in [&desk.recovery_secret, &next_secret] {
        assert!(!stored.contains(&secret.as_str().unwrap()["gate_rec_".len()..]));
    }
}

#[test]
fn a_signed_decision_still_holds_once_a_secret_is_erased_from_its_note() {
    let desk = Desk::strict(in_review());
    let mut verdict = approve("A");
    verdict["note"] = "It logs in with tangerine-sky-42".into();
    desk.signed("step_decide", verdict).unwrap();
    crate::redaction::redact(&desk.world, "tangerine-sky-42", &[]).ok();
    desk.world
        .anonymous(&["verify"])
        .ok()
        .says("Redaction at")
        .says("0 events after the last checkpoint");
    desk.world.anonymous(&["replay"]).ok().says("its words were redacted");
}
