//! Languages that import each other's files, and what each must say about its names.

use gate_facts::{Import, Language, SymbolId, SymbolKind};

use super::files::{FileId, Files};
use super::lookup::{Entity, Found, Lookup, Want};
use super::{go, includes, java, javascript, node_modules, python, python_roots, rust};
use crate::paths;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Family {
    JavaScript,
    Python,
    Rust,
    Go,
    Java,
    C,
    Ruby,
}

impl Family {
    pub const ALL: [Self; 7] =
        [Self::JavaScript, Self::Python, Self::Rust, Self::Go, Self::Java, Self::C, Self::Ruby];
    pub const COUNT: usize = Self::ALL.len();

    pub fn of(path: &str) -> Option<Self> {
        Some(match Language::of_path(path)? {
            Language::JavaScript | Language::TypeScript | Language::Tsx => Self::JavaScript,
            Language::Python => Self::Python,
            Language::Rust => Self::Rust,
            Language::Go => Self::Go,
            Language::Java => Self::Java,
            Language::C | Language::Cpp => Self::C,
            Language::Ruby => Self::Ruby,
            Language::CSharp => return None,
        })
    }

    /// Whether the family may read the file's text.
    pub fn is_configured_by(self, path: &str) -> bool {
        let name = paths::file_name(path);
        match self {
            // A tsconfig may extend a JSON file of any name.
            Self::JavaScript => name.ends_with(".json") || name == node_modules::PNPM_WORKSPACE,
            Self::Python => python_roots::PROJECT_FILES.contains(&name),
            Self::Rust => name == "Cargo.toml",
            Self::Go => name == "go.mod",
            Self::Java | Self::C | Self::Ruby => false,
        }
    }

    /// Whether the family knows that the file exists. Its rules are shown no other path, so no
    /// other can change its edges.
    pub fn sees(self, path: &str) -> bool {
        let is_asset = match self {
            Self::JavaScript => node_modules::ASSETS.contains(&paths::extension(path)),
            Self::C => matches!(paths::extension(path), "inc" | "def" | "tcc"),
            _ => false,
        };
        is_asset || Self::of(path) == Some(self) || self.is_configured_by(path)
    }

    pub fn rules(self, files: &Files) -> Box<dyn Rules> {
        match self {
            Self::JavaScript => Box::new(javascript::JavaScript::new(files)),
            Self::Python => Box::new(python::Python::new(files)),
            Self::Rust => Box::new(rust::Rust::new(files)),
            Self::Go => Box::new(go::Go::new(files)),
            Self::Java => Box::new(java::Java),
            Self::C => Box::new(includes::C),
            Self::Ruby => Box::new(includes::Ruby),
        }
    }
}

/// A language with only `imported_files` has imports and no references.
///
/// Rules read facts through the [`Lookup`], which notes each file that is read. What they work out
/// for more than one file, they keep in a [`Memo`](super::files::Memo).
pub(super) trait Rules: Send + Sync {
    /// The files that an import names, without following re-exports.
    fn imported_files<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        import: &'r Import,
    ) -> Vec<FileId>;

    /// What an import binds.
    fn import<'r>(&'r self, _: &mut Lookup<'r>, _: FileId, _: &'r Import, _: Want) -> Found<'r> {
        Found::new()
    }

    /// What a name means in the symbol `within`, when no function or block binds it.
    fn outer<'r>(
        &'r self,
        _: &mut Lookup<'r>,
        _: FileId,
        _within: Option<SymbolId>,
        _name: &'r str,
        _: Want,
    ) -> Found<'r> {
        Found::new()
    }

    /// What `parent.name` means.
    fn member<'r>(
        &'r self,
        _: &mut Lookup<'r>,
        _parent: Entity<'r>,
        _name: &'r str,
        _: Want,
    ) -> Found<'r> {
        Found::new()
    }

    /// The meanings of the last segments of a name whose first is not in scope, as with a full
    /// name in Java.
    fn unbound<'r>(&'r self, _: &mut Lookup<'r>, _: FileId, _: &'r str, _: Want) -> Vec<Found<'r>> {
        Vec::new()
    }

    /// What a module stands for when it is used as a value.
    fn module_value<'r>(&'r self, _: &mut Lookup<'r>, _: FileId) -> Found<'r> {
        Found::new()
    }

    /// Whether a symbol is in the namespace that is wanted.
    fn accepts(&self, _: Want, _: SymbolKind) -> bool {
        true
    }

    /// Whether an outer name means the same anywhere in a file, and whatever is wanted of it.
    fn has_one_scope(&self) -> bool {
        false
    }

    /// Whether two methods of one name are two methods, and not two parts of one.
    fn has_overloads(&self) -> bool {
        false
    }
}
