//! Reviewers' signing keys, and what they signed.

use gate_schema::events::{ActionSigned, KeyEnrolled, KeyRevoked};

use super::{Narrator, Words};

impl Narrator<'_> {
    pub(super) fn key_enrolled(&self, _event: &KeyEnrolled) -> Words {
        self.did("TODO".into())
    }

    pub(super) fn key_revoked(&self, _event: &KeyRevoked) -> Words {
        self.did("TODO".into())
    }

    pub(super) fn action_signed(&self, _event: &ActionSigned) -> Words {
        self.did("TODO".into())
    }
}
