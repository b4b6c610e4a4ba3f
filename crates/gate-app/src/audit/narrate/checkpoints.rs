//! Signatures on a chain's head.

use gate_schema::events::{CheckpointSigned, RestoreRecorded, SignerEnrolled};

use super::{Narrator, Words};

impl Narrator<'_> {
    pub(super) fn signer_enrolled(&self, _event: &SignerEnrolled) -> Words {
        self.did("TODO".into())
    }

    pub(super) fn checkpoint_signed(&self, _event: &CheckpointSigned) -> Words {
        self.did("TODO".into())
    }

    pub(super) fn restore_recorded(&self, _event: &RestoreRecorded) -> Words {
        self.did("TODO".into())
    }
}
