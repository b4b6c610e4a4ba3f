//! JavaScript's `import` and `export` statements.

use gate_facts::{Export, Origin, SymbolId, Takes, Visibility};
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::{Syntax, Walker, commonjs};

pub(super) fn import(w: &mut Walker<'_>, node: Node<'_>) {
    let require = node.part("import_require_clause");
    let Some(source) = require.unwrap_or(node).field("source") else { return };
    let specifier = w.unquoted(source);
    let before = w.facts.imports.len();
    for part in require.or(node.part("import_clause")).map(Syntax::parts).unwrap_or_default() {
        let (takes, local) = match w.kind(part) {
            "identifier" if require.is_some() => (Takes::Itself, Some(part)),
            "identifier" => (Takes::Member("default".to_owned()), Some(part)),
            "namespace_import" => (Takes::Itself, part.named_child(0)),
            "named_imports" => {
                for (item, name, alias) in specifiers(w, part) {
                    w.import(item, specifier, Takes::Member(name.to_owned()), Some(alias), false);
                }
                continue;
            }
            _ => continue,
        };
        w.import(node, specifier, takes, local.map(|local| w.text(local)), false);
    }
    if w.facts.imports.len() == before {
        w.import(node, specifier, Takes::Nothing, None, false);
    }
}

/// The items of `{ name as alias }`.
fn specifiers<'s, 't>(w: &Walker<'s>, list: Node<'t>) -> Vec<(Node<'t>, &'s str, &'s str)> {
    let read = |item: Node<'t>| {
        let name = item.field("name")?;
        Some((item, w.unquoted(name), w.unquoted(item.field("alias").unwrap_or(name))))
    };
    list.parts().into_iter().filter_map(read).collect()
}

pub(super) fn export(w: &mut Walker<'_>, node: Node<'_>) {
    let listed = node.part("export_clause").map(|list| specifiers(w, list));
    if let Some(source) = node.field("source") {
        let specifier = w.unquoted(source);
        match listed {
            Some(items) if items.is_empty() => {
                w.import(node, specifier, Takes::Nothing, None, false);
            }
            Some(items) => items.into_iter().for_each(|(item, name, alias)| {
                re_export(w, item, specifier, Takes::Member(name.to_owned()), alias);
            }),
            None => {
                let alias = node.part("namespace_export").and_then(|all| all.child(2));
                let name = alias.map_or(Export::ALL, |alias| w.unquoted(alias));
                re_export(w, node, specifier, Takes::Itself, name);
            }
        }
    } else if let Some(declaration) = node.field("declaration") {
        export_declaration(w, node, declaration);
    } else if w.symbol.is_some() {
        w.visit(node.field("value"));
    } else if let Some(items) = listed {
        items.into_iter().for_each(|(_, name, alias)| w.export(alias, Origin::Outer, name));
    } else if let Some(value) = node.field("value") {
        commonjs::export_value(w, node, "default", value);
    } else if let Some(value) = node.part("=").and(node.parts().pop()) {
        commonjs::export_value(w, node, Export::WHOLE, value);
    }
}

pub(super) fn re_export(w: &mut Walker<'_>, node: Node<'_>, from: &str, takes: Takes, name: &str) {
    if let Some(import) = w.import(node, from, takes, None, true)
        && w.symbol.is_none()
    {
        w.export(name, Origin::Import(import), name);
    }
}

fn export_declaration(w: &mut Walker<'_>, node: Node<'_>, declaration: Node<'_>) {
    let (first, first_import) = (w.facts.symbols.len(), w.facts.imports.len());
    w.visit(declaration);
    let is_default = node.part("default").is_some();
    let mut names = Vec::new();
    for symbol in &mut w.facts.symbols[first..] {
        if symbol.parent == w.symbol && symbol.visibility != Visibility::Local {
            symbol.visibility = Visibility::Public;
            if symbol.span.start_byte as usize == declaration.start_byte() {
                symbol.span.start_byte = node.start_byte() as u32;
                symbol.span.first_line = node.line();
            }
            names.push(symbol.name.clone());
        }
    }
    let imports = w.facts.imports[first_import..].iter();
    let imports = imports.filter(|import| import.visibility != Visibility::Local);
    names.extend(imports.filter_map(|import| import.local.clone()));
    let declared = (first < w.facts.symbols.len()).then_some(SymbolId(first as u32));
    w.within(declared, |w| w.visit_except(node, &["declaration"]));
    if w.symbol.is_none() {
        for name in names {
            w.export(if is_default { "default" } else { &name }, Origin::Outer, &name);
        }
    }
}

/// Marks the symbols that are exported apart from their declaration.
pub(super) fn mark_exported(w: &mut Walker<'_>) {
    let values = w.facts.exports.iter().map(|export| &export.value);
    let names: FxHashSet<_> =
        values.filter(|value| value.origin == Origin::Outer).map(|value| &value.path).collect();
    for symbol in &mut w.facts.symbols {
        let is_top_level = symbol.parent.is_none() && symbol.visibility == Visibility::Private;
        if is_top_level && names.contains(&symbol.name) {
            symbol.visibility = Visibility::Public;
        }
    }
}
