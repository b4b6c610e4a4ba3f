//! Signatures on a chain's head.

use gate_attest::KeyId;
use gate_schema::events::{CheckpointSigned, RestoreRecorded, SignerEnrolled};

use super::{Narrator, Tone, Words, count, story};

impl Narrator<'_> {
    pub(super) fn signer_enrolled(&self, event: &SignerEnrolled) -> Words {
        self.noted(format!("enrolled the installation key {}", KeyId::of(&event.key)))
    }

    pub(super) fn checkpoint_signed(&self, event: &CheckpointSigned) -> Words {
        let key = KeyId::of(&event.key);
        self.noted(format!("had the log signed through sequence {}, by key {key}", event.sequence))
    }

    pub(super) fn restore_recorded(&self, event: &RestoreRecorded) -> Words {
        let lost = match &event.lost[..] {
            [] => String::new(),
            [head] => format!(", giving up a history that had reached sequence {}", head.sequence),
            heads => {
                format!(", giving up the later history of {}", count(heads.len(), "chain"))
            }
        };
        story(Tone::Warning, format!("{} restored a backup{lost}.", self.who()))
    }
}
