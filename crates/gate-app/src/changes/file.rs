//! One changed file's diff.

use std::{borrow::Cow, ops::RangeInclusive};

use gate_git::diff::edits;
use gate_schema::{
    Error, Int, List, ObjectId, ProjectId, Result, Text, Verbatim, events::Media, words,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ChangedFile, FileMode, FileVersion, Gap, Hunk, Listing,
    hunks::{Comparison, Wanted},
    image_kind,
    list::Range,
};
use crate::{
    Engine, Explain,
    catalogue::{Both, Call},
    views::{Cursor, Paging},
};

const DEFAULT_CONTEXT: usize = 3;
const DEFAULT_LINES: usize = 2000;
const MAX_WHOLE_TEXT_BYTES: usize = 512 << 10;
/// Git calls a larger file binary, unless an attribute says otherwise.
const MAX_READ_BYTES: u64 = 32 << 20;

words! {
    pub enum Side {
        Old = "old",
        New = "new",
    }
}

type Spans = List<Text<1, 30>, 1000>;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Asked {
    /// Its `id` or its path.
    file: Verbatim<4096>,
    /// Unchanged lines around each change: 3 if not given.
    context: Option<Int<0, 100_000_000>>,
    /// More lines to show, by their numbers in the new version, such as `12-40` or `7`.
    #[serde(default)]
    show: Spans,
    /// As `show`, by their numbers in the old version.
    #[serde(default)]
    show_old: Spans,
    #[serde(default)]
    ignore_whitespace: bool,
    /// Also give both versions whole, each if it is under 512 KiB.
    #[serde(default)]
    with_text: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    pub from: ObjectId,
    pub to: ObjectId,
    pub file: ChangedFile,
    /// Empty for a binary file, and for one that was only renamed or given another mode.
    pub hunks: Vec<Hunk>,
    /// The unchanged lines that end the file. Set only on the last page.
    pub hidden_after: Option<Gap>,
    /// Over all pages.
    pub total_lines: usize,
    pub old_text: Option<String>,
    pub new_text: Option<String>,
    pub next_cursor: Option<Cursor>,
}

pub(super) fn get(
    call: &Call,
    Both(asked, Both(range, paging)): Both<Asked, Both<Range, Paging<10_000>>>,
) -> Result<FileDiff> {
    let (show, show_old) = (spans("show", &asked.show)?, spans("showOld", &asked.show_old)?);
    let (listing, commanded) = range.open(call)?;
    let file = listing.find(&asked.file.0)?;
    let [old, new] = match file.change.binary {
        true => Default::default(),
        false => contents(&listing, [file.old, file.new])?,
    };
    let edits = edits(&old, &new, asked.ignore_whitespace).explain()?;
    let [old, new] = [&old, &new].map(|bytes| String::from_utf8_lossy(bytes));
    let wanted = Wanted {
        context: asked.context.map_or(DEFAULT_CONTEXT, Int::as_usize),
        old: &|line| show_old.iter().any(|span| span.contains(&line)),
        new: &|line| show.iter().any(|span| span.contains(&line)),
    };
    let comparison = Comparison::new(&old, &new, &edits, &wanted);
    let total_lines = comparison.shown();
    let start = total_lines.min(paging.place(0).unwrap_or(0) as usize);
    let end = total_lines.min(start + paging.limit_or(DEFAULT_LINES));
    let whole = |text: &Cow<str>| {
        (asked.with_text && text.len() <= MAX_WHOLE_TEXT_BYTES).then(|| text.to_string())
    };
    Ok(FileDiff {
        from: listing.from,
        to: listing.to,
        file: commanded.flag(file),
        hunks: comparison.hunks(start..end),
        hidden_after: comparison.hidden_at_end().filter(|_| end == total_lines),
        total_lines,
        old_text: whole(&old),
        new_text: whole(&new),
        next_cursor: Cursor::at(&[if end < total_lines { end as u64 } else { 0 }]),
    })
}

impl Engine {
    /// One version of a changed file, if it is an image. It is for a front end that has been given
    /// `diff` by the catalogue, whose JSON cannot carry the bytes.
    pub fn changed_image(
        &self,
        project: ProjectId,
        diff: &FileDiff,
        side: Side,
    ) -> Result<Option<(Media, Vec<u8>)>> {
        let listing = Listing::of(self, project, diff.from, diff.to)?;
        let file = listing.find(&diff.file.id)?;
        let [bytes] = contents(&listing, [if side == Side::Old { file.old } else { file.new }])?;
        Ok(image_kind(&bytes).map(|media| (media, bytes)))
    }
}

/// A version that does not exist is empty, and a submodule is one line, as git shows it.
fn contents<const N: usize>(
    listing: &Listing,
    versions: [Option<FileVersion>; N],
) -> Result<[Vec<u8>; N]> {
    let mut reader = listing.repository.blob_reader().explain()?;
    let mut contents = [const { Vec::new() }; N];
    for (content, version) in contents.iter_mut().zip(versions) {
        *content = match version {
            None => continue,
            Some(FileVersion { mode: FileMode::Submodule, object, .. }) => {
                format!("Subproject commit {object}\n").into()
            }
            Some(FileVersion { bytes, .. }) if bytes > MAX_READ_BYTES => {
                return Err(Error::invalid("file", "is over 32 MiB, which is the limit")
                    .hint(format!("Read it with `git diff {} {}`.", listing.from, listing.to)));
            }
            Some(version) => reader.read(version.object).explain()?,
        };
    }
    Ok(contents)
}

fn spans(field: &str, spans: &Spans) -> Result<Vec<RangeInclusive<u32>>> {
    let span = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    let refusal = || Error::invalid(field, "must hold line numbers, such as 12-40 or 7");
    spans.iter().map(|text| span(text).ok_or_else(refusal)).collect()
}
