//! Cargo packages: their crates, what those may name, and which module each file is.

use std::collections::VecDeque;
use std::sync::OnceLock;

use gate_facts::{FileFacts, Import, SymbolId, SymbolKind, Takes, Visibility};
use rustc_hash::FxHashMap;
use toml::{Table, Value};

use super::files::{FileId, Files, Memo};
use super::probe::Sought;
use crate::paths;

pub(super) struct Packages {
    by_folder: FxHashMap<String, Package>,
}

#[derive(Default)]
struct Package {
    manifest: Table,
    crates: Memo<FxHashMap<String, Option<FileId>>>,
    places: Memo<FxHashMap<FileId, Place>>,
    /// The items of `impl` blocks, by the type's name and their own.
    members: OnceLock<FxHashMap<(String, String), Members>>,
}

type Members = Vec<(FileId, SymbolId)>;

/// Where a file is in its crate.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub root: FileId,
    /// The file whose `mod` declares this one.
    pub parent: Option<FileId>,
    /// Its submodules are beside it, as for `mod.rs`, and not in a folder of its name.
    owns_folder: bool,
}

fn setting<'t>(table: &'t Table, keys: &[&str]) -> Option<&'t Value> {
    keys[1..].iter().try_fold(table.get(keys[0])?, |value, key| value.get(key))
}

impl Packages {
    pub fn new(files: &Files) -> Self {
        let mut by_folder = FxHashMap::from_iter([(String::new(), Package::default())]);
        for &file in files.named("Cargo.toml") {
            let manifest = files.text(file).and_then(|text| text.parse().ok()).unwrap_or_default();
            let package = Package { manifest, ..Package::default() };
            by_folder.insert(paths::parent(files.path(file)).to_owned(), package);
        }
        Self { by_folder }
    }

    fn around(&self, path: &str) -> impl Iterator<Item = (&str, &Package)> {
        let packages = paths::ancestors(path).filter_map(|it| self.by_folder.get_key_value(it));
        packages.map(|(folder, package)| (folder.as_str(), package))
    }

    /// The name and root of the library in a folder.
    fn library(&self, files: &Files, folder: &str) -> Option<(&str, FileId)> {
        let manifest = &self.by_folder.get(folder)?.manifest;
        let text = |keys| setting(manifest, keys).and_then(Value::as_str);
        let root = paths::follow(folder, text(&["lib", "path"]).unwrap_or("src/lib.rs"))?;
        Some((text(&["lib", "name"]).or(text(&["package", "name"]))?, files.id(&root)?))
    }

    /// In the 2015 edition, a `use` path starts at the crate's root.
    pub fn is_edition_2015(&self, path: &str) -> bool {
        let package = self.around(path).next().and_then(|(_, it)| it.manifest.get("package"));
        package.is_some_and(|it| it.get("edition").is_none_or(|it| it.as_str() == Some("2015")))
    }

    /// The crate that a file knows as `name`, with its root if that is in the repository.
    pub fn named_crate(&self, files: &Files, file: FileId, name: &str) -> Option<Option<FileId>> {
        let (folder, package) = self.around(files.path(file)).next()?;
        let crates = files.remember(&package.crates, |files| self.crates(files, folder, package));
        crates.get(name).copied()
    }

    fn crates(
        &self,
        files: &Files,
        folder: &str,
        package: &Package,
    ) -> FxHashMap<String, Option<FileId>> {
        let manifest_path = paths::join(folder, "Cargo.toml");
        let workspace =
            self.around(&manifest_path).find(|it| it.1.manifest.contains_key("workspace"));
        let targets = package.manifest.get("target").and_then(Value::as_table).into_iter();
        let sections = targets.flat_map(Table::values).filter_map(Value::as_table);
        let kinds = ["dependencies", "dev-dependencies", "build-dependencies"];
        let tables =
            sections.chain([&package.manifest]).flat_map(|it| kinds.map(|kind| it.get(kind)));

        let mut crates = FxHashMap::default();
        for (key, dependency) in tables.flatten().filter_map(Value::as_table).flatten() {
            let in_workspace = |keys: &[&str]| {
                workspace.and_then(|(root, it)| Some((root, setting(&it.manifest, keys)?)))
            };
            let inherited = dependency.get("workspace");
            let inherited =
                inherited.and_then(|_| in_workspace(&["workspace", "dependencies", key]));
            let (base, dependency) = inherited.unwrap_or((folder, dependency));
            let renamed = dependency.get("package").and_then(Value::as_str);
            let patch = in_workspace(&["patch", "crates-io", renamed.unwrap_or(key)]);
            let target = [Some((base, dependency)), patch]
                .into_iter()
                .flatten()
                .find_map(|(base, source)| paths::follow(base, source.get("path")?.as_str()?));
            let library = target.and_then(|target| self.library(files, &target));
            let name = library.filter(|_| renamed.is_none()).map_or(key.as_str(), |(name, _)| name);
            crates.insert(name.replace('-', "_"), library.map(|(_, root)| root));
        }
        if let Some((name, root)) = self.library(files, folder) {
            crates.entry(name.replace('-', "_")).or_insert(Some(root));
        }
        crates.extend(["std", "core", "alloc"].map(|name| (name.to_owned(), None)));
        crates
    }

    /// A file that no `mod` declaration reaches is a crate of its own.
    pub fn place(&self, files: &Files, file: FileId) -> Place {
        let placed = self.placed(files, file).and_then(|(_, places)| places.get(&file).copied());
        placed.unwrap_or(Place { root: file, parent: None, owns_folder: true })
    }

    /// The items called `name` that the crate of `file` implements for any type called `owner`.
    pub fn members(&self, files: &Files, file: FileId, owner: &str, name: &str) -> Members {
        let Some((package, places)) = self.placed(files, file) else { return Vec::new() };
        files.note(Sought::Member { owner, name });
        let members = package.members.get_or_init(|| members(files, places.keys().copied()));
        let root = |file| places.get(file).map(|place| place.root);
        let named = members.get(&(owner.to_owned(), name.to_owned())).into_iter().flatten();
        named.filter(|(other, _)| root(other) == root(&file)).copied().collect()
    }

    /// A file's package, and the place of each file in it.
    fn placed(&self, files: &Files, file: FileId) -> Option<(&Package, &FxHashMap<FileId, Place>)> {
        let (folder, package) = self.around(files.path(file)).next()?;
        let places = files.remember(&package.places, |files| {
            files.note_as_one(folder);
            self.places(files, folder, package)
        });
        Some((package, places))
    }

    fn places(&self, files: &Files, folder: &str, package: &Package) -> FxHashMap<FileId, Place> {
        let mut places = FxHashMap::default();
        for root in self.roots(files, folder, package) {
            let mut queue =
                VecDeque::from([(root, Place { root, parent: None, owns_folder: true })]);
            while let Some((file, place)) = queue.pop_front() {
                if places.contains_key(&file) {
                    continue;
                }
                places.insert(file, place);
                let Some(facts) = files.unit(file).map(|unit| &unit.facts) else { continue };
                for import in facts.imports.iter().filter(|it| it.takes == Takes::Submodule) {
                    if let Some(child) = place.submodule(files, file, facts, import) {
                        let owns_folder = !import.specifier.is_empty()
                            || paths::file_name(files.path(child)) == "mod.rs";
                        queue.push_back((child, Place { root, parent: Some(file), owns_folder }));
                    }
                }
            }
        }
        places
    }

    /// The files that crates start from. A file in several crates belongs to the first.
    fn roots(&self, files: &Files, folder: &str, package: &Package) -> Vec<FileId> {
        let targets = ["bin", "test", "example", "bench"].into_iter();
        let targets = targets.filter_map(|kind| package.manifest.get(kind)?.as_array()).flatten();
        let declared = targets.filter_map(|target| target.get("path")?.as_str());
        let named = ["src/main.rs", "build.rs"].into_iter().chain(declared);
        let named = named.filter_map(|path| files.id(&paths::follow(folder, path)?));
        let folders = ["src/bin", "tests", "examples", "benches"].map(|it| paths::join(folder, it));
        let discovered = folders.iter().flat_map(|folder| files.in_folder(folder));
        let is_own = |&&file: &&FileId| {
            self.around(files.path(file)).next().is_some_and(|it| it.0 == folder)
        };
        let by_name =
            ["lib.rs", "main.rs"].into_iter().flat_map(|it| files.named(it)).filter(is_own);
        let library = self.library(files, folder).map(|(_, root)| root);
        library.into_iter().chain(named).chain(by_name.chain(discovered).copied()).collect()
    }
}

fn members(
    files: &Files,
    among: impl Iterator<Item = FileId>,
) -> FxHashMap<(String, String), Members> {
    let mut members = FxHashMap::<_, Members>::default();
    for (file, unit) in among.filter_map(|file| Some((file, files.unit(file)?))) {
        let symbols = (0..).zip(&unit.facts.symbols);
        for (id, symbol) in symbols.filter(|(_, it)| it.visibility != Visibility::Local) {
            if let Some(owner) = &symbol.owner {
                let key = (owner.clone(), symbol.name.clone());
                members.entry(key).or_default().push((file, SymbolId(id)));
            }
        }
    }
    members.values_mut().for_each(|members| members.sort_unstable());
    members
}

impl Place {
    /// The file that a `mod` declaration in `file` loads.
    pub fn submodule(
        self,
        files: &Files,
        file: FileId,
        facts: &FileFacts,
        import: &Import,
    ) -> Option<FileId> {
        let path = files.path(file);
        let around = facts.enclosing(import.within).map(|id| facts.symbol(id));
        let mut inline: Vec<_> =
            around.filter(|it| it.kind == SymbolKind::Module).map(|it| it.name.as_str()).collect();
        let has_path = !import.specifier.is_empty();
        if !(self.owns_folder || has_path && inline.is_empty()) {
            inline.push(paths::stem(path));
        }
        let folder =
            inline.iter().rev().fold(paths::parent(path).to_owned(), |at, it| paths::join(&at, it));
        if has_path {
            return files.id(&paths::follow(&folder, &import.specifier)?);
        }
        let base = paths::join(&folder, import.local.as_deref()?.trim_start_matches("r#"));
        files.id(&format!("{base}.rs")).or_else(|| files.id(&format!("{base}/mod.rs")))
    }
}
