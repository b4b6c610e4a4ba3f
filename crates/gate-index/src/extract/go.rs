use gate_facts::{Role, SymbolId, SymbolKind, Takes};
use tree_sitter::Node;

use super::scopes::{Binding, Path, ScopeKind};
use super::{Grammar, Names, Syntax, Walker};

pub(super) static GRAMMAR: Grammar = Grammar::new(
    || tree_sitter_go::LANGUAGE.into(),
    read,
    Names {
        simple: &["identifier", "type_identifier", "package_identifier"],
        qualified: &[
            ("selector_expression", "operand", "field"),
            ("qualified_type", "package", "name"),
        ],
    },
);

fn read(w: &mut Walker<'_>, node: Node<'_>, kind: &str) -> bool {
    match kind {
        "identifier" | "selector_expression" => w.mention(node, Role::Value),
        "type_identifier" | "qualified_type" => w.mention(node, Role::Type),
        "call_expression" => {
            w.mention(node.field("function"), Role::Call);
            w.visit_except(node, &["function"]);
        }
        // A bare key may be a struct's field, which only the literal's type can tell.
        "keyed_element" => {
            let key = node.field("key").and_then(|key| key.named_child(0));
            w.visit(key.filter(|&key| w.kind(key) != "identifier"));
            w.visit(node.field("value"));
        }
        "package_clause" => w.facts.package = node.named_child(0).map(|it| w.text(it).to_owned()),
        "import_spec" => {
            let (takes, local) = match w.field_text(node, "name") {
                Some("_") => (Takes::Nothing, None),
                Some(".") => (Takes::AllMembers, None),
                local => (Takes::Itself, local),
            };
            let path = node.field("path").map_or("", |path| w.unquoted(path));
            w.import(node, path, takes, local, false);
        }
        "function_declaration" => {
            let symbol = define(w, node, node.field("name"), SymbolKind::Function);
            function(w, node, symbol);
        }
        "method_declaration" => method(w, node),
        "method_elem" => {
            let is_named = w.scope_kind() == ScopeKind::Members;
            let name = node.field("name").filter(|_| is_named);
            let symbol = define(w, node, name, SymbolKind::Method);
            function(w, node, symbol);
        }
        "func_literal" | "function_type" => function(w, node, None),
        "type_spec" | "type_alias" => named_type(w, node),
        "var_spec" | "const_spec" if !w.in_body() => {
            let kind = if kind == "var_spec" { SymbolKind::Variable } else { SymbolKind::Constant };
            let names = node.fields("name").into_iter();
            let symbols: Vec<_> = names.map(|name| define(w, node, Some(name), kind)).collect();
            let only = if let [only] = symbols[..] { only } else { None };
            w.inside(only, ScopeKind::Block, |w| w.visit_except(node, &["name"]));
        }
        "var_spec" | "const_spec" => variables(w, node, node.end_byte()),
        "type_parameter_declaration" => {
            node.fields("name").into_iter().for_each(|it| w.bind(w.text(it), Binding::Opaque));
            w.visit(node.field("type"));
        }
        "short_var_declaration" | "range_clause" | "receive_statement"
            if node.part(":=").is_some() =>
        {
            let built = node.field("right").filter(|_| kind == "short_var_declaration");
            let built = built.and_then(|values| literal_type(w, values));
            inferred(w, node.field("left"), node.end_byte(), built);
            w.visit(node.field("right"));
        }
        "type_switch_statement" => w.scoped(ScopeKind::Block, |w| {
            inferred(w, node.field("alias"), node.field("value").unwrap_or(node).end_byte(), None);
            w.visit_except(node, &["alias"]);
        }),
        "block"
        | "if_statement"
        | "for_statement"
        | "expression_switch_statement"
        | "expression_case"
        | "type_case"
        | "default_case"
        | "communication_case"
        | "struct_type" => w.scoped(ScopeKind::Block, |w| w.visit_children(node)),
        _ => return false,
    }
    true
}

fn define(
    w: &mut Walker<'_>,
    node: Node<'_>,
    name: Option<Node<'_>>,
    kind: SymbolKind,
) -> Option<SymbolId> {
    let name = name.filter(|&name| w.text(name) != "_")?;
    w.define(node, name, kind, w.text(name).starts_with(char::is_uppercase))
}

/// The name of a type, through a pointer and without its arguments.
fn type_name<'s>(w: &Walker<'s>, mut node: Node<'_>) -> Option<Path<'s>> {
    while matches!(w.kind(node), "pointer_type" | "generic_type") {
        node = node.named_child(0)?;
    }
    w.path(node)
}

/// The type in a list that is only `T{}` or `&T{}`.
fn literal_type<'s>(w: &Walker<'s>, values: Node<'_>) -> Option<Path<'s>> {
    let [value] = values.parts()[..] else { return None };
    let value = value.field("operand").unwrap_or(value);
    let literal = Some(value).filter(|&value| w.kind(value) == "composite_literal")?;
    let is_whole = literal.end_byte() == values.end_byte();
    type_name(w, literal.field("type").filter(|_| is_whole)?)
}

fn inferred<'s>(w: &mut Walker<'s>, names: Option<Node<'_>>, from: usize, built: Option<Path<'s>>) {
    for name in names.map(Syntax::parts).unwrap_or_default() {
        w.bind_from(w.text(name), from, built.clone().map_or(Binding::Opaque, Binding::Typed));
    }
}

fn variables(w: &mut Walker<'_>, node: Node<'_>, from: usize) {
    let declared = node.field("type").and_then(|declared| type_name(w, declared));
    for name in node.fields("name") {
        w.bind_from(w.text(name), from, declared.clone().map_or(Binding::Opaque, Binding::Typed));
    }
    w.visit_except(node, &["name"]);
}

fn method(w: &mut Walker<'_>, node: Node<'_>) {
    let receiver = node.field("receiver").and_then(|list| list.named_child(0)?.field("type"));
    let owner = receiver.and_then(|receiver| type_name(w, receiver)?.pop());
    let symbol = w.owned_by(owner, |w| define(w, node, node.field("name"), SymbolKind::Method));
    // The receiver's type arguments declare the type's parameters.
    let generic = receiver.map(|receiver| receiver.part("generic_type").unwrap_or(receiver));
    let parameters = generic.and_then(|generic| generic.field("type_arguments"));
    w.scoped(ScopeKind::Block, |w| {
        for parameter in parameters.map(Syntax::parts).unwrap_or_default() {
            w.bind(w.text(parameter), Binding::Opaque);
        }
        function(w, node, symbol);
    });
}

fn function(w: &mut Walker<'_>, node: Node<'_>, symbol: Option<SymbolId>) {
    // Parameters are in scope in the body only: `func f(url url.URL)`.
    let from = node.field("body").map_or(node.end_byte(), |body| body.start_byte());
    let name = node.field("name");
    w.inside(symbol, ScopeKind::Function, |w| {
        for part in node.parts().into_iter().filter(|&part| Some(part) != name) {
            if w.kind(part) == "parameter_list" {
                part.parts().into_iter().for_each(|parameter| variables(w, parameter, from));
            } else {
                w.visit(part);
            }
        }
    });
}

fn named_type(w: &mut Walker<'_>, node: Node<'_>) {
    let (kind, scope) = match node.field("type").map(|body| w.kind(body)) {
        Some("struct_type") => (SymbolKind::Struct, ScopeKind::Block),
        Some("interface_type") => (SymbolKind::Interface, ScopeKind::Members),
        _ => (SymbolKind::Type, ScopeKind::Block),
    };
    let symbol = define(w, node, node.field("name"), kind);
    w.inside(symbol, scope, |w| w.visit_except(node, &["name"]));
}
