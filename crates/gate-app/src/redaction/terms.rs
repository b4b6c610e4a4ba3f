//! The parts of a secret that a search was asked for. Capsules and prompts say why each file was
//! chosen, as in `text matches: plum, orchard`, and so spell them out.

use std::ops::Range;

use gate_secrets::Secret;

/// What comes before the words in a search's reason.
const LEADS: &[&str] = &[" match: ", " matches: ", "declares ", " names it: "];
/// What ends a reason, in a prompt or in JSON.
const ENDS: &[char] = &['"', ';', ')', '\\', '\n'];

/// For content that holds the secret itself, as one made for such a search does.
pub(super) fn in_reasons(secret: &Secret, content: &[u8]) -> Vec<Range<usize>> {
    let Ok(text) = str::from_utf8(content) else { return Vec::new() };
    let mut found = Vec::new();
    for (at, lead) in LEADS.iter().flat_map(|lead| text.match_indices(lead)) {
        let mut start = at + lead.len();
        let words = text[start..].split(ENDS).next().unwrap_or_default();
        for piece in words.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            if word.len() > 1 && secret.has_part(word) {
                found.push(start..start + word.len());
            }
            start += piece.len();
        }
    }
    found
}
