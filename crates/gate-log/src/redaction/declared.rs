//! One chain's replacements, and the rules that they and their content must keep.

use std::collections::BTreeMap;

use gate_log_core::{BlobHash, ByteRange, ContentPart, Hash, REDACTION, Replacement, encode};

use crate::record::Record;

/// It is gathered ahead of the events, and proved when they have all passed [`Self::check_event`].
#[derive(Default)]
pub struct Declared {
    /// By the sequence of the event that declares them.
    events: BTreeMap<u64, Vec<Replacement>>,
    /// The latest for each piece of content.
    in_events: BTreeMap<(u64, ContentPart), Replacement>,
    blobs: BTreeMap<BlobHash, Replacement>,
    /// The rule that an event's replacements break.
    faults: BTreeMap<u64, &'static str>,
}

impl Declared {
    pub const NONE: &'static Self = &Self {
        events: BTreeMap::new(),
        in_events: BTreeMap::new(),
        blobs: BTreeMap::new(),
        faults: BTreeMap::new(),
    };

    /// In the order in which they are declared.
    pub fn add(&mut self, declared_in: u64, new: Replacement) {
        let (earlier, is_placed) = match new.part {
            ContentPart::Blob => {
                (self.blobs.insert(BlobHash(new.original), new.clone()), new.sequence == 0)
            }
            part => (
                self.in_events.insert((new.sequence, part), new.clone()),
                (1..declared_in).contains(&new.sequence),
            ),
        };
        let with = |other: &[ByteRange]| ByteRange::merged(new.ranges.iter().chain(other).copied());
        let fault = if !is_placed {
            Some("it masks an event that does not come before it")
        } else if new.ranges.is_empty() || with(&[]) != new.ranges {
            Some("its ranges are empty, touch or are out of order")
        } else {
            earlier
                .is_some_and(|it| it.original != new.original || with(&it.ranges) != new.ranges)
                .then_some("it undoes an earlier redaction")
        };
        self.faults.extend(fault.map(|fault| (declared_in, fault)));
        self.events.entry(declared_in).or_default().push(new);
    }

    /// The sequence of the last redaction, or 0.
    pub fn last(&self) -> u64 {
        self.events.keys().next_back().copied().unwrap_or(0)
    }

    pub fn by(&self, event: u64) -> Option<&[Replacement]> {
        self.events.get(&event).map(Vec::as_slice)
    }

    pub fn events(&self) -> impl Iterator<Item = (u64, &[Replacement])> {
        self.events.iter().map(|(sequence, replacements)| (*sequence, &replacements[..]))
    }

    pub fn of_event(&self, sequence: u64, part: ContentPart) -> Option<&Replacement> {
        self.in_events.get(&(sequence, part))
    }

    pub fn of_payload(&self, sequence: u64) -> Option<&Replacement> {
        self.of_event(sequence, ContentPart::Payload)
    }

    pub fn of_blob(&self, hash: BlobHash) -> Option<&Replacement> {
        self.blobs.get(&hash)
    }

    pub fn payloads(&self) -> impl Iterator<Item = &Replacement> {
        self.in_events.values().filter(|replacement| replacement.part == ContentPart::Payload)
    }

    pub fn blobs(&self) -> impl Iterator<Item = BlobHash> {
        self.blobs.keys().copied()
    }

    pub fn check_blob(&self, hash: BlobHash, content: &[u8]) -> Result<(), String> {
        match self.of_blob(hash) {
            Some(replacement) if replacement.describes(content) => Ok(()),
            Some(_) => Err(format!("blob {hash} is not what its redaction declares")),
            None if BlobHash::of(content) == hash => Ok(()),
            None => Err(format!("blob {hash} does not match its hash")),
        }
    }

    /// Checks a redaction against what was gathered, and masked content against its replacement.
    /// It leaves the record ready to be hashed.
    pub fn check_event(&self, record: &mut Record<'_>) -> Result<(), String> {
        let is_redaction = record.kind == REDACTION.name;
        if self.events.is_empty() && !is_redaction {
            return Ok(());
        }
        let gathered = self.by(record.sequence);
        if is_redaction || gathered.is_some() {
            let is_the_same = (is_redaction && record.version == REDACTION.version)
                && gathered.is_some_and(|it| encode(it).is_ok_and(|it| it == *record.payload))
                && self.of_payload(record.sequence).is_none();
            if !is_the_same {
                return Err("it is not the redaction that the replacements need".into());
            }
            if let Some(fault) = self.faults.get(&record.sequence) {
                return Err(format!("the redaction is not valid: {fault}"));
            }
        }
        let original = |part: ContentPart,
                        content: Option<&[u8]>|
         -> Result<Option<Hash>, String> {
            match self.of_event(record.sequence, part) {
                None => Ok(None),
                Some(it) if content.is_some_and(|content| it.describes(content)) => {
                    Ok(Some(it.original))
                }
                Some(_) => Err(format!("its {} is not what its redaction declares", part.as_str())),
            }
        };
        let payload = original(ContentPart::Payload, Some(&record.payload))?;
        let reply = original(ContentPart::Reply, record.reply())?;
        (record.originals.payload, record.originals.reply) = (payload, reply);
        Ok(())
    }
}
