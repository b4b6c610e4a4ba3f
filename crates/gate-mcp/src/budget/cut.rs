//! Copies a reply with its texts and lists capped, and notes what that removed.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

/// A program's verdict comes last, so a text of this name keeps its end.
const KEEPS_ITS_END: &str = "output";
/// An object with more fields than this is a map, and is cut like a list.
const MOST_FIELDS: usize = 64;
/// Further places are counted together.
const MOST_PLACES: usize = 8;
const ANY: &str = "*";

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Omitted {
    /// The `maxBytes` that the whole reply needs.
    whole_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<usize>,
    /// How many were removed, by dotted path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    characters: BTreeMap<String, usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    items: BTreeMap<String, usize>,
    hint: &'static str,
}

impl Omitted {
    pub const FIELD: &str = "omitted";

    pub fn new(whole_bytes: usize, limit: Option<usize>) -> Self {
        let hint = match limit {
            Some(_) => "The limit was lowered to fit. Go on from nextCursor, or raise maxBytes.",
            None => {
                "This reply is incomplete. For all of it, repeat the call with a larger maxBytes."
            }
        };
        Self { whole_bytes, limit, characters: BTreeMap::new(), items: BTreeMap::new(), hint }
    }
}

/// The most characters in a text, and the most items in a list.
#[derive(Clone, Copy)]
pub struct Caps {
    pub text: usize,
    pub list: usize,
}

impl Caps {
    /// `reply` is an object.
    pub fn apply(self, reply: &Value, note: &Omitted) -> Value {
        let mut cutter = Cutter { caps: self, path: Vec::new(), omitted: note.clone() };
        let mut cut = cutter.copy(reply);
        cut[Omitted::FIELD] = json!(cutter.omitted);
        cut
    }
}

struct Cutter<'a> {
    caps: Caps,
    path: Vec<&'a str>,
    omitted: Omitted,
}

impl<'a> Cutter<'a> {
    fn copy(&mut self, value: &'a Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => {
                let kept = self.keep(items.len());
                items[..kept].iter().map(|item| self.below(ANY, item)).collect()
            }
            Value::Object(map) if map.len() > MOST_FIELDS => {
                let kept = map.iter().take(self.keep(map.len()));
                kept.map(|(key, item)| (key.clone(), self.below(ANY, item))).collect()
            }
            Value::Object(fields) => {
                fields.iter().map(|(name, field)| (name.clone(), self.below(name, field))).collect()
            }
            other => other.clone(),
        }
    }

    fn below(&mut self, name: &'a str, value: &'a Value) -> Value {
        self.path.push(name);
        let copy = self.copy(value);
        self.path.pop();
        copy
    }

    fn keep(&mut self, length: usize) -> usize {
        if length > self.caps.list {
            count(&mut self.omitted.items, &self.path, length - self.caps.list);
        }
        length.min(self.caps.list)
    }

    fn text(&mut self, text: &str) -> String {
        let cap = self.caps.text;
        let Some((end, _)) = text.char_indices().nth(cap) else { return text.to_owned() };
        count(&mut self.omitted.characters, &self.path, text[end..].chars().count());
        if self.path.last() == Some(&KEEPS_ITS_END) {
            let start = text.char_indices().rev().take(cap).last().map_or(text.len(), |(at, _)| at);
            format!("…{}", &text[start..])
        } else {
            format!("{}…", &text[..end])
        }
    }
}

fn count(places: &mut BTreeMap<String, usize>, path: &[&str], removed: usize) {
    let path = path.join(".");
    let place = if places.len() < MOST_PLACES || places.contains_key(&path) { &path } else { ANY };
    *places.entry(place.to_owned()).or_default() += removed;
}
