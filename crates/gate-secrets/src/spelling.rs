//! The ways in which programs write out one text.

use std::{collections::BTreeSet, fmt::Write};

/// A tool's input is JSON, which a reply quotes, which a program may print as JSON again.
const NESTED_QUOTINGS: usize = 2;

/// The characters that JSON writers escape though they need not.
#[derive(Clone, Copy)]
enum Dialect {
    Plain,
    /// Python's.
    Ascii,
    /// PHP's.
    Slashes,
    /// Go's.
    Html,
}

/// With either line end or none, in lower case, percent-encoded, and in JSON strings inside one another.
pub fn all(text: &str) -> BTreeSet<String> {
    let mut found =
        BTreeSet::from([text.replace('\n', ""), text.to_lowercase(), percent_encoded(text)]);
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        for dialect in [Dialect::Plain, Dialect::Ascii, Dialect::Slashes, Dialect::Html] {
            let again = |inner: &String| Some(quoted(inner, Dialect::Plain));
            let nested = std::iter::successors(Some(quoted(&text, dialect)), again);
            found.extend(nested.take(1 + NESTED_QUOTINGS));
        }
        found.insert(text);
    }
    found
}

fn quoted(text: &str, dialect: Dialect) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match (character, dialect) {
            ('"' | '\\', _) | ('/', Dialect::Slashes) => out.extend(['\\', character]),
            ('\n', _) => out.push_str("\\n"),
            ('\r', _) => out.push_str("\\r"),
            ('\t', _) => out.push_str("\\t"),
            (..' ', _)
            | ('\u{80}'.., Dialect::Ascii | Dialect::Slashes)
            | ('<' | '>' | '&', Dialect::Html) => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    let _ = write!(out, "\\u{unit:04x}");
                }
            }
            _ => out.push(character),
        }
    }
    out
}

fn percent_encoded(text: &str) -> String {
    let encoded = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(encoded).collect()
}
