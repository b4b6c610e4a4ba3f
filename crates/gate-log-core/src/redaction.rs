//! What an event declares when stored content is masked.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{EventKind, Hash};

/// The one kind of event that may declare replacements. Its payload is the list of them and nothing
/// else, so that a verifier can read it with no knowledge of other events.
pub const REDACTION: EventKind = EventKind { name: "log.content.redacted", version: 1 };

/// What an erased byte becomes. It is valid in UTF-8 and in a JSON string.
pub const MASK: u8 = b'*';

/// The content that enters a chain only by its hash, and so can be masked.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum ContentPart {
    Payload,
    Reply,
    Blob,
}

impl ContentPart {
    pub const ALL: &[Self] = &[Self::Payload, Self::Reply, Self::Blob];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Payload => "payload",
            Self::Reply => "reply",
            Self::Blob => "blob",
        }
    }
}

impl std::fmt::Display for ContentPart {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.as_str())
    }
}

/// The bytes from `start` up to, and not including, `end`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct ByteRange {
    pub start: usize,
    pub end: usize,
}

impl From<std::ops::Range<usize>> for ByteRange {
    fn from(range: std::ops::Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

impl ByteRange {
    /// The same bytes as ranges that ascend, are not empty and do not touch.
    pub fn merged(ranges: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|it| it.start < it.end).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        ranges
    }

    /// A copy of `content` with `byte` all over these ranges. `None` if one lies outside it.
    pub fn fill(ranges: &[Self], content: &[u8], byte: u8) -> Option<Vec<u8>> {
        let mut filled = content.to_vec();
        for range in ranges {
            filled.get_mut(range.start..range.end)?.fill(byte);
        }
        Some(filled)
    }
}

/// Stored content that has been masked in place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Replacement {
    pub part: ContentPart,
    /// The event whose payload or reply it is, or 0 for a blob.
    pub sequence: u64,
    /// The hash that the chain covers. For a blob it is still its name.
    pub original: Hash,
    /// The hash of what is stored in its place.
    pub masked: Hash,
    /// Every masked byte, with those of earlier replacements of the same content.
    pub ranges: Vec<ByteRange>,
}

impl Replacement {
    /// Whether this is the content that it declares, masked where it says.
    pub fn describes(&self, content: &[u8]) -> bool {
        let is_masked = |range: &ByteRange| {
            content.get(range.start..range.end).is_some_and(|it| it.iter().all(|&it| it == MASK))
        };
        Hash::of(content) == self.masked && self.ranges.iter().all(is_masked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_that_touch_or_overlap_are_merged() {
        let merged = ByteRange::merged([9..12, 0..2, 5..5, 2..4, 8..20].map(ByteRange::from));
        assert_eq!(merged, [0..4, 8..20].map(ByteRange::from));
    }
}
