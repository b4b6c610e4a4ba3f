//! Keeps a reply small enough for a model's context, and says what it left out.

mod cut;

use gate_schema::{Error, Int, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use cut::{Caps, Omitted};

/// The input field that every tool has beside its operation's own.
pub const MAX_BYTES: &str = "maxBytes";

const DEFAULT: usize = 80_000;
const LEAST: u64 = 4_000;
const MOST: u64 = 64_000_000;

/// Room for the JSON-RPC message around a result.
const FRAME: usize = 512;
/// No text is cut shorter than this many characters, which keeps every id whole.
const SHORTEST_TEXT: usize = 256;
/// What a page's texts count as, once it is clear that they must be cut.
const READABLE_TEXT: usize = 2_000;

pub fn schema() -> Value {
    json!({
        "description": "Most bytes in the reply.",
        "type": "integer", "minimum": LEAST, "maximum": MOST, "default": DEFAULT,
    })
}

/// The most bytes that a reply may take on the wire.
#[derive(Clone, Copy)]
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(DEFAULT)
    }
}

/// A reply, and the limit that it was asked with if that is not the caller's.
struct Page {
    reply: Value,
    limit: Option<usize>,
}

impl Budget {
    /// Removes the field, so that a retry with a larger budget is the same request.
    pub fn take_from(input: &mut Value) -> Result<Self> {
        let given = input.as_object_mut().and_then(|fields| fields.shift_remove(MAX_BYTES));
        let bytes = Option::<Int<LEAST, MOST>>::deserialize(given.unwrap_or_default());
        let bytes = bytes.map_err(|error| Error::invalid(MAX_BYTES, error))?;
        Ok(bytes.map_or_else(Self::default, |bytes| Self(bytes.as_usize())))
    }

    pub fn holds(self, reply: &Value) -> bool {
        wire_size(reply) <= self.0
    }

    /// Cuts the longest texts, and then the longest lists.
    pub fn shorten(self, whole: &Value) -> Value {
        self.cut_to_fit(whole, &Omitted::new(wire_size(whole), None))
    }

    /// Asks for a shorter page, whose cursor then leads to what was left out.
    pub fn repage(
        self,
        whole: &Value,
        largest_limit: usize,
        ask: impl Fn(usize) -> Result<Value>,
    ) -> Result<Value> {
        let whole_bytes = wire_size(whole);
        let mut page = Page { reply: whole.clone(), limit: None };
        // If even one item is too big, texts get cut anyway, and a page of one would gain nothing.
        for text in [usize::MAX, READABLE_TEXT] {
            page = Page { reply: whole.clone(), limit: None };
            loop {
                let note = Omitted::new(whole_bytes, page.limit);
                let size = wire_size(&Caps { text, list: usize::MAX }.apply(&page.reply, &note));
                if size <= self.0 {
                    return Ok(self.cut_to_fit(&page.reply, &note));
                }
                let length = longest_list(&page.reply).min(page.limit.unwrap_or(largest_limit));
                if length <= 1 {
                    break;
                }
                let limit = (length * self.0 / size).max(length / 8).max(1);
                page = Page { reply: ask(limit)?, limit: Some(limit) };
            }
        }
        Ok(self.cut_to_fit(&page.reply, &Omitted::new(whole_bytes, page.limit)))
    }

    fn cut_to_fit(self, reply: &Value, note: &Omitted) -> Value {
        let within =
            |text, list| Some(Caps { text, list }.apply(reply, note)).filter(|cut| self.holds(cut));
        within(usize::MAX, usize::MAX)
            .or_else(|| largest(SHORTEST_TEXT, self.0, |text| within(text, usize::MAX)))
            .or_else(|| largest(0, self.0, |list| within(SHORTEST_TEXT, list)))
            .unwrap_or_else(|| json!({ Omitted::FIELD: note }))
    }
}

/// A result carries its value twice: as JSON, and as a string of that JSON.
fn wire_size(reply: &Value) -> usize {
    let text = reply.to_string();
    let escapes = text.bytes().filter(|byte| matches!(byte, b'"' | b'\\')).count();
    FRAME + 2 * text.len() + escapes
}

fn longest_list(reply: &Value) -> usize {
    let fields = reply.as_object().into_iter().flat_map(|fields| fields.values());
    fields.filter_map(Value::as_array).map(Vec::len).max().unwrap_or(0)
}

/// What `attempt` gives for the largest number, from `low` to `high`, for which it gives anything.
fn largest<T>(mut low: usize, mut high: usize, attempt: impl Fn(usize) -> Option<T>) -> Option<T> {
    let mut best = attempt(low)?;
    while low < high {
        // Rising by doubling spares the attempts that would copy the whole of a huge reply.
        let middle = (low + high).div_ceil(2).min(2 * low + 1);
        match attempt(middle) {
            Some(found) => (best, low) = (found, middle),
            None => high = middle - 1,
        }
    }
    Some(best)
}

#[cfg(test)]
mod tests;
