//! The changed files by folder. What lies on other pages is folded into links to them.

use std::ops::Range;

use gate_schema::ChangeKind;
use maud::{Markup, html};

use super::{code, comments, files::Listed};
use crate::ui::{self, Icon};

/// A deeper path is shown whole, in the folder at this depth.
const MAX_DEPTH: usize = 12;
/// A longer stretch of entries that are on other pages becomes one link.
const MAX_ELSEWHERE: usize = 60;

struct Tree<'a> {
    listed: &'a Listed<'a>,
    paths: Vec<String>,
}

/// A file, or a folder and the files under it.
struct Entry<'a> {
    name: &'a str,
    files: Range<usize>,
}

pub fn render(listed: &Listed) -> Markup {
    let paths = listed.files.iter().map(|file| code::name(&file.change.path)).collect();
    let visit = listed.review.visit;
    html! {
        nav.tree aria-label="Changed files" {
            form data-swap role="search" {
                input type="search" name="q" value=[visit.query("q")] placeholder="Filter files"
                    aria-label="Filter files" autocomplete="off" data-key="f";
                input type="hidden" name="page";
            }
            (Tree { listed, paths }.folder(0..listed.files.len(), 0, 0))
        }
    }
}

impl Tree<'_> {
    /// The paths of `files` have their first `prefix` bytes in common.
    fn folder(&self, files: Range<usize>, prefix: usize, depth: usize) -> Markup {
        let entries = self.entries(files, prefix, depth < MAX_DEPTH);
        let page = &self.listed.page;
        let is_here = |entry: &Entry| entry.files.start < page.end && page.start < entry.files.end;
        html! {
            ul {
                @for stretch in entries.chunk_by(|one, next| is_here(one) == is_here(next)) {
                    @let (first, end) = (stretch[0].files.start, stretch[stretch.len() - 1].files.end);
                    @if is_here(&stretch[0]) || stretch.len() <= MAX_ELSEWHERE {
                        @for entry in stretch { li { (self.entry(entry, is_here(entry), prefix, depth)) } }
                    } @else {
                        li { a.muted href=(self.listed.href_of(first)) { (ui::count(end - first, "more file")) } }
                    }
                }
            }
        }
    }

    fn entries(&self, files: Range<usize>, prefix: usize, may_nest: bool) -> Vec<Entry<'_>> {
        let mut entries = Vec::<Entry>::new();
        for index in files {
            let rest = &self.paths[index][prefix..];
            let name = rest.find('/').filter(|_| may_nest).map_or(rest, |at| &rest[..=at]);
            match entries.last_mut() {
                Some(last) if last.name == name && name.ends_with('/') => {
                    last.files.end = index + 1
                }
                _ => entries.push(Entry { name, files: index..index + 1 }),
            }
        }
        // A folder that holds only a folder shares its row.
        for Entry { name, files } in entries.iter_mut().filter(|entry| entry.name.ends_with('/')) {
            let paths = &self.paths[files.clone()];
            let first = &paths[0][prefix..];
            let folders = first.match_indices('/').map(|(at, _)| &first[..=at]);
            let shared =
                folders.take_while(|it| paths.iter().all(|path| path[prefix..].starts_with(it)));
            *name = shared.last().unwrap_or(name);
        }
        entries
    }

    fn entry(&self, entry: &Entry, is_here: bool, prefix: usize, depth: usize) -> Markup {
        let (href, file) =
            (self.listed.href_of(entry.files.start), self.listed.files[entry.files.start]);
        let (letter, tone) = match file.change.kind {
            ChangeKind::Added => ("A", ui::Tone::Good),
            ChangeKind::Modified => ("M", ui::Tone::Neutral),
            ChangeKind::Deleted => ("D", ui::Tone::Bad),
            ChangeKind::Renamed => ("R", ui::Tone::Neutral),
        };
        html! {
            @match entry.name.strip_suffix('/') {
                Some(name) if is_here => details open {
                    summary { (Icon::ChevronRight) span.truncate { (name) } }
                    (self.folder(entry.files.clone(), prefix + entry.name.len(), depth + 1))
                },
                Some(name) => a href=(href) {
                    (Icon::ChevronRight) span.grow.truncate { (name) } span.count { (ui::number(entry.files.len() as u64)) }
                },
                None => a href=(href) title=(self.paths[entry.files.start]) {
                    span class={ "kind " (tone) } title=(file.change.kind) { (letter) }
                    span.grow.truncate { (entry.name) }
                    @if !comments::on_file(&self.listed.review.discussion, file).is_empty() {
                        span.muted role="img" aria-label="Has comments" { (Icon::Comment) }
                    }
                    @if file.flags.iter().any(|flag| flag.needs_care()) {
                        span.toned.tone-warning role="img" aria-label="Worth a look" { (Icon::Alert) }
                    }
                },
            }
        }
    }
}
