//! Reviewers' WebAuthn and SSH signatures: what is signed, and how it is checked, offline.

mod history;
mod offer;
mod recovery;
pub mod software;
pub mod ssh;
pub mod statement;
pub mod webauthn;

use gate_schema::events::{KeyKind, ReviewerKey, Signature};

pub use history::{Checker, Finding, Flaw, KeySpan, Report, is_recovery};
pub use offer::Offer;
pub use recovery::RecoveryKey;

const MIN_RSA_BITS: u32 = 2048;

/// Why a key or a signature is refused, as a clause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(String);

fn invalid(why: impl Into<String>) -> Invalid {
    Invalid(why.into())
}

fn require(holds: bool, otherwise: &str) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(invalid(otherwise)) }
}

/// Checks that `key` signed the statement that `signature` holds.
pub fn verify(key: &ReviewerKey, signature: &Signature) -> Result<(), Invalid> {
    validate(key)?;
    require(
        (&signature.key, signature.kind) == (&key.fingerprint, key.kind),
        "it is another key's",
    )?;
    match key.kind {
        KeyKind::Passkey => webauthn::verify(key, signature),
        KeyKind::Ssh | KeyKind::Recovery => ssh::verify(key, signature),
    }
}

/// People compare fingerprints, so one that is read from a log is never taken on trust.
fn validate(key: &ReviewerKey) -> Result<(), Invalid> {
    let fingerprint = match key.kind {
        KeyKind::Passkey => webauthn::fingerprint(&key.public_key)?,
        KeyKind::Ssh | KeyKind::Recovery => ssh::key(&key.public_key)?.fingerprint,
    };
    require(fingerprint == key.fingerprint, "the key does not have the fingerprint that it claims")
}
