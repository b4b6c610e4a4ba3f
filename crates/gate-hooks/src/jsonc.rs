//! JSON as people save it: with a byte order mark, comments and trailing commas.

use std::borrow::Cow;

use gate_files::JSONC;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The error reads as the end of a sentence.
pub fn parse(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &JSONC).map_err(|error| {
        let (line, column) = (error.line_display(), error.column_display());
        format!("it is not JSON at line {line}, column {column}")
    })
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}
