//! From facts to edges, as a pure function of the paths, their facts and the configuration files.

mod cargo;
mod family;
mod files;
mod go;
mod includes;
mod java;
mod javascript;
mod lookup;
mod node_fs;
mod node_modules;
mod probe;
mod python;
mod python_roots;
mod rust;
mod stale;
mod unit;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use gate_facts::{FileFacts, Import, SymbolId, SymbolKey, SymbolKind, Takes};
use rustc_hash::FxHashSet;

use family::{Family, Rules};
use files::{FileId, Files};
use lookup::{Entity, Lookup, Want};
pub use probe::Probe;
pub use stale::{Change, Interface, Stale};

/// Raise this whenever the same facts may give different edges.
pub const RESOLVER_VERSION: u32 = 2;

/// The content of the files being resolved, asked for only when it is needed.
pub trait Source: Send + Sync {
    /// The facts of a source file. Resolving asks for each path at most once.
    fn facts(&self, path: &str) -> Option<Arc<FileFacts>>;
    /// The text of a configuration file, such as `tsconfig.json` or `Cargo.toml`.
    fn text(&self, path: &str) -> Option<String>;
}

/// The edges that start in one file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Resolution {
    /// The first import of each other file.
    pub imports: Vec<ImportEdge>,
    /// The first reference from each symbol to each other symbol, in this file or another.
    pub references: Vec<Reference>,
    /// The other files whose facts were read, sorted. Keep them for [`Stale::includes`].
    pub reads: Vec<String>,
    /// What was asked about which files there are, sorted. Keep these too.
    pub probes: Vec<Probe>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImportEdge {
    pub file: String,
    pub specifier: String,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    /// The symbol that refers, or `None` for the file itself.
    pub from: Option<SymbolKey>,
    /// The file that declares `symbol`, after following re-exports.
    pub file: String,
    pub symbol: SymbolKey,
    /// `from` and `symbol` by position, which holds while their files' [`Interface`]s do.
    pub ids: (Option<SymbolId>, SymbolId),
    /// What the referring file calls the symbol.
    pub local: String,
    pub line: u32,
}

/// Resolves the files of one commit, from any number of threads.
pub struct Resolver {
    paths: Vec<String>,
    source: Arc<dyn Source>,
    families: [OnceLock<Prepared>; Family::COUNT],
}

struct Prepared {
    /// It has been asked only what making the rules took, on which every file's edges rest.
    files: Files,
    rules: Box<dyn Rules>,
}

impl Resolver {
    /// `paths` are all the selected files, relative to the root and in any order.
    pub fn new(paths: impl IntoIterator<Item = String>, source: Arc<dyn Source>) -> Self {
        let mut paths: Vec<_> = paths.into_iter().collect();
        paths.sort_unstable();
        paths.dedup();
        Self { paths, source, families: Default::default() }
    }

    /// Empty for a path that is unknown, or in no language that is resolved.
    pub fn resolve(&self, path: &str) -> Resolution {
        self.try_resolve(path).unwrap_or_default()
    }

    fn prepared(&self, family: Family) -> &Prepared {
        self.families[family as usize].get_or_init(|| {
            let paths = self.paths.iter().filter(|path| family.sees(path)).cloned().collect();
            let files = Files::new(family, paths, Arc::clone(&self.source));
            Prepared { rules: family.rules(&files), files }
        })
    }

    fn try_resolve(&self, path: &str) -> Option<Resolution> {
        let Prepared { files, rules } = self.prepared(Family::of(path)?);
        let files = &files.view();
        let file = files.id(path)?;
        let facts = &*files.unit(file)?.facts;
        let mut lookup = Lookup::new(files, &**rules);
        let imports = imports(&mut lookup, file, facts);
        let references = references(&mut lookup, file, facts);
        let reads: BTreeSet<_> = lookup.into_reads().filter(|&read| read != file).collect();
        let reads = reads.into_iter().map(|read| files.path(read).to_owned()).collect();
        Some(Resolution { imports, references, reads, probes: files.probes() })
    }
}

fn imports<'r>(lookup: &mut Lookup<'r>, file: FileId, facts: &'r FileFacts) -> Vec<ImportEdge> {
    let mut seen = FxHashSet::from_iter([file]);
    let mut edges = Vec::new();
    for import in &facts.imports {
        for target in lookup.rules.imported_files(lookup, file, import) {
            if seen.insert(target) {
                let file = lookup.files.path(target).to_owned();
                let specifier = match (import.specifier.as_str(), &import.local) {
                    ("", Some(submodule)) => submodule.clone(),
                    (specifier, _) => specifier.to_owned(),
                };
                edges.push(ImportEdge { file, specifier, line: import.line });
            }
        }
    }
    edges
}

fn references<'r>(lookup: &mut Lookup<'r>, file: FileId, facts: &'r FileFacts) -> Vec<Reference> {
    let mut seen = FxHashSet::default();
    let mut references = Vec::new();
    let mut add = |lookup: &mut Lookup<'r>, from: Option<SymbolId>, to, local: &str, line| {
        if let Some(Entity::Symbol(target_file, target)) = lookup.as_value(to)
            && (target_file, Some(target)) != (file, from)
            && seen.insert((from, target_file, target))
            && let Some((here, there)) = lookup.files.unit(file).zip(lookup.unit(target_file))
        {
            references.push(Reference {
                from: from.map(|from| here.key(from).clone()),
                file: lookup.files.path(target_file).to_owned(),
                symbol: there.key(target).clone(),
                ids: (from, target),
                local: local.to_owned(),
                line,
            });
        }
    };
    for (import, local) in facts.imports.iter().filter_map(|it| Some((it, bound_name(it)?))) {
        let found = lookup.import(file, import, Want::Any);
        if let Some(entity) = lookup.only(&found) {
            add(lookup, import.within, entity, local, import.line);
        }
    }
    for used in &facts.uses {
        let segments: Vec<_> = used.name.path.split('.').collect();
        let steps = lookup.steps(file, used.within, &used.name, Want::Use(used.role));
        for (at, found) in steps.iter().enumerate() {
            let Some(entity) = lookup.only(found) else { continue };
            // A module or a value's type is on the way to what is meant, and is not meant itself.
            let is_module = lookup.symbol(entity).is_none_or(|it| it.kind == SymbolKind::Module);
            if at + 1 == segments.len() || !(used.through_value || is_module) {
                add(lookup, used.within, entity, segments[at], used.line);
            }
        }
    }
    references
}

/// What an import of a single thing calls it.
fn bound_name(import: &Import) -> Option<&str> {
    match (&import.local, &import.takes) {
        (Some(name), _) | (None, Takes::Member(name)) => Some(name),
        _ => None,
    }
}
