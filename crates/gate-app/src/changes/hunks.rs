//! Two versions of a text, as the stretches of lines that are worth showing.

use std::ops::Range;

use gate_git::diff::Edit;
use gate_schema::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_LINE_BYTES: usize = 10_000;
/// How far above a hunk its heading is sought.
const HEADING_REACH: usize = 500;
const HEADING_CHARACTERS: usize = 100;

words! {
    pub enum LineKind {
        Context = "context",
        Added = "added",
        Removed = "removed",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "DiffLine")]
pub struct Line {
    pub kind: LineKind,
    /// Its number in the old version, from 1.
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// Without its line feed. Bytes that are not UTF-8 show as U+FFFD.
    pub text: String,
    /// What was left off a line of over 10,000 bytes.
    pub cut_bytes: usize,
    /// It ends the file, and has no line feed.
    pub unterminated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    /// The unchanged lines just before it that are not shown.
    pub hidden_before: Option<Gap>,
    /// The nearest line above that begins at the margin, which is mostly a declaration.
    pub heading: String,
    pub lines: Vec<Line>,
}

/// Lines of the new version, from 1, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DiffGap")]
pub struct Gap {
    pub first: u32,
    pub last: u32,
}

/// Which unchanged lines to show.
pub(super) struct Wanted<'a> {
    pub context: usize,
    pub old: &'a dyn Fn(u32) -> bool,
    pub new: &'a dyn Fn(u32) -> bool,
}

/// A line's place in each version, from 0.
#[derive(Clone, Copy)]
struct Row {
    old: Option<usize>,
    new: Option<usize>,
    /// How many hidden lines come just before it.
    hidden: usize,
}

pub(super) struct Comparison<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    shown: Vec<Row>,
    /// The hidden lines since the last that is shown.
    hidden: usize,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a str, new: &'a str, edits: &[Edit], wanted: &Wanted) -> Self {
        let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let ends = (old.len(), new.len());
        let mut comparison = Self { old, new, shown: Vec::new(), hidden: 0 };
        let (mut at, mut after) = ((0, 0), 0);
        for edit in edits {
            comparison.pass(
                at.0..edit.old.start,
                at.1..edit.new.start,
                after,
                wanted.context,
                wanted,
            );
            edit.old.clone().for_each(|old| comparison.show(Some(old), None));
            edit.new.clone().for_each(|new| comparison.show(None, Some(new)));
            (at, after) = ((edit.old.end, edit.new.end), wanted.context);
        }
        comparison.pass(at.0..ends.0, at.1..ends.1, after, 0, wanted);
        comparison
    }

    /// How many lines are shown, over all pages.
    pub fn shown(&self) -> usize {
        self.shown.len()
    }

    pub fn hunks(&self, page: Range<usize>) -> Vec<Hunk> {
        // The first hunk of a later page may begin among removed lines.
        let mut next_new =
            self.shown[..page.start].iter().rev().find_map(|row| row.new).map_or(0, |at| at + 1);
        let hunk = |rows: &[Row]| {
            let start = next_new + rows[0].hidden;
            let hidden_before = gap(next_new..start);
            next_new = start + rows.iter().filter(|row| row.new.is_some()).count();
            let lines = rows.iter().map(|row| self.line(*row)).collect();
            Hunk { hidden_before, heading: self.heading(start), lines }
        };
        self.shown[page].chunk_by(|_, next| next.hidden == 0).map(hunk).collect()
    }

    pub fn hidden_at_end(&self) -> Option<Gap> {
        gap(self.new.len().saturating_sub(self.hidden)..self.new.len())
    }

    /// Goes over unchanged lines, showing the first `head` and the last `tail`.
    fn pass(
        &mut self,
        old: Range<usize>,
        new: Range<usize>,
        head: usize,
        tail: usize,
        wanted: &Wanted,
    ) {
        let length = new.len();
        for (index, (old, new)) in old.zip(new).enumerate() {
            let is_near = index < head || length - index <= tail;
            if is_near || (wanted.old)(number(old)) || (wanted.new)(number(new)) {
                self.show(Some(old), Some(new));
            } else {
                self.hidden += 1;
            }
        }
    }

    fn show(&mut self, old: Option<usize>, new: Option<usize>) {
        self.shown.push(Row { old, new, hidden: std::mem::take(&mut self.hidden) });
    }

    fn line(&self, row: Row) -> Line {
        let (kind, whole) = match (row.old, row.new) {
            (Some(_), Some(new)) => (LineKind::Context, self.new.get(new)),
            (None, Some(new)) => (LineKind::Added, self.new.get(new)),
            (old, None) => (LineKind::Removed, old.and_then(|old| self.old.get(old))),
        };
        let whole = whole.copied().unwrap_or_default();
        let text = whole.strip_suffix('\n').unwrap_or(whole);
        let kept = text.floor_char_boundary(MAX_LINE_BYTES);
        Line {
            kind,
            old: row.old.map(number),
            new: row.new.map(number),
            text: text[..kept].to_owned(),
            cut_bytes: text.len() - kept,
            unterminated: text.len() == whole.len(),
        }
    }

    fn heading(&self, start: usize) -> String {
        let mut above = self.new.iter().take(start).rev().take(HEADING_REACH);
        let found = above.find(|line| line.starts_with(|c: char| c.is_alphabetic() || c == '_'));
        found.map_or("", |line| line.trim_end()).chars().take(HEADING_CHARACTERS).collect()
    }
}

fn number(index: usize) -> u32 {
    u32::try_from(index + 1).unwrap_or(u32::MAX)
}

fn gap(lines: Range<usize>) -> Option<Gap> {
    (!lines.is_empty()).then(|| Gap { first: number(lines.start), last: number(lines.end - 1) })
}
