//! An installation's Ed25519 key, and the files that hold its halves.

use std::fmt;

use ed25519_dalek::{
    Signature, Signer as _, SigningKey, VerifyingKey,
    pkcs8::{
        DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes,
        PublicKeyBytes, spki::der::pem::LineEnding,
    },
};
use gate_schema::events::{InstallationKey, InstallationSignature};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Malformed;

const BEGIN: &str = "-----BEGIN PUBLIC KEY-----";
const END: &str = "-----END PUBLIC KEY-----";

pub struct Signer(SigningKey);

impl Signer {
    /// `seed` must come from the operating system's randomness.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(SigningKey::from_bytes(seed))
    }

    pub fn from_pem(text: &str) -> Result<Self, Malformed> {
        SigningKey::from_pkcs8_pem(text).map(Self).map_err(Malformed::because)
    }

    /// PKCS #8 without the public half, which is the form that OpenSSL reads.
    pub fn to_pem(&self) -> Result<impl AsRef<[u8]>, Malformed> {
        let secret = KeypairBytes { secret_key: self.0.to_bytes(), public_key: None };
        secret.to_pkcs8_pem(LineEnding::LF).map_err(Malformed::because)
    }

    pub fn key(&self) -> InstallationKey {
        InstallationKey(self.0.verifying_key().to_bytes())
    }

    pub(crate) fn sign(&self, message: &[u8]) -> InstallationSignature {
        InstallationSignature(self.0.sign(message).to_bytes())
    }
}

pub(crate) fn verifies(key: &InstallationKey, message: &[u8], signature: &[u8]) -> bool {
    match (VerifyingKey::from_bytes(&key.0), Signature::from_slice(signature)) {
        (Ok(key), Ok(signature)) => key.verify_strict(message, &signature).is_ok(),
        _ => false,
    }
}

/// Names a key as in-toto and TUF do, so that their tools match it to a signature.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct KeyId(String);

impl KeyId {
    pub fn of(key: &InstallationKey) -> Self {
        let canonical =
            format!(r#"{{"keytype":"ed25519","keyval":{{"public":"{key}"}},"scheme":"ed25519"}}"#);
        Self(hex::encode(Sha256::digest(canonical)))
    }
}

/// Its start, which is enough for a person to tell keys apart.
impl fmt::Display for KeyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.16}", self.0)
    }
}

pub fn public_pem(key: &InstallationKey) -> Result<String, Malformed> {
    PublicKeyBytes(key.0).to_public_key_pem(LineEnding::LF).map_err(Malformed::because)
}

/// Reads every public key of a PEM file. What lies between them is comment.
pub fn public_keys(file: &[u8]) -> Result<Vec<InstallationKey>, Malformed> {
    let text = String::from_utf8_lossy(file);
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let mut keys = Vec::new();
    while lines.any(|line| line == BEGIN) {
        let body: String = lines.by_ref().take_while(|line| *line != END).collect();
        let number = keys.len() + 1;
        let key = VerifyingKey::from_public_key_pem(&format!("{BEGIN}\n{body}\n{END}\n"))
            .map_err(|_| Malformed(format!("its key number {number} is not an Ed25519 key")))?;
        keys.push(InstallationKey(key.to_bytes()));
    }
    if keys.is_empty() {
        return Err(Malformed(format!("it has no line {BEGIN}")));
    }
    Ok(keys)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_read_from_a_file_as_people_save_it() {
        let keys = [1, 2, 3].map(|seed| Signer::from_seed(&[seed; 32]).key());
        let [ada, bob, gone] = keys.each_ref().map(|key| public_pem(key).unwrap());
        let gone: String = gone.lines().map(|line| format!("# {line}\n")).collect();
        let file = format!("\u{feff}{ada}\n{gone}# Bob's laptop\n  {bob}").replace('\n', " \r\n");
        assert_eq!(public_keys(file.as_bytes()).unwrap(), keys[..2]);
        assert!(public_keys(gone.as_bytes()).is_err());
        assert!(public_keys(&ada.as_bytes()[..50]).is_err());
    }
}
