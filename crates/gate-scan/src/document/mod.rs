//! One tree for JSON, TOML and YAML, in which each value knows its line.

mod json;
mod toml;
mod yaml;

use encoding_rs::{Encoding, UTF_8};
use gate_clients::Format;

const MAX_DEPTH: usize = 64;

#[derive(Clone)]
pub struct Node {
    pub line: u32,
    pub value: Value,
}

#[derive(Clone)]
pub enum Value {
    Null,
    Bool(bool),
    /// Numbers too, as they were written.
    Text(String),
    List(Vec<Node>),
    /// A repeated key is kept: what it shadows is still in the file.
    Map(Vec<Field>),
}

#[derive(Clone)]
pub struct Field {
    pub key: String,
    pub line: u32,
    pub node: Node,
}

/// Why a file was not read. It never quotes the file, so a parser's own message is never used.
#[derive(Clone)]
pub struct Unreadable {
    pub line: u32,
    pub cause: String,
}

impl Unreadable {
    pub fn at(line: u32, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }

    fn too_deep(line: u32) -> Self {
        Self::at(line, format!("it is nested more than {MAX_DEPTH} deep"))
    }
}

pub fn parse(bytes: &[u8], format: Format) -> Result<Node, Unreadable> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    let text = text.filter(|text| !text.contains('\0')).ok_or_else(|| {
        Unreadable::at(1, "it is neither UTF-8, nor UTF-16 with a byte order mark")
    })?;
    match format {
        Format::Json => json::parse(&text),
        Format::Toml => toml::parse(&text),
        Format::Yaml => yaml::parse(&text),
    }
}

/// JSON that was found inside a string.
pub fn embedded(text: &str) -> Option<Node> {
    text.starts_with(['{', '[']).then(|| json::parse(text).ok())?
}

impl Node {
    const EMPTY: Self = Self { line: 1, value: Value::Null };

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.fields().iter().rfind(|field| field.key == key).map(|field| &field.node)
    }

    /// A dot in `path` leads into a nested field.
    pub fn at(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, Self::get)
    }

    pub fn fields(&self) -> &[Field] {
        if let Value::Map(fields) = &self.value { fields } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn flag(&self) -> Option<bool> {
        if let Value::Bool(flag) = self.value { Some(flag) } else { None }
    }

    /// The texts in a list. None for anything but a list.
    pub fn texts(&self) -> Option<Vec<&str>> {
        matches!(self.value, Value::List(_))
            .then(|| self.items().iter().filter_map(Self::text).collect())
    }

    /// Visits each key and each scalar, in order.
    pub fn each_text(&self, visit: &mut dyn FnMut(&str)) {
        match &self.value {
            Value::Null => visit(""),
            Value::Bool(flag) => visit(if *flag { "true" } else { "false" }),
            Value::Text(text) => visit(text),
            Value::List(items) => {
                visit("[");
                items.iter().for_each(|item| item.each_text(visit));
            }
            Value::Map(fields) => {
                visit("{");
                for field in fields {
                    visit(&field.key);
                    field.node.each_text(visit);
                }
            }
        }
    }

    /// About the bytes that it takes to write.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.each_text(&mut |text| size += text.len() + 1);
        size
    }
}

/// Where each line of a text starts.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at + 1).collect())
    }

    fn at(&self, offset: usize) -> u32 {
        self.0.partition_point(|start| *start <= offset) as u32 + 1
    }
}
