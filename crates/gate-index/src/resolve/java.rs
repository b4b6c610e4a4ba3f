use gate_facts::{Import, Origin, Role, SymbolId, SymbolKind, Takes};

use super::family::Rules;
use super::files::FileId;
use super::lookup::{Entity, Found, Lookup, Want};
use crate::paths;

pub(super) struct Java;

fn package_of<'r>(lookup: &mut Lookup<'r>, file: FileId) -> Option<&'r str> {
    Some(lookup.unit(file)?.facts.package.as_deref().unwrap_or_default())
}

/// The type `package.name`, in the file of that name. Of several copies, the one nearest `from`.
fn top_level<'r>(lookup: &mut Lookup<'r>, from: FileId, package: &str, name: &str) -> Found<'r> {
    let files = lookup.files;
    let named = files.named(&format!("{name}.java")).iter();
    let copies = named.filter(|&&file| package_of(lookup, file) == Some(package));
    let copies: Vec<_> = copies.map(|&file| (files.path(file), file)).collect();
    let is_declared = !copies.is_empty();
    match paths::nearest(files.path(from), copies) {
        Some(file) => lookup.symbols(file, (None, None), name, Want::Any),
        None => Vec::from_iter(is_declared.then_some(Entity::External)),
    }
}

/// The meanings of a full name's segments, from the top-level type on.
fn qualified<'r>(
    lookup: &mut Lookup<'r>,
    from: FileId,
    name: &'r str,
    want: Want,
) -> Vec<Found<'r>> {
    for (dot, _) in name.match_indices('.') {
        let segments: Vec<_> = name[dot + 1..].split('.').collect();
        let found = top_level(lookup, from, &name[..dot], segments[0]);
        if !found.is_empty() {
            return lookup.descend(found, &segments[1..], want);
        }
    }
    Vec::new()
}

fn file_of(found: &Found<'_>) -> Option<FileId> {
    if let [Entity::Symbol(file, _), ..] = found[..] { Some(file) } else { None }
}

/// What a name means outside every type of a file.
fn in_file<'r>(lookup: &mut Lookup<'r>, file: FileId, name: &'r str, want: Want) -> Found<'r> {
    let mut found = lookup.declared(file, None, name, want);
    let package = package_of(lookup, file).unwrap_or_default();
    let may_be_type = lookup.rules.accepts(want, SymbolKind::Class);
    if found.is_empty() && may_be_type {
        found = top_level(lookup, file, package, name);
    }
    if found.is_empty() && may_be_type {
        // A type that is not public may share another type's file.
        for &other in lookup.files.in_folder(paths::parent(lookup.files.path(file))) {
            if package_of(lookup, other) == Some(package) {
                found.extend(lookup.symbols(other, (None, None), name, want));
            }
        }
    }
    if found.is_empty() {
        for import in lookup.globs(file, None) {
            let owner = qualified(lookup, file, &import.specifier, Want::Qualifier).pop();
            match owner.and_then(|owner| lookup.only(&owner)) {
                Some(owner) => found.extend(lookup.member(owner, name, want)),
                None if may_be_type => {
                    found.extend(top_level(lookup, file, &import.specifier, name))
                }
                None => {}
            }
        }
    }
    found
}

/// The methods that a call may mean. A type's own do not hide those of its bases, which may take
/// other arguments, unless `@Override` shows that two are one.
fn methods<'r>(lookup: &mut Lookup<'r>, of: Entity<'r>, name: &'r str, want: Want) -> Found<'r> {
    let bases: Vec<_> = (0..).map_while(|place| lookup.base(of, place)).collect();
    let mut layers = vec![lookup.own_member(of, name, want)];
    layers.extend(bases.into_iter().map(|base| lookup.member(base, name, want)));
    layers.into_iter().rev().fold(Found::new(), |inherited, mut nearer| {
        let overrides = match (&nearer[..], &inherited[..]) {
            (&[Entity::Symbol(file, id)], [_]) => (lookup.unit(file))
                .is_some_and(|unit| unit.facts.overrides().any(|mark| mark.within == Some(id))),
            _ => false,
        };
        if !overrides {
            nearer.extend(inherited);
            nearer.dedup();
        }
        nearer
    })
}

impl Rules for Java {
    fn imported_files<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        import: &'r Import,
    ) -> Vec<FileId> {
        if let Some(top) = qualified(lookup, file, &import.specifier, Want::Any).first() {
            return Vec::from_iter(file_of(top));
        }
        // `import a.*` imports the types that the file goes on to use.
        let mut files = Vec::new();
        let unit = lookup.unit(file).filter(|_| import.takes == Takes::AllMembers);
        for used in unit.into_iter().flat_map(|unit| &unit.facts.uses) {
            if !lookup.spend(1) {
                break;
            }
            let first = used.name.path.split('.').next().unwrap_or_default();
            let want = Want::Use(used.role).of_segment(first == used.name.path);
            let offered = top_level(lookup, file, &import.specifier, first);
            if used.name.origin == Origin::Outer
                && !offered.is_empty()
                && lookup.outer(file, used.within, first, want) == offered
            {
                files.extend(file_of(&offered));
            }
        }
        files
    }

    fn import<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        import: &'r Import,
        want: Want,
    ) -> Found<'r> {
        qualified(lookup, file, &import.specifier, want).pop().unwrap_or(vec![Entity::External])
    }

    fn outer<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        within: Option<SymbolId>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        let Some(id) = within else { return in_file(lookup, file, name, want) };
        let around = Entity::Symbol(file, id);
        let Some(symbol) = lookup.symbol(around) else { return Found::new() };
        let found = if symbol.kind.is_type() { lookup.member(around, name, want) } else { vec![] };
        if found.is_empty() { lookup.outer(file, symbol.parent, name, want) } else { found }
    }

    fn member<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        parent: Entity<'r>,
        name: &'r str,
        want: Want,
    ) -> Found<'r> {
        match want {
            Want::Use(Role::Call) => methods(lookup, parent, name, want),
            _ => lookup.type_member(parent, name, want),
        }
    }

    fn unbound<'r>(
        &'r self,
        lookup: &mut Lookup<'r>,
        file: FileId,
        name: &'r str,
        want: Want,
    ) -> Vec<Found<'r>> {
        qualified(lookup, file, name, want)
    }

    fn accepts(&self, want: Want, kind: SymbolKind) -> bool {
        match want {
            Want::Any => true,
            Want::Use(Role::Type) => kind.is_type(),
            Want::Use(Role::Call) => kind == SymbolKind::Method,
            _ => kind != SymbolKind::Method,
        }
    }

    fn has_overloads(&self) -> bool {
        true
    }
}
