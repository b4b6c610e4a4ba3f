//! What a reviewer reads: the files of a diff, their changed lines, and the files that a run left.

mod leavings;
mod lines;
mod listing;
mod measure;

pub use leavings::{Allowance, Leaving, Refusal, leavings};
pub use lines::{Edit, edits};
pub use listing::{DiffEntry, EntryMode, Version};
