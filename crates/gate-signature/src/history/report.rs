//! What the check of a chain finds.

use gate_schema::{events::ReviewerKey, words};
use serde::Serialize;
use uuid::Uuid;

words! {
    pub enum Flaw {
        /// The policy required a signature, and there is none.
        Missing = "missing",
        /// Its key was not enrolled, was revoked, or was itself enrolled without a signature.
        Untrusted = "untrusted",
        /// It is not its key's signature of the statement beside it.
        Invalid = "invalid",
        /// It was made for another project, commit, gate, verdict or change.
        Moved = "moved",
        /// It was made for this, but with another note, comment or timeline text.
        Altered = "altered",
        /// An earlier event has it already.
        Reused = "reused",
        /// It was made after another statement than the one that now comes before it.
        Misplaced = "misplaced",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub sequence: u64,
    pub flaw: Flaw,
    /// It quotes the log, so escape it.
    pub message: String,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub chain: Uuid,
    pub project: String,
    /// The sequence since which signatures have been required without a break.
    pub required_since: Option<u64>,
    /// Every key that was ever enrolled, oldest first.
    pub keys: Vec<KeySpan>,
    /// The statements whose signatures hold.
    pub verified: u64,
    /// Decisions with no signature, whether or not one was required.
    pub unsigned_decisions: u64,
    /// The sequences of the signatures whose notes or other words were since redacted.
    pub masked: Vec<u64>,
    /// The first 1,000.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KeySpan {
    #[serde(flatten)]
    pub key: ReviewerKey,
    pub enrolled_sequence: u64,
    pub revoked_sequence: Option<u64>,
    /// False if its enrolment has a finding.
    pub trusted: bool,
}

/// `due`, with the hashes of words that `signed` has in place of its own.
pub(super) fn with_details_of(signed: &str, due: &str) -> String {
    let is_details = |line: &&str| line.starts_with("details:");
    let mut details = signed.split_inclusive('\n').filter(is_details);
    due.split_inclusive('\n')
        .map(|line| if is_details(&line) { details.next().unwrap_or(line) } else { line })
        .collect()
}

/// How a signed statement differs from the one that the events call for.
pub(super) fn difference(signed: &str, due: &str) -> Option<(Flaw, String)> {
    if signed == due {
        return None;
    }
    let gravity = |line: &str| match line.split(':').next() {
        Some("after") => 0,
        Some("details") => 1,
        _ => 2,
    };
    // Of the gravest lines that `other` lacks, the first.
    let only_in = |one: &str, other: &str| {
        let own = one.lines().filter(|line| !other.lines().any(|each| each == *line));
        own.rev().map(|line| (gravity(line), format!("`{line:.200}`"))).max_by_key(|it| it.0)
    };
    let (was, is) = (only_in(signed, due), only_in(due, signed));
    Some(match was.iter().chain(&is).map(|it| it.0).max() {
        Some(0) => (Flaw::Misplaced, "a signed event before it was removed or changed".to_owned()),
        Some(1) => {
            (Flaw::Altered, "its note, comments or other details are not those signed".into())
        }
        _ => {
            let [was, is] = [was, is].map(|line| match line {
                Some((2, line)) => line,
                _ => "no such line".to_owned(),
            });
            (Flaw::Moved, format!("the signed statement has {was} where the log has {is}"))
        }
    })
}
