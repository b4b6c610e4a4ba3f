//! Cuts a stream into whole lines of bounded size.

use std::{collections::VecDeque, io::BufRead, mem};

use gate_schema::Stream;

use crate::Output;

/// No delivered line is longer than this.
pub const MAX_LINE_BYTES: usize = 4 << 20;
/// Stands in a line that was too long, where its middle was.
pub const CUT_MARK: &str = " [...] ";

const HALF: usize = MAX_LINE_BYTES / 2;
/// How far a cut moves to get clear of a word. No token is this long.
const REACH: usize = 16 << 10;

pub(crate) struct Lines {
    stream: Stream,
    line: Vec<u8>,
    dropped: u64,
}

impl Lines {
    pub fn new(stream: Stream) -> Self {
        Self { stream, line: Vec::new(), dropped: 0 }
    }

    pub fn feed(&mut self, mut chunk: &[u8], ready: &mut VecDeque<Output>) {
        while chunk.read_until(b'\n', &mut self.line).is_ok_and(|length| length > 0) {
            if self.line.pop_if(|last| *last == b'\n').is_some() {
                ready.push_back(self.take());
            } else if self.line.len() > MAX_LINE_BYTES + HALF {
                self.cut(HALF, self.line.len() - HALF, b"");
            }
        }
    }

    /// The last line of a stream that did not end with a newline.
    pub fn unfinished(&mut self) -> Option<Output> {
        (!self.line.is_empty()).then(|| self.take())
    }

    fn take(&mut self) -> Output {
        if self.dropped > 0 || self.line.len() > MAX_LINE_BYTES {
            let (head_end, tail_start) = (HALF - CUT_MARK.len(), self.line.len() - HALF);
            let from = head_end - distance_to_break(self.line[..head_end].iter().rev());
            let to = tail_start + distance_to_break(self.line[tail_start..].iter());
            // Both ends move into the cut: what lies just before the tail may be from the head.
            let (from, to) = (
                char_start(&self.line, (from - 3..=from).rev()),
                char_start(&self.line, to..=to + 3),
            );
            self.cut(from, to, CUT_MARK.as_bytes());
        }
        Output::Line {
            stream: self.stream,
            bytes: mem::take(&mut self.line),
            dropped: mem::take(&mut self.dropped),
        }
    }

    fn cut(&mut self, from: usize, to: usize, mark: &[u8]) {
        let tail = self.line.split_off(to);
        self.line.truncate(from);
        self.line.extend_from_slice(mark);
        self.line.extend_from_slice(&tail);
        self.dropped += (to - from) as u64;
    }
}

/// How many bytes next to a cut must go with it, since half a secret would no longer be recognised as one.
fn distance_to_break<'a>(bytes: impl Iterator<Item = &'a u8> + Clone) -> usize {
    let find = |is_break: fn(&u8) -> bool| bytes.clone().take(REACH).position(is_break);
    find(|byte| byte.is_ascii_whitespace() || *byte == b'"')
        .or_else(|| find(|byte| !byte.is_ascii_alphanumeric() && !b"_-.+/=:@%~".contains(byte)))
        .unwrap_or(REACH)
}

/// The first of these places at which a character starts, or else the very first.
fn char_start(bytes: &[u8], places: impl Iterator<Item = usize>) -> usize {
    places.min_by_key(|&at| bytes[at] & 0xC0 == 0x80).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_ends_just_after_a_cut_splits_no_character() {
        for start in ["", "a", "ab"] {
            let (mut lines, mut ready) = (Lines::new(Stream::Stdout), VecDeque::new());
            lines.feed(format!("{start}{}", "€".repeat(3 << 20)).as_bytes(), &mut ready);
            let Some(Output::Line { bytes, .. }) = lines.unfinished() else { panic!("no line") };
            assert!(bytes.len() <= MAX_LINE_BYTES && str::from_utf8(&bytes).is_ok());
        }
    }
}
