//! Which grammar reads a file, with the highlight query that its authors ship.

use std::sync::OnceLock;

use gate_facts::Language;
use tree_sitter::Query;

pub struct Grammar {
    pub language: tree_sitter::Language,
    pub query: Query,
}

/// A query takes long to compile, so each is compiled once, when it is first needed.
macro_rules! grammar {
    ($language:expr, $($query:expr),+) => {{
        static GRAMMAR: OnceLock<Option<Grammar>> = OnceLock::new();
        GRAMMAR.get_or_init(|| Grammar::new($language.into(), &[$($query),+].join("\n"))).as_ref()
    }};
}

impl Grammar {
    fn new(language: tree_sitter::Language, query: &str) -> Option<Self> {
        Some(Self { query: Query::new(&language, query).ok()?, language })
    }

    pub fn of_path(path: &str) -> Option<&'static Self> {
        if let Some(language) = Language::of_path(path) {
            return Self::of_code(language);
        }
        match path.rsplit_once('.')?.1 {
            "sh" | "bash" => {
                grammar!(tree_sitter_bash::LANGUAGE, tree_sitter_bash::HIGHLIGHT_QUERY)
            }
            "css" => grammar!(tree_sitter_css::LANGUAGE, tree_sitter_css::HIGHLIGHTS_QUERY),
            "html" | "htm" => {
                grammar!(tree_sitter_html::LANGUAGE, tree_sitter_html::HIGHLIGHTS_QUERY)
            }
            "json" | "jsonc" => {
                grammar!(tree_sitter_json::LANGUAGE, tree_sitter_json::HIGHLIGHTS_QUERY)
            }
            "toml" => {
                grammar!(tree_sitter_toml_ng::LANGUAGE, tree_sitter_toml_ng::HIGHLIGHTS_QUERY)
            }
            "yaml" | "yml" => {
                grammar!(tree_sitter_yaml::LANGUAGE, tree_sitter_yaml::HIGHLIGHTS_QUERY)
            }
            _ => None,
        }
    }

    fn of_code(language: Language) -> Option<&'static Self> {
        use tree_sitter_javascript::{HIGHLIGHT_QUERY as JS, JSX_HIGHLIGHT_QUERY as JSX};
        use tree_sitter_typescript::{HIGHLIGHTS_QUERY as TS, LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};
        match language {
            Language::JavaScript => grammar!(tree_sitter_javascript::LANGUAGE, JS, JSX),
            Language::TypeScript => grammar!(LANGUAGE_TYPESCRIPT, JS, TS),
            Language::Tsx => grammar!(LANGUAGE_TSX, JS, JSX, TS),
            Language::Python => {
                grammar!(tree_sitter_python::LANGUAGE, tree_sitter_python::HIGHLIGHTS_QUERY)
            }
            Language::Rust => {
                grammar!(tree_sitter_rust::LANGUAGE, tree_sitter_rust::HIGHLIGHTS_QUERY)
            }
            Language::Go => grammar!(tree_sitter_go::LANGUAGE, tree_sitter_go::HIGHLIGHTS_QUERY),
            Language::Java => {
                grammar!(tree_sitter_java::LANGUAGE, tree_sitter_java::HIGHLIGHTS_QUERY)
            }
            Language::C => grammar!(tree_sitter_c::LANGUAGE, tree_sitter_c::HIGHLIGHT_QUERY),
            Language::Cpp => grammar!(
                tree_sitter_cpp::LANGUAGE,
                tree_sitter_c::HIGHLIGHT_QUERY,
                tree_sitter_cpp::HIGHLIGHT_QUERY
            ),
            Language::CSharp => {
                grammar!(tree_sitter_c_sharp::LANGUAGE, tree_sitter_c_sharp::HIGHLIGHTS_QUERY)
            }
            Language::Ruby => {
                grammar!(tree_sitter_ruby::LANGUAGE, tree_sitter_ruby::HIGHLIGHTS_QUERY)
            }
        }
    }
}
