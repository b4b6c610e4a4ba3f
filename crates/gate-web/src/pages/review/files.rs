//! The changed files, a page at a time, each as a box that the script fills.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::Range,
};

use gate_app::changes::{ChangedFile, Fold, Side};
use gate_schema::{ChangeKind, ChangeSize, LineComment};
use maud::{Markup, html};

use super::{code, comments, flags, size, step::Review, toolbar, tree};
use crate::{
    href,
    ui::{self, Icon},
};

const PAGE_FILES: usize = 100;

/// The files that pass the filters, and which of them are on this page.
pub struct Listed<'a> {
    pub review: &'a Review<'a>,
    pub files: Vec<&'a ChangedFile>,
    pub page: Range<usize>,
}

impl<'a> Listed<'a> {
    fn new(review: &'a Review<'a>) -> Self {
        let (only, words) =
            (review.visit.query("only"), review.visit.query("q").map(str::to_lowercase));
        let is_wanted = |file: &&ChangedFile| {
            let mut marks =
                file.flags.iter().map(|flag| flag.as_str()).chain(file.fold.map(Fold::as_str));
            only.is_none_or(|only| marks.any(|mark| mark == only))
                && words.as_ref().is_none_or(|it| {
                    file.change.path.to_string().to_lowercase().contains(it.trim())
                })
        };
        let files: Vec<_> = review.changes.files.iter().filter(is_wanted).collect();
        let last = files.len().saturating_sub(1) / PAGE_FILES;
        let start = review.visit.query_as::<usize>("page").unwrap_or(1).saturating_sub(1).min(last)
            * PAGE_FILES;
        Self { review, page: start..files.len().min(start + PAGE_FILES), files }
    }

    pub fn href_of(&self, index: usize) -> String {
        let page = (index / PAGE_FILES + 1).to_string();
        let address = if self.page.contains(&index) {
            String::new()
        } else {
            self.review.href(&[("page", &page)])
        };
        format!("{address}#file-{}", self.files[index].id)
    }

    /// What is not on screen, and why.
    fn extent(&self) -> Markup {
        let (review, number) = (self.review, |n: usize| ui::number(n as u64));
        let (total, listed) = (review.changes.size.files as usize, review.changes.files.len());
        html! {
            p.extent.muted {
                @if self.files.len() < listed {
                    (number(self.files.len())) " of " (ui::count(listed, "file")) " pass the filter. "
                    a href=(review.href(&[("only", ""), ("q", ""), ("page", "")])) { "Show all" } ". "
                }
                @if self.page.len() < self.files.len() {
                    "Showing files " (number(self.page.start + 1)) " to " (number(self.page.end)) " of " (number(self.files.len())) ". "
                }
                @if listed < total { "The last " (number(total - listed)) " are past the limit: read them with git. " }
                @for (index, (fold, files)) in review.changes.folded.iter().enumerate() {
                    @if index == 0 { "Folded: " } @else { ", " }
                    a href=(review.href(&[("only", fold.as_str()), ("page", "")])) data-swap { (ui::count(*files, noun(*fold))) }
                }
            }
        }
    }
}

fn noun(fold: Fold) -> &'static str {
    match fold {
        Fold::Binary => "binary file",
        Fold::Lockfile => "lockfile",
        Fold::Generated => "generated file",
        Fold::Large => "large diff",
    }
}

/// None if the line is not in the diff on screen.
pub fn href_of_line(review: &Review, comment: &LineComment) -> Option<String> {
    let changes = &review.changes;
    let side = [(changes.to, Side::New), (changes.from, Side::Old)]
        .into_iter()
        .find(|it| it.0 == comment.commit)?
        .1;
    let index = changes.files.iter().position(|file| file.change.path == comment.path)?;
    let page = Some(index / PAGE_FILES + 1)
        .filter(|page| *page > 1)
        .map_or(String::new(), |page| page.to_string());
    let address = review.href(&[("only", ""), ("q", ""), ("page", &page)]);
    Some(format!(
        "{address}#file-{}-{}",
        changes.files[index].id,
        comments::line_name(side, comment.line)
    ))
}

pub fn render(review: &Review) -> Markup {
    let listed = Listed::new(review);
    let Range { start, end } = listed.page;
    html! {
        section #changes aria-label="Changes" data-from=(review.changes.from) data-to=(review.changes.to)
            data-complete[review.is_whole() && listed.page.len() == review.changes.size.files as usize] {
            (toolbar::render(review))
            @if review.changes.files.is_empty() {
                (nothing(review))
            } @else {
                div.changes-body {
                    (tree::render(&listed))
                    div.files {
                        (listed.extent())
                        @for file in &listed.files[start..end] { (frame(review, file)) }
                        div.form-actions {
                            @if start > 0 { a.button rel="prev" href=(listed.href_of(start - PAGE_FILES)) { "Previous files" } }
                            @if end < listed.files.len() { a.button rel="next" href=(listed.href_of(end)) { "Next files" } }
                        }
                    }
                }
            }
        }
    }
}

fn nothing(review: &Review) -> Markup {
    let (title, text) = match (review.is_whole(), review.run.change) {
        (false, _) => ("No file differs", "The two commits hold the same files."),
        (true, None) => {
            ("Nothing is committed yet", "Gate commits the work once the agent has finished.")
        }
        (true, Some(_)) => (
            "This run changed nothing",
            "Its transcript may say why. Request changes to send it back.",
        ),
    };
    ui::empty(Icon::File, title, text, html! {})
}

fn frame(review: &Review, file: &ChangedFile) -> Markup {
    let (change, changes) = (&file.change, &review.changes);
    let comments = comments::on_file(&review.discussion, file);
    let name = code::name(&change.path);
    let (folder, leaf) = name.split_at(name.rfind('/').map_or(0, |at| at + 1));
    // The lines around a comment are shown even if they did not change.
    let commented = |side: Side| {
        let here = comments.iter().filter(|it| it.side(changes.from, changes.to) == Some(side));
        let around = |line: u32| format!("{}-{}", line.saturating_sub(2), line.saturating_add(2));
        here.map(|it| around(it.line)).collect::<Vec<_>>().join(",")
    };
    // The script loads a diff again when its address changes, so that names the comments too.
    let source = format!(
        "{}/diff/{}?from={}&w={}&show={}&showOld={}&comments={:x}",
        href::run(review.run.project_id, review.run.id),
        file.id,
        changes.from,
        review.visit.query("w").map_or("", |_| "1"),
        commented(Side::New),
        commented(Side::Old),
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&comments),
    );
    let fold = file.fold.filter(|fold| *fold != Fold::Binary && comments.is_empty());
    let lines = change.additions.saturating_add(change.deletions);
    html! {
        article id={ "file-" (file.id) } .file tabindex="-1" data-source=(source) data-lines=(lines) data-folded[fold.is_some()]
            data-path=(change.path) data-old-path=(change.renamed_from.as_ref().unwrap_or(&change.path))
            data-content=(file.new.map_or("none".to_owned(), |new| format!("{}.{}", new.object, new.mode))) {
            header {
                button.button.quiet.icon-only.small type="button" data-collapse aria-expanded="true"
                    aria-label={ "Diff of " (name) } { (Icon::ChevronDown) }
                h3.mono {
                    @if let Some(old) = &change.renamed_from { span.muted { (code::name(old)) " → " } }
                    span.muted { (folder) } (leaf)
                }
                span.wide-only { (ui::copy_button(&change.path.to_string(), "the path")) }
                span.marks {
                    @match change.kind {
                        ChangeKind::Added => (ui::badge(ui::Tone::Good, "new")),
                        ChangeKind::Deleted => (ui::badge(ui::Tone::Bad, "deleted")),
                        ChangeKind::Modified | ChangeKind::Renamed => {},
                    }
                    (flags::badges(file))
                }
                @if lines > 0 {
                    (ui::change(ChangeSize { files: 1, additions: change.additions.into(), deletions: change.deletions.into() }))
                }
                label.viewed { input type="checkbox" data-viewed; "Viewed" }
            }
            div id={ "diff-" (file.id) (changes.from.short()) (changes.to.short()) } .file-body data-keep {
                @if let Some(fold) = fold {
                    p.file-note {
                        "This " (noun(fold)) " is folded: " (ui::count(lines, "changed line"))
                        @if let Some(version) = file.new.or(file.old) { ", " (size(version.bytes)) } "."
                        button.button.small type="button" data-unfold { "Show the diff" }
                    }
                } @else {
                    p.file-note { span.spinner {} "Loading" }
                }
            }
        }
    }
}
