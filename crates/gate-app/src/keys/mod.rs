//! Reviewers' passkeys and SSH keys.

mod check;
mod guard;
mod ops;

use gate_projection_keys::Keys;
use gate_schema::{Error, ErrorCode, Result};
use gate_signature::{Invalid, Offer, statement::Before, webauthn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use check::{check, faults};
pub use guard::Demand;
pub(crate) use guard::guard;
pub(crate) use ops::operations;
pub use ops::{KeyList, KeyView, Prepared};

use crate::views::View;

/// What a caller sent to prove a person's consent.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Presented {
    /// Of the statement that SIGNATURE_REQUIRED gave for this same request.
    pub signature: Option<Offer>,
}

/// A statement, with what each kind of key needs in order to sign it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Signable {
    /// An SSH key signs exactly these bytes.
    pub statement: String,
    /// For `ssh-keygen -Y sign -n`.
    pub namespace: String,
    /// For a passkey: the statement's SHA-256, in base64url.
    pub challenge: String,
    pub rp_id: String,
}

impl From<String> for Signable {
    fn from(statement: String) -> Self {
        Self {
            namespace: gate_signature::ssh::NAMESPACE.to_owned(),
            challenge: webauthn::challenge(&statement),
            rp_id: webauthn::RELYING_PARTY.to_owned(),
            statement,
        }
    }
}

/// Writes a statement about the project as it now stands.
fn statement(view: View, write: impl FnOnce(Before) -> String) -> Result<String> {
    let (project, keys) = (view.state.project()?, Keys(view.state.0));
    let tally = keys.tally()?;
    Ok(write(Before {
        chain: view.chain()?.uuid,
        name: &project.name,
        last_statement: tally.last_statement,
        enrolments: tally.enrolments,
        policy: &project.policy,
        graph: &view.state.timeline().graph()?,
        keys: &keys.active()?,
    }))
}

fn refusal(what: &str, why: &Invalid) -> Error {
    Error::new(ErrorCode::SignatureInvalid, format!("The {what} is refused: {why}."))
}
