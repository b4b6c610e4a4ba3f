//! The pass over a text that hands each promising place to the detector for it.

use std::ops::Range;

use crate::{Finding, SecretKind, assignment, pem, prefilter::Prefilter, vendor::VENDORS};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Output,
    Prose,
}

/// What a detector read: a secret if it has a kind.
pub struct Candidate {
    pub range: Range<usize>,
    pub kind: Option<SecretKind>,
}

#[derive(Default)]
pub struct Scan {
    pub findings: Vec<Finding>,
    /// A private key that may go on after the end of the text.
    pub open_key: Option<pem::OpenKey>,
}

const PEM: usize = VENDORS.len();
const SEPARATOR: usize = PEM + 1;

static TRIGGERS: Prefilter = {
    let mut triggers = Prefilter::EMPTY;
    let mut slot = 0;
    while slot < VENDORS.len() {
        triggers.add(slot, VENDORS[slot].prefix.as_bytes());
        slot += 1;
    }
    triggers.add(PEM, pem::BEGIN.as_bytes());
    triggers.add(SEPARATOR, b":");
    triggers.add(SEPARATOR, b"=");
    triggers
};

/// A detector does not start again inside this much that it has turned down, which keeps the scan linear.
const LONG_REJECTION: usize = 256;

pub fn scan(text: &str, mode: Mode) -> Scan {
    let mut scan = Scan::default();
    let mut resume = [0; SEPARATOR + 1];
    let mut from = 0;
    // The prefilter needs three bytes, and `token=x` has its separator in the last two.
    let last_separator =
        text.len().checked_sub(2).filter(|&at| matches!(text.as_bytes()[at], b':' | b'='));
    while let Some((at, slots)) = TRIGGERS.next(text.as_bytes(), from) {
        from = at + 1;
        for slot in slots {
            let candidate = match slot {
                _ if at < resume[slot] => None,
                PEM => pem::key_at(text, at, &mut scan.open_key),
                SEPARATOR => assignment::value_after(text, at, mode),
                _ => VENDORS[slot].token_at(text, at),
            };
            match candidate {
                Some(Candidate { range, kind: Some(kind) }) => {
                    from = range.end;
                    scan.findings.push(Finding { kind, range });
                    break;
                }
                Some(Candidate { range, .. }) if range.len() > LONG_REJECTION => {
                    resume[slot] = range.end
                }
                _ => {}
            }
        }
    }
    if let Some(Candidate { range, kind: Some(kind) }) = last_separator
        .filter(|&at| at >= from)
        .and_then(|at| assignment::value_after(text, at, mode))
    {
        scan.findings.push(Finding { kind, range });
    }
    scan
}

/// Where the run of `wanted` bytes that starts at `from` ends.
pub fn run_end(text: &str, from: usize, wanted: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|&&byte| wanted(byte)).count()
}
