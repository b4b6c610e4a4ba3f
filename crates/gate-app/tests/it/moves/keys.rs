//! Reviewers' signing keys, and what they signed.

use gate_signature::{Offer, software::Passkey};
use serde_json::{Value, json};

use crate::{game::Game, scene::PERSON};

/// Enrols a passkey, requires signatures, lifts that again and revokes the key.
pub fn tour(game: &mut Game) {
    let passkey = Passkey::new("ada", "http://localhost:4177");
    let mut new = passkey.description();
    let prepared = game.scene.call(PERSON, "key_prepare", &game.scene.keyed(new.clone())).unwrap();
    new["proof"] = passkey.sign(prepared["statement"].as_str().unwrap());
    new["recoveryPublicKey"] = prepared["recoveryPublicKey"].clone();
    game.command(PERSON, "key_enrol", new).unwrap();

    let mut signed = |operation, mut input: Value| {
        input["signature"] = json!(Offer::Wanted);
        let refusal = game.scene.call(PERSON, operation, &game.scene.keyed(input.clone()));
        let demand = refusal.unwrap_err().into_problem().details.unwrap();
        input["signature"] = passkey.sign(demand["statement"].as_str().unwrap());
        game.command(PERSON, operation, input).unwrap();
    };
    signed("project_update_policy", json!({ "requireSignature": true }));
    signed("project_update_policy", json!({ "requireSignature": false }));
    signed("key_revoke", json!({ "fingerprint": prepared["key"]["fingerprint"] }));

    let report = gate_app::keys::check(game.scene.engine.log(), None).unwrap().remove(0);
    assert_eq!((report.verified, report.findings), (3, vec![]));
}
