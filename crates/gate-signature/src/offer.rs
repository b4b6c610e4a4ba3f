//! A signature as a caller sends it.

use std::fmt;

use gate_schema::{
    Text,
    events::{Assertion, ReviewerKey, Signature},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Invalid, RecoveryKey, invalid, ssh};

type Field = Text<1, 8192>;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Offer {
    /// Asks for the statement, to sign what the policy would let pass unsigned.
    Wanted,
    /// What `ssh-keygen -Y sign -n gate-statement` writes.
    Ssh { signature: Field },
    /// From `navigator.credentials.get`, each in base64url.
    Passkey {
        credential_id: Field,
        authenticator_data: Field,
        client_data_json: Field,
        signature: Field,
    },
    /// Gate signs with it, and does not store it.
    Recovery { secret: Field },
}

impl Offer {
    /// The signature to record, if this is one of `statement` by one of `keys`.
    pub fn accept(&self, keys: &[ReviewerKey], statement: String) -> Result<Signature, Invalid> {
        let by_ssh = |armoured: String| {
            let signer = ssh::signer(&armoured)?;
            Ok((keys.iter().find(|key| key.fingerprint == signer), armoured, None))
        };
        let (key, value, assertion) = match self {
            Self::Wanted => Err(invalid("none was given")),
            Self::Ssh { signature } => by_ssh(format!("{}\n", &**signature)),
            Self::Recovery { secret } => by_ssh(secret.parse::<RecoveryKey>()?.sign(&statement)?),
            Self::Passkey { credential_id, authenticator_data, client_data_json, signature } => {
                let id = Some(credential_id.trim_end_matches('='));
                let assertion = Assertion {
                    authenticator_data: authenticator_data.to_string(),
                    client_data_json: client_data_json.to_string(),
                };
                let key = keys.iter().find(|key| key.credential_id.as_deref() == id);
                Ok((key, signature.to_string(), Some(assertion)))
            }
        }?;
        let key = key.ok_or_else(|| invalid("its key is not one that may sign this"))?;
        let signature =
            Signature { key: key.fingerprint.clone(), kind: key.kind, statement, value, assertion };
        crate::verify(key, &signature).map(|()| signature)
    }
}

/// It may hold a secret.
impl fmt::Debug for Offer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Offer").finish_non_exhaustive()
    }
}
