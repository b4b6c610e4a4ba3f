//! An event as it is stored, with its payload still encoded: its columns and its hash.

use std::borrow::Cow;

use gate_log_core::{Attribution, BlobHash, ChainId, EventKind, Hash, Stamp, Timestamp};
use rusqlite::{Connection, params};
use uuid::Uuid;

use crate::{
    blob,
    db::Cached,
    error::{LogError, Result},
    limits,
};

const CHAIN_DOMAIN: &[u8] = b"gate.chain.v1\0";
const EVENT_DOMAIN: &[u8] = b"gate.event.v1\0";
/// Shorter replies are stored as they are, which is quicker to write and to verify.
const COMPRESS_REPLIES_FROM: usize = 2048;

/// What the log remembers of a command, so that a retry can be answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    pub key: String,
    /// Tells a retry from another request under the same key.
    pub request: Hash,
    pub state: ReceiptState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReceiptState {
    /// A slow command has begun.
    Claimed,
    Replied(Vec<u8>),
    /// A slow command ended with no reply, and may be tried again.
    Released,
}

impl ReceiptState {
    pub(crate) fn parts(&self) -> (&'static str, Option<&[u8]>) {
        match self {
            Self::Claimed => ("claimed", None),
            Self::Replied(reply) => ("replied", Some(reply)),
            Self::Released => ("released", None),
        }
    }

    pub(crate) fn from_parts(name: &str, reply: Option<Vec<u8>>) -> Option<Self> {
        match (name, reply) {
            ("claimed", None) => Some(Self::Claimed),
            ("replied", Some(reply)) => Some(Self::Replied(reply)),
            ("released", None) => Some(Self::Released),
            _ => None,
        }
    }
}

/// Everything that an event's hash covers, but for its chain and its predecessor.
pub struct Record<'a> {
    pub sequence: u64,
    pub kind: Cow<'a, str>,
    pub version: u16,
    /// Type, id, client and proof.
    pub actor: [Cow<'a, str>; 4],
    pub time: i64,
    pub correlation: Cow<'a, str>,
    pub causation: Option<u64>,
    pub receipt: Option<Receipt>,
    pub blobs: Vec<BlobHash>,
    pub payload: Cow<'a, [u8]>,
    pub originals: Originals,
}

/// The hashes that the chain covers, for content that has since been masked.
#[derive(Clone, Copy, Default)]
pub struct Originals {
    pub payload: Option<Hash>,
    pub reply: Option<Hash>,
}

/// What a chain's first event has in place of a previous hash.
pub fn origin(chain: Uuid) -> Hash {
    Hash::of(&[CHAIN_DOMAIN, chain.as_bytes()].concat())
}

/// The bytes that an event's hash is taken of, with the previous hash left to fill in.
#[derive(Clone, Default)]
pub struct Preimage(Vec<u8>);

impl Preimage {
    pub fn fill(&mut self, chain: Uuid, record: &Record<'_>) {
        self.0.clear();
        self.bytes(EVENT_DOMAIN);
        self.bytes(&[0; 32]);
        self.bytes(chain.as_bytes());
        self.bytes(&record.sequence.to_be_bytes());
        self.text(&record.kind);
        self.bytes(&record.version.to_be_bytes());
        record.actor.iter().for_each(|field| self.text(field));
        self.bytes(&record.time.to_be_bytes());
        self.text(&record.correlation);
        self.bytes(&record.causation.unwrap_or(0).to_be_bytes());
        match &record.receipt {
            None => self.text(""),
            Some(receipt) => {
                let (state, reply) = receipt.state.parts();
                self.text(state);
                self.text(&receipt.key);
                self.bytes(&receipt.request.0);
                if let Some(reply) = reply {
                    self.bytes(&record.originals.reply.unwrap_or_else(|| Hash::of(reply)).0);
                }
            }
        }
        self.bytes(&(record.blobs.len() as u32).to_be_bytes());
        record.blobs.iter().for_each(|blob| self.bytes(&blob.0.0));
        self.bytes(&record.originals.payload.unwrap_or_else(|| Hash::of(&record.payload)).0);
    }

    pub fn hash_after(&mut self, previous: Hash) -> Hash {
        self.0[EVENT_DOMAIN.len()..][..32].copy_from_slice(&previous.0);
        Hash::of(&self.0)
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// [`Record::check`] has made sure that the length fits.
    fn text(&mut self, text: &str) {
        self.bytes(&(text.len() as u16).to_be_bytes());
        self.bytes(text.as_bytes());
    }
}

impl Record<'static> {
    pub fn new(sequence: u64, kind: EventKind, stamp: &Stamp, payload: Vec<u8>) -> Self {
        let Attribution { kind: actor_kind, id, client, proof } = stamp.actor.clone();
        Self {
            sequence,
            kind: kind.name.into(),
            version: kind.version,
            actor: [actor_kind, id, client, proof].map(Cow::Owned),
            time: stamp.time.0,
            correlation: stamp.correlation.clone().into(),
            causation: stamp.causation,
            receipt: None,
            blobs: Vec::new(),
            payload: payload.into(),
            originals: Originals::default(),
        }
    }
}

impl<'a> Record<'a> {
    /// Refuses what is over a limit, or could share its hash with another record.
    pub fn check(&self) -> Result<()> {
        let text = |what, text: &str| limits::check(what, text.len(), limits::TEXT_BYTES);
        text("an event type's size in bytes", &self.kind)?;
        self.actor.iter().try_for_each(|field| text("an actor field's size in bytes", field))?;
        text("a correlation id's size in bytes", &self.correlation)?;
        if let Some(receipt) = &self.receipt {
            text("an idempotency key's size in bytes", &receipt.key)?;
            let reply = receipt.state.parts().1.unwrap_or_default();
            limits::check("a reply's size in bytes", reply.len(), limits::REPLY_BYTES)?;
        }
        limits::check("an event's size in bytes", self.payload.len(), limits::PAYLOAD_BYTES)?;
        limits::check("an event's number of blobs", self.blobs.len(), limits::BLOBS_PER_EVENT)?;
        match self.causation {
            Some(cause) if !(1..self.sequence).contains(&cause) => {
                Err(LogError::Misuse(format!("causation {cause} is not an earlier event")))
            }
            _ => Ok(()),
        }
    }

    /// [`Self::check`] for a record that was read, which is not the calling program's fault.
    pub fn check_found(&self) -> Result<(), String> {
        self.check().map_err(|error| match error {
            LogError::Misuse(what) => what,
            other => other.to_string(),
        })
    }

    pub fn hash(&self, chain: Uuid, previous: Hash) -> Hash {
        let mut preimage = Preimage(Vec::with_capacity(512));
        preimage.fill(chain, self);
        preimage.hash_after(previous)
    }

    pub fn reply(&self) -> Option<&[u8]> {
        self.receipt.as_ref()?.state.parts().1
    }

    pub fn actor_id(&self) -> &str {
        &self.actor[1]
    }

    pub fn stamp(&self) -> Stamp {
        let [kind, id, client, proof] = self.actor.each_ref().map(|field| String::from(&**field));
        Stamp {
            actor: Attribution { kind, id, client, proof },
            time: Timestamp(self.time),
            correlation: String::from(&*self.correlation),
            causation: self.causation,
        }
    }

    /// Stores this as the chain's next event. A trigger advances the head. `OR FAIL` spares
    /// SQLite a statement journal: after a failure the whole write is undone anyway.
    pub fn insert(&self, db: &Connection, chain: ChainId, hash: Hash) -> Result<()> {
        let receipt = self.receipt.as_ref();
        let (state, reply) = receipt.map(|receipt| receipt.state.parts()).unzip();
        let reply = reply.flatten();
        let compressed =
            reply.filter(|reply| reply.len() >= COMPRESS_REPLIES_FROM).and_then(blob::compress);
        let blobs: Vec<u8> = self.blobs.iter().flat_map(|blob| blob.0.0).collect();
        db.run(
            "INSERT OR FAIL INTO events VALUES (NULL, ?,?,?,?,?, ?,?,?,?, ?,?,?, ?,?,?,?, ?,?,?)",
            params![
                chain.0,
                self.sequence,
                hash.0,
                self.kind,
                self.version,
                self.actor[0],
                self.actor[1],
                self.actor[2],
                self.actor[3],
                self.time,
                self.correlation,
                self.causation,
                receipt.map(|receipt| &receipt.key),
                receipt.map(|receipt| receipt.request.0),
                state,
                compressed.as_ref().and(reply).map(<[u8]>::len),
                Some(blobs).filter(|blobs| !blobs.is_empty()),
                &*self.payload,
                compressed.as_deref().or(reply),
            ],
        )
    }
}
