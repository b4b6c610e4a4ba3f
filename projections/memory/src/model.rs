//! Nodes and edges.

use std::{collections::HashMap, sync::Arc};

use gate_facts::{FileFacts, Language, Span, SymbolId, SymbolKind};
use gate_index::FileClass;
use gate_schema::{BlobHash, Hash, ObjectId, Timestamp, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

words! {
    #[schemars(rename = "MemoryNodeType")]
    pub enum NodeType {
        Repository = "repository",
        Directory = "directory",
        File = "file",
        Symbol = "symbol",
    }

    #[schemars(rename = "MemoryEdgeType")]
    pub enum EdgeType {
        Contains = "CONTAINS",
        Imports = "IMPORTS",
        References = "REFERENCES",
    }
}

/// The completed refresh that a graph shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub sequence: u64,
    pub commit: ObjectId,
    pub time: Timestamp,
    pub counts: Counts,
    /// Covers every file's id, since a rebuilt graph may number its files differently.
    pub(crate) numbering: Hash,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub files: u64,
    pub symbols: u64,
    pub nodes: u64,
    pub edges: u64,
}

/// Local to one copy of the graph: never show it, and never sort an answer by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId(pub(crate) u32);

/// Names a node within one revision, without the cost of reading it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NodeKey {
    /// The empty path is the repository.
    Directory(Arc<str>),
    File(FileId),
    Symbol(FileId, SymbolId),
}

impl NodeKey {
    /// The symbol, or the file itself if there is none.
    pub fn within(file: FileId, symbol: Option<SymbolId>) -> Self {
        symbol.map_or(Self::File(file), |symbol| Self::Symbol(file, symbol))
    }

    pub fn file(&self) -> Option<FileId> {
        match *self {
            Self::Directory(_) => None,
            Self::File(file) | Self::Symbol(file, _) => Some(file),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Node {
    /// The empty path is the repository.
    Directory(Arc<str>),
    File(Arc<File>),
    Symbol(Arc<File>, SymbolId),
}

#[derive(Debug, Serialize)]
pub struct File {
    #[serde(skip)]
    pub id: FileId,
    pub path: String,
    pub size: u64,
    pub sha256: Hash,
    pub text: BlobHash,
    /// A parent comes before its children.
    pub symbols: Vec<Symbol>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Symbol {
    pub kind: SymbolKind,
    pub name: String,
    pub parent: Option<SymbolId>,
    /// The type that a member belongs to, when it is declared outside that type.
    pub owner: Option<String>,
    pub exported: bool,
    /// The line of the name.
    pub line: u32,
    /// Its bytes are offsets into the file's text.
    pub span: Span,
    /// How many earlier symbols have this kind, name and line.
    twins: u32,
}

impl Symbol {
    pub(crate) fn all_of(facts: &FileFacts) -> Vec<Self> {
        let mut seen = HashMap::with_capacity(facts.symbols.len());
        let symbols = facts.symbols.iter().map(|symbol| {
            let alike = seen.entry((symbol.kind, &symbol.name, symbol.line)).or_insert(0);
            *alike += 1;
            Self {
                kind: symbol.kind,
                name: symbol.name.clone(),
                parent: symbol.parent,
                owner: symbol.owner.clone(),
                exported: symbol.is_exported(),
                line: symbol.line,
                span: symbol.span,
                twins: *alike - 1,
            }
        });
        symbols.collect()
    }

    /// What follows `#` in the symbol's path.
    pub(crate) fn fragment(&self) -> String {
        let Self { kind, name, line, .. } = self;
        match self.twins {
            0 => format!("{}:{name}:{line}", kind.as_str()),
            twins => format!("{}:{name}:{line}.{twins}", kind.as_str()),
        }
    }
}

impl File {
    pub fn language(&self) -> Option<Language> {
        Language::of_path(&self.path)
    }

    pub fn class(&self) -> FileClass {
        FileClass::of_path(&self.path)
    }

    /// Its symbols, as nodes.
    pub fn nodes(self: &Arc<Self>) -> impl Iterator<Item = Node> + use<> {
        let file = Arc::clone(self);
        (0..file.symbols.len() as u32).map(move |at| Node::Symbol(Arc::clone(&file), SymbolId(at)))
    }

    fn qualified_name(&self, id: SymbolId) -> String {
        let symbol = |id: SymbolId| &self.symbols[id.0 as usize];
        let outwards = std::iter::successors(Some(symbol(id)), |inner| inner.parent.map(symbol));
        let parts = outwards.flat_map(|it| [Some(it.name.as_str()), it.owner.as_deref()]);
        let mut parts: Vec<_> = parts.flatten().collect();
        parts.reverse();
        parts.join(".")
    }
}

impl Node {
    pub fn key(&self) -> NodeKey {
        match self {
            Self::Directory(path) => NodeKey::Directory(Arc::clone(path)),
            Self::File(file) => NodeKey::File(file.id),
            Self::Symbol(file, symbol) => NodeKey::Symbol(file.id, *symbol),
        }
    }

    pub fn node_type(&self) -> NodeType {
        match self {
            Self::Directory(path) if path.is_empty() => NodeType::Repository,
            Self::Directory(_) => NodeType::Directory,
            Self::File(_) => NodeType::File,
            Self::Symbol(..) => NodeType::Symbol,
        }
    }

    /// The file that it is, or that declares it.
    pub fn file(&self) -> Option<&Arc<File>> {
        match self {
            Self::Directory(_) => None,
            Self::File(file) | Self::Symbol(file, _) => Some(file),
        }
    }

    pub fn symbol(&self) -> Option<&Symbol> {
        match self {
            Self::Symbol(file, id) => file.symbols.get(id.0 as usize),
            _ => None,
        }
    }

    /// The path of the directory or file, which for a symbol is the one that declares it.
    pub fn source_path(&self) -> &str {
        match self {
            Self::Directory(path) => path,
            Self::File(file) | Self::Symbol(file, _) => &file.path,
        }
    }

    /// `src/a.js#function:run:3` for a symbol.
    pub fn path(&self) -> String {
        let path = self.source_path();
        self.symbol().map_or_else(|| path.to_owned(), |it| format!("{path}#{}", it.fragment()))
    }

    /// `src/a.js:3` for a symbol.
    pub fn location(&self) -> String {
        let path = self.source_path();
        self.symbol().map_or_else(|| path.to_owned(), |it| format!("{path}:{}", it.line))
    }

    /// Empty for the repository.
    pub fn name(&self) -> &str {
        let path = self.source_path();
        let last = || path.rsplit('/').next().unwrap_or(path);
        self.symbol().map_or_else(last, |symbol| &symbol.name)
    }

    /// `QuerySet.filter` for a symbol, and otherwise the path.
    pub fn qualified_name(&self) -> String {
        match self {
            Self::Symbol(file, id) => file.qualified_name(*id),
            _ => self.source_path().to_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub source: NodeKey,
    pub target: NodeKey,
    pub evidence: Evidence,
}

/// What shows that there is an edge. Lines are in the source's file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Evidence {
    Containment,
    Import { specifier: String, line: u32 },
    Reference { local: String, line: u32 },
}

impl Edge {
    pub fn edge_type(&self) -> EdgeType {
        match self.evidence {
            Evidence::Containment => EdgeType::Contains,
            Evidence::Import { .. } => EdgeType::Imports,
            Evidence::Reference { .. } => EdgeType::References,
        }
    }

    pub fn other_end(&self, end: &NodeKey) -> &NodeKey {
        if self.source == *end { &self.target } else { &self.source }
    }
}

/// Empty for what is in the root.
pub(crate) fn parent_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The directories above a path, innermost first, without the root.
pub(crate) fn directories_of(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}
