use gate_facts::{Import, Role, SymbolId, SymbolKind, Takes, Visibility};

use super::cargo::Packages;
use super::family::Rules;
use super::files::{FileId, Files};
use super::lookup::{Entity, Found, Lookup, Question, Want};

pub(super) struct Rust {
    packages: Packages,
}

const MACRO: Want = Want::Use(Role::Macro);
/// Far more than real crates nest. It ends a walk through modules that declare each other.
const MAX_MODULE_DEPTH: usize = 64;

/// A file, or a `mod` block in one.
#[derive(Clone, Copy, PartialEq)]
struct Module {
    file: FileId,
    inline: Option<SymbolId>,
}

impl Module {
    fn around(lookup: &mut Lookup<'_>, file: FileId, within: Option<SymbolId>) -> Self {
        let inline = lookup.unit(file).and_then(|unit| {
            unit.facts
                .enclosing(within)
                .find(|&id| unit.facts.symbol(id).kind == SymbolKind::Module)
        });
        Self { file, inline }
    }

    fn of<'r>(lookup: &mut Lookup<'r>, entity: Entity<'r>) -> Option<Self> {
        match entity {
            Entity::Module(file) => Some(Self { file, inline: None }),
            Entity::Symbol(file, id) if lookup.symbol(entity)?.kind == SymbolKind::Module => {
                Some(Self { file, inline: Some(id) })
            }
            _ => None,
        }
    }

    fn entity<'r>(self) -> Entity<'r> {
        self.inline.map_or(Entity::Module(self.file), |id| Entity::Symbol(self.file, id))
    }
}

impl Rust {
    pub fn new(files: &Files) -> Self {
        Self { packages: Packages::new(files) }
    }

    fn submodule(&self, lookup: &mut Lookup<'_>, file: FileId, import: &Import) -> Option<FileId> {
        let facts = &lookup.unit(file)?.facts;
        self.packages.place(lookup.files, file).submodule(lookup.files, file, facts, import)
    }

    fn root<'r>(&self, files: &Files, file: FileId) -> Entity<'r> {
        Entity::Module(self.packages.place(files, file).root)
    }

    fn parent(&self, lookup: &mut Lookup<'_>, module: Module) -> Option<Module> {
        if let Some(symbol) = lookup.symbol(module.entity()) {
            return Some(Module::around(lookup, module.file, symbol.parent));
        }
        let file = self.packages.place(lookup.files, module.file).parent?;
        let facts = &lookup.unit(file)?.facts;
        let mut nested =
            facts.imports.iter().filter(|it| it.takes == Takes::Submodule && it.within.is_some());
        let declaration = nested.find(|it| self.submodule(lookup, file, it) == Some(module.file));
        Some(Module::around(lookup, file, declaration.and_then(|import| import.within)))
    }

    /// The module, then each one that contains it.
    fn outwards(&self, lookup: &mut Lookup<'_>, module: Module) -> Vec<Module> {
        let modules = std::iter::successors(Some(module), |&inner| self.parent(lookup, inner));
        modules.take(MAX_MODULE_DEPTH).collect()
    }

    fn named_crate<'r>(&self, files: &Files, file: FileId, name: &str) -> Option<Entity<'r>> {
        let root = self.packages.named_crate(files, file, name)?;
        Some(root.map_or(Entity::External, Entity::Module))
    }

    /// The meanings of each segment of a `use` path.
    fn steps<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        import: &'r Import,
        want: Want,
    ) -> Vec<Found<'r>> {
        let relative = import.specifier.trim_start_matches("::");
        let segments: Vec<_> = relative.split("::").collect();
        let (name, first_want) = (segments[0], want.of_segment(segments.len() == 1));
        let is_global = relative.len() < import.specifier.len();
        let named_crate = self.named_crate(lookup.files, file, name);
        let is_keyword = matches!(name, "crate" | "self" | "super");
        let from_root = !is_keyword && self.packages.is_edition_2015(lookup.files.path(file));
        let mut first = if is_global && named_crate.is_some() {
            Found::new()
        } else if from_root {
            lookup.member(self.root(lookup.files, file), name, first_want)
        } else if import.local.as_deref() == Some(name) && named_crate.is_some() {
            // `use anyhow::anyhow` must not look for `anyhow` in itself.
            Found::new()
        } else {
            lookup.outer(file, import.within, name, first_want)
        };
        if first.is_empty() {
            first.extend(named_crate);
        }
        lookup.descend(first, &segments[1..], want)
    }

    /// What the glob imports directly in `within` make of a name.
    fn globbed<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        (file, within): (FileId, Option<SymbolId>),
        name: &'r str,
        want: Want,
        only_public: bool,
    ) -> Found<'r> {
        let mut found = Found::new();
        for import in lookup.globs(file, within) {
            if only_public && import.visibility != Visibility::Public {
                continue;
            }
            let sources = lookup.import(file, import, Want::Qualifier);
            let Some(source) = lookup.only(&sources) else { continue };
            let Some(module) = Module::of(lookup, source) else {
                let variants = lookup.own_member(source, name, want).into_iter();
                let is_variant = |&it: &Entity<'r>| {
                    lookup.symbol(it).is_some_and(|it| it.kind == SymbolKind::Variant)
                };
                found.extend(variants.filter(is_variant));
                continue;
            };
            let here = Module::around(lookup, file, within);
            found.extend(if !only_public && self.outwards(lookup, here).contains(&module) {
                lookup.member(source, name, want)
            } else {
                let question = Question::PublicMember(source, name, want);
                lookup.ask(question, |lookup| self.item(lookup, module, name, want, true))
            });
        }
        found
    }

    /// What a type declares, and what any `impl` in its crate gives it.
    fn associated<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        of: Entity<'r>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        let mut found = lookup.own_member(of, name, want);
        let (Entity::Symbol(home, _), Some(owner)) = (of, lookup.symbol(of)) else { return found };
        for (file, id) in self.packages.members(lookup.files, home, &owner.name, name) {
            let member = Entity::Symbol(file, id);
            let Some(symbol) = lookup.symbol(member) else { continue };
            if self.accepts(want, symbol.kind) && !found.contains(&member) {
                let implemented = lookup.outer(file, symbol.parent, &owner.name, Want::Qualifier);
                found.extend((lookup.only(&implemented) == Some(of)).then_some(member));
            }
        }
        found
    }

    fn item<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        module: Module,
        name: &'r str,
        want: Want,
        only_public: bool,
    ) -> Found<'r> {
        let is_visible = |visibility| !only_public || visibility == Visibility::Public;
        let found = lookup.declared_if(module.file, module.inline, name, want, is_visible);
        if !found.is_empty() {
            return found;
        }
        let mut found = self.globbed(lookup, (module.file, module.inline), name, want, only_public);
        if found.is_empty() && want == MACRO && !only_public {
            for import in
                lookup.unit(module.file).into_iter().flat_map(|it| it.imports(module.inline, None))
            {
                if import.takes == Takes::Macros {
                    let sources = lookup.import(module.file, import, Want::Qualifier);
                    let known = sources.into_iter().filter(|&source| source != Entity::External);
                    found.extend(known.flat_map(|source| lookup.member(source, name, want)));
                }
            }
        }
        found
    }
}

impl Rules for Rust {
    fn imported_files<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        import: &'r Import,
    ) -> Vec<FileId> {
        if import.takes == Takes::Submodule {
            return Vec::from_iter(self.submodule(lookup, file, import));
        }
        // The last module that the path names.
        let steps = self.steps(lookup, file, import, Want::Qualifier);
        for found in steps.iter().rev() {
            if let Some(module) = lookup.only(found).and_then(|it| Module::of(lookup, it)) {
                return vec![module.file];
            }
        }
        Vec::new()
    }

    fn import<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        import: &'r Import,
        want: Want,
    ) -> Found<'r> {
        if import.takes != Takes::Submodule {
            return self.steps(lookup, file, import, want).pop().unwrap_or_default();
        }
        let module = self.submodule(lookup, file, import).map_or(Entity::External, Entity::Module);
        Vec::from_iter(self.accepts(want, SymbolKind::Module).then_some(module))
    }

    fn outer<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        within: Option<SymbolId>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        let module = Module::around(lookup, file, within);
        if let Some(inner) = within.filter(|_| within != module.inline) {
            let found = self.globbed(lookup, (file, within), name, want, false);
            let parent = lookup.symbol(Entity::Symbol(file, inner)).and_then(|it| it.parent);
            return if found.is_empty() { lookup.outer(file, parent, name, want) } else { found };
        }
        if name == "crate" {
            return vec![self.root(lookup.files, file)];
        }
        // Crates are tried before globs, whose own paths often start with one.
        if want == Want::Qualifier
            && let Some(named) = self.named_crate(lookup.files, file, name)
        {
            let found = lookup.declared(file, within, name, want);
            return if found.is_empty() || found.contains(&Entity::External) {
                vec![named]
            } else {
                found
            };
        }
        let found = lookup.member(module.entity(), name, want);
        match self.parent(lookup, module) {
            // A `macro_rules!` is in scope in the modules below it.
            Some(parent) if found.is_empty() && want == MACRO => {
                let mut found = lookup.outer(parent.file, parent.inline, name, want);
                found.retain(|&entity| entity != Entity::External);
                found
            }
            _ => found,
        }
    }

    fn member<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        parent: Entity<'r>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        match (Module::of(lookup, parent), name) {
            (None, _) => self.associated(lookup, parent, name, want),
            (Some(_), "self") => vec![parent],
            (Some(module), "super") => {
                Vec::from_iter(self.parent(lookup, module).map(Module::entity))
            }
            (Some(module), _) => self.item(lookup, module, name, want, false),
        }
    }

    fn accepts(&self, want: Want, kind: SymbolKind) -> bool {
        match want {
            Want::Any => true,
            MACRO => kind == SymbolKind::Macro,
            Want::Qualifier => kind.is_type() || kind == SymbolKind::Module,
            Want::Use(Role::Type) => kind.is_type(),
            Want::Use(_) => !matches!(kind, SymbolKind::Module | SymbolKind::Macro),
        }
    }

    fn has_overloads(&self) -> bool {
        true
    }
}
