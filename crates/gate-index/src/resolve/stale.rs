//! Which files a change may give other edges.

use std::collections::BTreeSet;

use gate_facts::{FileFacts, Import, Span, Symbol, SymbolKind, Takes};
use rustc_hash::FxHashSet;

use super::family::Family;

/// A digest of what other files' resolution can see of a file. Moving lines, or changing which
/// names a body uses, leaves it the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Interface(pub [u8; 32]);

impl Interface {
    /// The first bytes cover only the file's submodules, which decide what module other files are.
    const LAYOUT_BYTES: usize = 16;

    pub fn of(facts: &FileFacts) -> Self {
        let unplaced = |it: &Symbol| Symbol { line: 0, span: Span::default(), ..it.clone() };
        let interface = FileFacts {
            extractor: 0,
            language: facts.language,
            coverage: gate_facts::Coverage::Complete,
            package: facts.package.clone(),
            symbols: facts.symbols.iter().map(unplaced).collect(),
            imports: facts.imports.iter().map(|it| Import { line: 0, ..it.clone() }).collect(),
            exports: facts.exports.clone(),
            uses: Vec::new(),
        };
        let mut digest = *blake3::hash(&interface.encode()).as_bytes();
        digest[..Self::LAYOUT_BYTES].copy_from_slice(&layout(facts)[..Self::LAYOUT_BYTES]);
        Self(digest)
    }

    fn layout(&self) -> &[u8] {
        &self.0[..Self::LAYOUT_BYTES]
    }
}

fn layout(facts: &FileFacts) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    for import in facts.imports.iter().filter(|import| import.takes == Takes::Submodule) {
        let around = facts.enclosing(import.within).map(|id| facts.symbol(id));
        let modules = around.filter(|it| it.kind == SymbolKind::Module).map(|it| &it.name);
        for text in modules.chain(&import.local).chain([&import.specifier]) {
            hasher.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
        }
        hasher.update(&u64::MAX.to_le_bytes());
    }
    *hasher.finalize().as_bytes()
}

/// What happened to a selected file. A rename is a removal and an addition.
#[derive(Debug, Clone, Copy)]
pub enum Change<'a> {
    Added(&'a str),
    Removed(&'a str),
    /// The interfaces are `None` for a file that has no facts.
    Edited {
        path: &'a str,
        before: Option<Interface>,
        after: Option<Interface>,
    },
}

/// The files to resolve again. Every other file's [`Resolution`](super::Resolution) still holds.
#[derive(Debug, Default)]
pub struct Stale {
    families: FxHashSet<Family>,
    edited: FxHashSet<String>,
    interfaces: BTreeSet<String>,
}

impl Stale {
    pub fn after<'a>(changes: impl IntoIterator<Item = Change<'a>>) -> Self {
        let mut stale = Self::default();
        for change in changes {
            let families = Family::ALL.into_iter();
            match change {
                Change::Added(path) | Change::Removed(path) => {
                    stale.families.extend(families.filter(|family| family.sees(path)));
                }
                Change::Edited { path, before, after } => {
                    stale.families.extend(families.filter(|family| family.is_configured_by(path)));
                    stale.edited.insert(path.to_owned());
                    if before != after {
                        stale.interfaces.insert(path.to_owned());
                    }
                    if before.as_ref().map(Interface::layout)
                        != after.as_ref().map(Interface::layout)
                    {
                        stale.families.extend(Family::of(path));
                    }
                }
            }
        }
        stale
    }

    /// Whether to resolve `path` again, given the `reads` of its last resolution.
    pub fn includes(&self, path: &str, reads: &[String]) -> bool {
        self.edited.contains(path)
            || Family::of(path).is_some_and(|family| self.families.contains(&family))
            || reads.iter().any(|read| self.interfaces.contains(read))
    }

    /// The files whose readers are stale, for a caller that indexes `reads` by the file read. It
    /// can then ask [`Stale::includes`] about the remaining files with no reads.
    pub fn changed_interfaces(&self) -> impl Iterator<Item = &str> {
        self.interfaces.iter().map(String::as_str)
    }
}
