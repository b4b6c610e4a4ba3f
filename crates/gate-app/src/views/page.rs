//! Long lists, a page at a time.

use std::borrow::Cow;

use gate_schema::Int;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Null on the last page.
    pub next_cursor: Option<Cursor>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Paging<const MAX: u64> {
    /// The most items in each list.
    pub limit: Option<Int<1, MAX>>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<Cursor>,
}

impl<const MAX: u64> Paging<MAX> {
    pub fn limit_or(&self, default: usize) -> usize {
        self.limit.map_or(default, Int::as_usize)
    }

    /// Where the page starts in one of the reply's lists.
    pub fn place(&self, list: usize) -> Option<u64> {
        self.cursor.as_ref().map(|cursor| cursor.0.get(list).copied().unwrap_or(0))
    }
}

/// A place in each of a reply's lists. Zero means that the list has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor(Vec<u64>);

impl Cursor {
    /// None if every list has ended.
    pub fn at(places: &[u64]) -> Option<Self> {
        places.iter().any(|place| *place > 0).then(|| Self(places.to_vec()))
    }

    /// Cuts a list that was read with one item to spare, and gives the place to go on from.
    pub fn cut<T>(items: &mut Vec<T>, limit: usize, place: impl Fn(&T) -> u64) -> u64 {
        let more = items.len() > limit;
        items.truncate(limit);
        items.last().filter(|_| more).map_or(0, place)
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let places: Vec<_> = self.0.iter().map(u64::to_string).collect();
        to.serialize_str(&places.join("."))
    }
}

impl<'de> Deserialize<'de> for Cursor {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let places: Result<_, _> = String::deserialize(from)?.split('.').map(str::parse).collect();
        places.map(Self).map_err(|_| D::Error::custom("is not the nextCursor of a page"))
    }
}

impl JsonSchema for Cursor {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Cursor".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
