//! Private keys, also when cut short, escaped, or shown with something before each line.
//!
//! A key goes on for as long as long runs of base64 keep coming, so a text that only mentions one loses nothing.

use std::ops::Range;

use crate::{
    SecretKind,
    scan::{Candidate, run_end},
};

pub const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
const DASHES: &str = "-----";
const LONGEST_LABEL: usize = 40;
const SHORTEST_LINE: usize = 40;
/// The most that lies between two lines of a key: headers, line numbers, a log's prefix.
const MAX_GAP: usize = 200;

/// A key whose end has not been seen.
#[derive(Clone, Copy)]
pub struct OpenKey {
    gap: usize,
    after_full_line: bool,
}

pub fn key_at(text: &str, at: usize, open: &mut Option<OpenKey>) -> Option<Candidate> {
    let header_end = marker_end(text, at, BEGIN)?;
    *open = Some(OpenKey { gap: 0, after_full_line: false });
    let end = match body(text, header_end, open) {
        Some(body) => body.end,
        None => text[header_end..].trim_start().is_empty().then_some(header_end)?,
    };
    Some(Candidate { range: at..end, kind: Some(SecretKind::PrivateKey) })
}

/// The part of `line` that belongs to a key which began on an earlier one.
pub fn continuation(line: &str, open: &mut Option<OpenKey>) -> Option<Range<usize>> {
    let after_full_line = open.as_ref()?.after_full_line;
    body(line, 0, open).or_else(|| {
        // The last line of a key is short.
        let line = line.trim_end_matches(|c: char| !u8::try_from(c).is_ok_and(is_base64));
        let start = line.len() - line.bytes().rev().take_while(|&byte| is_base64(byte)).count();
        (start < line.len() && (after_full_line || start == 0)).then_some(start..line.len())
    })
}

/// From the first to the last piece of the key after `at`. Closes `open` unless the key may go on.
fn body(text: &str, mut at: usize, open: &mut Option<OpenKey>) -> Option<Range<usize>> {
    let mut gap = open.take()?.gap;
    let mut found: Option<Range<usize>> = None;
    while at < text.len() && gap <= MAX_GAP {
        let start = found.as_ref().map_or(at, |found| found.start);
        if let Some(end) = marker_end(text, at, END) {
            return Some(start..end);
        }
        let end = run_end(text, at, is_base64).max(at + 1);
        let follows_on = found
            .as_ref()
            .is_some_and(|found| matches!(text.get(found.end..at), Some("\n" | "\r\n" | "\\")));
        if end - at >= SHORTEST_LINE || (follows_on && end - at > 1) {
            (found, gap) = (Some(start..end), 0);
        } else {
            gap += end - at;
        }
        at = end;
    }
    *open = (gap <= MAX_GAP).then_some(OpenKey { gap: gap + 1, after_full_line: found.is_some() });
    found
}

fn marker_end(text: &str, at: usize, marker: &str) -> Option<usize> {
    let rest = text.get(at..)?.strip_prefix(marker)?;
    let (label, _) = rest[..rest.floor_char_boundary(LONGEST_LABEL)].split_once(DASHES)?;
    label.contains("PRIVATE KEY").then_some(at + marker.len() + label.len() + DASHES.len())
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
