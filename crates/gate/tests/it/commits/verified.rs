//! Gates that are tied to a check or a reviewer, and what attestations say of each kind.

use std::fs;

use gate_app::{Caller, DataDir, Engine};
use gate_signature::software::Passkey;
use serde_json::{Value, json};

use super::{CONFIG, Gated};
use crate::support::{Ran, TOKEN, path_text};

fn with_check(config: Value) -> Gated {
    let gated = Gated::with(config);
    gated.gate(&["init", "--allow-unconfined", "--check", "cat a; grep -q good a"]).ok();
    gated
}

/// Attests `HEAD`, and audits it alone.
fn audit(gated: &Gated, options: &str) -> Ran {
    gated.sh(&format!(
        "gate attest --notes >/dev/null && gate checkpoint --public-key > ~/key && \
         gate audit HEAD~..HEAD --key ~/key {options}"
    ))
}

#[test]
fn a_tied_check_is_run_by_gate_on_exactly_what_is_committed() {
    let gated = with_check(
        json!({ "required_gates": ["review", "tests"], "gates": { "tests": { "check": "test" } } }),
    );
    gated.sh("echo bad > a && git add a && echo good > a").ok();
    let session = gated.review();
    let claimed = gated.register(&session, "tests", "pass");
    assert_eq!(
        json!([claimed["result"], claimed["assurance"], claimed["output"]]),
        json!(["fail", "verified", "bad\n"])
    );
    gated.blocked("git commit -m Bad").says("running the check test").says("FAILED");
    gated.sh("git commit -am Good").ok().says("2 gates passed");
    gated.anonymous(&["why"]).ok().says("test passed, run by Gate");

    audit(&gated, "").exits(1).says("only self-reported");
    let report = audit(&gated, "--allow-self-reported --json").ok().json();
    assert_eq!(report["commits"][0]["assurance"], "self-reported");
    assert_eq!(report["commits"][0]["reason"], r#"self-reported "review", Gate ran "test""#);

    // Asking for nothing but the check does not make a commit one that a person approved.
    gated.repo.write(
        CONFIG,
        json!({ "required_gates": ["tests"], "gates": { "tests": { "check": "test" } } })
            .to_string(),
    );
    gated.sh("echo 1 >> b && git commit -m Checked b").ok();
    audit(&gated, "").exits(1).says("holds no review");
    audit(&gated, "--allow-self-reported --no-waivers").exits(1).says(r#"dropped "review""#);
}

#[test]
fn only_a_person_passes_a_reviewers_gate_and_only_for_the_change_shown() {
    let gated = Gated::with(
        json!({ "required_gates": ["review", "owner"], "gates": { "owner": { "reviewer": true } } }),
    );
    gated.sh("echo 1 >> a && echo 1 >> b").ok();
    let session = gated.review();
    let claim = json!({ "session_id": session, "gate_name": "owner", "result": "pass", "source": "reviewer" });
    gated.call("register_gate", claim.clone()).refused("HUMAN_REVIEW_REQUIRED");
    gated.anonymous(&["hook", "approve"]).refused("UNAUTHENTICATED");
    let mut ruling =
        gated.tool("gate_session_get", json!({ "sessionId": session }))["pending"].take();
    (ruling["sessionId"], ruling["gate"], ruling["result"]) =
        (session.clone(), json!("owner"), json!("pass"));
    gated.call("gate_session_decide", ruling.clone()).refused("HUMAN_REVIEW_REQUIRED");

    // A claim that was made while the gate was untied does not count once it is tied again.
    gated.repo.write(CONFIG, "{}");
    gated.call("register_gate", claim).ok();
    gated.blocked("git checkout .gate-config.json && git commit -am One").says("gate hook approve");

    gated.gate(&["hook", "reject", "review", "-m", "Not like this"]).ok();
    assert_eq!(gated.register(&session, "review", "pass")["failed_gates"], json!(["review"]));
    gated.repo.write("a", "2\n");
    let path = format!("/projects/1/gate-sessions/{}/decisions", session.as_str().unwrap());
    assert_eq!(
        gated.serve().request(Some(TOKEN), "POST", &path, ruling).1["error"]["code"],
        "STALE_EVIDENCE"
    );

    gated.register(&session, "review", "pass");
    gated.gate(&["hook", "approve"]).ok();
    gated.blocked("git commit -m Part a").says("b changed");
    gated.sh("git commit -am Whole").ok();
    assert_eq!(gated.why()["approved"], true);
    audit(&gated, "").ok().says(r#"approved by first, self-reported "review""#);
}

#[test]
fn an_approval_ends_with_the_command_that_commits_what_was_shown() {
    let gated = Gated::new();
    gated.sh("echo 1 >> a && echo new > c").ok();
    gated.blocked("git commit -am One").says("gate hook approve");
    gated.gate(&["hook", "approve"]).ok().says("Next: git add --all && git commit");
    gated.blocked("git commit -am One").says("leaves some of it out");
    gated.sh("git add --all && git commit -m One").ok();

    gated.sh("echo 2 >> a && echo 2 >> b && git add a").ok();
    gated.gate(&["hook", "approve"]).ok().says("Next: git commit");
    gated.sh("git commit -m Two").ok();
}

#[test]
fn a_rejection_holds_in_another_session() {
    let gated = Gated::new();
    gated.repo.write("a", "1\n");
    gated.gate(&["hook", "reject"]).ok();
    let session = gated.review();
    assert_eq!(gated.status(&session)["failed_gates"], json!(["review"]));
    gated.blocked("git commit -am One");
    gated.gate(&["hook", "approve"]).ok();
    gated.sh("git commit -am One").ok();
}

#[test]
fn an_amend_cannot_bring_unseen_work_under_a_persons_approval() {
    let gated = Gated::new();
    gated.sh("echo unseen > b && git commit -nam Unseen && echo 1 >> a").ok();
    gated.gate(&["hook", "approve"]).ok();
    gated.sh("git commit -a --amend --no-edit").ok();
    assert_eq!(gated.why()["approved"], false);
    audit(&gated, "").exits(1).says("only self-reported");
}

#[test]
fn a_project_that_requires_signatures_requires_them_here() {
    let gated = Gated::new();
    let engine = Engine::open(&DataDir::at(&gated.data).unwrap(), |_| {}).unwrap();
    let ada = Caller::new(engine.authenticate(TOKEN).unwrap(), "test");
    let call = |operation: &str, mut input: Value| {
        (input["projectId"], input["idempotencyKey"]) = (json!(1), json!(uuid::Uuid::new_v4()));
        engine.call(&ada, operation, input)
    };
    let passkey = Passkey::new("ada", "http://localhost:4177");
    let signed = |operation, mut input: Value| {
        let refusal = call(operation, input.clone()).unwrap_err();
        input["signature"] =
            passkey.sign(refusal.details.as_ref().unwrap()["statement"].as_str().unwrap());
        call(operation, input).unwrap();
    };
    let mut enrolment = passkey.description();
    let mut prepared = call("key_prepare", enrolment.clone()).unwrap();
    enrolment["proof"] = passkey.sign(prepared["statement"].as_str().unwrap());
    enrolment["recoveryPublicKey"] = prepared["recoveryPublicKey"].take();
    call("key_enrol", enrolment).unwrap();
    signed("project_update_policy", json!({ "requireSignature": true }));

    gated.repo.write("a", "1\n");
    let session = gated.session();
    gated.gate(&["hook", "approve"]).refused("SIGNATURE_REQUIRED");
    let mut ruling =
        call("gate_session_get", json!({ "sessionId": session })).unwrap()["pending"].take();
    (ruling["sessionId"], ruling["gate"], ruling["result"]) =
        (session, json!("review"), json!("pass"));
    signed("gate_session_decide", ruling);
    gated.sh("git commit -am One && gate verify").ok();

    let keys = gated.home.join("keys.json");
    fs::write(&keys, gated.json(&["key", "list"]).to_string()).unwrap();
    audit(&gated, &format!("--reviewer-key {}", path_text(&keys))).ok();
}
