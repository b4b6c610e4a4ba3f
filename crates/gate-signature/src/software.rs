//! A browser and its authenticator in software, for tests. Change a field to make it misbehave.

use p256::{
    ecdsa::{Signature, SigningKey, signature::Signer},
    pkcs8::EncodePublicKey,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::webauthn::{RELYING_PARTY, USER_PRESENT, USER_VERIFIED, challenge, encode};

#[derive(Clone)]
pub struct Passkey {
    key: SigningKey,
    pub credential_id: String,
    /// All of it but the challenge.
    pub client_data: Value,
    pub relying_party: &'static str,
    pub flags: u8,
}

impl Passkey {
    /// The same name gives the same key.
    pub fn new(name: &str, origin: &str) -> Self {
        Self {
            key: SigningKey::from_slice(&Sha256::digest(name)).expect("a hash is a scalar"),
            credential_id: encode(name),
            client_data: json!({ "type": "webauthn.get", "origin": origin, "crossOrigin": false }),
            relying_party: RELYING_PARTY,
            flags: USER_PRESENT | USER_VERIFIED,
        }
    }

    pub fn public_key(&self) -> String {
        encode(self.key.verifying_key().to_public_key_der().expect("a key encodes").as_bytes())
    }

    /// The input of `key_prepare`.
    pub fn description(&self) -> Value {
        json!({
            "kind": "passkey",
            "publicKey": self.public_key(),
            "credentialId": self.credential_id,
            "origin": self.client_data["origin"],
        })
    }

    /// A request's `signature`.
    pub fn sign(&self, statement: &str) -> Value {
        let mut client_data = self.client_data.clone();
        client_data["challenge"] = challenge(statement).into();
        let client_data = client_data.to_string();
        let data = [&Sha256::digest(self.relying_party)[..], &[self.flags, 0, 0, 0, 0]].concat();
        let signature: Signature =
            self.key.sign(&[&data[..], &Sha256::digest(&client_data)[..]].concat());
        json!({
            "kind": "passkey",
            "credentialId": self.credential_id,
            "authenticatorData": encode(data),
            "clientDataJson": encode(client_data),
            "signature": encode(signature.to_der().as_bytes()),
        })
    }
}
