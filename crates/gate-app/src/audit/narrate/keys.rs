//! Reviewers' signing keys, and what they signed.

use gate_projection_keys::Keys;
use gate_schema::events::{
    ActionSigned, Fingerprint, KeyEnrolled, KeyKind, KeyRevoked, ReviewerKey,
};

use super::{Narrator, Words, quote};

impl Narrator<'_> {
    pub(super) fn key_enrolled(&self, KeyEnrolled { key, .. }: &KeyEnrolled) -> Words {
        self.did(format!("enrolled {}, {}", named(key), key.fingerprint))
    }

    pub(super) fn key_revoked(&self, event: &KeyRevoked) -> Words {
        self.did(format!("revoked {}", self.signing_key(&event.fingerprint)))
    }

    pub(super) fn action_signed(&self, event: &ActionSigned) -> Words {
        self.did(format!("signed the next change with {}", self.signing_key(&event.signature.key)))
    }

    pub(super) fn signing_key(&self, fingerprint: &Fingerprint) -> String {
        let enrolled = Keys(self.state.0).get(fingerprint).ok().flatten();
        enrolled.map_or_else(|| format!("the key {fingerprint}"), |enrolled| named(&enrolled.key))
    }
}

fn named(key: &ReviewerKey) -> String {
    match key.kind {
        KeyKind::Recovery => "the recovery key".to_owned(),
        kind => format!("the {} {}", kind.noun(), quote(&key.name)),
    }
}
