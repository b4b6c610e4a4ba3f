//! Turns a program's lines into a transcript and an outcome.

use std::collections::VecDeque;

use gate_schema::{EntryKind, Stream, TranscriptEntry, Usage};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Failure, FailureKind, failure::shorten, launch::plain_word, login::Login};

/// A longer line is kept as raw output, and a longer answer is not read as a draft.
pub const MAX_EVENT_BYTES: usize = 8 << 20;
/// A parsed value takes far more memory than its text, so their number is bounded too.
const MAX_JSON_VALUES: usize = 100_000;
/// Text that comes in pieces is held back until there is this much.
const TEXT_ENTRY_BYTES: usize = 64 << 10;
const STDERR_TAIL_LINES: usize = 8;

pub trait Reader: Send {
    /// Reads one line, with or without its ending. What it cannot read comes back as `Raw`.
    fn line(&mut self, stream: Stream, line: &[u8]) -> Vec<TranscriptEntry>;

    fn session_id(&self) -> Option<&str>;

    fn model(&self) -> Option<&str>;

    /// Of this launch alone, so far.
    fn usage(&self) -> Usage;

    /// The program is only repeating a login that was refused, which can go on for minutes. The
    /// caller may end it; `finish` then reports the failed login.
    fn should_stop(&self) -> bool;

    /// Call it however the program ended: it also saves a refreshed login.
    fn finish(self: Box<Self>, exit: Exit) -> Outcome;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// From the two halves of an exit status, of which one is set.
    pub fn new(code: Option<i32>, signal: Option<i32>) -> Self {
        code.map_or(Self::Signal(signal.unwrap_or(0)), Self::Code)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// Entries that `line` had not yet returned.
    pub entries: Vec<TranscriptEntry>,
    pub session_id: Option<String>,
    pub model: Option<String>,
    pub usage: Usage,
    /// The agent's last message; empty if there was none.
    pub final_text: String,
    pub structured: Option<Value>,
    /// None means that the agent ended its turn, not that it did the work.
    pub failure: Option<Failure>,
}

/// Knows one program's events.
pub(crate) trait Decoder: Send {
    /// Returns none for a line that it has no reading for.
    fn line(&mut self, line: &[u8], turn: &mut Turn) -> Option<()>;

    fn finish(&mut self, _exit: Exit, _turn: &mut Turn) {}

    /// Judges a failure for which the program printed no event.
    fn failure_kind(&self, _exit: Exit, stderr: &str) -> FailureKind {
        FailureKind::of(None, stderr)
    }
}

pub(crate) fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let is_object = line.starts_with(b"{") && line.ends_with(b"}");
    (is_object && fits_in_memory(line)).then(|| serde_json::from_slice(line).ok())?
}

pub(crate) fn fits_in_memory(json: &[u8]) -> bool {
    let values = || json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
    json.len() <= MAX_JSON_VALUES || (json.len() <= MAX_EVENT_BYTES && values() <= MAX_JSON_VALUES)
}

/// The text in a tool's input or result: a string, content blocks, or else the JSON itself.
pub(crate) fn text_of(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(blocks) => blocks.into_iter().map(text_of).collect::<Vec<_>>().join("\n"),
        mut block => match block["type"].as_str() {
            Some("text") => text_of(block["text"].take()),
            Some(media @ ("image" | "audio")) => format!("[{media}]"),
            _ => block.to_string(),
        },
    }
}

pub(crate) fn micros(dollars: f64) -> u64 {
    (dollars * 1e6).round() as u64
}

/// What is known of a launch so far.
#[derive(Default)]
pub(crate) struct Turn {
    pub outcome: Outcome,
    /// The program said that the agent ended its turn.
    pub completed: bool,
    pub hopeless: bool,
    pub problem: Option<(FailureKind, String)>,
    /// Text that has come in pieces and is not yet an entry.
    pending: Option<TranscriptEntry>,
    /// Whether the next piece of text continues the last message.
    speaking: bool,
}

impl Turn {
    pub fn set_session(&mut self, id: Option<String>) {
        keep_word(&mut self.outcome.session_id, id);
    }

    pub fn set_model(&mut self, model: Option<String>) {
        keep_word(&mut self.outcome.model, model);
    }

    /// Takes a cost that covers the conversation's earlier launches too.
    pub fn set_conversation_cost(&mut self, dollars: f64, earlier: Usage) {
        // A total below the earlier one was counted afresh, as after a launch that was killed.
        let total = micros(dollars);
        self.outcome.usage.cost_micros =
            total.checked_sub(earlier.cost_micros.unwrap_or(0)).or(Some(total));
    }

    pub fn add(&mut self, kind: EntryKind, text: impl Into<String>) {
        let text = text.into();
        if !text.is_empty() {
            self.push(TranscriptEntry::new(kind, Stream::Stdout, text));
        }
    }

    /// A whole message from the agent.
    pub fn say(&mut self, text: String) {
        if !text.is_empty() {
            self.outcome.final_text.clone_from(&text);
            self.add(EntryKind::Text, text);
        }
    }

    /// A piece of a message or of a thought.
    pub fn piece(&mut self, kind: EntryKind, text: &str) {
        if kind == EntryKind::Text {
            if !std::mem::replace(&mut self.speaking, true) {
                self.outcome.final_text.clear();
            }
            self.extend_final_text(text);
        }
        if self.pending.as_ref().is_some_and(|pending| pending.kind != kind) {
            self.flush();
        }
        let pending = &mut self
            .pending
            .get_or_insert_with(|| TranscriptEntry::new(kind, Stream::Stdout, ""))
            .text;
        pending.push_str(text);
        if pending.len() >= TEXT_ENTRY_BYTES {
            // Between words, so that a secret stays whole for redaction.
            let cut =
                pending.rfind([' ', '\n']).filter(|cut| pending.len() - cut < TEXT_ENTRY_BYTES / 2);
            let rest = cut.map(|cut| pending.split_off(cut + 1));
            self.flush();
            self.pending = rest.map(|rest| TranscriptEntry::new(kind, Stream::Stdout, rest));
        }
    }

    /// Stops one character past the limit, by which a draft knows that it was cut.
    pub fn extend_final_text(&mut self, text: &str) {
        let room = (MAX_EVENT_BYTES + 1).saturating_sub(self.outcome.final_text.len());
        self.outcome.final_text.push_str(&text[..text.ceil_char_boundary(room)]);
    }

    pub fn call(&mut self, id: &str, tool: &str, input: &Value) {
        self.speaking = false;
        let input = if input.is_null() { String::new() } else { input.to_string() };
        let entry = TranscriptEntry::new(EntryKind::ToolCall, Stream::Stdout, input);
        self.push(TranscriptEntry { tool: Some(tool.into()), call_id: Some(id.into()), ..entry });
    }

    pub fn result(&mut self, id: &str, succeeded: bool, text: String) {
        let kind = if succeeded { EntryKind::ToolResult } else { EntryKind::ToolError };
        self.push(TranscriptEntry {
            call_id: Some(id.into()),
            ..TranscriptEntry::new(kind, Stream::Stdout, text)
        });
    }

    pub fn fail(&mut self, kind: FailureKind, message: &str) {
        self.add(EntryKind::Error, message);
        self.problem = Some((kind, shorten(message)));
    }

    fn push(&mut self, entry: TranscriptEntry) {
        self.flush();
        self.outcome.entries.push(entry);
    }

    fn flush(&mut self) {
        self.outcome.entries.extend(self.pending.take().filter(|entry| !entry.text.is_empty()));
    }
}

/// A session id comes back as an argument, so one that could not is never kept.
fn keep_word(slot: &mut Option<String>, word: Option<String>) {
    if word.as_deref().is_some_and(|word| plain_word("", word).is_ok()) {
        *slot = word;
    }
}

pub(crate) struct EventReader<D> {
    decoder: D,
    turn: Turn,
    stderr_tail: VecDeque<String>,
    login: Option<Login>,
    sign_in: &'static str,
}

impl<D: Decoder> EventReader<D> {
    pub fn new(
        decoder: D,
        model: Option<&str>,
        login: Option<Login>,
        sign_in: &'static str,
    ) -> Self {
        let mut turn = Turn::default();
        turn.set_model(model.map(Into::into));
        Self { decoder, turn, stderr_tail: VecDeque::new(), login, sign_in }
    }

    fn remember_stderr(&mut self, line: &str) {
        // Frames of a stack trace would push out the message above them.
        if line.trim().is_empty() || line.starts_with("    at ") {
            return;
        }
        if self.stderr_tail.len() == STDERR_TAIL_LINES {
            self.stderr_tail.pop_front();
        }
        self.stderr_tail.push_back(shorten(line));
    }

    fn failure(&mut self, exit: Exit) -> Option<Failure> {
        if let Some((kind, message)) = &self.turn.problem {
            return Some(Failure::new(*kind, message, self.sign_in));
        }
        let summary = match exit {
            Exit::Code(0) if self.turn.completed => return None,
            Exit::Code(0) => "The provider exited before the agent had ended its turn.".into(),
            Exit::Code(code) => format!("The provider exited with status {code}."),
            Exit::Signal(signal) => format!("The provider was ended by signal {signal}."),
        };
        let stderr = without_colours(&self.stderr_tail.make_contiguous().join("\n"));
        let kind = match exit {
            Exit::Code(_) => self.decoder.failure_kind(exit, &stderr),
            Exit::Signal(_) => FailureKind::Other,
        };
        Some(Failure::new(kind, &format!("{summary}\n{stderr}"), self.sign_in))
    }
}

impl<D: Decoder> Reader for EventReader<D> {
    fn line(&mut self, stream: Stream, line: &[u8]) -> Vec<TranscriptEntry> {
        if let Some(login) = &mut self.login {
            login.sync_if_due();
        }
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if stream != Stream::Stdout {
            let text = String::from_utf8_lossy(line);
            self.remember_stderr(&text);
            return vec![TranscriptEntry::new(EntryKind::Raw, stream, text)];
        }
        if self.decoder.line(line, &mut self.turn).is_none() {
            self.turn.push(TranscriptEntry::new(
                EntryKind::Raw,
                stream,
                String::from_utf8_lossy(line),
            ));
        }
        std::mem::take(&mut self.turn.outcome.entries)
    }

    fn session_id(&self) -> Option<&str> {
        self.turn.outcome.session_id.as_deref()
    }

    fn model(&self) -> Option<&str> {
        self.turn.outcome.model.as_deref()
    }

    fn usage(&self) -> Usage {
        self.turn.outcome.usage
    }

    fn should_stop(&self) -> bool {
        self.turn.hopeless
    }

    fn finish(mut self: Box<Self>, exit: Exit) -> Outcome {
        self.decoder.finish(exit, &mut self.turn);
        self.turn.flush();
        if let Some(Err(error)) = self.login.take().map(Login::close) {
            self.turn
                .push(TranscriptEntry::notice(format!("A refreshed login was not saved: {error}")));
        }
        let failure = self.failure(exit);
        Outcome { failure, ..self.turn.outcome }
    }
}

pub(crate) fn without_colours(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
