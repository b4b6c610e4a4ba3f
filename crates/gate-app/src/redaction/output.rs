//! A secret that a run printed in several pieces, none of which holds all of it.

use std::collections::BTreeMap;

use gate_log::{Blobs, Log, LogError};
use gate_log_core::{ByteRange, CodecError, decode, encode};
use gate_schema::{Event, TranscriptEntry};
use gate_secrets::{Pieces, Secret};

use super::survey::{self, InBlobs};

pub(super) fn split_occurrences(log: &Log<Event>, secret: &Secret) -> Result<InBlobs, LogError> {
    let (mut streams, mut found) = (BTreeMap::<_, Pieces<_>>::new(), InBlobs::new());
    log.each_event(|raw| {
        if raw.blobs.is_empty() {
            return Ok(());
        }
        let Event::RunOutput(output) = survey::decode(raw)? else { return Ok(()) };
        let entries = located(&log.get(output.entries)?)
            .map_err(|error| LogError::Corrupt(format!("blob {}: {error}", output.entries)))?;
        for (offset, entry) in entries {
            let pieces = streams.entry((raw.chain, output.run_id, entry.stream)).or_default();
            for (blob, at) in pieces.push(secret, output.entries, offset, entry.text.as_bytes()) {
                found.entry(blob).or_default().push(ByteRange::from(at..at + 1));
            }
        }
        Ok(())
    })?;
    Ok(found)
}

/// Each entry of a transcript, with the offset of its text in the blob.
fn located(blob: &[u8]) -> Result<Vec<(usize, TranscriptEntry)>, CodecError> {
    let entries: Vec<TranscriptEntry> = decode(blob)?;
    let mut at = encode(&entries.len())?.len();
    let locate = |entry: TranscriptEntry| {
        let text = at + encode(&(entry.kind, entry.stream, entry.text.len()))?.len();
        at = text + entry.text.len() + encode(&(&entry.tool, &entry.call_id))?.len();
        Ok((text, entry))
    };
    entries.into_iter().map(locate).collect()
}
