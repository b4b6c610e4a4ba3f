//! A signed statement of where a chain stood.

use gate_schema::{
    Hash, Timestamp,
    events::{ChainHead, CheckpointSigned, InstallationKey, InstallationSignature},
    words,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Signer, key};

const DOMAIN: &[u8] = b"gate.checkpoint.v1\0";

words! {
    pub enum CheckpointFormat {
        V1 = "gate-checkpoint-v1",
    }
}

/// A checkpoint as it is kept outside its chain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    pub format: CheckpointFormat,
    pub chain: Uuid,
    pub sequence: u64,
    pub hash: Hash,
    pub time: Timestamp,
    pub key: InstallationKey,
    pub signature: InstallationSignature,
}

impl Checkpoint {
    pub fn sign(signer: &Signer, head: ChainHead, time: Timestamp) -> CheckpointSigned {
        let signature = signer.sign(&message(head, time));
        CheckpointSigned { sequence: head.sequence, hash: head.hash, key: signer.key(), signature }
    }

    /// `time` is that of the event's envelope.
    pub fn of(chain: Uuid, event: &CheckpointSigned, time: Timestamp) -> Self {
        let &CheckpointSigned { sequence, hash, key, signature } = event;
        Self { format: CheckpointFormat::V1, chain, sequence, hash, time, key, signature }
    }

    pub fn head(&self) -> ChainHead {
        ChainHead { chain: self.chain, sequence: self.sequence, hash: self.hash }
    }

    /// Whether its own key signed it. Whether to trust that key is another matter.
    pub fn is_genuine(&self) -> bool {
        key::verifies(&self.key, &message(self.head(), self.time), &self.signature.0)
    }
}

fn message(head: ChainHead, time: Timestamp) -> Vec<u8> {
    let (sequence, time) = (head.sequence.to_be_bytes(), time.0.to_be_bytes());
    [DOMAIN, head.chain.as_bytes(), &sequence, &head.hash.0, &time].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_covers_every_field() {
        let head = ChainHead { chain: Uuid::from_u128(1), sequence: 7, hash: Hash::of(b"head") };
        let signed = Checkpoint::sign(&Signer::from_seed(&[1; 32]), head, Timestamp(5));
        let genuine = Checkpoint::of(head.chain, &signed, Timestamp(5));
        assert!(genuine.is_genuine());
        let changes: [fn(&mut Checkpoint); 5] = [
            |it| it.chain = Uuid::from_u128(2),
            |it| it.sequence += 1,
            |it| it.hash = Hash::of(b"other"),
            |it| it.time = Timestamp(6),
            |it| it.key = Signer::from_seed(&[2; 32]).key(),
        ];
        for change in changes {
            let mut changed = genuine.clone();
            change(&mut changed);
            assert!(!changed.is_genuine(), "{changed:?}");
        }
    }
}
