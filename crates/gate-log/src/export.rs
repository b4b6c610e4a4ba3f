//! One chain as a file of JSON lines.

use std::{
    collections::BTreeSet,
    io::{BufWriter, Write},
    path::Path,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use gate_log_core::{Attribution, BlobHash, ChainId, Hash};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    Chain, Receipt, ReceiptState, Store, blob, chain,
    error::{LogError, Result},
    event_row, files,
    record::{self, Originals, Record},
    redaction::{Declared, table},
};

pub const FORMAT: &str = "gate-log";
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Line {
    Header(Header),
    Blob { hash: BlobHash, content: Base64 },
    Event(Box<EventLine>),
    Trailer { blobs: u64, events: u64, head: Hash },
}

/// Unknown fields are let through, so that a later version is refused for being later.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u32,
    pub chain: Uuid,
    pub installation: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EventLine {
    sequence: u64,
    #[serde(rename = "type")]
    kind: String,
    version: u16,
    #[serde(with = "ActorLine")]
    actor: Attribution,
    time: i64,
    correlation: String,
    causation: Option<u64>,
    receipt: Option<ReceiptLine>,
    blobs: Vec<BlobHash>,
    payload: Base64,
    pub hash: Hash,
}

/// Refuses added fields, which no hash would cover.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Attribution", deny_unknown_fields)]
struct ActorLine {
    #[serde(rename = "type")]
    kind: String,
    id: String,
    client: String,
    proof: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ReceiptLine {
    key: String,
    request: Hash,
    state: String,
    reply: Option<Base64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Base64(pub Vec<u8>);

impl From<Base64> for String {
    fn from(bytes: Base64) -> Self {
        STANDARD.encode(bytes.0)
    }
}

impl TryFrom<String> for Base64 {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        STANDARD.decode(text).map(Self).map_err(|error| format!("bad base64: {error}"))
    }
}

impl EventLine {
    fn new(record: Record<'_>, hash: Hash) -> Self {
        let stamp = record.stamp();
        let receipt = record.receipt.map(|Receipt { key, request, state }| {
            let (state, reply) = state.parts();
            let reply = reply.map(|reply| Base64(reply.to_vec()));
            ReceiptLine { key, request, state: state.to_owned(), reply }
        });
        Self {
            sequence: record.sequence,
            kind: record.kind.into_owned(),
            version: record.version,
            actor: stamp.actor,
            time: record.time,
            correlation: stamp.correlation,
            causation: record.causation,
            receipt,
            blobs: record.blobs,
            payload: Base64(record.payload.into_owned()),
            hash,
        }
    }

    pub fn into_record(self) -> Result<Record<'static>, String> {
        let receipt = self.receipt.map(|ReceiptLine { key, request, state, reply }| {
            ReceiptState::from_parts(&state, reply.map(|reply| reply.0))
                .map(|state| Receipt { key, request, state })
                .ok_or("the receipt's state and reply disagree")
        });
        let Attribution { kind, id, client, proof } = self.actor;
        let record = Record {
            sequence: self.sequence,
            kind: self.kind.into(),
            version: self.version,
            actor: [kind, id, client, proof].map(Into::into),
            time: self.time,
            correlation: self.correlation.into(),
            causation: self.causation,
            receipt: receipt.transpose()?,
            blobs: self.blobs,
            payload: self.payload.0.into(),
            originals: Originals::default(),
        };
        record.check_found()?;
        Ok(record)
    }
}

impl Store {
    /// Writes a chain and the blobs that it names to a new file, and returns the chain as it was
    /// written. The same chain always gives the same bytes. A damaged chain is refused.
    pub fn export(&self, id: ChainId, target: &Path) -> Result<Chain> {
        let db = self.frozen_reader()?;
        let chain = chain::require(&db, id)?;
        files::create_new(target, |draft| {
            let declared = table::of_chain(&db, id)?;
            let blobs = verified_blob_names(&db, chain, &declared)?;
            let mut out = BufWriter::new(draft.as_file());
            let mut write = |line: Line| {
                (serde_json::to_writer(&mut out, &line).map_err(Into::into))
                    .and_then(|()| out.write_all(b"\n"))
                    .map_err(LogError::writing(target))
            };
            write(Line::Header(Header {
                format: FORMAT.to_owned(),
                version: VERSION,
                chain: chain.uuid,
                installation: id == ChainId::INSTALLATION,
            }))?;
            for &hash in &blobs {
                let content = blob::get(&db, hash)?.ok_or(LogError::MissingBlob(hash))?;
                declared.check_blob(hash, &content).map_err(LogError::Corrupt)?;
                write(Line::Blob { hash, content: Base64(content) })?;
            }
            each_record(&db, id, |record, hash| {
                write(Line::Event(Box::new(EventLine::new(record, hash))))
            })?;
            let (events, head) = (chain.head_sequence, chain.head_hash);
            write(Line::Trailer { blobs: blobs.len() as u64, events, head })?;
            out.flush().map_err(LogError::writing(target))?;
            Ok(chain)
        })
    }
}

/// The blobs that a chain names, having checked that its events hash to its head.
fn verified_blob_names(
    db: &Connection,
    chain: Chain,
    declared: &Declared,
) -> Result<BTreeSet<BlobHash>> {
    let broken = |at| LogError::Corrupt(format!("chain {} is broken at event {at}", chain.id));
    let (mut blobs, mut sequence, mut previous) = (BTreeSet::new(), 0, record::origin(chain.uuid));
    each_record(db, chain.id, |mut record, hash| {
        sequence += 1;
        if declared.check_event(&mut record).is_err() || record.hash(chain.uuid, previous) != hash {
            return Err(broken(sequence));
        }
        previous = hash;
        blobs.extend(record.blobs);
        Ok(())
    })?;
    if (sequence, previous) != (chain.head_sequence, chain.head_hash) || declared.last() > sequence
    {
        return Err(broken(chain.head_sequence));
    }
    Ok(blobs)
}

fn each_record(
    db: &Connection,
    chain: ChainId,
    mut visit: impl FnMut(Record<'_>, Hash) -> Result<()>,
) -> Result<()> {
    event_row::each(db, "chain = ? ORDER BY sequence", [chain.0], |row| {
        visit(row.record().map_err(row.damaged())?, row.hash().map_err(row.damaged())?)
    })
}
