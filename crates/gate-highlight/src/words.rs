//! Which added line rewrites which removed one, and in which words.

use std::ops::Range;

use similar::{Algorithm, DiffOp, capture_diff_slices};

/// How many of the next added lines are tried for each removed one.
const REACH: usize = 6;
/// The share of two lines' words that they must have in common.
const ALIKE: f32 = 0.5;
/// A line this alike is taken without trying the rest.
const SURELY_ALIKE: f32 = 0.8;
const MAX_LINE_BYTES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    /// Indexes of the two lines.
    pub old: usize,
    pub new: usize,
    /// Bytes of the old line that the new one lacks, and the reverse.
    pub removed: Vec<Range<usize>>,
    pub added: Vec<Range<usize>>,
}

/// In order on both sides. A line that is like no other is in none.
pub fn rewrites(old: &[&str], new: &[&str]) -> Vec<Rewrite> {
    let new: Vec<_> = new.iter().map(|line| words(line)).collect();
    let mut found = Vec::<Rewrite>::new();
    for (old_index, line) in old.iter().enumerate() {
        let (before, next) = (words(line), found.last().map_or(0, |last| last.new + 1));
        let mut best = None;
        for (new_index, after) in new.iter().enumerate().skip(next).take(REACH) {
            let (likeness, removed, added) = compare(&before, after);
            if likeness >= ALIKE && best.as_ref().is_none_or(|(most, _)| likeness > *most) {
                best = Some((likeness, Rewrite { old: old_index, new: new_index, removed, added }));
            }
            if likeness >= SURELY_ALIKE {
                break;
            }
        }
        found.extend(best.map(|(_, rewrite)| rewrite));
    }
    found
}

fn compare(old: &[&str], new: &[&str]) -> (f32, Vec<Range<usize>>, Vec<Range<usize>>) {
    // A word counts as two marks, however long it is. White space is alike in any two lines.
    let weight = |words: &[&str]| words.iter().map(|word| word.trim().len().min(2)).sum::<usize>();
    let (mut common, mut removed, mut added) = (0, Vec::new(), Vec::new());
    for operation in capture_diff_slices(Algorithm::Myers, old, new) {
        if let DiffOp::Equal { .. } = operation {
            common += weight(&old[operation.old_range()]);
        } else {
            mark(&mut removed, old, operation.old_range());
            mark(&mut added, new, operation.new_range());
        }
    }
    ((2 * common) as f32 / (weight(old) + weight(new)).max(1) as f32, removed, added)
}

/// Joins two marks that only one character parts, which reads better than a flicker.
fn mark(marks: &mut Vec<Range<usize>>, words: &[&str], changed: Range<usize>) {
    let offset = |index: usize| words[..index].iter().map(|word| word.len()).sum::<usize>();
    if changed.is_empty() {
        return;
    }
    let bytes = offset(changed.start)..offset(changed.end);
    match marks.last_mut() {
        Some(last) if bytes.start <= last.end + 1 => last.end = bytes.end,
        _ => marks.push(bytes),
    }
}

/// Runs of letters and digits, and each other character alone. None for a very long line.
fn words(line: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut rest = if line.len() > MAX_LINE_BYTES { "" } else { line };
    let next = || {
        let first = rest.chars().next()?;
        let length = match is_word(first) {
            true => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            false => first.len_utf8(),
        };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    };
    std::iter::from_fn(next).collect()
}
