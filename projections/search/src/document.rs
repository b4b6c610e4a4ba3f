//! One file, as a tantivy document.

use std::{io, path::Path};

use gate_facts::{FileFacts, SymbolKind, Visibility};
use gate_index::FileClass;
use gate_log_core::encode;
use gate_schema::{BlobHash, Hash, events::IndexedFile};
use serde::{Deserialize, Serialize};
use tantivy::{
    Index, IndexSettings, TantivyDocument, Term,
    schema::{
        FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
    },
    store::Compressor,
};

use crate::terms::Analyzer;

const TOKENIZER: &str = "code";

/// The hash of the path, by which a file is replaced.
pub const KEY: Field = Field::from_field_id(0);
/// Positions are lines.
pub const TEXT: Field = Field::from_field_id(1);
/// The names in the outline. Positions are places in it, from 1.
pub const SYMBOLS: Field = Field::from_field_id(2);
pub const FILE_NAME: Field = Field::from_field_id(3);
pub const FOLDERS: Field = Field::from_field_id(4);
/// Each ending of the path, whole and in lower case.
pub const EXACT_PATHS: Field = Field::from_field_id(5);
/// Each symbol's name, and `parent.name`, whole and in lower case.
pub const EXACT_NAMES: Field = Field::from_field_id(6);
pub const HEAD: Field = Field::from_field_id(7);
pub const OUTLINE: Field = Field::from_field_id(8);
const LABEL: Field = Field::from_field_id(9);
pub const LABEL_COLUMN: &str = "label";

pub const INDEXED: [Field; 7] = [KEY, TEXT, SYMBOLS, FILE_NAME, FOLDERS, EXACT_PATHS, EXACT_NAMES];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Content {
    pub text: BlobHash,
    pub facts: Option<BlobHash>,
}

impl Content {
    pub fn of(file: &IndexedFile) -> Self {
        Self { text: file.text, facts: file.facts }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Head {
    pub path: String,
    pub text: BlobHash,
}

/// A symbol in a file's outline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    /// The symbol that it is declared in, or the type that it belongs to.
    pub parent: Option<String>,
    pub kind: SymbolKind,
    pub exported: bool,
    /// Of its name.
    pub line: u32,
    pub first_line: u32,
    pub last_line: u32,
}

impl Declaration {
    pub fn qualified_name(&self) -> String {
        match &self.parent {
            Some(parent) => format!("{parent}.{}", self.name),
            None => self.name.clone(),
        }
    }
}

/// A file's class in the low bits. The rest comes from its path, and breaks ties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(pub u64);

impl Label {
    const CLASSES: [FileClass; 4] =
        [FileClass::Source, FileClass::Test, FileClass::Doc, FileClass::Config];

    fn of(path: &str) -> Self {
        let class = FileClass::of_path(path);
        let code = Self::CLASSES.iter().take_while(|&&each| each != class).count() as u64;
        let hash = Hash::of(path.as_bytes()).0;
        Self(hash[..7].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) << 2 | code)
    }

    pub fn class(self) -> FileClass {
        Self::CLASSES[(self.0 & 3) as usize]
    }
}

/// Fields are numbered in the order in which they are added.
fn schema() -> Schema {
    let analyzed = |option| {
        let indexing = TextFieldIndexing::default().set_tokenizer(TOKENIZER);
        TextOptions::default().set_indexing_options(indexing.set_index_option(option))
    };
    let mut schema = Schema::builder();
    schema.add_text_field("key", STRING);
    schema.add_text_field("text", analyzed(IndexRecordOption::WithFreqsAndPositions));
    schema.add_text_field("symbols", analyzed(IndexRecordOption::WithFreqsAndPositions));
    schema.add_text_field("file_name", analyzed(IndexRecordOption::Basic));
    schema.add_text_field("folders", analyzed(IndexRecordOption::Basic));
    schema.add_text_field("exact_paths", STRING);
    schema.add_text_field("exact_names", STRING);
    schema.add_bytes_field("head", STORED);
    schema.add_bytes_field("outline", STORED);
    schema.add_u64_field(LABEL_COLUMN, FAST);
    schema.build()
}

pub fn create(folder: &Path) -> tantivy::Result<()> {
    // A search reads a hundred scattered documents.
    let settings = IndexSettings {
        docstore_compression: Compressor::None,
        docstore_compress_dedicated_thread: false,
        docstore_blocksize: 1024,
        ..IndexSettings::default()
    };
    Index::builder().schema(schema()).settings(settings).create_in_dir(folder).map(drop)
}

pub fn open(folder: &Path) -> tantivy::Result<Index> {
    let index = Index::open_in_dir(folder)?;
    index.tokenizers().register(TOKENIZER, Analyzer::default());
    Ok(index)
}

pub fn key(path: &str) -> Term {
    // Tantivy drops longer terms, and a path in git may be of any length.
    Term::from_field_text(KEY, &key_text(path))
}

fn key_text(path: &str) -> String {
    Hash::of(path.as_bytes()).to_string()
}

pub fn build(
    path: &str,
    content: Content,
    text: &[u8],
    facts: Option<&[u8]>,
) -> io::Result<TantivyDocument> {
    let facts = facts.map(FileFacts::decode).transpose().map_err(io::Error::other)?;
    let outline = facts.as_ref().map(outline).unwrap_or_default();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty());

    let mut document = TantivyDocument::with_capacity(text.len() + 1024);
    document.add_text(KEY, key_text(path));
    document.add_text(TEXT, String::from_utf8_lossy(text));
    let names: Vec<_> = outline.iter().map(|symbol| symbol.name.replace('\n', " ")).collect();
    document.add_text(SYMBOLS, names.join("\n"));
    document.add_text(FILE_NAME, stem.unwrap_or(name));
    document.add_text(FOLDERS, folders);
    let lower = path.to_lowercase();
    for start in lower.match_indices('/').map(|(slash, _)| slash + 1).chain([0]) {
        document.add_text(EXACT_PATHS, &lower[start..]);
    }
    for symbol in &outline {
        document.add_text(EXACT_NAMES, symbol.name.to_lowercase());
        if symbol.parent.is_some() {
            document.add_text(EXACT_NAMES, symbol.qualified_name().to_lowercase());
        }
    }
    let head = Head { path: path.to_owned(), text: content.text };
    document.add_bytes(HEAD, &encode(&head).map_err(io::Error::other)?);
    document.add_bytes(OUTLINE, &encode(&outline).map_err(io::Error::other)?);
    document.add_u64(LABEL, Label::of(path).0);
    Ok(document)
}

fn outline(facts: &FileFacts) -> Vec<Declaration> {
    let symbols = facts.symbols.iter().filter(|symbol| {
        symbol.visibility != Visibility::Local
            || !matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Constant)
    });
    let declare = |symbol: &gate_facts::Symbol| Declaration {
        name: symbol.name.clone(),
        parent: symbol.owner.clone().or(symbol.parent.map(|id| facts.symbol(id).name.clone())),
        kind: symbol.kind,
        exported: symbol.is_exported(),
        line: symbol.line,
        first_line: symbol.span.first_line,
        last_line: symbol.span.last_line,
    };
    symbols.map(declare).collect()
}
