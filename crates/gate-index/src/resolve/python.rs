use gate_facts::{Import, SymbolId, Takes};
use rustc_hash::FxHashMap;

use super::family::Rules;
use super::files::{FileId, Files, Memo};
use super::lookup::{Entity, Found, Lookup, Want};
use super::python_roots::{Roots, is_package};
use crate::paths;

pub(super) struct Python {
    roots: Roots,
    /// What each file's imports may start from.
    search_paths: FxHashMap<FileId, Memo<Vec<String>>>,
}

/// The module or package `name` in a folder.
fn child<'r>(files: &'r Files, folder: &str, name: &str) -> Option<Entity<'r>> {
    let base = paths::join(folder, name);
    let separator = if base.is_empty() { "" } else { "/" };
    let as_package = |file| files.id(&[&base, separator, file].concat());
    let as_module =
        |suffix| files.id(&[base.as_str(), suffix].concat()).filter(|_| !name.is_empty());
    let file = as_package("__init__.py")
        .or_else(|| as_module(".py"))
        .or_else(|| as_package("__init__.pyi"))
        .or_else(|| as_module(".pyi"));
    file.map(Entity::Module).or_else(|| files.folder(&base).map(Entity::Package))
}

fn submodule<'r>(files: &'r Files, package: Entity<'r>, name: &str) -> Option<Entity<'r>> {
    match package {
        Entity::Package(folder) => child(files, folder, name),
        Entity::Module(file) if paths::stem(files.path(file)) == "__init__" => {
            child(files, paths::parent(files.path(file)), name)
        }
        _ => None,
    }
}

/// The top-level package of an import, and the module that it names.
#[derive(Clone, Copy, PartialEq)]
struct Located<'r> {
    top: Entity<'r>,
    module: Entity<'r>,
}

impl<'r> Located<'r> {
    fn below(files: &'r Files, top: Entity<'r>, rest: &[&str]) -> Option<Self> {
        let module = rest.iter().try_fold(top, |package, name| submodule(files, package, name))?;
        Some(Self { top, module })
    }

    /// The file that an import loads: `from a import b` loads `a.b` if that is a module.
    fn file(self, files: &'r Files, import: &Import) -> Option<FileId> {
        let member = match &import.takes {
            Takes::Member(name) => submodule(files, self.module, name),
            _ => None,
        };
        match (member, self.module) {
            (Some(Entity::Module(file)), _) | (_, Entity::Module(file)) => Some(file),
            _ => None,
        }
    }
}

impl Python {
    pub fn new(files: &Files) -> Self {
        let search_paths = files.all().map(|file| (file, Memo::new())).collect();
        Self { roots: Roots::new(files), search_paths }
    }

    fn locate<'r>(&self, files: &'r Files, file: FileId, import: &Import) -> Option<Located<'r>> {
        let path = files.path(file);
        let dotted = import.specifier.trim_start_matches('.');
        let segments: Vec<_> = dotted.split('.').filter(|segment| !segment.is_empty()).collect();
        if let Some(levels) = (import.specifier.len() - dotted.len()).checked_sub(1) {
            let package = child(files, paths::ancestors(path).nth(levels)?, "")?;
            return Located::below(files, package, &segments);
        }
        let (&first, rest) = segments.split_first()?;
        let roots = files.remember(self.search_paths.get(&file)?, |files| {
            self.roots.around(files, path).into_iter().map(str::to_owned).collect()
        });
        if self.roots.is_standard(first) {
            // Only a script's own folder comes before the standard library.
            let own = roots.first().filter(|root| *root == paths::parent(path))?;
            let top = child(files, own, first).filter(|top| matches!(top, Entity::Module(_)))?;
            return Located::below(files, top, rest);
        }

        // A namespace package is spread over roots, so it counts where it has what is imported.
        let loads = |located: &Located<'r>| located.file(files, import).is_some();
        let mut namespace = None;
        for root in roots {
            let Some(top) = child(files, root, first) else { continue };
            // `celery.py` that imports `celery` means the library.
            if top == Entity::Module(file) && !is_package(files, paths::parent(path)) {
                continue;
            }
            let located = Located::below(files, top, rest);
            if located.as_ref().is_some_and(loads) {
                return located;
            }
            namespace = namespace.or(located);
        }
        let mut elsewhere: Vec<_> = (self.roots.of_projects())
            .filter_map(|root| Some((root, child(files, root, first)?)))
            .filter(|(root, _)| files.folder(&paths::join(root, first)).is_some())
            .filter_map(|(_, top)| Located::below(files, top, rest).filter(loads))
            .collect();
        elsewhere.dedup();
        if let [only] = elsewhere[..] { Some(only) } else { namespace }
    }

    /// What the `import *` statements of a file make of a name.
    fn starred<'r>(&'r self, lookup: &mut Lookup<'r>, file: FileId, name: &'r str) -> Found<'r> {
        let mut found = Found::new();
        for import in lookup.globs(file, None) {
            let module = self.locate(lookup.files, file, import).map(|located| located.module);
            let Some(module @ Entity::Module(source)) = module else { continue };
            let Some(unit) = lookup.unit(source) else { continue };
            if unit.exports(name).next().is_some() {
                found.extend(lookup.member(module, name, Want::Any));
            } else if unit.facts.exports.is_empty() && !name.starts_with('_') {
                found.extend(lookup.outer(source, None, name, Want::Any));
            }
        }
        found
    }
}

impl Rules for Python {
    fn imported_files(
        &self,
        lookup: &mut Lookup<'_>,
        file: FileId,
        import: &Import,
    ) -> Vec<FileId> {
        let located = self.locate(lookup.files, file, import);
        Vec::from_iter(located.and_then(|located| located.file(lookup.files, import)))
    }

    fn import<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        import: &'r Import,
        _: Want,
    ) -> Found<'r> {
        let Some(Located { top, module }) = self.locate(lookup.files, file, import) else {
            return vec![Entity::External];
        };
        let found = match &import.takes {
            Takes::TopPackage => vec![top],
            Takes::Member(name) => lookup.member(module, name, Want::Any),
            _ => vec![module],
        };
        if found.is_empty() { vec![Entity::External] } else { found }
    }

    fn outer<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        _: Option<SymbolId>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        let found = lookup.declared(file, None, name, want);
        if found.is_empty() { self.starred(lookup, file, name) } else { found }
    }

    fn member<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        parent: Entity<'r>,
        name: &'r str,
        _: Want,
    ) -> Found<'r> {
        let submodule = submodule(lookup.files, parent, name);
        let found = match parent {
            Entity::Symbol(..) => lookup.type_member(parent, name, Want::Any),
            Entity::Module(file) => {
                // A package's `from . import a` asks the package itself for `a`.
                let imports = lookup.unit(file).map(|unit| unit.imports(None, Some(name)));
                let is_own = |import: &Import| {
                    matches!(&import.takes, Takes::Member(taken) if taken == name)
                        && self.locate(lookup.files, file, import).map(|it| it.module)
                            == Some(parent)
                };
                if imports.into_iter().flatten().any(is_own) {
                    Found::new()
                } else {
                    lookup.outer(file, None, name, Want::Any)
                }
            }
            _ => Found::new(),
        };
        if found.is_empty() { Vec::from_iter(submodule) } else { found }
    }

    fn has_one_scope(&self) -> bool {
        true
    }
}
