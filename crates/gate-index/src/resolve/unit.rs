//! A file's facts, indexed by name.

use std::sync::{Arc, OnceLock};

use gate_facts::{Export, FileFacts, Import, Symbol, SymbolId, SymbolKey, Takes, Visibility};

pub(super) struct Unit {
    pub facts: Arc<FileFacts>,
    symbols: Vec<usize>,
    imports: Vec<usize>,
    globs: Vec<usize>,
    exports: Vec<usize>,
    keys: OnceLock<Vec<SymbolKey>>,
}

fn symbol_order(symbol: &Symbol) -> (Option<SymbolId>, Option<&str>, &str) {
    (symbol.parent, symbol.owner.as_deref(), &symbol.name)
}

fn import_order(import: &Import) -> (Option<SymbolId>, Option<&str>) {
    (import.within, import.local.as_deref())
}

/// The positions of the items that have a key, in the order of their keys.
fn index<'a, T, K: Ord>(items: &'a [T], key: impl Fn(&'a T) -> Option<K>) -> Vec<usize> {
    let mut positions: Vec<_> = (0..items.len()).filter(|&at| key(&items[at]).is_some()).collect();
    positions.sort_by_key(|&at| key(&items[at]));
    positions
}

fn equal_range(index: &[usize], order: impl Fn(usize) -> std::cmp::Ordering) -> &[usize] {
    let from = &index[index.partition_point(|&at| order(at).is_lt())..];
    &from[..from.partition_point(|&at| order(at).is_eq())]
}

impl Unit {
    pub fn new(facts: Arc<FileFacts>) -> Self {
        let is_named = |visibility| visibility != Visibility::Local;
        Self {
            symbols: index(&facts.symbols, |it| is_named(it.visibility).then(|| symbol_order(it))),
            imports: index(&facts.imports, |it| is_named(it.visibility).then(|| import_order(it))),
            globs: index(&facts.imports, |it| (it.takes == Takes::AllMembers).then_some(it.within)),
            exports: index(&facts.exports, |it| Some(&it.name)),
            keys: OnceLock::new(),
            facts,
        }
    }

    pub fn key(&self, symbol: SymbolId) -> &SymbolKey {
        &self.keys.get_or_init(|| self.facts.symbol_keys())[symbol.0 as usize]
    }

    pub fn symbols(
        &self,
        parent: Option<SymbolId>,
        owner: Option<&str>,
        name: &str,
    ) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        let all = &self.facts.symbols;
        let order = |at: usize| symbol_order(&all[at]).cmp(&(parent, owner, name));
        equal_range(&self.symbols, order).iter().map(|&at| (SymbolId(at as u32), &all[at]))
    }

    /// The imports that bind `local` in a module, or with `None` those that spell no name.
    pub fn imports(
        &self,
        within: Option<SymbolId>,
        local: Option<&str>,
    ) -> impl Iterator<Item = &Import> {
        let all = &self.facts.imports;
        let order = |at: usize| import_order(&all[at]).cmp(&(within, local));
        equal_range(&self.imports, order).iter().map(|&at| &all[at])
    }

    /// The imports of all of a module's members.
    pub fn globs(&self, within: Option<SymbolId>) -> impl Iterator<Item = &Import> {
        let all = &self.facts.imports;
        equal_range(&self.globs, |at| all[at].within.cmp(&within)).iter().map(|&at| &all[at])
    }

    pub fn exports(&self, name: &str) -> impl Iterator<Item = &Export> {
        let all = &self.facts.exports;
        equal_range(&self.exports, |at| all[at].name.as_str().cmp(name)).iter().map(|&at| &all[at])
    }
}
