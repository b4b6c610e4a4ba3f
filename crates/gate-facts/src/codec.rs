use std::fmt;

use crate::{FileFacts, Name, Origin, SymbolId};

/// The first byte of a stored blob. The rest is [`FileFacts`] in postcard.
pub const FORMAT_VERSION: u8 = 1;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DecodeError {
    UnknownFormat(u8),
    Damaged,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownFormat(version) => write!(
                f,
                "a file's facts are in format {version}, and this Gate reads format \
                 {FORMAT_VERSION}: upgrade Gate"
            ),
            Self::Damaged => f.write_str(
                "a file's facts are damaged or come from a newer Gate: run `gate verify`, and \
                 upgrade Gate if it passes",
            ),
        }
    }
}

impl std::error::Error for DecodeError {}

impl FileFacts {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_extend(self, vec![FORMAT_VERSION])
            .expect("postcard can write derived structs and enums to a Vec")
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        match bytes {
            [FORMAT_VERSION, body @ ..] => match postcard::take_from_bytes::<Self>(body) {
                Ok((facts, [])) if facts.ids_are_valid() => Ok(facts),
                _ => Err(DecodeError::Damaged),
            },
            [version, ..] => Err(DecodeError::UnknownFormat(*version)),
            [] => Err(DecodeError::Damaged),
        }
    }

    fn ids_are_valid(&self) -> bool {
        let before = |id: Option<SymbolId>, end: usize| id.is_none_or(|id| (id.0 as usize) < end);
        let exists = |id| before(id, self.symbols.len());
        let is_valid = |name: &Name| match name.origin {
            Origin::Symbol(id) => exists(Some(id)),
            Origin::Import(id) => (id.0 as usize) < self.imports.len(),
            Origin::Outer | Origin::Opaque => true,
        };
        (self.symbols.iter().enumerate())
            .all(|(at, symbol)| before(symbol.parent, at) && symbol.bases.iter().all(is_valid))
            && self.imports.iter().all(|import| exists(import.within))
            && self.exports.iter().all(|export| is_valid(&export.value))
            && self.uses.iter().all(|used| exists(used.within) && is_valid(&used.name))
    }
}
