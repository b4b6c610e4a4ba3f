//! What an agent said and did. A tool's call and its result are one fold.

use std::collections::{HashMap, HashSet};

use gate_app::ops::watching::TranscriptPiece;
use gate_schema::{EntryKind, Stream, TranscriptEntry};
use maud::{Markup, html};
use serde_json::{Map, Value};

use crate::ui::{self, Icon, Tone};

/// The input that best says what a call does, in order of preference.
const TELLING_FIELDS: [&str; 8] =
    ["command", "file_path", "filePath", "pattern", "path", "query", "url", "description"];
const GIST_CHARACTERS: usize = 200;
/// Half of what a tail holds. Past these, new output may soon push old output off the page.
const LONG_ENTRIES: usize = 500;
const LONG_BYTES: usize = 128 << 10;

pub fn render(pieces: &[TranscriptPiece], is_active: bool) -> Markup {
    let entries: Vec<_> = pieces.iter().flat_map(with_ids).collect();
    let by_call = |wanted: fn(EntryKind) -> bool| {
        let those = entries.iter().filter(move |(_, entry)| wanted(entry.kind));
        those.filter_map(|(_, entry)| Some((entry.call_id.as_deref()?, *entry)))
    };
    let calls: HashSet<_> = by_call(|kind| kind == EntryKind::ToolCall).map(|it| it.0).collect();
    let mut results = HashMap::<_, Vec<_>>::new();
    by_call(is_result).for_each(|(call, entry)| results.entry(call).or_default().push(entry));
    let bytes: usize = entries.iter().map(|(_, entry)| entry.text.len()).sum();
    let is_raw = |entry: &TranscriptEntry| entry.kind == EntryKind::Raw;
    html! {
        div #transcript .transcript data-long[entries.len() > LONG_ENTRIES || bytes > LONG_BYTES] {
            @for block in entries.chunk_by(|a, b| is_raw(a.1) && is_raw(b.1)) {
                @let (id, entry) = &block[0];
                @let call = entry.call_id.as_deref().unwrap_or_default();
                @match entry.kind {
                    EntryKind::Raw => pre.output id=(id) {
                        @for (id, line) in block {
                            span id={ (id) "-line" } .stderr[line.stream == Stream::Stderr] { (ui::plain(&line.text)) "\n" }
                        }
                    },
                    EntryKind::Text => div.said id=(id) { (ui::markdown(&entry.text)) },
                    EntryKind::Thinking => (fold(id, Icon::Spark, "Thinking", &entry.text, html! {}, ui::markdown(&entry.text))),
                    EntryKind::ToolCall => (tool(id, entry, results.get(call).map_or(&[], Vec::as_slice), is_active)),
                    EntryKind::ToolResult | EntryKind::ToolError => @if !calls.contains(call) {
                        (fold(id, Icon::Terminal, "Result", &entry.text, html! {}, result(entry)))
                    },
                    EntryKind::Error => div id=(id) { (ui::notice(Tone::Bad, html! { p.keep-lines { (ui::plain(&entry.text)) } }, html! {})) },
                    EntryKind::Notice => p.remark id=(id) { (Icon::Info) span.keep-lines { (ui::plain(&entry.text)) } },
                }
            }
        }
    }
}

/// An id stays the same as the transcript grows, so an open fold stays open.
fn with_ids(piece: &TranscriptPiece) -> impl Iterator<Item = (String, &TranscriptEntry)> {
    piece
        .entries
        .iter()
        .enumerate()
        .map(|(index, entry)| (format!("e{}-{index}", piece.sequence), entry))
}

fn is_result(kind: EntryKind) -> bool {
    matches!(kind, EntryKind::ToolResult | EntryKind::ToolError)
}

/// Empty unless a tool's input is a JSON object.
pub fn fields_of(call: &TranscriptEntry) -> Map<String, Value> {
    serde_json::from_str(&call.text).unwrap_or_default()
}

/// The part of a tool's input that best says what the call does.
pub fn gist<'a>(call: &'a TranscriptEntry, fields: &'a Map<String, Value>) -> &'a str {
    TELLING_FIELDS.iter().find_map(|name| fields.get(*name)?.as_str()).unwrap_or(&call.text)
}

fn tool(id: &str, call: &TranscriptEntry, results: &[&TranscriptEntry], is_active: bool) -> Markup {
    let fields = fields_of(call);
    let state = html! {
        @if results.iter().any(|entry| entry.kind == EntryKind::ToolError) {
            (ui::badge(Tone::Bad, "Failed"))
        } @else if results.is_empty() && is_active && call.call_id.is_some() {
            span.spinner role="img" aria-label="Running" {}
        }
    };
    let body = html! {
        @if fields.is_empty() { pre.output { (call.text) } } @else {
            dl.facts.small {
                @for (name, value) in &fields {
                    dt { (name) }
                    dd.mono.keep-lines { @match value.as_str() { Some(text) => (text), None => (value) } }
                }
            }
        }
        @for entry in results { (result(entry)) }
    };
    let name = call.tool.as_deref().unwrap_or("Tool");
    fold(id, tool_icon(name), name, gist(call, &fields), state, body)
}

fn tool_icon(name: &str) -> Icon {
    let name = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    match () {
        () if has(&["edit", "write", "patch", "replace"]) => Icon::Edit,
        () if has(&["grep", "glob", "search", "find"]) => Icon::Search,
        () if has(&["read", "view"]) => Icon::File,
        () => Icon::Terminal,
    }
}

fn result(entry: &TranscriptEntry) -> Markup {
    html! { pre.output.stderr[entry.kind == EntryKind::ToolError] { (ui::plain(&entry.text)) } }
}

fn fold(id: &str, icon: Icon, name: &str, text: &str, state: Markup, body: Markup) -> Markup {
    let gist = format!("{:.GIST_CHARACTERS$}", text.lines().next().unwrap_or_default());
    html! {
        details.tool id=(id) {
            summary.row { (icon) b.truncate { (name) } code.grow.truncate { (ui::plain(&gist)) } (state) (Icon::ChevronRight) }
            div.stack.tight { (body) }
        }
    }
}
