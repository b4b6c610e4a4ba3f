//! A patch as git prints it, a fold for each file. `assets/records.css` has its styles.

use gate_schema::ChangeSize;
use maud::{Markup, html};

use super::{Icon, Tone, badge, change, is_hidden};

const FILE_START: &str = "diff --git ";
const NEW: &str = "new file mode 100644";
const DELETED: &str = "deleted file mode 100644";

#[derive(Default)]
struct File<'a> {
    name: &'a str,
    /// What git says before the first hunk, such as a change of mode.
    remarks: Vec<&'a str>,
    rows: Vec<Row<'a>>,
}

/// A line has a number on each side that has it. A hunk's heading has neither.
struct Row<'a> {
    old: Option<u32>,
    new: Option<u32>,
    text: &'a str,
}

pub fn patch(text: &str) -> Markup {
    html! { @for file in parse(text) { (fold(&file)) } }
}

fn parse(text: &str) -> Vec<File<'_>> {
    let (mut files, mut old, mut new) = (Vec::<File>::new(), 0_u32, 0_u32);
    for line in text.lines() {
        // Each line of a file's content has a sign or a space before it, so none passes for these.
        if let Some(paths) = line.strip_prefix(FILE_START) {
            files.push(File { name: name(paths), ..File::default() });
            continue;
        }
        let Some(file) = files.last_mut() else { continue };
        if let Some(starts) = hunk_starts(line) {
            (old, new) = starts;
        } else if file.rows.is_empty() {
            let repeats = ["index ", "--- ", "+++ "].iter().any(|start| line.starts_with(start));
            file.remarks.extend((!repeats).then_some(line));
            continue;
        }
        let take = |next: &mut u32, sign| {
            line.starts_with([' ', sign]).then(|| std::mem::replace(next, next.saturating_add(1)))
        };
        file.rows.push(Row { old: take(&mut old, '-'), new: take(&mut new, '+'), text: line });
    }
    files
}

/// `a/PATH b/PATH` is PATH. A rename, or a name in quotes, stays as git wrote it.
fn name(paths: &str) -> &str {
    let halves = paths.split_at_checked(paths.len() / 2);
    let names = halves.and_then(|(old, new)| old.strip_prefix("a/").zip(new.strip_prefix(" b/")));
    names.filter(|(old, new)| old == new).map_or(paths, |(name, _)| name)
}

fn hunk_starts(line: &str) -> Option<(u32, u32)> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" +")?;
    let start = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    start(old).zip(start(new))
}

fn fold(file: &File) -> Markup {
    let count = |sign| file.rows.iter().filter(|row| row.text.starts_with(sign)).count() as u64;
    let size = ChangeSize { files: 1, additions: count('+'), deletions: count('-') };
    html! {
        details.patch open {
            summary.item {
                (Icon::ChevronRight) code.grow { (visible(file.name)) }
                @if file.remarks.contains(&NEW) { (badge(Tone::Good, "New")) }
                @if file.remarks.contains(&DELETED) { (badge(Tone::Bad, "Deleted")) }
                @if !file.rows.is_empty() { (change(size)) }
            }
            table { tbody {
                @for remark in file.remarks.iter().filter(|it| ![NEW, DELETED].contains(it)) {
                    tr.remark { td {} td {} td { (visible(remark)) } }
                }
                @for Row { old, new, text } in &file.rows {
                    tr.added[text.starts_with('+')].removed[text.starts_with('-')].remark[old.or(*new).is_none()] {
                        @for number in [old, new] { td { @if let Some(number) = number { (number) } } }
                        td { (visible(text)) }
                    }
                }
            } }
        }
    }
}

/// A mark that reorders text, or has no width, could make a line read as other code.
fn visible(line: &str) -> String {
    let shown = |it: char| match is_hidden(it) {
        true => it.escape_unicode().to_string(),
        false => it.to_string(),
    };
    line.chars().map(shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_and_none_passes_for_a_heading() {
        let text = "diff --git a/a b.sql b/a b.sql\nold mode 100644\nnew mode 100755\nindex 1..2\n\
            --- a/a b.sql\n+++ b/a b.sql\n@@ -7,2 +9,2 @@ begin\n same\n--- gone\n+++ come\n\
            \\ No newline at end of file\ndiff --git a/x b/y\nrename from x\nrename to y\n";
        let [edited, renamed] = &parse(text)[..] else { panic!("not two files") };
        assert_eq!((edited.name, renamed.name), ("a b.sql", "a/x b/y"));
        assert_eq!(edited.remarks, ["old mode 100644", "new mode 100755"]);
        let numbers: Vec<_> = edited.rows.iter().map(|row| (row.old, row.new)).collect();
        assert_eq!(
            numbers,
            [(None, None), (Some(7), Some(9)), (Some(8), None), (None, Some(10)), (None, None)]
        );
    }

    #[test]
    fn markup_and_reordering_marks_show_as_text() {
        let html =
            patch("diff --git a/<i> b/<i>\n@@ -0,0 +1 @@\n+<b>\u{202e}\u{200b}\n").into_string();
        assert!(
            html.contains("&lt;i&gt;") && html.contains("+&lt;b&gt;\\u{202e}\\u{200b}"),
            "{html}"
        );
    }
}
