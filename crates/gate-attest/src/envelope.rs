//! The DSSE envelope around a statement.

use base64::{
    Engine as _,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE},
};
use gate_schema::events::InstallationKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{KeyId, Malformed, Signer, Statement, key};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
/// More than an honest envelope has. Each costs a verification for every trusted key.
const MAX_SIGNATURES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload_type: String,
    /// The statement, in base64.
    payload: String,
    signatures: Vec<EnvelopeSignature>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct EnvelopeSignature {
    #[serde(default)]
    keyid: KeyId,
    sig: String,
}

impl Envelope {
    pub fn seal(signer: &Signer, statement: &Statement) -> Result<Self, Malformed> {
        let payload = serde_json::to_vec(statement).map_err(Malformed::because)?;
        let sig = BASE64_STANDARD.encode(signer.sign(&message(PAYLOAD_TYPE, &payload)).0);
        Ok(Self {
            payload_type: PAYLOAD_TYPE.to_owned(),
            payload: BASE64_STANDARD.encode(payload),
            signatures: vec![EnvelopeSignature { keyid: KeyId::of(&signer.key()), sig }],
        })
    }

    /// What it says, which anyone may have written unless [`Self::signer_among`] finds a key.
    pub fn statement(&self) -> Result<Statement, Malformed> {
        if self.payload_type != PAYLOAD_TYPE {
            return Err(Malformed(format!("its payload type is not {PAYLOAD_TYPE}")));
        }
        serde_json::from_slice(&decode(&self.payload)?).map_err(Malformed::because)
    }

    pub fn signer_among(&self, keys: &[InstallationKey]) -> Option<InstallationKey> {
        let message = message(&self.payload_type, &decode(&self.payload).ok()?);
        let signatures = self.signatures.iter().take(MAX_SIGNATURES);
        let signatures: Vec<_> = signatures.flat_map(|each| decode(&each.sig)).collect();
        let signed = |key: &&_| signatures.iter().any(|each| key::verifies(key, &message, each));
        keys.iter().find(signed).copied()
    }

    /// Whom it names as its signer. No signature covers that.
    pub fn named_signer(&self) -> Option<&KeyId> {
        self.signatures.first().map(|first| &first.keyid)
    }
}

/// DSSE's pre-authentication encoding.
fn message(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    let head = format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len());
    [head.as_bytes(), payload].concat()
}

/// DSSE allows either alphabet.
fn decode(text: &str) -> Result<Vec<u8>, Malformed> {
    let bytes = BASE64_STANDARD.decode(text).or_else(|_| BASE64_URL_SAFE.decode(text));
    bytes.map_err(Malformed::because)
}
