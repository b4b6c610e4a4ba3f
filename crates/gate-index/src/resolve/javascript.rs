use gate_facts::{Export, Import, Role, SymbolId, SymbolKind, Takes};

use super::family::Rules;
use super::files::{FileId, Files};
use super::lookup::{Entity, Found, Lookup, Want};
use super::node_modules::Modules;

pub(super) struct JavaScript {
    modules: Modules,
}

impl JavaScript {
    pub fn new(files: &Files) -> Self {
        Self { modules: Modules::new(files) }
    }
}

fn exported<'r>(lookup: &mut Lookup<'r>, file: FileId, name: &str, want: Want) -> Found<'r> {
    let exports = lookup.unit(file).into_iter().flat_map(|unit| unit.exports(name));
    exports.flat_map(|export| lookup.name(file, None, &export.value, want)).collect()
}

fn module_member<'r>(
    lookup: &mut Lookup<'r>,
    file: FileId,
    name: &'r str,
    want: Want,
) -> Found<'r> {
    if lookup.unit(file).is_some_and(|unit| unit.exports(name).next().is_some()) {
        return exported(lookup, file, name, want);
    }
    let mut sources = lookup.module_value(file);
    if name == "default" {
        return sources;
    }
    sources.extend(exported(lookup, file, Export::ALL, Want::Any));
    // A library that also had the name would make it an error to import.
    sources.retain(|&source| source != Entity::External);
    sources.into_iter().flat_map(|source| lookup.member(source, name, want)).collect()
}

impl Rules for JavaScript {
    fn imported_files(
        &self,
        lookup: &mut Lookup<'_>,
        file: FileId,
        import: &Import,
    ) -> Vec<FileId> {
        Vec::from_iter(self.modules.resolve(lookup.files, file, &import.specifier))
    }

    fn import<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        import: &'r Import,
        want: Want,
    ) -> Found<'r> {
        let module = self.modules.resolve(lookup.files, file, &import.specifier);
        let module = module.map_or(Entity::External, Entity::Module);
        match &import.takes {
            Takes::Member(name) => lookup.member(module, name, want),
            _ => vec![module],
        }
    }

    fn outer<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        within: Option<SymbolId>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        let Some(unit) = lookup.unit(file) else { return Found::new() };
        let is_namespace = |&id: &SymbolId| unit.facts.symbol(id).kind == SymbolKind::Module;
        let namespace = unit.facts.enclosing(within).find(is_namespace);
        if namespace != within {
            return lookup.outer(file, namespace, name, want);
        }
        let found = lookup.declared(file, namespace, name, want);
        match namespace {
            Some(id) if found.is_empty() => {
                lookup.outer(file, unit.facts.symbol(id).parent, name, want)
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
        let (Entity::Symbol(file, _), Some(symbol)) = (parent, lookup.symbol(parent)) else {
            let Entity::Module(file) = parent else { return Found::new() };
            return module_member(lookup, file, name, want);
        };
        let found = lookup.type_member(parent, name, want);
        if !found.is_empty() {
            return found;
        }
        // Declarations of one name merge, as a class and a namespace do.
        let merged = lookup.symbols(file, (symbol.parent, None), &symbol.name, Want::Any);
        merged.into_iter().flat_map(|part| lookup.own_member(part, name, want)).collect()
    }

    fn module_value<'r>(&'r self, lookup: &mut Lookup<'r>, file: FileId) -> Found<'r> {
        let values = exported(lookup, file, Export::WHOLE, Want::Any).into_iter();
        let through = |value| match value {
            Entity::Module(other) => {
                Some(lookup.module_value(other)).filter(|it| !it.is_empty()).unwrap_or(vec![value])
            }
            _ => vec![value],
        };
        values.flat_map(through).collect()
    }

    fn accepts(&self, want: Want, kind: SymbolKind) -> bool {
        match want {
            Want::Any | Want::Qualifier => true,
            Want::Use(Role::Type) => kind.is_type() || kind == SymbolKind::Variant,
            Want::Use(_) => !matches!(kind, SymbolKind::Interface | SymbolKind::Type),
        }
    }
}
