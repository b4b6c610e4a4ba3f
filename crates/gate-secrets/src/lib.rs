//! Finds secrets in text, and removes them.
//!
//! One pass over the bytes, with tables built at compile time: there is nothing to set up on first use.

mod assignment;
mod env_file;
mod kind;
mod known;
mod pem;
mod prefilter;
mod redactor;
mod scan;
mod spelling;
mod value;
mod vendor;

use std::{borrow::Cow, ops::Range};

pub use kind::SecretKind;
pub use known::{Pieces, Secret, Unfit};
pub use redactor::Redactor;
use scan::{Mode, scan};

/// What stands in place of a secret.
pub const REDACTED: &str = "[REDACTED]";

/// Removing one secret can uncover another that was joined to it. Real text needs one pass, and one to confirm.
const MAX_PASSES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: SecretKind,
    /// The bytes of the secret alone, without its name, quotes or scheme word.
    pub range: Range<usize>,
}

/// Every secret that [`redact`] would remove, in order and without overlap.
pub fn find(text: &str) -> Vec<Finding> {
    scan(text, Mode::Output).findings
}

/// For what programs print: removes known shapes, and any value given to a name such as `token` or `password`.
pub fn redact(text: &str) -> Cow<'_, str> {
    replace(text, |text| ranges(find(text)))
}

/// For what people write, such as titles and commands: a value goes only if it looks like a secret itself.
pub fn redact_prose(text: &str) -> Cow<'_, str> {
    replace(text, |text| ranges(scan(text, Mode::Prose).findings))
}

/// For source files: as [`redact_prose`], a line at a time, so that every line keeps its number.
pub fn redact_source(text: &str) -> Cow<'_, str> {
    replace(text, |text| {
        let mut lines = Vec::new();
        for Range { mut start, end } in ranges(scan(text, Mode::Prose).findings) {
            for line in text[start..end].split_inclusive('\n') {
                let secret = line.trim_end();
                if !secret.is_empty() && secret != REDACTED {
                    lines.push(start..start + secret.len());
                }
                start += line.len();
            }
        }
        lines
    })
}

fn ranges(findings: Vec<Finding>) -> Vec<Range<usize>> {
    findings.into_iter().map(|finding| finding.range).collect()
}

/// Replaces what `locate` finds until it finds nothing. Its ranges may overlap and come in any order.
fn replace(text: &str, mut locate: impl FnMut(&str) -> Vec<Range<usize>>) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_PASSES {
        let mut ranges = locate(&text);
        if ranges.is_empty() {
            break;
        }
        ranges.sort_by_key(|range| range.start);
        let mut clean = String::with_capacity(text.len());
        let mut copied = 0;
        for range in ranges {
            if range.start >= copied {
                clean.push_str(&text[copied..range.start]);
                clean.push_str(REDACTED);
            }
            copied = copied.max(range.end);
        }
        clean.push_str(&text[copied..]);
        text = Cow::Owned(clean);
    }
    text
}
