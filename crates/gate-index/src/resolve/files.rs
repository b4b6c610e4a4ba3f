//! The files that one family sees, with their facts loaded on demand.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Source;
use super::family::Family;
use super::probe::{Probe, Sought};
use super::unit::Unit;
use crate::paths;

/// Ordered as the paths are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct FileId(usize);

/// A view of the files, which notes each question that it is asked.
pub(super) struct Files {
    tree: Arc<Tree>,
    probes: Mutex<FxHashSet<Probe>>,
    /// Questions about what is in this folder are noted as one.
    as_one: Option<String>,
}

struct Tree {
    family: Family,
    paths: Vec<String>,
    /// Every folder with a file somewhere below it, and the files directly in it.
    folders: FxHashMap<String, Vec<FileId>>,
    names: FxHashMap<String, Vec<FileId>>,
    units: Vec<OnceLock<Option<Box<Unit>>>>,
    source: Arc<dyn Source>,
}

/// What is worked out once for many files, with the questions that each of them then rests on.
pub(super) type Memo<T> = OnceLock<(T, Vec<Probe>)>;

impl Files {
    /// `paths` must be sorted.
    pub fn new(family: Family, paths: Vec<String>, source: Arc<dyn Source>) -> Self {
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
        let tree = Arc::new(Tree { family, paths, folders, names, units, source });
        Self { tree, probes: Mutex::default(), as_one: None }
    }

    /// The same files, with nothing asked yet.
    pub fn view(&self) -> Self {
        Self { tree: Arc::clone(&self.tree), probes: Mutex::default(), as_one: None }
    }

    /// Sorted.
    pub fn probes(&self) -> Vec<Probe> {
        let mut probes: Vec<_> = self.noted().iter().copied().collect();
        probes.sort_unstable();
        probes
    }

    pub fn note(&self, sought: Sought) {
        let sought = match (sought, &self.as_one) {
            (Sought::Path(path) | Sought::Entries(path), Some(folder))
                if paths::is_below(path, folder) =>
            {
                Sought::Below(folder)
            }
            _ => sought,
        };
        self.noted().insert(sought.probe(self.tree.family));
    }

    pub fn remember<'m, T>(&self, memo: &'m Memo<T>, work: impl FnOnce(&mut Self) -> T) -> &'m T {
        let (value, probes) = memo.get_or_init(|| {
            let mut view = self.view();
            (work(&mut view), view.probes())
        });
        self.noted().extend(probes);
        value
    }

    /// For work that walks a whole folder, and would otherwise note each of its files.
    pub fn note_as_one(&mut self, folder: &str) {
        self.note(Sought::Below(folder));
        self.as_one = Some(folder.to_owned());
    }

    pub fn all(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.tree.paths.len()).map(FileId)
    }

    pub fn id(&self, path: &str) -> Option<FileId> {
        self.note(Sought::Path(path));
        let siblings = self.tree.folders.get(paths::parent(path))?;
        let at = siblings.binary_search_by(|&file| self.path(file).cmp(path)).ok()?;
        Some(siblings[at])
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.tree.paths[file.0]
    }

    pub fn folder(&self, path: &str) -> Option<&str> {
        self.note(Sought::Path(path));
        self.tree.folders.get_key_value(path).map(|(folder, _)| folder.as_str())
    }

    pub fn in_folder(&self, folder: &str) -> &[FileId] {
        self.note(Sought::Entries(folder));
        self.tree.folders.get(folder).map_or(&[], Vec::as_slice)
    }

    /// The files of this name, in any folder.
    pub fn named(&self, name: &str) -> &[FileId] {
        self.note(Sought::Named(name));
        self.tree.names.get(name).map_or(&[], Vec::as_slice)
    }

    /// The text of a configuration file.
    pub fn text(&self, file: FileId) -> Option<String> {
        let text = self.tree.source.text(self.path(file))?;
        Some(text.trim_start_matches('\u{feff}').to_owned())
    }

    /// A file's facts, with no note of the dependency: see `Lookup::unit`.
    pub fn unit(&self, file: FileId) -> Option<&Unit> {
        let load = || {
            let path = Some(self.path(file)).filter(|path| Family::of(path).is_some())?;
            self.tree.source.facts(path).map(|facts| Box::new(Unit::new(facts)))
        };
        self.tree.units[file.0].get_or_init(load).as_deref()
    }

    fn noted(&self) -> MutexGuard<'_, FxHashSet<Probe>> {
        self.probes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
