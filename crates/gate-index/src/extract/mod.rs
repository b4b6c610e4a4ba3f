//! From a file's bytes to its facts.
//!
//! Each language is a [`Grammar`]: a function that is shown syntax nodes and tells the [`Walker`]
//! what they declare and use. There are no tree-sitter queries to compile, so the first file of a
//! process costs the same as any other.

mod c;
mod commonjs;
mod csharp;
mod esm;
mod go;
mod java;
mod javascript;
mod parse;
mod python;
mod ruby;
mod rust;
mod rust_macros;
mod scopes;
mod walker;

use std::borrow::Cow;
use std::sync::OnceLock;

use gate_facts::{Coverage, FileFacts, Language};
use tree_sitter::Node;

use crate::MAX_FILE_BYTES;
use walker::Walker;

/// Raise this whenever the same bytes may give different facts, a grammar's upgrade included.
pub const EXTRACTOR_VERSION: u32 = 2;

/// Reads what the file shows. It never fails: [`FileFacts::coverage`] says how much was read.
pub fn extract(language: Language, bytes: &[u8]) -> FileFacts {
    let facts = FileFacts {
        extractor: EXTRACTOR_VERSION,
        language,
        coverage: Coverage::OverLimit,
        package: None,
        symbols: Vec::new(),
        imports: Vec::new(),
        exports: Vec::new(),
        uses: Vec::new(),
    };
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return facts;
    }
    let source = valid_utf8(bytes);
    let grammar = match language {
        Language::TypeScript | Language::Tsx | Language::Java | Language::CSharp
            if parse::is_too_ambiguous(&source) =>
        {
            return facts;
        }
        Language::JavaScript => &javascript::JAVASCRIPT,
        Language::TypeScript => &javascript::TYPESCRIPT,
        Language::Tsx => &javascript::TSX,
        Language::Python if python::would_overflow_scanner(&source) => return facts,
        Language::Python => &python::GRAMMAR,
        Language::Rust => &rust::GRAMMAR,
        Language::Go => &go::GRAMMAR,
        Language::Java => &java::GRAMMAR,
        Language::C if !c::looks_like_cpp(&source) => &c::C,
        Language::C | Language::Cpp => &c::CPP,
        Language::CSharp => &csharp::GRAMMAR,
        Language::Ruby if ruby::would_overflow_scanner(&source) => return facts,
        Language::Ruby => &ruby::GRAMMAR,
    };
    Walker::new(grammar, &source, facts).read()
}

/// Replaces each invalid byte with one `_`, so that offsets stay those of the file.
fn valid_utf8(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '_'));
    }
    Cow::Owned(text)
}

/// Reads a named node of the given kind. `false` leaves the walker to visit its children.
type ReadNode = fn(&mut Walker<'_>, Node<'_>, &str) -> bool;

/// How a language spells names.
struct Names {
    /// The kinds of node that can start a qualified name.
    simple: &'static [&'static str],
    /// Each kind of qualified name, with the fields of its qualifier and of its last segment.
    qualified: &'static [(&'static str, &'static str, &'static str)],
}

impl Names {
    /// For a language whose uses of names are not recorded.
    const NONE: Self = Self { simple: &[], qualified: &[] };
}

struct Grammar {
    language: fn() -> tree_sitter::Language,
    read: ReadNode,
    names: Names,
    kinds: OnceLock<Vec<String>>,
}

impl Grammar {
    const fn new(language: fn() -> tree_sitter::Language, read: ReadNode, names: Names) -> Self {
        Self { language, read, names, kinds: OnceLock::new() }
    }

    /// The name of each kind of node by id, empty for punctuation and keywords. `Node::kind`
    /// measures and validates a C string on every call.
    fn kinds(&self) -> &[String] {
        self.kinds.get_or_init(|| {
            let language = (self.language)();
            let name =
                |id| language.node_kind_for_id(id).filter(|_| language.node_kind_is_named(id));
            let ids = (0..=u16::MAX).take(language.node_kind_count());
            ids.map(|id| name(id).unwrap_or_default().to_owned()).collect()
        })
    }
}

/// Short ways around a syntax tree.
trait Syntax<'t> {
    fn field(self, name: &str) -> Option<Node<'t>>;
    fn fields(self, name: &str) -> Vec<Node<'t>>;
    /// The named children, without comments.
    fn parts(self) -> Vec<Node<'t>>;
    /// The first child of a kind, which may be a keyword.
    fn part(self, kind: &str) -> Option<Node<'t>>;
    fn line(self) -> u32;
}

impl<'t> Syntax<'t> for Node<'t> {
    fn field(self, name: &str) -> Option<Node<'t>> {
        self.child_by_field_name(name)
    }

    fn fields(self, name: &str) -> Vec<Node<'t>> {
        self.children_by_field_name(name, &mut self.walk()).filter(Node::is_named).collect()
    }

    fn parts(self) -> Vec<Node<'t>> {
        let is_code = |node: &Node<'_>| !node.is_extra() || node.is_error();
        self.named_children(&mut self.walk()).filter(is_code).collect()
    }

    fn part(self, kind: &str) -> Option<Node<'t>> {
        self.children(&mut self.walk()).find(|child| child.kind() == kind)
    }

    fn line(self) -> u32 {
        self.start_position().row as u32 + 1
    }
}
