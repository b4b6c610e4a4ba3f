//! The files that one family sees, with their facts loaded on demand.

use std::sync::{Arc, OnceLock};

use gate_facts::{Export, FileFacts, Import, Symbol, SymbolId, SymbolKey, Takes, Visibility};
use rustc_hash::FxHashMap;

use super::Source;
use crate::paths;

/// Ordered as the paths are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct FileId(usize);

pub(super) struct Files {
    paths: Vec<String>,
    /// Every folder with a file somewhere below it, and the files directly in it.
    folders: FxHashMap<String, Vec<FileId>>,
    names: FxHashMap<String, Vec<FileId>>,
    units: Vec<OnceLock<Option<Box<Unit>>>>,
    source: Arc<dyn Source>,
}

impl Files {
    /// `paths` must be sorted.
    pub fn new(paths: Vec<String>, source: Arc<dyn Source>) -> Self {
        let mut folders: FxHashMap<String, Vec<FileId>> = FxHashMap::default();
        let mut names: FxHashMap<String, Vec<FileId>> = FxHashMap::default();
        for (at, path) in paths.iter().enumerate() {
            for folder in paths::ancestors(path) {
                if folders.contains_key(folder) {
                    break;
                }
                folders.insert(folder.to_owned(), Vec::new());
            }
            folders.entry(paths::parent(path).to_owned()).or_default().push(FileId(at));
            names.entry(paths::file_name(path).to_owned()).or_default().push(FileId(at));
        }
        let units = paths.iter().map(|_| OnceLock::new()).collect();
        Self { paths, folders, names, units, source }
    }

    pub fn all(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.paths.len()).map(FileId)
    }

    pub fn id(&self, path: &str) -> Option<FileId> {
        let siblings = self.in_folder(paths::parent(path));
        let at = siblings.binary_search_by(|&file| self.path(file).cmp(path)).ok()?;
        Some(siblings[at])
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.paths[file.0]
    }

    pub fn folder(&self, path: &str) -> Option<&str> {
        self.folders.get_key_value(path).map(|(folder, _)| folder.as_str())
    }

    pub fn in_folder(&self, folder: &str) -> &[FileId] {
        self.folders.get(folder).map_or(&[], Vec::as_slice)
    }

    /// The files of this name, in any folder.
    pub fn named(&self, name: &str) -> &[FileId] {
        self.names.get(name).map_or(&[], Vec::as_slice)
    }

    /// The text of a configuration file.
    pub fn text(&self, file: FileId) -> Option<String> {
        let text = self.source.text(self.path(file))?;
        Some(text.trim_start_matches('\u{feff}').to_owned())
    }

    /// A file's facts, with no note of the dependency: see `Lookup::unit`.
    pub fn unit(&self, file: FileId) -> Option<&Unit> {
        let load = || {
            let path = Some(self.path(file)).filter(|path| super::Family::of(path).is_some())?;
            self.source.facts(path).map(|facts| Box::new(Unit::new(facts)))
        };
        self.units[file.0].get_or_init(load).as_deref()
    }
}

/// A file's facts, indexed by name.
pub(super) struct Unit {
    pub facts: Arc<FileFacts>,
    symbols: Vec<usize>,
    imports: Vec<usize>,
    globs: Vec<usize>,
    exports: Vec<usize>,
    keys: OnceLock<Vec<SymbolKey>>,
}

fn symbol_order(symbol: &Symbol) -> (Option<SymbolId>, Option<&str>, &str) {
    (symbol.parent, symbol.owner.as_deref(), &symbol.name)
}

fn import_order(import: &Import) -> (Option<SymbolId>, Option<&str>) {
    (import.within, import.local.as_deref())
}

/// The positions of the items that have a key, in the order of their keys.
fn index<'a, T, K: Ord>(items: &'a [T], key: impl Fn(&'a T) -> Option<K>) -> Vec<usize> {
    let mut positions: Vec<_> = (0..items.len()).filter(|&at| key(&items[at]).is_some()).collect();
    positions.sort_by_key(|&at| key(&items[at]));
    positions
}

fn equal_range(index: &[usize], order: impl Fn(usize) -> std::cmp::Ordering) -> &[usize] {
    let from = &index[index.partition_point(|&at| order(at).is_lt())..];
    &from[..from.partition_point(|&at| order(at).is_eq())]
}

impl Unit {
    fn new(facts: Arc<FileFacts>) -> Self {
        let is_named = |visibility| visibility != Visibility::Local;
        Self {
            symbols: index(&facts.symbols, |it| is_named(it.visibility).then(|| symbol_order(it))),
            imports: index(&facts.imports, |it| is_named(it.visibility).then(|| import_order(it))),
            globs: index(&facts.imports, |it| (it.takes == Takes::AllMembers).then_some(it.within)),
            exports: index(&facts.exports, |it| Some(&it.name)),
            keys: OnceLock::new(),
            facts,
        }
    }

    pub fn key(&self, symbol: SymbolId) -> &SymbolKey {
        &self.keys.get_or_init(|| self.facts.symbol_keys())[symbol.0 as usize]
    }

    pub fn symbols(
        &self,
        parent: Option<SymbolId>,
        owner: Option<&str>,
        name: &str,
    ) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        let all = &self.facts.symbols;
        let order = |at: usize| symbol_order(&all[at]).cmp(&(parent, owner, name));
        equal_range(&self.symbols, order).iter().map(|&at| (SymbolId(at as u32), &all[at]))
    }

    /// The imports that bind `local` in a module, or with `None` those that spell no name.
    pub fn imports(
        &self,
        within: Option<SymbolId>,
        local: Option<&str>,
    ) -> impl Iterator<Item = &Import> {
        let all = &self.facts.imports;
        let order = |at: usize| import_order(&all[at]).cmp(&(within, local));
        equal_range(&self.imports, order).iter().map(|&at| &all[at])
    }

    /// The imports of all of a module's members.
    pub fn globs(&self, within: Option<SymbolId>) -> impl Iterator<Item = &Import> {
        let all = &self.facts.imports;
        equal_range(&self.globs, |at| all[at].within.cmp(&within)).iter().map(|&at| &all[at])
    }

    pub fn exports(&self, name: &str) -> impl Iterator<Item = &Export> {
        let all = &self.facts.exports;
        equal_range(&self.exports, |at| all[at].name.as_str().cmp(name)).iter().map(|&at| &all[at])
    }
}
