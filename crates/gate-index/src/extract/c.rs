//! C and C++: symbols and includes.

use gate_facts::{SymbolKind, Takes};
use tree_sitter::Node;

use super::scopes::ScopeKind;
use super::{Grammar, Names, Syntax, Walker};

pub(super) static C: Grammar = Grammar::new(|| tree_sitter_c::LANGUAGE.into(), read, Names::NONE);
pub(super) static CPP: Grammar =
    Grammar::new(|| tree_sitter_cpp::LANGUAGE.into(), read, Names::NONE);

/// Both languages name their headers `.h`.
pub(super) fn looks_like_cpp(source: &str) -> bool {
    let openings = ["namespace ", "class ", "template <", "template<", "public:", "using "];
    source.lines().any(|line| openings.iter().any(|word| line.trim_start().starts_with(word)))
}

fn read(w: &mut Walker<'_>, node: Node<'_>, kind: &str) -> bool {
    match kind {
        "preproc_include" => {
            let path = node.field("path").filter(|&path| w.kind(path) != "identifier");
            if let Some(path) = path {
                w.import(node, w.unquoted(path), Takes::Nothing, None, false);
            }
        }
        _ if w.in_body() => return false,
        // A macro with no value is a switch or an include guard.
        "preproc_def" if node.field("value").is_none() => {}
        "preproc_def" | "preproc_function_def" => {
            w.define(node, node.field("name"), SymbolKind::Macro, true);
        }
        "namespace_definition" => container(w, node, SymbolKind::Module),
        "class_specifier" => container(w, node, SymbolKind::Class),
        "struct_specifier" | "union_specifier" => container(w, node, SymbolKind::Struct),
        "enum_specifier" => container(w, node, SymbolKind::Enum),
        "enumerator" => _ = w.define(node, node.field("name"), SymbolKind::Variant, true),
        "alias_declaration" | "concept_definition" => {
            w.define(node, node.field("name"), SymbolKind::Type, true);
        }
        "function_definition" | "declaration" | "field_declaration" | "type_definition" => {
            w.visit(node.field("type"));
            let storage = node.part("storage_class_specifier").map(|word| w.text(word));
            let public = storage != Some("static") || w.scope_kind() == ScopeKind::Members;
            for declarator in node.fields("declarator") {
                declare(w, node, declarator, public);
            }
            w.scoped(ScopeKind::Function, |w| w.visit(node.field("body")));
        }
        "friend_declaration" | "template_parameter_list" => {}
        _ => return false,
    }
    true
}

fn container(w: &mut Walker<'_>, node: Node<'_>, kind: SymbolKind) {
    let Some(body) = node.field("body") else { return };
    let name = node.field("name").map(|name| name.field("name").unwrap_or(name));
    let symbol = w.define(node, name, kind, true);
    let scope = if kind == SymbolKind::Module { ScopeKind::Module } else { ScopeKind::Members };
    w.inside(symbol, scope, |w| w.visit(body));
}

fn declare(w: &mut Walker<'_>, node: Node<'_>, mut name: Node<'_>, public: bool) {
    // The declarator nearest to the name decides: `int *f()` is a function, `int (*f)()` is not.
    let (mut is_function, mut owner) = (false, None);
    loop {
        let inner = match w.kind(name) {
            "qualified_identifier" => {
                let scope = name.field("scope");
                owner = scope.map(|scope| w.text(scope.field("name").unwrap_or(scope)));
                name.field("name")
            }
            "template_function" => name.field("name"),
            "parenthesized_declarator" | "attributed_declarator" => name.named_child(0),
            kind if kind.ends_with("_declarator") => {
                is_function = kind == "function_declarator";
                name.field("declarator").or_else(|| name.parts().pop())
            }
            _ => break,
        };
        let Some(inner) = inner else { return };
        name = inner;
    }
    let is_member = owner.is_some() || w.scope_kind() == ScopeKind::Members;
    let kind = match (is_function, is_member) {
        _ if w.kind(node) == "type_definition" => SymbolKind::Type,
        (true, true) => SymbolKind::Method,
        (true, false) => SymbolKind::Function,
        (false, true) => SymbolKind::Field,
        (false, false) => SymbolKind::Variable,
    };
    w.owned_by(owner, |w| w.define(node, name, kind, public));
}
