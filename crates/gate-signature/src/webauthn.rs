//! Passkeys' assertions, checked as section 7.2 of Web Authentication says.
//!
//! The signature counter is not compared: synced passkeys keep none, and no challenge repeats.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD},
};
use gate_schema::events::{Fingerprint, KeyKind, ReviewerKey, Signature};
use p256::{ecdsa::signature::Verifier, pkcs8::DecodePublicKey};
use rsa::traits::PublicKeyParts;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::{Invalid, MIN_RSA_BITS, invalid, require};

pub const RELYING_PARTY: &str = "localhost";

pub const USER_PRESENT: u8 = 1;
pub const USER_VERIFIED: u8 = 1 << 2;
const BACKUP_ELIGIBLE: u8 = 1 << 3;
const BACKED_UP: u8 = 1 << 4;

/// In base64url, as `clientDataJSON` repeats it.
pub fn challenge(statement: &str) -> String {
    encode(Sha256::digest(statement))
}

/// `public_key` is what `getPublicKey()` gives. It and the id are in base64url.
pub fn key(public_key: &str, credential_id: &str, origin: &str) -> Result<ReviewerKey, Invalid> {
    let port = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
    let is_port = |port: &str| port.parse::<u16>().is_ok_and(|number| number.to_string() == port);
    require(
        port.and_then(|rest| rest.strip_prefix(RELYING_PARTY))
            .is_some_and(|rest| rest.is_empty() || rest.strip_prefix(':').is_some_and(is_port)),
        "its origin is not of the form http://localhost:PORT",
    )?;
    let id = decode("credentialId", credential_id)?;
    require((1..=1023).contains(&id.len()), "its credentialId is not of 1 to 1,023 bytes")?;
    Ok(ReviewerKey {
        fingerprint: fingerprint(public_key)?,
        kind: KeyKind::Passkey,
        name: String::new(),
        public_key: encode(decode("publicKey", public_key)?),
        credential_id: Some(encode(id)),
        origin: Some(origin.to_owned()),
    })
}

pub(crate) fn fingerprint(public_key: &str) -> Result<Fingerprint, Invalid> {
    let der = decode("publicKey", public_key)?;
    PublicKey::read(&der)?;
    let hash = BASE64_STANDARD_NO_PAD.encode(Sha256::digest(der));
    Ok(Fingerprint { text: format!("SHA256:{hash}") })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClientData {
    r#type: String,
    challenge: String,
    origin: String,
    #[serde(default)]
    cross_origin: bool,
    top_origin: Option<String>,
}

pub(crate) fn verify(key: &ReviewerKey, signature: &Signature) -> Result<(), Invalid> {
    let assertion = signature.assertion.as_ref().ok_or_else(|| invalid("it has no assertion"))?;
    let json = decode("clientDataJson", &assertion.client_data_json)?;
    let client: ClientData =
        serde_json::from_slice(json.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&json))
            .map_err(|_| invalid("its clientDataJson is not a browser's client data"))?;
    require(client.r#type == "webauthn.get", "its type is not webauthn.get")?;
    require(
        client.challenge == challenge(&signature.statement),
        "its challenge is not that of this statement",
    )?;
    // Every server on localhost shares the relying party, so only the port tells Gate's page.
    let enrolled = key.origin.as_deref().ok_or_else(|| invalid("its passkey has no origin"))?;
    require(
        client.origin == enrolled,
        &format!("it was made at {:.100}, and the passkey is for {enrolled}", client.origin),
    )?;
    require(!client.cross_origin && client.top_origin.is_none(), "it was made inside a frame")?;

    let data = decode("authenticatorData", &assertion.authenticator_data)?;
    let Some((party, &[flags, _, _, _, _, ..])) = data.split_at_checked(32) else {
        return Err(invalid("its authenticatorData is too short"));
    };
    require(*party == Sha256::digest(RELYING_PARTY)[..], "its relying party is not localhost")?;
    require(flags & USER_PRESENT != 0, "the user was not present")?;
    require(flags & USER_VERIFIED != 0, "the user was not verified")?;
    require(flags & (BACKUP_ELIGIBLE | BACKED_UP) != BACKED_UP, "its backup flags conflict")?;

    let public_key = PublicKey::read(&decode("publicKey", &key.public_key)?)?;
    let message = [&data[..], &Sha256::digest(&json)[..]].concat();
    require(
        public_key.signed(&message, &decode("signature", &signature.value)?),
        "it is not the passkey's signature",
    )
}

/// The COSE algorithms -7, -8 and -257.
enum PublicKey {
    Es256(p256::ecdsa::VerifyingKey),
    Ed25519(ed25519_dalek::VerifyingKey),
    Rs256(rsa::pkcs1v15::VerifyingKey<Sha256>),
}

impl PublicKey {
    fn read(der: &[u8]) -> Result<Self, Invalid> {
        let rsa = || {
            let key = rsa::PublicKey::from_public_key_der(der).ok()?;
            (key.n().bit_width() >= MIN_RSA_BITS).then(|| Self::Rs256(key.into()))
        };
        (DecodePublicKey::from_public_key_der(der).map(Self::Es256).ok())
            .or_else(|| DecodePublicKey::from_public_key_der(der).map(Self::Ed25519).ok())
            .or_else(rsa)
            .ok_or_else(|| {
                invalid(
                    "it is not the SubjectPublicKeyInfo of a P-256, Ed25519 or RSA key of at least 2,048 bits",
                )
            })
    }

    fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        match self {
            Self::Es256(key) => p256::ecdsa::Signature::from_der(signature)
                .is_ok_and(|signature| key.verify(message, &signature).is_ok()),
            Self::Ed25519(key) => ed25519_dalek::Signature::from_slice(signature)
                .is_ok_and(|signature| key.verify_strict(message, &signature).is_ok()),
            Self::Rs256(key) => rsa::pkcs1v15::Signature::try_from(signature)
                .is_ok_and(|signature| key.verify(message, &signature).is_ok()),
        }
    }
}

pub(crate) fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn decode(field: &str, text: &str) -> Result<Vec<u8>, Invalid> {
    BASE64_URL_SAFE_NO_PAD
        .decode(text.trim_end_matches('='))
        .map_err(|_| invalid(format!("its {field} is not base64url")))
}
