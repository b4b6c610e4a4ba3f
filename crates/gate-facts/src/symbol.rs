use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{FileFacts, Name};

/// A position in [`FileFacts::symbols`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SymbolId(pub u32);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub kind: SymbolKind,
    pub name: String,
    /// The symbol whose source contains this one.
    pub parent: Option<SymbolId>,
    /// The type that a member belongs to, when it is declared outside that type: a Go receiver, a
    /// Rust `impl`, `Type::method` in C++.
    pub owner: Option<String>,
    pub visibility: Visibility,
    /// What a type extends or implements.
    pub bases: Vec<Name>,
    /// The line of the name. The span may start earlier, at a decorator.
    pub line: u32,
    pub span: Span,
}

impl Symbol {
    pub fn is_exported(&self) -> bool {
        self.visibility == Visibility::Public
    }
}

/// Lines count from 1 and include the last. Bytes are offsets into the file as it is stored, byte
/// order mark included, and exclude the end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub first_line: u32,
    pub last_line: u32,
    pub start_byte: u32,
    pub end_byte: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Declared in a function or block, and nameless outside it.
    Local,
    Private,
    Public,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SymbolKind {
    Function,
    Method,
    Class,
    Struct,
    /// Also a trait.
    Interface,
    Enum,
    Variant,
    /// An alias, or a named type of no other kind.
    Type,
    /// Also a namespace.
    Module,
    Variable,
    Constant,
    Field,
    Macro,
}

impl SymbolKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Method => "method",
            Self::Class => "class",
            Self::Struct => "struct",
            Self::Interface => "interface",
            Self::Enum => "enum",
            Self::Variant => "variant",
            Self::Type => "type",
            Self::Module => "module",
            Self::Variable => "variable",
            Self::Constant => "constant",
            Self::Field => "field",
            Self::Macro => "macro",
        }
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Struct | Self::Interface | Self::Enum | Self::Type)
    }
}

/// Names one symbol of a file, and stays the same when lines move or other symbols come and go.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SymbolKey {
    /// Parents, owner and name, joined by `.`: `QuerySet.filter`.
    pub qualified_name: String,
    pub kind: SymbolKind,
    /// How many earlier symbols have this name and kind, as overloads do.
    pub ordinal: u32,
}

impl FileFacts {
    /// The key of each symbol, in the order of [`FileFacts::symbols`].
    pub fn symbol_keys(&self) -> Vec<SymbolKey> {
        let mut keys: Vec<SymbolKey> = Vec::with_capacity(self.symbols.len());
        for symbol in &self.symbols {
            let parent = symbol.parent.map(|id| keys[id.0 as usize].qualified_name.as_str());
            let parts = [parent, symbol.owner.as_deref(), Some(&symbol.name)];
            let qualified_name = parts.into_iter().flatten().collect::<Vec<_>>().join(".");
            keys.push(SymbolKey { qualified_name, kind: symbol.kind, ordinal: 0 });
        }
        let mut counts = HashMap::with_capacity(keys.len());
        for SymbolKey { qualified_name, kind, ordinal } in &mut keys {
            let count = counts.entry((qualified_name.as_str(), *kind)).or_insert(0);
            *ordinal = *count;
            *count += 1;
        }
        keys
    }
}
