//! What the log records about an event besides its payload.

use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// A chain's local alias. It is not hashed, and differs between stores: a chain's identity is
/// its UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChainId(pub u32);

impl ChainId {
    /// The chain that every store has from the start.
    pub const INSTALLATION: Self = Self(0);
}

impl std::fmt::Display for ChainId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// Who caused an event. The log hashes these words and gives them no meaning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attribution {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: String,
    /// The program through which the actor spoke.
    pub client: String,
    /// How the actor proved who it is.
    pub proof: String,
}

/// The part of the envelope that the writer of an event chooses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub actor: Attribution,
    pub time: Timestamp,
    /// Shared by all events of one request.
    pub correlation: String,
    /// The sequence, in the same chain, of the event that led to this one.
    pub causation: Option<u64>,
}

/// An event as a projection sees it. The chain and the global position are left out, so that no
/// projection can depend on a local alias or on the order between chains.
#[derive(Debug)]
pub struct Recorded<'a, E> {
    /// From 1 in each chain, without gaps.
    pub sequence: u64,
    pub stamp: &'a Stamp,
    pub event: &'a E,
}
