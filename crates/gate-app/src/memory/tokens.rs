//! Token budgets. A token is estimated as four characters of compact JSON.

use gate_schema::{Error, Result};
use serde::Serialize;

pub const CHARACTERS_PER_TOKEN: usize = 4;
const CUT: &str = " [cut]";

pub fn estimate(value: &impl Serialize) -> Result<usize> {
    let json = serde_json::to_string(value).map_err(Error::internal)?;
    Ok(json.encode_utf16().count().div_ceil(CHARACTERS_PER_TOKEN))
}

/// The start of a text, marked if there was more, in at most so many characters of JSON.
pub fn shorten(text: &str, characters: usize) -> String {
    let width = |c: char| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        '\0'..' ' => 6,
        _ => c.len_utf16(),
    };
    let end_within = |room: usize| {
        let mut used = 0;
        text.char_indices().find_map(|(at, c)| {
            used += width(c);
            (used > room).then_some(at)
        })
    };
    match end_within(characters).and(end_within(characters.saturating_sub(CUT.len()))) {
        Some(end) => format!("{}{CUT}", &text[..end]),
        None => text.to_owned(),
    }
}
