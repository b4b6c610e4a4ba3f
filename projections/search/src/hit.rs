//! What a search finds, and why.

use std::fmt;

use gate_index::FileClass;
use gate_schema::{BlobHash, some_of};

use crate::Declaration;

/// How the whole query names something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exact {
    Path,
    Name,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileHit {
    pub path: String,
    pub class: FileClass,
    pub text: BlobHash,
    /// Above 0, and comparable within one search.
    pub score: f64,
    pub exact: Option<Exact>,
    pub reasons: Vec<Reason>,
    /// The first and last of the few lines that match best.
    pub lines: Option<(u32, u32)>,
    /// Those that match by name or by body, best first.
    pub symbols: Vec<SymbolHit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SymbolHit {
    pub declaration: Declaration,
    /// Above 0, and comparable within one search.
    pub score: f64,
    /// The query is its name.
    pub is_exact: bool,
    /// The share of the query's words that its name has.
    pub name_share: f64,
    pub reasons: Vec<Reason>,
    /// The first and last of its few lines that match best.
    pub lines: Option<(u32, u32)>,
}

/// Lists hold words of the query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Named(String),
    Declares(String),
    InName(Vec<String>),
    InFolders(Vec<String>),
    InSymbols(Vec<String>),
    InText(Vec<String>),
    ImportedBy(String),
}

impl Reason {
    /// Whether it is about a path, a name or an edge, and not about text.
    pub fn is_structural(&self) -> bool {
        !matches!(self, Self::InText(_))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => write!(f, "the query names it: {name}"),
            Self::Declares(name) => write!(f, "declares {name}"),
            Self::InName(words) => write!(f, "name matches: {}", some_of(words)),
            Self::InFolders(words) => write!(f, "folder matches: {}", some_of(words)),
            Self::InSymbols(words) => write!(f, "symbol names match: {}", some_of(words)),
            Self::InText(words) => write!(f, "text matches: {}", some_of(words)),
            Self::ImportedBy(path) => write!(f, "imported by {path}, which also matches"),
        }
    }
}
