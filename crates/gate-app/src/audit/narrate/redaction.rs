//! Erasing a secret from the log.

use gate_schema::{
    ActorKind,
    events::{ContentPart, ContentRedacted},
    some_of,
};

use super::{Narrator, Tone, Words, count, story};

impl Narrator<'_> {
    pub(super) fn content_redacted(&self, event: &ContentRedacted) -> Words {
        let of = |part| -> Vec<_> {
            event.replacements.iter().filter(|it| it.part == part).map(|it| it.sequence).collect()
        };
        let events = |what: &str, sequences: Vec<u64>| match sequences[..] {
            [] => None,
            [one] => Some(format!("{what}event {one}")),
            _ => Some(format!("{what}events {}", some_of(&sequences))),
        };
        let blobs = of(ContentPart::Blob).len() as u64;
        let places = [
            events("", of(ContentPart::Payload)),
            events("what was replied at ", of(ContentPart::Reply)),
            (blobs > 0).then(|| count(blobs, "blob")),
        ];
        let places = places.into_iter().flatten().collect::<Vec<_>>().join("; ");
        match ActorKind::of(self.actor) {
            Some(ActorKind::System) => {
                self.did(format!("kept a secret out of {places}, as it was erased elsewhere"))
            }
            _ => story(Tone::Warning, format!("{} erased a secret from {places}.", self.who())),
        }
    }
}
