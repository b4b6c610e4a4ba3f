//! The one form into which every provider's output is turned.

use crate::{macros::record, words};

words! {
    pub enum Stream {
        Stdout = "stdout",
        Stderr = "stderr",
        System = "system",
    }

    pub enum EntryKind {
        /// What the agent says.
        Text = "text",
        Thinking = "thinking",
        /// The text is the tool's input.
        ToolCall = "tool_call",
        ToolResult = "tool_result",
        /// A tool that failed or was refused.
        ToolError = "tool_error",
        Error = "error",
        /// A remark by Gate or by the provider's program, such as a retry.
        Notice = "notice",
        /// Output that Gate has no reading for, kept as it came.
        Raw = "raw",
    }
}

record! {
    pub struct TranscriptEntry {
        pub kind: EntryKind,
        pub stream: Stream,
        pub text: String,
        pub tool: Option<String>,
        /// Joins a tool's result to its call.
        pub call_id: Option<String>,
    }

    #[derive(Copy, Default)]
    pub struct Usage {
        /// Includes the cached tokens.
        pub input_tokens: u64,
        pub cached_tokens: u64,
        pub output_tokens: u64,
        /// Millionths of a US dollar; none if the provider reports no cost.
        pub cost_micros: Option<u64>,
    }
}

impl TranscriptEntry {
    pub fn new(kind: EntryKind, stream: Stream, text: impl Into<String>) -> Self {
        Self { kind, stream, text: text.into(), tool: None, call_id: None }
    }

    /// A remark by Gate itself.
    pub fn notice(text: impl Into<String>) -> Self {
        Self::new(EntryKind::Notice, Stream::System, text)
    }
}

/// As a line of plain text, with no line end.
impl std::fmt::Display for TranscriptEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = &self.text;
        match (self.kind, self.tool.as_deref()) {
            (EntryKind::Text | EntryKind::Raw, _) => f.write_str(text),
            (EntryKind::ToolCall, Some(tool)) => write!(f, "[{tool}] {text}"),
            (kind, _) => write!(f, "[{kind}] {text}"),
        }
    }
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    #[must_use]
    pub fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    fn combine(self, other: Self, by: fn(u64, u64) -> u64) -> Self {
        Self {
            input_tokens: by(self.input_tokens, other.input_tokens),
            cached_tokens: by(self.cached_tokens, other.cached_tokens),
            output_tokens: by(self.output_tokens, other.output_tokens),
            cost_micros: match (self.cost_micros, other.cost_micros) {
                (None, None) => None,
                (ours, theirs) => Some(by(ours.unwrap_or(0), theirs.unwrap_or(0))),
            },
        }
    }
}
