//! Finding a secret in the log, and deciding what of it may be masked.

use std::collections::{BTreeMap, BTreeSet};

use gate_log::{Blobs, Log, LogError, Masks, RawEvent, Target};
use gate_log_core::{ByteRange, ChainId, Event as _, MASK};
use gate_schema::{BlobHash, Event, ProjectId, Result, events::protected_field};
use gate_secrets::Secret;

use super::{Holder, Place, output, protect, terms};
use crate::Explain;

/// The bytes of each blob that are the secret's.
pub(super) type InBlobs = BTreeMap<BlobHash, Vec<ByteRange>>;

#[derive(Default)]
pub(super) struct Survey {
    pub masks: Masks,
    pub places: Vec<Place>,
    pub protected: Vec<Place>,
}

impl Survey {
    pub fn of(log: &Log<Event>, secret: &Secret) -> Result<Self> {
        let mut in_blobs = output::split_occurrences(log, secret).explain()?;
        let searched = log.each_blob(|hash, content| {
            if secret.is_in(content) {
                in_blobs.entry(hash).or_default().extend(with_terms(secret, content));
            }
        });
        searched.explain()?;

        let (mut survey, mut named) = (Self::default(), BTreeSet::<(BlobHash, ChainId)>::new());
        let searched = log.each_event(|raw| {
            survey.event(secret, raw);
            let mut blobs =
                raw.blobs.iter().filter_map(|hash| in_blobs.get_key_value(hash)).peekable();
            if blobs.peek().is_none() {
                return Ok(());
            }
            let event = decode(raw)?;
            for (&hash, found) in blobs.filter(|(hash, _)| named.insert((**hash, raw.chain))) {
                let file = protect::source_of(&event, hash).map(|path| secret.hide(path));
                let place = Place { detail: file, ..place(raw, Holder::Blob) };
                let protects = |_: &[u8], after: &[u8]| protect::in_blob(&event, hash, after);
                survey.add(secret, Target::Blob(hash), place, &log.get(hash)?, found, protects);
            }
            Ok(())
        });
        searched.explain()?;

        let named: BTreeSet<_> = named.into_iter().map(|(hash, _)| hash).collect();
        for (hash, found) in in_blobs.into_iter().filter(|(hash, _)| !named.contains(hash)) {
            let (project_id, sequence, event_type, detail) = Default::default();
            survey.places.push(Place {
                project_id,
                sequence,
                event_type,
                holder: Holder::Blob,
                detail,
            });
            survey.masks.insert(Target::Blob(hash), found);
        }
        Ok(survey)
    }

    fn event(&mut self, secret: &Secret, raw: &RawEvent<'_>) {
        for (name, _) in raw.envelope.iter().filter(|(_, text)| secret.is_in(text.as_bytes())) {
            self.protected.push(Place {
                detail: Some(format!("the {name}")),
                ..place(raw, Holder::Envelope)
            });
        }
        if secret.is_in(raw.payload) {
            let (target, found) =
                (Target::Payload(raw.chain, raw.sequence), ranges(secret, raw.payload));
            let protects =
                |before: &[u8], after: &[u8]| protected_field(raw.kind, raw.version, before, after);
            self.add(secret, target, place(raw, Holder::Payload), raw.payload, &found, protects);
        }
        if let Some(reply) = raw.reply.filter(|reply| secret.is_in(reply)) {
            let (target, found) =
                (Target::Reply(raw.chain, raw.sequence), with_terms(secret, reply));
            self.add(secret, target, place(raw, Holder::Reply), reply, &found, protect::in_reply);
        }
    }

    /// `protects` names what must not change, if it differs between two versions of the content.
    fn add(
        &mut self,
        secret: &Secret,
        target: Target,
        place: Place,
        content: &[u8],
        found: &[ByteRange],
        protects: impl Fn(&[u8], &[u8]) -> Option<String>,
    ) {
        let objection =
            |ranges: &[ByteRange]| protects(content, &ByteRange::fill(ranges, content, MASK)?);
        let mut found = ByteRange::merged(found.iter().copied());
        if let Some(field) = objection(&found) {
            self.protected.push(Place { detail: Some(secret.hide(&field)), ..place.clone() });
            found.retain(|range| objection(&[*range]).is_none());
        }
        if !found.is_empty() {
            self.places.push(place);
            self.masks.insert(target, found);
        }
    }
}

pub(super) fn decode(raw: &RawEvent<'_>) -> Result<Event, LogError> {
    Event::decode(raw.kind, raw.version, raw.payload).map_err(|error| match error {
        gate_log_core::CodecError::Unknown { .. } => LogError::UpgradeNeeded(error.to_string()),
        _ => LogError::Corrupt(format!("event {} of chain {}: {error}", raw.sequence, raw.chain)),
    })
}

fn ranges(secret: &Secret, content: &[u8]) -> Vec<ByteRange> {
    secret.find(content).into_iter().map(ByteRange::from).collect()
}

fn with_terms(secret: &Secret, content: &[u8]) -> Vec<ByteRange> {
    let terms = terms::in_reasons(secret, content).into_iter().map(ByteRange::from);
    terms.chain(ranges(secret, content)).collect()
}

fn place(raw: &RawEvent<'_>, holder: Holder) -> Place {
    Place {
        project_id: ProjectId::of(raw.chain),
        sequence: Some(raw.sequence),
        event_type: Some(raw.kind.to_owned()),
        holder,
        detail: None,
    }
}
