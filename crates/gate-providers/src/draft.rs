//! Finds the JSON object in a draft's answer.

use serde_json::{Deserializer, Map, Value};

use crate::{MAX_EVENT_BYTES, Outcome, reader::fits_in_memory};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DraftError {
    #[error("the provider's answer is not one JSON object: {0}")]
    Invalid(String),
    #[error("the provider's answer is empty")]
    Incomplete,
}

/// The structured output, else the object in the final text. Prose and a code fence may surround
/// it, and where the prose has braces of its own the longest stretch is taken for the answer.
pub fn draft_answer(outcome: &Outcome) -> Result<Value, DraftError> {
    if let Some(Value::Object(answer)) = &outcome.structured
        && !answer.is_empty()
    {
        return Ok(answer.clone().into());
    }
    if !fits_in_memory(outcome.final_text.as_bytes()) {
        let limit = MAX_EVENT_BYTES >> 20;
        return Err(DraftError::Invalid(format!(
            "it is over {limit} MiB or has over 100,000 values"
        )));
    }
    let text = outcome.final_text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Err(DraftError::Incomplete);
    }

    let mut longest = (0, Err("it has no object in it".to_owned()));
    let mut rest = text;
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        let (length, object) = leading_object(rest);
        // A broken object competes too, or a part of it would pass for the answer.
        if length > longest.0 {
            longest = (length, object);
        }
        rest = &rest[rest.ceil_char_boundary(length)..];
    }
    match longest.1.map_err(DraftError::Invalid)? {
        answer if answer.is_empty() => Err(DraftError::Incomplete),
        answer => Ok(answer.into()),
    }
}

/// How far the object at the start of `text` reaches, and its reading.
fn leading_object(text: &str) -> (usize, Result<Map<String, Value>, String>) {
    let mut objects = Deserializer::from_str(text).into_iter();
    match objects.next() {
        Some(Ok(object)) => (objects.byte_offset(), Ok(object)),
        Some(Err(error)) if starts_with_key(&text[1..]) => {
            (balanced_length(text), Err(error.to_string()))
        }
        _ => (1, Err("a brace is not followed by a key in double quotes".into())),
    }
}

/// Also a key that JSON does not allow, as in `{nodes: ...}`.
fn starts_with_key(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(['"', '\'']) || text.trim_start_matches(char::is_alphanumeric).starts_with(':')
}

/// Up to the brace that closes the first one, or else all of `text`.
fn balanced_length(text: &str) -> usize {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            b'{' if !quoted => depth += 1,
            b'}' if !quoted && depth == 1 => return index + 1,
            b'}' if !quoted => depth -= 1,
            _ => {}
        }
    }
    text.len()
}
