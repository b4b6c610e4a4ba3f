//! JavaScript and TypeScript, whose grammars share their kinds of node.

use gate_facts::{Role, SymbolId, SymbolKind};
use tree_sitter::Node;

use super::scopes::{Binding, Path, ScopeKind};
use super::{Grammar, Names, Syntax, Walker, commonjs, esm};

const NAMES: Names = Names {
    simple: &["identifier", "type_identifier", "shorthand_property_identifier", "this"],
    qualified: &[
        ("member_expression", "object", "property"),
        ("nested_identifier", "object", "property"),
        ("nested_type_identifier", "module", "name"),
    ],
};

pub(super) static JAVASCRIPT: Grammar =
    Grammar::new(|| tree_sitter_javascript::LANGUAGE.into(), read, NAMES);
pub(super) static TYPESCRIPT: Grammar =
    Grammar::new(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), read, NAMES);
pub(super) static TSX: Grammar =
    Grammar::new(|| tree_sitter_typescript::LANGUAGE_TSX.into(), read, NAMES);

fn read(w: &mut Walker<'_>, node: Node<'_>, kind: &str) -> bool {
    match kind {
        "identifier" | "shorthand_property_identifier" | "member_expression" => {
            w.mention(node, Role::Value);
        }
        "type_identifier" | "nested_type_identifier" => w.mention(node, Role::Type),
        "string" | "jsx_closing_element" => {}
        "call_expression" | "new_expression" => {
            commonjs::bare_import(w, node);
            w.mention(node.field("function").or(node.field("constructor")), Role::Call);
            w.visit_except(node, &["function", "constructor"]);
        }
        "jsx_opening_element" | "jsx_self_closing_element" => {
            let is_html = |name: &str| name.starts_with(char::is_lowercase) && !name.contains('.');
            w.mention(node.field("name").filter(|&name| !is_html(w.text(name))), Role::Call);
            w.visit_except(node, &["name"]);
        }
        "program" => {
            w.visit_children(node);
            esm::mark_exported(w);
        }
        "import_statement" => esm::import(w, node),
        "export_statement" => esm::export(w, node),
        "assignment_expression" => return commonjs::assignment(w, node),
        "lexical_declaration" | "variable_declaration" => {
            let declarators = node.parts();
            for &declarator in &declarators {
                let whole = if declarators.len() == 1 { node } else { declarator };
                variable(w, whole, declarator, w.text(node));
            }
        }
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            let symbol = w.define(node, node.field("name"), SymbolKind::Function, false);
            function(w, node, symbol, None);
        }
        "class_declaration" | "abstract_class_declaration" => declare(w, node, SymbolKind::Class),
        "interface_declaration" => declare(w, node, SymbolKind::Interface),
        "enum_declaration" => declare(w, node, SymbolKind::Enum),
        "type_alias_declaration" => declare(w, node, SymbolKind::Type),
        "internal_module" | "module" => {
            let symbol = w.define(node, node.field("name"), SymbolKind::Module, false);
            w.inside(symbol, ScopeKind::Module, |w| w.visit_children(node.field("body")));
        }
        "class" => class(w, node, None),
        "method_definition"
        | "method_signature"
        | "call_signature"
        | "construct_signature"
        | "function_type"
        | "constructor_type" => function(w, node, None, None),
        _ if is_function(kind) => function(w, node, None, None),
        "statement_block" | "for_statement" | "switch_body" | "conditional_type"
        | "object_type" => w.scoped(ScopeKind::Block, |w| w.visit_children(node)),
        "for_in_statement" | "catch_clause" => w.scoped(ScopeKind::Block, |w| {
            pattern(w, node.field("left").or(node.field("parameter")), None);
            w.visit_except(node, &["left", "parameter"]);
        }),
        "type_parameter" | "mapped_type_clause" | "index_signature" | "required_parameter"
        | "optional_parameter" => {
            let name = node.field("pattern").or(node.field("name"));
            match (name.filter(|&name| w.kind(name) == "identifier"), declared_type(w, node)) {
                (Some(name), Some(declared)) => w.bind(w.text(name), Binding::Typed(declared)),
                _ => pattern(w, name, None),
            }
            w.visit_except(node, &["name", "pattern"]);
        }
        "infer_type" => pattern(w, node.named_child(0), None),
        _ => return false,
    }
    true
}

fn is_function(kind: &str) -> bool {
    matches!(kind, "arrow_function" | "function_expression" | "generator_function")
}

fn type_name<'s>(w: &Walker<'s>, node: Node<'_>) -> Option<Path<'s>> {
    w.path(if w.kind(node) == "generic_type" { node.field("name")? } else { node })
}

fn declared_type<'s>(w: &Walker<'s>, node: Node<'_>) -> Option<Path<'s>> {
    type_name(w, node.field("type")?.named_child(0)?)
}

/// Binds the names of a pattern. With a statement to span, they are symbols of the given kind.
fn pattern(w: &mut Walker<'_>, node: Option<Node<'_>>, symbols: Option<(Node<'_>, SymbolKind)>) {
    let Some(node) = node else { return };
    w.deeper(|w| match w.kind(node) {
        "identifier" | "type_identifier" | "shorthand_property_identifier_pattern" => match symbols
        {
            Some((statement, kind)) => _ = w.define(statement, node, kind, false),
            None => w.bind(w.text(node), Binding::Opaque),
        },
        "pair_pattern" => pattern(w, node.field("value"), symbols),
        "assignment_pattern" | "object_assignment_pattern" => {
            pattern(w, node.field("left"), symbols);
            w.visit(node.field("right"));
        }
        "object_pattern" | "array_pattern" | "rest_pattern" | "formal_parameters" => {
            node.parts().into_iter().for_each(|part| pattern(w, Some(part), symbols));
        }
        _ => w.visit(node),
    });
}

/// The kind of symbol that a name gets from its value, where the value decides it.
pub(super) fn kind_of_value(w: &Walker<'_>, value: Node<'_>) -> Option<SymbolKind> {
    match w.kind(value) {
        "class" => Some(SymbolKind::Class),
        kind => is_function(kind).then_some(SymbolKind::Function),
    }
}

fn variable(w: &mut Walker<'_>, whole: Node<'_>, node: Node<'_>, declaration: &str) {
    let Some(name) = node.field("name") else { return w.visit(node) };
    let value = node.field("value");
    if value.is_some_and(|value| commonjs::bound_import(w, name, value)) {
        return;
    }
    let is_const = declaration.starts_with("const");
    let plain = if is_const { SymbolKind::Constant } else { SymbolKind::Variable };
    let kind = value.and_then(|value| kind_of_value(w, value));
    let is_name = w.kind(name) == "identifier";
    let mut symbol = None;
    let mut bind = |w: &mut Walker<'_>| {
        if !is_name {
            pattern(w, Some(name), (!w.in_body()).then_some((whole, plain)));
        } else if kind.is_some() || !w.in_body() {
            symbol = w.define(whole, name, kind.unwrap_or(plain), false);
        } else {
            let constructed = || w.path(value.filter(|_| is_const)?.field("constructor"));
            let known = declared_type(w, node).or_else(constructed);
            w.bind(w.text(name), known.map_or(Binding::Opaque, Binding::Typed));
        }
    };
    if declaration.starts_with("var") {
        w.hoisted(bind)
    } else {
        bind(w)
    }
    w.within(symbol, |w| w.visit(node.field("type")));
    value_of(w, symbol, value, None);
}

/// Reads the value that defines `symbol`. `receiver` is what `this` means in it.
pub(super) fn value_of(
    w: &mut Walker<'_>,
    symbol: Option<SymbolId>,
    value: Option<Node<'_>>,
    receiver: Option<SymbolId>,
) {
    let Some(value) = value else { return };
    w.deeper(|w| match w.kind(value) {
        "class" => class(w, value, symbol),
        "object" if symbol.is_some() => members(w, value, symbol),
        kind if is_function(kind) => function(w, value, symbol, receiver),
        _ => w.inside(symbol, ScopeKind::Block, |w| w.visit(value)),
    });
}

pub(super) fn function(
    w: &mut Walker<'_>,
    node: Node<'_>,
    symbol: Option<SymbolId>,
    receiver: Option<SymbolId>,
) {
    w.inside(symbol, ScopeKind::Function, |w| {
        if receiver.is_some() || w.kind(node) != "arrow_function" {
            w.bind("this", receiver.map_or(Binding::Opaque, Binding::Receiver));
        }
        if is_function(w.kind(node))
            && let Some(name) = w.field_text(node, "name")
        {
            w.bind(name, symbol.map_or(Binding::Opaque, Binding::Symbol));
        }
        pattern(w, node.field("parameters").or(node.field("parameter")), None);
        w.visit_except(node, &["name", "parameters", "parameter"]);
    });
}

fn declare(w: &mut Walker<'_>, node: Node<'_>, kind: SymbolKind) {
    let symbol = w.define(node, node.field("name"), kind, false);
    class(w, node, symbol);
}

/// Reads a class, interface, enum or type alias.
fn class(w: &mut Walker<'_>, node: Node<'_>, symbol: Option<SymbolId>) {
    let bases = match node.part("class_heritage").and_then(|heritage| heritage.named_child(0)) {
        Some(clause) if w.kind(clause).ends_with("_clause") => clause.fields("value"),
        Some(base) => vec![base],
        None => node.part("extends_type_clause").map(Syntax::parts).unwrap_or_default(),
    };
    bases.into_iter().for_each(|base| w.extends(symbol, type_name(w, base)));
    w.inside(symbol, ScopeKind::Block, |w| {
        if let ("class", Some(name)) = (w.kind(node), w.field_text(node, "name")) {
            w.bind(name, symbol.map_or(Binding::Opaque, Binding::Symbol));
        }
        w.bind("this", symbol.map_or(Binding::Opaque, Binding::Receiver));
        w.visit_except(node, &["name", "body"]);
        match node.field("body") {
            Some(body) if symbol.is_some() => members(w, body, symbol),
            body => w.visit(body),
        }
    });
}

/// Reads the body of a class, interface, enum or named object.
fn members(w: &mut Walker<'_>, body: Node<'_>, parent: Option<SymbolId>) {
    let in_enum = w.kind(body) == "enum_body";
    w.inside(parent, ScopeKind::Members, |w| {
        for member in body.parts() {
            let name = ["name", "property", "key"].into_iter().find_map(|key| member.field(key));
            let name = name.filter(|&name| w.kind(name) != "computed_property_name");
            let value = member.field("value");
            let is_method = value.is_some_and(|value| is_function(w.kind(value)));
            let modifier = member.part("accessibility_modifier").map(|word| w.text(word));
            let public = modifier != Some("private")
                && !name.is_some_and(|name| w.text(name).starts_with('#'));
            match w.kind(member) {
                _ if in_enum => {
                    w.define(member, name.unwrap_or(member), SymbolKind::Variant, true);
                    w.visit(value);
                }
                "method_definition" | "method_signature" | "abstract_method_signature" => {
                    let symbol = w.define(member, name, SymbolKind::Method, public);
                    function(w, member, symbol, parent);
                }
                "pair" if is_method => {
                    let symbol = w.define(member, name, SymbolKind::Method, true);
                    value_of(w, symbol, value, None);
                }
                "field_definition" | "public_field_definition" | "property_signature" => {
                    let kind = if is_method { SymbolKind::Method } else { SymbolKind::Field };
                    let symbol = w.define(member, name, kind, public);
                    w.within(symbol, |w| w.visit_except(member, &["value"]));
                    value_of(w, symbol, value, parent);
                }
                _ => w.scoped(ScopeKind::Block, |w| w.visit(member)),
            }
        }
    });
}
