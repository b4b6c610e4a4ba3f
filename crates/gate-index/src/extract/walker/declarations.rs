//! Records symbols, imports and exports.

use gate_facts::{
    Export, Import, ImportId, Name, Origin, Span, Symbol, SymbolId, SymbolKind, Takes, Visibility,
};
use tree_sitter::Node;

use super::{MAX_ITEMS, MAX_NAME_BYTES, MAX_SPECIFIER_BYTES, MAX_SYMBOL_DEPTH, Walker};
use crate::extract::Syntax;
use crate::extract::scopes::{Binding, Path, Place, ScopeKind};

impl<'s> Walker<'s> {
    fn visibility(&self, public: bool) -> Visibility {
        match (self.in_body(), public) {
            (true, _) => Visibility::Local,
            (false, true) => Visibility::Public,
            (false, false) => Visibility::Private,
        }
    }

    fn binds_lexically(&self) -> bool {
        self.in_body() || self.scope_kind() == ScopeKind::ClassBody
    }

    /// Declares a symbol that spans `node`.
    pub fn define<'t>(
        &mut self,
        node: Node<'_>,
        name: impl Into<Option<Node<'t>>>,
        kind: SymbolKind,
        public: bool,
    ) -> Option<SymbolId> {
        let name = name.into()?;
        self.define_as(node, self.unquoted(name), name.line(), kind, public)
    }

    pub fn define_as(
        &mut self,
        node: Node<'_>,
        name: &'s str,
        line: u32,
        kind: SymbolKind,
        public: bool,
    ) -> Option<SymbolId> {
        let fits = self.facts.symbols.len() < MAX_ITEMS
            && name.len().max(self.owner.map_or(0, str::len)) <= MAX_NAME_BYTES
            && self.facts.enclosing(self.symbol).count() < MAX_SYMBOL_DEPTH;
        if name.is_empty() || !self.within_limit(fits) {
            self.bind(name, Binding::Opaque);
            return None;
        }
        let id = SymbolId(self.facts.symbols.len() as u32);
        let end = node.end_position();
        self.facts.symbols.push(Symbol {
            kind,
            name: name.to_owned(),
            parent: self.symbol,
            owner: self.owner.map(str::to_owned),
            visibility: self.visibility(public),
            bases: Vec::new(),
            line,
            span: Span {
                first_line: node.line(),
                last_line: (end.row as u32 + u32::from(end.column > 0)).max(line),
                start_byte: node.start_byte() as u32,
                end_byte: node.end_byte() as u32,
            },
        });
        if self.binds_lexically() && self.owner.is_none() {
            self.bind(name, Binding::Symbol(id));
        }
        Some(id)
    }

    /// Declares symbols as members of a type that is declared elsewhere.
    pub fn owned_by<T>(&mut self, owner: Option<&'s str>, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.owner, owner);
        let result = read(self);
        self.owner = outer;
        result
    }

    /// Records that `symbol` extends `base`, which may be any expression.
    pub fn extends(&mut self, symbol: Option<SymbolId>, base: Option<Path<'s>>) {
        let place = Place { scope: self.scope, byte: None };
        self.bases.extend(symbol.map(|symbol| (symbol, base, place)));
    }

    pub fn import(
        &mut self,
        node: Node<'_>,
        specifier: &str,
        takes: Takes,
        local: Option<&'s str>,
        public: bool,
    ) -> Option<ImportId> {
        let fits = self.facts.imports.len() < MAX_ITEMS && specifier.len() <= MAX_SPECIFIER_BYTES;
        if !self.within_limit(fits) {
            return None;
        }
        let id = ImportId(self.facts.imports.len() as u32);
        if let Some(local) = local.filter(|_| self.binds_lexically()) {
            // `import a.b` and `import a.c` bind the same package.
            let repeats = matches!(
                self.scopes.bound(self.scope, local),
                Some(Binding::Import(earlier))
                    if takes == Takes::TopPackage && self.facts.import(*earlier).takes == takes
            );
            if !repeats {
                self.bind(local, Binding::Import(id));
            }
        }
        self.facts.imports.push(Import {
            specifier: specifier.to_owned(),
            takes,
            local: local.map(str::to_owned),
            visibility: self.visibility(public),
            within: self.symbol,
            line: node.line(),
        });
        Some(id)
    }

    pub fn export(&mut self, name: &str, origin: Origin, path: &str) {
        if self.within_limit(self.facts.exports.len() < MAX_ITEMS) {
            let value = Name { origin, path: path.to_owned() };
            self.facts.exports.push(Export { name: name.to_owned(), value });
        }
    }
}
