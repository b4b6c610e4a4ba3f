//! What a passkey's assertion and a recovery key must be. Whole histories are tested in `gate`.
#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic as tests do")]

use gate_schema::events::{ReviewerKey, Signature};
use gate_signature::{Invalid, Offer, RecoveryKey, software::Passkey, ssh, verify, webauthn};
use serde_json::{Value, json};

const ORIGIN: &str = "http://localhost:4177";
const STATEMENT: &str = "a statement\n";

fn accept(key: &ReviewerKey, offer: Value, statement: &str) -> Result<Signature, Invalid> {
    let offer: Offer = serde_json::from_value(offer).unwrap();
    offer.accept(std::slice::from_ref(key), statement.to_owned())
}

fn key_of(passkey: &Passkey) -> ReviewerKey {
    webauthn::key(&passkey.public_key(), &passkey.credential_id, ORIGIN).unwrap()
}

#[test]
fn assertions_that_openssl_signed_verify_in_each_algorithm() {
    let all: Value = serde_json::from_str(include_str!("assertions.json")).unwrap();
    let key = |name: &str| webauthn::key(all[name]["publicKey"].as_str().unwrap(), "AQID", ORIGIN);
    for name in ["ES256", "EdDSA", "RS256"] {
        let (key, mut offer) = (key(name).unwrap(), all[name]["offer"].clone());
        accept(&key, offer.clone(), STATEMENT).unwrap();
        // Another counter, which only the signature itself covers.
        let data = offer["authenticatorData"].as_str().unwrap().replace("AAAABw", "AAAACA");
        offer["authenticatorData"] = data.into();
        let refusal = accept(&key, offer, STATEMENT).unwrap_err();
        assert_eq!(refusal.to_string(), "it is not the passkey's signature", "{name}");
    }
    assert!(key("weak").is_err());
}

#[test]
fn each_fault_of_an_assertion_is_named() {
    type Fault = fn(&mut Passkey);
    let faults: [(Fault, &str); 10] = [
        (|it| it.client_data["type"] = json!("webauthn.create"), "type"),
        (|it| it.client_data["origin"] = json!("http://localhost:3000"), "localhost:3000"),
        (|it| it.client_data["crossOrigin"] = json!(true), "frame"),
        (|it| it.client_data["topOrigin"] = json!("http://localhost:3000"), "frame"),
        (|it| it.relying_party = "example.com", "relying party"),
        (|it| it.flags = webauthn::USER_VERIFIED, "not present"),
        (|it| it.flags = webauthn::USER_PRESENT, "not verified"),
        (|it| it.flags |= 1 << 4, "backup"),
        (|it| it.credential_id = "AQID".to_owned(), "not one that may sign"),
        (|it| it.client_data = json!({}), "client data"),
    ];
    let sound = Passkey::new("ada", ORIGIN);
    let key = key_of(&sound);
    for (fault, words) in faults {
        let mut passkey = sound.clone();
        fault(&mut passkey);
        let refusal = accept(&key, passkey.sign(STATEMENT), STATEMENT).unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
    assert!(accept(&key, sound.sign("another"), STATEMENT).is_err());
    let mut short = sound.sign(STATEMENT);
    short["authenticatorData"] = "AQID".into();
    assert!(accept(&key, short, STATEMENT).unwrap_err().to_string().contains("too short"));
}

#[test]
fn a_passkey_belongs_to_one_origin_on_localhost() {
    let public_key = Passkey::new("ada", ORIGIN).public_key();
    for origin in ["http://127.0.0.1:4177", "http://localhost.example", "http://localhost:1/", ""] {
        assert!(webauthn::key(&public_key, "AQID", origin).is_err(), "{origin}");
    }
}

#[test]
fn a_key_cannot_borrow_the_fingerprint_of_another() {
    let (ada, eve) = (key_of(&Passkey::new("ada", ORIGIN)), Passkey::new("eve", ORIGIN));
    let signed = accept(&key_of(&eve), eve.sign(STATEMENT), STATEMENT).unwrap();
    let disguised = ReviewerKey { fingerprint: ada.fingerprint.clone(), ..key_of(&eve) };
    let refusal = verify(&disguised, &Signature { key: ada.fingerprint, ..signed }).unwrap_err();
    assert!(refusal.to_string().contains("fingerprint"));
}

#[test]
fn a_recovery_key_reads_as_it_is_copied_from_paper() {
    let recovery = RecoveryKey([0xab; 32]);
    let key = ssh::key(&recovery.public_key().unwrap()).unwrap();
    let copied = recovery.secret().to_uppercase().replace("ABAB", "ABAB ");
    accept(&key, json!({ "kind": "recovery", "secret": copied }), STATEMENT).unwrap();
    let other = RecoveryKey([1; 32]).secret();
    assert!(accept(&key, json!({ "kind": "recovery", "secret": other }), STATEMENT).is_err());
    assert!(recovery.secret()[..40].parse::<RecoveryKey>().is_err());
}
