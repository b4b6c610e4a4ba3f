use gate_facts::{Import, SymbolId, SymbolKind, Takes};

use super::family::Rules;
use super::files::{FileId, Files};
use super::lookup::{Entity, Found, Lookup, Want};
use crate::paths;

pub(super) struct Go {
    modules: Vec<Module>,
}

/// A `go.mod`.
struct Module {
    folder: String,
    path: String,
    /// Module paths that `replace` maps to folders of the repository.
    replaced: Vec<(String, String)>,
}

impl Module {
    fn parse(folder: &str, text: &str) -> Option<Self> {
        let (mut path, mut replaced) = (None, Vec::new());
        for line in text.lines() {
            let code = line.split("//").next().unwrap_or_default();
            let words: Vec<_> = code.split_whitespace().map(|it| it.trim_matches('"')).collect();
            match words[..] {
                ["module", name] => path = Some(name.to_owned()),
                ["replace", name, .., "=>", to] | [name, .., "=>", to] if to.starts_with('.') => {
                    replaced.extend(paths::follow(folder, to).map(|to| (name.to_owned(), to)));
                }
                _ => {}
            }
        }
        Some(Self { folder: folder.to_owned(), path: path?, replaced })
    }
}

fn is_test(files: &Files, file: FileId) -> bool {
    files.path(file).ends_with("_test.go")
}

/// The files of a folder that other packages can import.
fn importable(lookup: &mut Lookup<'_>, folder: &str) -> Vec<FileId> {
    let files = lookup.files;
    let candidates = files.in_folder(folder).iter().copied().filter(|&file| !is_test(files, file));
    candidates.filter(|&file| package_name(lookup, file).is_some_and(|it| it != "main")).collect()
}

fn package_name<'r>(lookup: &mut Lookup<'r>, file: FileId) -> Option<&'r str> {
    lookup.unit(file)?.facts.package.as_deref()
}

/// The files that are compiled with `file`.
fn siblings(lookup: &mut Lookup<'_>, file: FileId) -> Vec<FileId> {
    let (files, package) = (lookup.files, package_name(lookup, file));
    let candidates = files.in_folder(paths::parent(files.path(file))).iter().copied();
    let candidates = candidates.filter(|&other| is_test(files, file) || !is_test(files, other));
    candidates.filter(|&other| package_name(lookup, other) == package).collect()
}

fn declared<'r>(
    lookup: &mut Lookup<'r>,
    files: Vec<FileId>,
    owner: Option<&str>,
    name: &str,
) -> Found<'r> {
    files
        .into_iter()
        .flat_map(|file| lookup.symbols(file, (None, owner), name, Want::Any))
        .collect()
}

impl Go {
    pub fn new(files: &Files) -> Self {
        let parse = |&file| Module::parse(paths::parent(files.path(file)), &files.text(file)?);
        Self { modules: files.named("go.mod").iter().filter_map(parse).collect() }
    }

    fn folder<'r>(&self, files: &'r Files, file: FileId, import: &Import) -> Option<&'r str> {
        let (from, package) = (files.path(file), import.specifier.as_str());
        if package.starts_with('.') {
            return files.folder(&paths::follow(paths::parent(from), package)?);
        }
        let own =
            paths::ancestors(from).find_map(|it| self.modules.iter().find(|m| m.folder == it));
        let replaced = own.into_iter().flat_map(|own| &own.replaced).map(|(path, to)| (path, to));
        let declared = self.modules.iter().map(|module| (&module.path, &module.folder));
        let locate = |(path, folder): (&String, &String)| {
            // The standard library's own module is imported with no prefix.
            let is_std = path == "std" && own.is_some_and(|own| own.path == "std");
            let rest = if is_std { package } else { package.strip_prefix(path)? };
            let rest = if is_std || rest.is_empty() { rest } else { rest.strip_prefix('/')? };
            files.folder(&paths::join(folder, rest))
        };
        replaced.filter_map(locate).next().or_else(|| {
            let mut folders: Vec<_> = declared.filter_map(locate).collect();
            folders.sort_unstable();
            folders.dedup();
            paths::nearest(from, folders.into_iter().map(|folder| (folder, folder)))
        })
    }
}

impl Rules for Go {
    fn imported_files(
        &self,
        lookup: &mut Lookup<'_>,
        file: FileId,
        import: &Import,
    ) -> Vec<FileId> {
        let folder = self.folder(lookup.files, file, import);
        folder.map(|folder| importable(lookup, folder)).unwrap_or_default()
    }

    fn import<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        import: &'r Import,
        _: Want,
    ) -> Found<'r> {
        vec![self.folder(lookup.files, file, import).map_or(Entity::External, Entity::Package)]
    }

    fn outer<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        _: Option<SymbolId>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        // A name in the file itself wins over those of files for other platforms.
        let mut found = lookup.declared(file, None, name, want);
        if found.is_empty() {
            let siblings = siblings(lookup, file);
            found = declared(lookup, siblings, None, name);
        }
        if !found.is_empty() {
            return found;
        }
        for import in lookup.unit(file).into_iter().flat_map(|unit| unit.imports(None, None)) {
            lookup.spend(1);
            let Some(folder) = self.folder(lookup.files, file, import) else { continue };
            if import.takes == Takes::AllMembers {
                found.extend(lookup.member(Entity::Package(folder), name, want));
            } else if import.takes == Takes::Itself
                && let Some(&first) = importable(lookup, folder).first()
                && package_name(lookup, first) == Some(name)
            {
                found.push(Entity::Package(folder));
            }
        }
        found
    }

    fn member<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        parent: Entity<'r>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        match (parent, lookup.symbol(parent)) {
            (Entity::Package(folder), _) if name.starts_with(char::is_uppercase) => {
                let files = importable(lookup, folder);
                declared(lookup, files, None, name)
            }
            (_, Some(symbol)) if symbol.kind == SymbolKind::Interface => {
                lookup.own_member(parent, name, want)
            }
            (Entity::Symbol(file, _), Some(symbol)) if symbol.parent.is_none() => {
                let siblings = siblings(lookup, file);
                declared(lookup, siblings, Some(&symbol.name), name)
            }
            _ => Found::new(),
        }
    }

    fn has_one_scope(&self) -> bool {
        true
    }
}
