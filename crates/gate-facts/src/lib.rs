//! What one source file shows: its symbols, imports, exports and uses of names.
//!
//! Facts depend on a file's content and language and on nothing else, so the log stores them once
//! per content. Postcard writes fields and variants by position: a variant may be appended to an
//! enum, and any other change to a stored type needs a new [`FORMAT_VERSION`].

mod codec;
mod language;
mod symbol;

use serde::{Deserialize, Serialize};

pub use codec::{DecodeError, FORMAT_VERSION};
pub use language::Language;
pub use symbol::{Span, Symbol, SymbolId, SymbolKey, SymbolKind, Visibility};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileFacts {
    /// The version of the extractor that read the file. A later one may find more.
    pub extractor: u32,
    pub language: Language,
    pub coverage: Coverage,
    /// The package that the file declares itself part of (Go, Java).
    pub package: Option<String>,
    /// A parent comes before its children.
    pub symbols: Vec<Symbol>,
    /// One for each name that is bound, so a statement may give several.
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    /// The first use of each name in each symbol. Local variables are left out.
    pub uses: Vec<Use>,
}

/// How much of the file the facts cover.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Coverage {
    Complete,
    /// The file has syntax errors, and the facts are those of what parsed.
    SyntaxErrors,
    /// The file is past a limit of the extractor, and some or all of it was not read.
    OverLimit,
}

/// A position in [`FileFacts::imports`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ImportId(pub u32);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    /// In the language's own notation: `./a.js`, `..models`, `crate::log::Event`, `<stdio.h>`.
    pub specifier: String,
    pub takes: Takes,
    /// The name that the import binds, where the source spells one.
    pub local: Option<String>,
    /// `Public` for a re-export such as `pub use`.
    pub visibility: Visibility,
    pub within: Option<SymbolId>,
    pub line: u32,
}

/// What an import takes from the thing that its specifier names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Takes {
    /// `import "./polyfill"`, `#include "a.h"`
    Nothing,
    /// `import * as a from "./a"`, `use a::B`
    Itself,
    /// `from a import b`
    Member(String),
    /// `from a import *`
    AllMembers,
    /// Python's `import a.b`, which loads `a.b` and binds `a`.
    TopPackage,
    /// Rust's `mod a;`. The specifier is its `#[path]`, or empty.
    Submodule,
    /// Rust's `#[macro_use]`.
    Macros,
}

/// An entry in a module's explicit list of exports (JavaScript, Python's `__all__`).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Export {
    /// The name that importers see, [`Export::ALL`] or [`Export::WHOLE`].
    pub name: String,
    pub value: Name,
}

impl Export {
    /// Every member of the value is exported: `export * from "./a"`.
    pub const ALL: &str = "*";
    /// The value stands for the module: `module.exports = value`.
    pub const WHOLE: &str = "=";
}

/// A possibly qualified name, and what the file's own scopes say about its first segment.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Name {
    pub origin: Origin,
    /// Segments joined by `.`, in every language.
    pub path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// No function or block binds it: it belongs to the module, or comes from outside.
    Outer,
    Symbol(SymbolId),
    Import(ImportId),
    /// A value that the source does not show, such as a parameter.
    Opaque,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    pub name: Name,
    pub role: Role,
    /// The source has a member of a value of a known type (`self.save`), and `name` is that type
    /// and the member. Only the member is referred to.
    pub through_value: bool,
    pub within: Option<SymbolId>,
    pub line: u32,
}

impl Use {
    /// Stands for an attribute that makes a Rust function a test, or a module one of tests.
    pub const TEST: &str = "#[test]";
}

/// The position in which a name stands. Some languages keep a namespace for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Value,
    Call,
    Type,
    Macro,
}

impl FileFacts {
    /// # Panics
    /// If the id comes from other facts. Decoding checks every id that the facts hold.
    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0 as usize]
    }

    /// # Panics
    /// If the id comes from other facts.
    pub fn import(&self, id: ImportId) -> &Import {
        &self.imports[id.0 as usize]
    }

    /// Whether it holds tests, whatever its path says.
    pub fn has_tests(&self) -> bool {
        self.uses.iter().any(|used| used.name.path == Use::TEST)
    }

    /// Java's `@Override` annotations, each within its method.
    pub fn overrides(&self) -> impl Iterator<Item = &Use> {
        let uses = if self.language == Language::Java { &self.uses[..] } else { &[] };
        uses.iter().filter(|used| used.name.path == "Override")
    }

    /// The symbol, then each symbol around it.
    pub fn enclosing(&self, symbol: Option<SymbolId>) -> impl Iterator<Item = SymbolId> {
        std::iter::successors(symbol, |&id| self.symbol(id).parent)
    }
}
