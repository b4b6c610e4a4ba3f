//! A file's hunks as a table, unified or split.

use std::ops::Range;

use gate_app::changes::{FileDiff, Gap, Line, LineKind, Side};
use gate_highlight::{Colours, rewrites};
use gate_schema::{BytePath, RunId};
use maud::{Markup, html};

use super::{
    code,
    comments::{Comment, line_name},
};
use crate::ui::{self, Icon};

/// How many hidden lines one press shows.
const EXPANDED_LINES: u32 = 20;
const UP: Icon = Icon("M8 12.5v-9M4.5 7 8 3.5 11.5 7");
const DOWN: Icon = Icon("M8 3.5v9M4.5 9 8 12.5 11.5 9");

pub struct Table<'a> {
    run: RunId,
    diff: &'a FileDiff,
    split: bool,
    comments: &'a [(Side, &'a Comment<'a>)],
    old_colours: Colours,
    new_colours: Colours,
}

/// A line, with the bytes in which it differs from its counterpart.
#[derive(Clone)]
struct Marked<'a>(&'a Line, Vec<Range<usize>>);

type Pair<'a> = (Option<Marked<'a>>, Option<Marked<'a>>);

impl<'a> Table<'a> {
    pub fn new(
        run: RunId,
        diff: &'a FileDiff,
        split: bool,
        comments: &'a [(Side, &'a Comment<'a>)],
    ) -> Self {
        let (file, change) = (&diff.file, &diff.file.change);
        let colours = |path: &BytePath, text: Option<&String>| {
            text.map(|text| Colours::of(&path.to_string(), text)).unwrap_or_default()
        };
        let old_path = change.renamed_from.as_ref().unwrap_or(&change.path);
        Self {
            run,
            diff,
            // Half of the width would stay empty.
            split: split && file.old.is_some() && file.new.is_some(),
            comments,
            old_colours: colours(old_path, diff.old_text.as_ref().filter(|_| change.deletions > 0)),
            new_colours: colours(&change.path, diff.new_text.as_ref()),
        }
    }

    pub fn render(&self) -> Markup {
        html! {
            table.diff.split[self.split] aria-label={ "Changes to " (code::name(&self.diff.file.change.path)) } {
                colgroup { col.number; @if self.split { col; } col.number; col; }
                tbody {
                    @for hunk in &self.diff.hunks {
                        @if let Some(gap) = hunk.hidden_before { (self.gap(gap, Some(&hunk.heading))) }
                        @for block in hunk.lines.chunk_by(|one, next| is_change(one) && is_change(next)) {
                            (self.block(block))
                        }
                    }
                    @if let Some(gap) = self.diff.hidden_after { (self.gap(gap, None)) }
                }
            }
        }
    }

    fn columns(&self) -> u8 {
        if self.split { 4 } else { 3 }
    }

    /// `heading` is that of the hunk below, if there is one.
    fn gap(&self, Gap { first, last }: Gap, heading: Option<&str>) -> Markup {
        let step = |icon: Icon, label: &str, from: u32, to: u32| {
            let label = format!("Show {EXPANDED_LINES} more lines {label}");
            html! { button type="button" data-show={ (from) "-" (to) } aria-label=(label) title=(label) { (icon) } }
        };
        let lines = last - first + 1;
        html! {
            tr.gap { td colspan=(self.columns()) { div {
                @if lines > EXPANDED_LINES {
                    @if first > 1 { (step(DOWN, "below", first, first + EXPANDED_LINES - 1)) }
                    @if heading.is_some() { (step(UP, "above", last + 1 - EXPANDED_LINES, last)) }
                }
                button type="button" data-show={ (first) "-" (last) } { "Show " (ui::count(lines, "unchanged line")) }
                span { (code::name(heading.unwrap_or_default())) }
            } } }
        }
    }

    /// One unchanged line, or removed lines and the added ones that follow them.
    fn block(&self, lines: &'a [Line]) -> Markup {
        let pairs = pair_up(lines);
        let starts = |index: usize| index == 0 && is_change(&lines[0]);
        let (old, new) = (pairs.iter().flat_map(|it| &it.0), pairs.iter().flat_map(|it| &it.1));
        html! {
            @if self.split {
                @for (index, (old, new)) in pairs.iter().enumerate() {
                    tr data-change[starts(index)] {
                        (self.half(old.as_ref(), Side::Old))
                        (self.half(new.as_ref(), Side::New))
                    }
                    (self.thread(old.as_ref().and_then(|it| it.0.old), new.as_ref().and_then(|it| it.0.new)))
                }
            } @else {
                @for (index, marked) in old.filter(|it| is_change(it.0)).chain(new).enumerate() {
                    tr data-change[starts(index)] {
                        (number(marked.0, Side::Old)) (number(marked.0, Side::New)) (self.text(marked))
                    }
                    (self.thread(marked.0.old, marked.0.new))
                }
            }
        }
    }

    fn half(&self, marked: Option<&Marked>, side: Side) -> Markup {
        html! {
            @match marked {
                Some(marked) => { (number(marked.0, side)) (self.text(marked)) },
                None => td.blank colspan="2" {},
            }
        }
    }

    fn text(&self, Marked(line, changed): &Marked) -> Markup {
        let colours = if line.new.is_some() { &self.new_colours } else { &self.old_colours };
        html! { td class={ "code line-" (line.kind) } { (code::line(line, colours, changed)) } }
    }

    fn thread(&self, old: Option<u32>, new: Option<u32>) -> Markup {
        let on = |wanted: Side, line: Option<u32>| {
            let here =
                self.comments.iter().filter(|(side, it)| *side == wanted && Some(it.line) == line);
            html! { @for (_, comment) in here { (comment.card(self.run, Some(wanted))) } }
        };
        let (old, new) = (on(Side::Old, old), on(Side::New, new));
        html! {
            @if !old.0.is_empty() || !new.0.is_empty() {
                tr.thread {
                    @if self.split { td colspan="2" { (old) } td colspan="2" { (new) } }
                    @else { td colspan="3" { (old) (new) } }
                }
            }
        }
    }
}

/// Not a stop of the tab key, since a file has thousands: the arrow keys move among them.
fn number(line: &Line, side: Side) -> Markup {
    let (number, what) = match side {
        Side::Old => (line.old, "old line"),
        Side::New => (line.new, "line"),
    };
    html! {
        td class={ "number line-" (line.kind) } {
            @if let Some(number) = number {
                button type="button" tabindex="-1" data-line=(line_name(side, number))
                    aria-label={ "Comment on " (what) " " (number) } { (number) }
            }
        }
    }
}

fn is_change(line: &Line) -> bool {
    line.kind != LineKind::Context
}

/// A rewritten line stands beside its rewrite, and the lines between two such pairs share rows.
fn pair_up(lines: &[Line]) -> Vec<Pair<'_>> {
    let plain = |line| Marked(line, Vec::new());
    if let [line @ Line { kind: LineKind::Context, .. }] = lines {
        return vec![(Some(plain(line)), Some(plain(line)))];
    }
    let (old, new): (Vec<_>, Vec<_>) =
        lines.iter().partition(|line| line.kind == LineKind::Removed);
    let [old_text, new_text] =
        [&old, &new].map(|side| side.iter().map(|line| line.text.as_str()).collect::<Vec<_>>());
    let (mut pairs, mut at) = (Vec::new(), (0, 0));
    for rewrite in rewrites(&old_text, &new_text).into_iter().map(Some).chain([None]) {
        let end = rewrite.as_ref().map_or((old.len(), new.len()), |it| (it.old, it.new));
        let (left, right) = (&old[at.0..end.0], &new[at.1..end.1]);
        let rows = 0..left.len().max(right.len());
        pairs.extend(
            rows.map(|row| (left.get(row).copied().map(plain), right.get(row).copied().map(plain))),
        );
        pairs.extend(rewrite.map(|it| {
            (Some(Marked(old[it.old], it.removed)), Some(Marked(new[it.new], it.added)))
        }));
        at = (end.0 + 1, end.1 + 1);
    }
    pairs
}
