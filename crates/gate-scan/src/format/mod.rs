//! A report for people, and for code-scanning services. For programs, a [`crate::Report`] is itself JSON.

mod sarif;
mod text;

pub use sarif::sarif;
pub use text::{Line, Tone, change_lines, report_lines};
