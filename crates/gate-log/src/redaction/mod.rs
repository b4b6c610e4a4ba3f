//! Masking stored content, under an event that declares it. No event's hash changes.

mod declared;
mod mask;
mod raw;
mod scrub;
pub mod table;

use std::fmt;

use gate_log_core::{
    Attribution, ByteRange, ChainId, ContentPart, Event, MASK, REDACTION, Replacement, Stamp,
    Timestamp, encode,
};
use rusqlite::Connection;

pub use self::{
    declared::Declared,
    mask::{Masks, Target},
    raw::RawEvent,
};
use crate::{
    Store,
    db::clamp,
    error::{LogError, Result},
    event_row, events,
    record::Record,
};

/// One redaction event, as an audit shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redaction {
    /// `None` in an export.
    pub chain: Option<ChainId>,
    pub sequence: u64,
    pub stamp: Stamp,
    /// The sequence and the type of each event whose payload it masked.
    pub payloads: Vec<(u64, String)>,
    /// The events whose replies it masked.
    pub replies: Vec<u64>,
    pub blobs: u64,
}

impl Redaction {
    pub(crate) fn new(
        chain: Option<ChainId>,
        record: &Record<'_>,
        replacements: &[Replacement],
        type_of: impl Fn(u64) -> Result<Option<String>>,
    ) -> Result<Self> {
        let of = |part| replacements.iter().filter(move |it| it.part == part).map(|it| it.sequence);
        let typed = |sequence| Ok((sequence, type_of(sequence)?.unwrap_or_default()));
        Ok(Self {
            chain,
            sequence: record.sequence,
            stamp: record.stamp(),
            payloads: of(ContentPart::Payload).map(typed).collect::<Result<_>>()?,
            replies: of(ContentPart::Reply).collect(),
            blobs: of(ContentPart::Blob).count() as u64,
        })
    }
}

impl fmt::Display for Redaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(chain) = self.chain {
            write!(f, "chain {chain}, ")?;
        }
        let payloads = self.payloads.iter().map(|(at, kind)| format!("payload {at} ({kind})"));
        let replies = self.replies.iter().map(|at| format!("reply {at}"));
        let blobs = match self.blobs {
            0 => None,
            1 => Some("1 blob".to_owned()),
            blobs => Some(format!("{blobs} blobs")),
        };
        let masked = payloads.chain(replies).chain(blobs).collect::<Vec<_>>().join(", ");
        write!(f, "sequence {}: {} masked {masked}", self.sequence, self.stamp.actor.id)
    }
}

impl Store {
    /// Oldest first.
    pub fn redactions(&self, chain: ChainId) -> Result<Vec<Redaction>> {
        let db = self.frozen_reader()?;
        list(&db, chain, &table::of_chain(&db, chain)?)
    }

    /// The sequence of a chain's latest redaction, or 0. Whatever is kept of the chain's content
    /// outside the log is good only while this stays the same.
    pub fn last_redaction(&self, chain: ChainId) -> Result<u64> {
        table::last(&*self.reader()?, chain)
    }
}

pub fn list(db: &Connection, chain: ChainId, declared: &Declared) -> Result<Vec<Redaction>> {
    let type_of =
        |sequence| stored(db, chain, sequence, |record| Ok(Some(record.kind.to_string())));
    let show = |(sequence, replacements)| {
        stored(db, chain, sequence, |it| Redaction::new(Some(chain), it, replacements, type_of))
    };
    declared.events().map(show).collect()
}

/// Refuses a chain in which a redaction has masked what `E` protects.
pub fn vet_chain<E: Event>(db: &Connection, chain: ChainId) -> Result<()> {
    for replacement in table::of_chain(db, chain)?.payloads() {
        let sequence = replacement.sequence;
        if let Some(what) = stored(db, chain, sequence, |record| vet::<E>(record, replacement))? {
            return Err(LogError::Corrupt(format!("chain {chain}, event {sequence}: {what}")));
        }
    }
    Ok(())
}

/// Says why a payload may not be masked in these places, if it may not. It needs no original:
/// filling them in two ways shows which fields they lie in.
pub fn vet<E: Event>(record: &Record<'_>, replacement: &Replacement) -> Result<Option<String>> {
    let kind = events::known_kind::<E>(&record.kind, record.version)?;
    let filled = |byte| ByteRange::fill(&replacement.ranges, &record.payload, byte);
    let protected = match (filled(b'#'), filled(MASK)) {
        (Some(one), Some(other)) if kind.name != REDACTION.name => {
            event_of::<E>(std::slice::from_ref(replacement))?.protects(kind, &one, &other)
        }
        _ => Some("the payload".to_owned()),
    };
    Ok(protected.map(|what| format!("a redaction may not mask {what} of {}", kind.name)))
}

/// For a redaction that the log repeats in a chain, of what was erased in another.
pub fn own_stamp(time: Timestamp) -> Stamp {
    let [kind, id, client, proof] = ["system", "log", "gate", "local"].map(String::from);
    let actor = Attribution { kind, id, client, proof };
    Stamp { actor, time, correlation: "redaction".to_owned(), causation: None }
}

fn event_of<E: Event>(replacements: &[Replacement]) -> Result<E> {
    let event =
        encode(replacements).and_then(|it| E::decode(REDACTION.name, REDACTION.version, &it));
    event.ok().filter(|event| event.replacements() == replacements).ok_or_else(|| {
        LogError::Misuse(format!("this program's events have no proper {}", REDACTION.name))
    })
}

fn stored<T>(
    db: &Connection,
    chain: ChainId,
    sequence: u64,
    mut read: impl FnMut(&Record<'_>) -> Result<T>,
) -> Result<T> {
    let mut found = None;
    event_row::each(db, "chain = ? AND sequence = ?", (chain.0, clamp(sequence)), |row| {
        found = Some(read(&row.record().map_err(row.damaged())?)?);
        Ok(())
    })?;
    found.ok_or_else(|| LogError::Corrupt(format!("chain {chain} lacks event {sequence}")))
}
