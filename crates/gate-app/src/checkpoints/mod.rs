//! Signing each chain's head, and checking the log against those signatures.

mod kept;
mod restore;
mod sign;
mod signer;
mod trailer;
mod verify;

use gate_attest::{Checkpoint, KeyId};
use gate_log::{EventQuery, Snapshot, StoredEvent};
use gate_log_core::ChainId;
use gate_schema::{
    Error, Event, Result,
    events::{ChainHead, InstallationKey},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use restore::{Restored, SetAside};
pub(crate) use sign::{after_commit, before_commit, is_weighty};
pub(crate) use trailer::trailer;
pub use verify::{ChainFindings, Findings, Witnesses, check};

use crate::{
    Caller, Engine, Explain,
    catalogue::{Access, Call, Method, NoInput, Operation, Reply, Scope},
};

pub(crate) fn operations() -> Vec<Operation> {
    let operations = [
        Operation::write(
            "checkpoint_sign",
            "Sign the head of every chain now, and give checkpoints to keep elsewhere.",
            sign_all,
        )
        .route(Method::Post, "/checkpoints", 201),
        Operation::read(
            "checkpoint_key",
            "Read the public key that signs this installation's checkpoints and attestations.",
            public_key,
        )
        .route(Method::Get, "/checkpoints/key", 200),
    ];
    operations.map(|each| each.scope(Scope::Installation).open_to(Access::Agent)).into()
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SignedHeads {
    /// The installation's first.
    pub checkpoints: Vec<Checkpoint>,
}

fn sign_all(call: &Call, _: NoInput) -> Result<Reply<SignedHeads>> {
    let signer = call.engine.signer()?;
    call.commit(|writer| {
        let mut checkpoints = Vec::new();
        for chain in writer.transaction.chains().explain()? {
            // The installation's chain is about to get this command's receipt.
            let standing = sign::at_head(writer.transaction, &chain)?
                .filter(|last| last.key == signer.key() && chain.id != ChainId::INSTALLATION);
            checkpoints.push(standing.map_or_else(|| sign::sign(writer, &signer, chain.id), Ok)?);
        }
        Ok(SignedHeads { checkpoints })
    })
}

impl Engine {
    /// For events that were appended by the log itself, and not through a [`Writer`](crate::Writer).
    pub(crate) fn sign_heads(&self, caller: &Caller) -> Result<()> {
        let signer = self.signer()?;
        self.write(caller, |writer| {
            for chain in writer.transaction.chains().explain()? {
                if sign::at_head(writer.transaction, &chain)?.is_none() {
                    sign::sign_as_gate(writer, &signer, chain.id)?;
                }
            }
            Ok(())
        })
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstallationKeyView {
    pub key: InstallationKey,
    pub key_id: KeyId,
    pub pem: String,
}

fn public_key(call: &Call, _: NoInput) -> Result<InstallationKeyView> {
    let key = call.engine.signer()?.key();
    let pem = gate_attest::public_pem(&key).map_err(Error::internal)?;
    Ok(InstallationKeyView { key, key_id: KeyId::of(&key), pem })
}

pub(crate) fn event_at(
    snapshot: &Snapshot<Event>,
    chain: ChainId,
    sequence: u64,
) -> Result<Option<StoredEvent<Event>>> {
    let query = EventQuery { chain: Some(chain), after: sequence.saturating_sub(1), limit: 1 };
    Ok(snapshot.events(&query).explain()?.pop().filter(|found| found.sequence == sequence))
}

fn head_of(chain: &gate_log::Chain) -> ChainHead {
    ChainHead { chain: chain.uuid, sequence: chain.head_sequence, hash: chain.head_hash }
}

/// How a log falls short of a head that it is known to have had.
#[derive(Clone, Copy)]
enum Shortfall {
    NoChain,
    EndsAt(u64),
    OtherHash,
}

impl Shortfall {
    /// `chains` are the snapshot's.
    fn of(
        snapshot: &Snapshot<Event>,
        chains: &[gate_log::Chain],
        head: ChainHead,
    ) -> Result<Option<Self>> {
        let Some(chain) = chains.iter().find(|chain| chain.uuid == head.chain) else {
            return Ok(Some(Self::NoChain));
        };
        Ok(match event_at(snapshot, chain.id, head.sequence)? {
            Some(event) => (event.hash != head.hash).then_some(Self::OtherHash),
            None => Some(Self::EndsAt(chain.head_sequence.min(head.sequence.saturating_sub(1)))),
        })
    }

    /// `witness` is what knows of `head`.
    fn tell(self, witness: &str, head: ChainHead) -> String {
        let ChainHead { chain, sequence, .. } = head;
        match self {
            Self::NoChain => format!(
                "{witness} names chain {chain}, which the log lacks: the database was swapped for \
                 an older copy, or for another"
            ),
            Self::EndsAt(end) => format!(
                "the log ends at sequence {end}, but {witness} names sequence {sequence}: its tail \
                 was cut off, or the database was swapped for an older copy"
            ),
            Self::OtherHash => format!(
                "{witness} names another hash for sequence {sequence}: the history up to there was \
                 rewritten, or went on from an older copy"
            ),
        }
    }
}
