//! Walks a syntax tree once, and collects what the language's module finds in it.

mod declarations;
mod mentions;

use std::ops::Range;

use gate_facts::{Coverage, FileFacts, Name, Origin, Role, SymbolId, Use};
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::parse::BoundedParser;
use super::scopes::{Binding, Path, Place, ScopeId, ScopeKind, Scopes};
use super::{Grammar, Syntax};

/// Nesting of the constructs that a language reads by recursion. Other nesting is unlimited.
const MAX_DEPTH: usize = 128;
const MAX_SYMBOL_DEPTH: usize = 16;
/// Of symbols, of imports and of exports, each.
const MAX_ITEMS: usize = 50_000;
const MAX_NAME_BYTES: usize = 256;
pub(super) const MAX_SPECIFIER_BYTES: usize = 1024;
const MAX_SEGMENTS: usize = 12;

struct Mention {
    segments: Range<usize>,
    place: Place,
    role: Role,
    within: Option<SymbolId>,
    line: u32,
}

pub(super) struct Walker<'s> {
    grammar: &'static Grammar,
    kinds: &'static [String],
    source: &'s str,
    pub parser: BoundedParser<'s>,
    pub facts: FileFacts,
    scopes: Scopes<'s>,
    scope: ScopeId,
    /// The innermost symbol around the node being read.
    pub symbol: Option<SymbolId>,
    /// The type that symbols declared here belong to, as in a Rust `impl`.
    pub owner: Option<&'s str>,
    depth: usize,
    segments: Vec<&'s str>,
    mentions: Vec<Mention>,
    bases: Vec<(SymbolId, Option<Path<'s>>, Place)>,
}

impl<'s> Walker<'s> {
    pub fn new(grammar: &'static Grammar, source: &'s str, facts: FileFacts) -> Self {
        Self {
            grammar,
            kinds: grammar.kinds(),
            source,
            parser: BoundedParser::new(&(grammar.language)(), source),
            facts,
            scopes: Scopes::new(),
            scope: Scopes::FILE,
            symbol: None,
            owner: None,
            depth: 0,
            segments: Vec::new(),
            mentions: Vec::new(),
            bases: Vec::new(),
        }
    }

    pub fn read(mut self) -> FileFacts {
        let Some(tree) = self.parser.parse(None) else { return self.facts };
        let root = tree.root_node();
        self.facts.coverage =
            if root.has_error() { Coverage::SyntaxErrors } else { Coverage::Complete };
        self.visit(root);

        let Self { mut facts, scopes, segments, mentions, bases, .. } = self;
        for (symbol, path, place) in bases {
            let opaque = Name { origin: Origin::Opaque, path: String::new() };
            let base = path.map_or(opaque, |path| scopes.name(&path, place));
            facts.symbols[symbol.0 as usize].bases.push(base);
        }
        let mut seen = FxHashSet::default();
        for Mention { segments: range, place, role, within, line } in mentions {
            let uses = scopes.uses(&segments[range], place, role);
            for (name, role, through_value) in uses.into_iter().flatten() {
                if name.origin != Origin::Opaque && seen.insert((name.clone(), role, within)) {
                    facts.uses.push(Use { name, role, through_value, within, line });
                }
            }
        }
        facts.symbols.shrink_to_fit();
        facts.imports.shrink_to_fit();
        facts.uses.shrink_to_fit();
        facts
    }

    pub fn text(&self, node: Node<'_>) -> &'s str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub fn field_text(&self, node: Node<'_>, field: &str) -> Option<&'s str> {
        node.field(field).map(|child| self.text(child))
    }

    /// The text of a string literal, without its quotes.
    pub fn unquoted(&self, node: Node<'_>) -> &'s str {
        self.text(node).trim_matches(['"', '\'', '`'])
    }

    pub fn kind(&self, node: Node<'_>) -> &'static str {
        self.kinds.get(usize::from(node.kind_id())).map_or("ERROR", String::as_str)
    }

    fn within_limit(&mut self, within: bool) -> bool {
        if !within {
            self.facts.coverage = Coverage::OverLimit;
        }
        within
    }

    /// Every recursion goes through here, which bounds the stack.
    pub fn deeper(&mut self, read: impl FnOnce(&mut Self)) {
        if self.within_limit(self.depth < MAX_DEPTH) {
            self.depth += 1;
            read(self);
            self.depth -= 1;
        }
    }

    fn offer(&mut self, node: Node<'_>) -> bool {
        let kind = self.kind(node);
        let mut done = true;
        if !kind.is_empty() {
            self.deeper(|w| done = (w.grammar.read)(w, node, kind));
        }
        done
    }

    pub fn visit<'t>(&mut self, node: impl Into<Option<Node<'t>>>) {
        if let Some(node) = node.into()
            && !self.offer(node)
        {
            self.visit_children(node);
        }
    }

    pub fn visit_children<'t>(&mut self, node: impl Into<Option<Node<'t>>>) {
        let Some(mut cursor) = node.into().map(|node| node.walk()) else { return };
        if !cursor.goto_first_child() {
            return;
        }
        loop {
            if !self.offer(cursor.node()) && cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }

    /// Visits the children other than those in the given fields.
    pub fn visit_except(&mut self, node: Node<'_>, fields: &[&str]) {
        let mut cursor = node.walk();
        let mut more = cursor.goto_first_child();
        while more {
            if !cursor.field_name().is_some_and(|field| fields.contains(&field)) {
                self.visit(cursor.node());
            }
            more = cursor.goto_next_sibling();
        }
    }

    pub fn scope_kind(&self) -> ScopeKind {
        self.scopes.kind(self.scope)
    }

    pub fn in_body(&self) -> bool {
        matches!(self.scope_kind(), ScopeKind::Function | ScopeKind::Block)
    }

    /// Reads in a new scope.
    pub fn scoped(&mut self, kind: ScopeKind, read: impl FnOnce(&mut Self)) {
        let outer = (self.scope, self.owner.take());
        self.scope = self.scopes.open(kind, self.scope);
        read(self);
        (self.scope, self.owner) = outer;
    }

    /// Reads on behalf of a symbol, in the current scope.
    pub fn within(&mut self, symbol: Option<SymbolId>, read: impl FnOnce(&mut Self)) {
        let outer = self.symbol;
        self.symbol = symbol.or(outer);
        read(self);
        self.symbol = outer;
    }

    /// Reads the body of a symbol.
    pub fn inside(&mut self, id: Option<SymbolId>, kind: ScopeKind, read: impl FnOnce(&mut Self)) {
        self.within(id, |w| w.scoped(kind, read));
    }

    /// Binds in the enclosing function rather than in the block, as `var` does.
    pub fn hoisted(&mut self, read: impl FnOnce(&mut Self)) {
        let block = self.scope;
        self.scope = self.scopes.outside_blocks(block);
        read(self);
        self.scope = block;
    }

    /// Binds a name throughout the current scope.
    pub fn bind(&mut self, name: &'s str, binding: Binding<'s>) {
        self.scopes.bind(self.scope, name, binding);
    }

    /// Binds a variable from `byte` to the end of the current scope.
    pub fn bind_from(&mut self, name: &'s str, byte: usize, binding: Binding<'s>) {
        self.scopes.bind_from(self.scope, name, byte, binding);
    }
}
