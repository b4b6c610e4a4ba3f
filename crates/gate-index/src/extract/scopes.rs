//! Lexical scopes. Names are looked up once the whole file is read, since a declaration may follow
//! its use.

use gate_facts::{ImportId, Name, Origin, Role, SymbolId};
use rustc_hash::FxHashMap;

/// The segments of a qualified name.
pub(super) type Path<'s> = Vec<&'s str>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ScopeKind {
    /// Its symbols and imports are found by name when the file is resolved.
    Module,
    /// The body of a type, whose members are reached through the type or a value of it.
    Members,
    /// A Python class: its members are in scope in the body, but not in the methods.
    ClassBody,
    Function,
    Block,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Binding<'s> {
    /// A value or type that the source does not show, or a name with two meanings.
    Opaque,
    Symbol(SymbolId),
    Import(ImportId),
    /// Python's `global`.
    Global,
    /// Another name for a type: Rust's `Self`.
    Alias(Path<'s>),
    /// `this` or `self`.
    Receiver(SymbolId),
    /// A variable with a declared type.
    Typed(Path<'s>),
    /// A field with a declared type, which is a symbol as well as a value.
    TypedField(Path<'s>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ScopeId(usize);

/// Where a name stands.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub scope: ScopeId,
    /// `None` where variables cannot hide the name, as in a Java call or a Rust path.
    pub byte: Option<usize>,
}

#[derive(Default)]
struct Meanings<'s> {
    throughout: Option<Binding<'s>>,
    /// Variables, each with the byte from which it is in scope.
    onwards: Vec<(usize, Binding<'s>)>,
}

pub(super) struct Scopes<'s> {
    tree: Vec<(ScopeKind, Option<ScopeId>)>,
    names: FxHashMap<(ScopeId, &'s str), Meanings<'s>>,
}

impl<'s> Scopes<'s> {
    pub const FILE: ScopeId = ScopeId(0);

    pub fn new() -> Self {
        Self { tree: vec![(ScopeKind::Module, None)], names: FxHashMap::default() }
    }

    pub fn open(&mut self, kind: ScopeKind, parent: ScopeId) -> ScopeId {
        self.tree.push((kind, Some(parent)));
        ScopeId(self.tree.len() - 1)
    }

    pub fn kind(&self, scope: ScopeId) -> ScopeKind {
        self.tree[scope.0].0
    }

    fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self.tree[scope.0].1)
    }

    pub fn outside_blocks(&self, scope: ScopeId) -> ScopeId {
        self.outwards(scope).find(|&scope| self.kind(scope) != ScopeKind::Block).unwrap_or(scope)
    }

    pub fn bound(&self, scope: ScopeId, name: &'s str) -> Option<&Binding<'s>> {
        self.names.get(&(scope, name))?.throughout.as_ref()
    }

    pub fn bind(&mut self, scope: ScopeId, name: &'s str, binding: Binding<'s>) {
        let meaning = &mut self.names.entry((scope, name)).or_default().throughout;
        match meaning {
            None => *meaning = Some(binding),
            Some(Binding::Global) => {}
            Some(_) => *meaning = Some(Binding::Opaque),
        }
    }

    pub fn bind_from(&mut self, scope: ScopeId, name: &'s str, byte: usize, binding: Binding<'s>) {
        self.names.entry((scope, name)).or_default().onwards.push((byte, binding));
    }

    /// What `name` means at `place`, and the scope that says so.
    pub fn find(&self, name: &'s str, place: Place) -> Option<(&Binding<'s>, ScopeId)> {
        let mut in_function = false;
        for scope in self.outwards(place.scope) {
            let kind = self.kind(scope);
            let hidden = kind == ScopeKind::ClassBody && in_function;
            if !hidden && let Some(meanings) = self.names.get(&(scope, name)) {
                let declared = meanings.onwards.partition_point(|(at, _)| Some(*at) <= place.byte);
                let variable = meanings.onwards[..declared].last().map(|(_, binding)| binding);
                if let Some(binding) = variable.or(meanings.throughout.as_ref()) {
                    return Some((binding, scope));
                }
            }
            if kind == ScopeKind::Module {
                break;
            }
            in_function |= kind != ScopeKind::Block;
        }
        None
    }

    /// Ties a name that is not reached through a value to its origin.
    pub fn name(&self, path: &[&'s str], place: Place) -> Name {
        let (origin, path) = match self.find(path[0], place) {
            None | Some((Binding::Global, _)) => (Origin::Outer, path.join(".")),
            Some((Binding::Symbol(id), _)) => (Origin::Symbol(*id), path.join(".")),
            Some((Binding::Import(id), _)) => (Origin::Import(*id), path.join(".")),
            Some((Binding::Alias(target), scope)) => {
                // Looked up from outside the alias's own scope, so that this always ends.
                let scope = self.tree[scope.0].1.unwrap_or(Self::FILE);
                return self.name(&[target, &path[1..]].concat(), Place { scope, byte: None });
            }
            Some(_) => (Origin::Opaque, String::new()),
        };
        Name { origin, path }
    }

    /// The names that a use of `path` refers to, each with its role and whether it goes through a
    /// value.
    pub fn uses(
        &self,
        path: &[&'s str],
        place: Place,
        role: Role,
    ) -> [Option<(Name, Role, bool)>; 2] {
        // Of `value.a.b()` only `a` can be known, and it is not what is called.
        let member_role = if path.len() > 2 { Role::Value } else { role };
        let member_of = |kind: &[&'s str], scope| {
            let path = [kind, path.get(1..2)?].concat();
            Some((self.name(&path, Place { scope, byte: None }), member_role, true))
        };
        match self.find(path[0], place) {
            Some((Binding::Opaque, _)) => [None, None],
            Some((Binding::Receiver(id), _)) => {
                let origin = Origin::Symbol(*id);
                [
                    path.get(..2)
                        .map(|path| (Name { origin, path: path.join(".") }, member_role, true)),
                    None,
                ]
            }
            Some((Binding::Typed(kind), scope)) => [member_of(kind, scope), None],
            Some((Binding::TypedField(kind), scope)) => {
                let field = Name { origin: Origin::Outer, path: path[0].to_owned() };
                [member_of(kind, scope), Some((field, Role::Value, false))]
            }
            _ => [Some((self.name(path, place), role, false)), None],
        }
    }
}
