//! Keeps a bounded, redacted copy of what programs print: its beginning, and its end.

use std::collections::VecDeque;

use gate_schema::{EntryKind, Stream, TranscriptEntry};
use gate_secrets::Redactor;

const LIMIT_VARIABLE: &str = "GATE_OUTPUT_LIMIT_BYTES";
const DEFAULT_LIMIT: usize = 2_000_000;
const LIMITS: std::ops::RangeInclusive<usize> = 1000..=32_000_000;
/// One long file that an agent reads must not use up the room of a whole run.
const MAX_ENTRY_BYTES: usize = 32_000;
/// What an entry costs besides its text, so that endless empty lines have a limit too.
const ENTRY_OVERHEAD: usize = 16;

pub(super) struct Recorder {
    stdout: Redactor,
    stderr: Redactor,
    /// What is left of the room for the beginning, which can be stored as it comes.
    head_room: usize,
    head: Vec<TranscriptEntry>,
    tail_room: usize,
    tail: VecDeque<TranscriptEntry>,
    tail_bytes: usize,
    dropped: usize,
}

impl Recorder {
    pub fn run_limit() -> usize {
        let given = std::env::var(LIMIT_VARIABLE).ok().and_then(|text| text.trim().parse().ok());
        given.unwrap_or(DEFAULT_LIMIT).clamp(*LIMITS.start(), *LIMITS.end())
    }

    pub fn new(redactor: &Redactor, head_room: usize, tail_room: usize) -> Self {
        Self {
            stdout: redactor.clone(),
            stderr: redactor.clone(),
            head_room,
            head: Vec::new(),
            tail_room,
            tail: VecDeque::new(),
            tail_bytes: 0,
            dropped: 0,
        }
    }

    pub fn push(&mut self, mut entry: TranscriptEntry) {
        // Redacted before it is cut, since half a secret has no shape to be known by.
        let redactor =
            if entry.stream == Stream::Stderr { &mut self.stderr } else { &mut self.stdout };
        let clean = match entry.kind {
            EntryKind::Raw => redactor.redact_line(&entry.text),
            _ => redactor.redact(&entry.text),
        };
        entry.text = shorten(&clean, MAX_ENTRY_BYTES.min(self.tail_room / 2));
        for name in [&mut entry.tool, &mut entry.call_id].into_iter().flatten() {
            *name = shorten(&redactor.redact(name), 200);
        }
        let size = size(&entry);
        if size <= self.head_room {
            self.head_room -= size;
            self.head.push(entry);
            return;
        }
        if std::mem::take(&mut self.head_room) > 0 {
            self.head.push(TranscriptEntry::notice(
                "The output limit is near. The rest is shown at the end.",
            ));
        }
        self.tail_bytes += size;
        self.tail.push_back(entry);
        while self.tail_bytes > self.tail_room {
            let oldest = self.tail.pop_front().map_or(self.tail_bytes, |entry| self::size(&entry));
            (self.tail_bytes, self.dropped) = (self.tail_bytes - oldest, self.dropped + oldest);
        }
    }

    /// The entries that are ready to store.
    pub fn take(&mut self) -> Vec<TranscriptEntry> {
        std::mem::take(&mut self.head)
    }

    /// All that is left, once nothing more will come.
    pub fn finish(&mut self) -> Vec<TranscriptEntry> {
        let mut entries = self.take();
        if self.dropped > 0 {
            let dropped = std::mem::take(&mut self.dropped);
            entries.push(TranscriptEntry::notice(format!(
                "Output truncated: about {dropped} bytes are left out here."
            )));
        }
        self.tail_bytes = 0;
        entries.extend(self.tail.drain(..));
        entries
    }
}

pub(super) fn size(entry: &TranscriptEntry) -> usize {
    let names = [&entry.tool, &entry.call_id].into_iter().flatten();
    ENTRY_OVERHEAD + entry.text.len() + names.map(String::len).sum::<usize>()
}

/// Keeps both ends.
pub(super) fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let (head, tail) =
        (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
    format!("{} [... {} bytes left out ...] {}", &text[..head], tail - head, &text[tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: impl Into<String>) -> TranscriptEntry {
        TranscriptEntry::new(EntryKind::Raw, Stream::Stdout, text)
    }

    #[test]
    fn the_beginning_and_the_end_are_kept_within_the_limit() {
        let mut recorder = Recorder::new(&Redactor::new(), 1000, 500);
        (0..10_000).for_each(|number| recorder.push(line(format!("line {number}"))));
        let kept = recorder.finish();
        assert_eq!(kept[0].text, "line 0");
        assert_eq!(kept[kept.len() - 1].text, "line 9999");
        assert!(kept.iter().any(|entry| entry.text.starts_with("Output truncated")));
        assert!(
            kept.iter().filter(|entry| entry.kind == EntryKind::Raw).map(size).sum::<usize>()
                <= 1500
        );
    }

    #[test]
    fn a_cut_never_falls_inside_a_secret() {
        let secret = format!("ghp_{}", "a1B2".repeat(9));
        for padding in 100..140 {
            let mut recorder = Recorder::new(&Redactor::new(), 1000, 500);
            recorder.push(line(format!(
                "{} {secret} {}",
                "é".repeat(padding / 2),
                "y".repeat(400)
            )));
            assert!(!recorder.finish()[0].text.contains("a1B2"));
        }
    }
}
