//! Reading what a person gives: a file, a text or a word.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gate_schema::{Error, ErrorCode, Result};

const MAX_BYTES: usize = 16 << 20;

/// A file, or stdin for `-`: UTF-8, or the UTF-16 that PowerShell writes. Line ends become `\n`.
pub fn text(path: &Path) -> Result<String> {
    let name = if path == "-" { "Standard input".to_owned() } else { path.display().to_string() };
    let bytes = read(path).map_err(|error| {
        Error::new(ErrorCode::NotFound, format!("{name} cannot be read: {error}."))
            .hint("Check the path.")
    })?;
    if bytes.len() > MAX_BYTES {
        let message = format!("{name} is over {} MiB.", MAX_BYTES >> 20);
        return Err(Error::new(ErrorCode::PayloadTooLarge, message).hint("Send less."));
    }
    let text = match &bytes[..] {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes).ok(),
    };
    let text = text.ok_or_else(|| {
        Error::invalid("", format!("{name} is not UTF-8 text.")).hint("Save it as UTF-8.")
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The words as they were typed, or stdin for `-`.
pub fn words(words: &[String]) -> Result<String> {
    match words.join(" ") {
        dash if dash == "-" => text("-".as_ref()),
        typed => Ok(typed),
    }
}

/// Parses one of an enum's words, which `--help` then lists.
pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    word: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|each| word(*each))).try_map(move |given| {
        all.iter().copied().find(|each| word(*each) == given).ok_or("unknown word")
    })
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}
