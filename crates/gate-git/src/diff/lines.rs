//! Diffs of single files, line by line.

use std::ops::Range;

use git2::{DiffOptions, Patch};

use crate::{GitError, Result};

/// Lines of the old text that give way to lines of the new. Both count from 0; one may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// In order. The lines between two edits are the same on both sides.
pub fn edits(old: &[u8], new: &[u8], ignore_whitespace: bool) -> Result<Vec<Edit>> {
    let mut options = DiffOptions::new();
    options.context_lines(0).force_text(true).indent_heuristic(true);
    options.ignore_whitespace(ignore_whitespace);
    let found = Patch::from_buffers(old, None, new, None, Some(&mut options)).and_then(|patch| {
        let edit = |index| {
            patch.hunk(index).map(|(hunk, _)| Edit {
                old: lines(hunk.old_start(), hunk.old_lines()),
                new: lines(hunk.new_start(), hunk.new_lines()),
            })
        };
        (0..patch.num_hunks()).map(edit).collect()
    });
    found.map_err(|error| GitError::CommandFailed {
        command: "diff".into(),
        stderr: error.message().into(),
    })
}

/// Git counts from 1, and names an empty range by the line before it.
fn lines(start: u32, count: u32) -> Range<usize> {
    let start = start.saturating_sub(u32::from(count > 0)) as usize;
    start..start + count as usize
}
