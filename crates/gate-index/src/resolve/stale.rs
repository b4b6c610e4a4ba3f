//! Which files a change may give other edges.

use std::collections::BTreeSet;

use gate_facts::{FileFacts, Import, Span, Symbol, SymbolKind, Takes, Use};
use rustc_hash::FxHashSet;

use super::Resolver;
use super::family::Family;
use super::probe::{Probe, Sought};
use crate::paths;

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
            uses: facts.overrides().map(|it| Use { line: 0, ..it.clone() }).collect(),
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

impl<'a> Change<'a> {
    fn path(&self) -> &'a str {
        let (Self::Added(path) | Self::Removed(path) | Self::Edited { path, .. }) = *self;
        path
    }
}

/// The files to resolve again. Every other file's [`Resolution`](super::Resolution) still holds.
#[derive(Debug, Default)]
pub struct Stale {
    families: FxHashSet<Family>,
    edited: FxHashSet<String>,
    interfaces: BTreeSet<String>,
    /// The questions that may have another answer now.
    probes: FxHashSet<Probe>,
}

impl Stale {
    /// `resolver` is that of the files as they are after the changes.
    pub fn after(changes: &[Change], resolver: &Resolver) -> Self {
        let mut stale = Self::default();
        for family in Family::ALL {
            let changes: Vec<_> = changes.iter().filter(|it| family.sees(it.path())).collect();
            if changes.iter().any(|change| family.is_configured_by(change.path())) {
                stale.families.insert(family);
                continue;
            }
            let probes = affected(family, &changes, resolver);
            let shared = || resolver.prepared(family).files.probes();
            if !probes.is_empty() && shared().iter().any(|probe| probes.contains(probe)) {
                stale.families.insert(family);
            }
            stale.probes.extend(probes);
        }
        for change in changes {
            stale.edited.insert(change.path().to_owned());
            if matches!(change, Change::Edited { before, after, .. } if before != after) {
                stale.interfaces.insert(change.path().to_owned());
            }
        }
        stale
    }

    /// Whether to resolve `path` again, given the `reads` and `probes` of its last resolution.
    pub fn includes(&self, path: &str, reads: &[String], probes: &[Probe]) -> bool {
        self.edited.contains(path)
            || Family::of(path).is_some_and(|family| self.families.contains(&family))
            || reads.iter().any(|read| self.interfaces.contains(read))
            || probes.iter().any(|probe| self.probes.contains(probe))
    }

    /// The files whose readers are stale. A caller that finds those itself, and the files with
    /// [`Stale::changed_probes`], can ask [`Stale::includes`] about the rest by path alone.
    pub fn changed_interfaces(&self) -> impl Iterator<Item = &str> {
        self.interfaces.iter().map(String::as_str)
    }

    pub fn changed_probes(&self) -> &FxHashSet<Probe> {
        &self.probes
    }
}

/// The questions to which the changes of one family's files may give another answer.
fn affected(family: Family, changes: &[&Change], resolver: &Resolver) -> FxHashSet<Probe> {
    let added = changes.iter().filter(|change| matches!(change, Change::Added(_)));
    let added: FxHashSet<_> = added.map(|change| change.path()).collect();
    let is_lasting = |folder: &str| {
        let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let from = &resolver.paths[resolver.paths.partition_point(|path| *path < start)..];
        let mut below = from.iter().take_while(|path| path.starts_with(&start));
        below.any(|path| family.sees(path) && !added.contains(path.as_str()))
    };
    let (mut probes, mut folders) = (FxHashSet::default(), FxHashSet::default());
    let mut affect = |sought: Sought| _ = probes.insert(sought.probe(family));
    for change in changes {
        let path = change.path();
        if let Change::Edited { before, after, .. } = change {
            if family == Family::Rust && before != after {
                for symbol in resolver.source.facts(path).iter().flat_map(|facts| &facts.symbols) {
                    if let Some(owner) = &symbol.owner {
                        affect(Sought::Member { owner, name: &symbol.name });
                    }
                }
            }
            if before.as_ref().map(Interface::layout) == after.as_ref().map(Interface::layout) {
                continue;
            }
        } else {
            affect(Sought::Named(paths::file_name(path)));
            affect(Sought::Entries(paths::parent(path)));
            // A folder comes with its first file, and goes with its last.
            paths::ancestors(path)
                .take_while(|&folder| folders.insert(folder) && !is_lasting(folder))
                .for_each(|folder| affect(Sought::Path(folder)));
        }
        affect(Sought::Path(path));
        paths::ancestors(path).for_each(|folder| affect(Sought::Below(folder)));
    }
    probes
}
