//! C#: symbols and `using` directives.

use gate_facts::{SymbolKind, Takes};
use tree_sitter::Node;

use super::scopes::ScopeKind;
use super::{Grammar, Names, Syntax, Walker};

pub(super) static GRAMMAR: Grammar =
    Grammar::new(|| tree_sitter_c_sharp::LANGUAGE.into(), read, Names::NONE);

fn read(w: &mut Walker<'_>, node: Node<'_>, kind: &str) -> bool {
    let kind = match kind {
        "using_directive" => {
            let local = w.field_text(node, "name");
            let takes = if local.is_some() { Takes::Itself } else { Takes::AllMembers };
            let namespace = node.parts().pop().map_or("", |name| w.text(name));
            w.import(node, namespace, takes, local, false);
            return true;
        }
        "field_declaration" | "event_field_declaration" => {
            let public = is_public(w, node);
            let variables = node.part("variable_declaration").map(Syntax::parts);
            for variable in variables.unwrap_or_default() {
                if w.kind(variable) == "variable_declarator" {
                    w.define(node, variable.field("name"), SymbolKind::Field, public);
                }
            }
            return true;
        }
        "namespace_declaration" | "file_scoped_namespace_declaration" => SymbolKind::Module,
        "class_declaration" | "record_declaration" => SymbolKind::Class,
        "struct_declaration" => SymbolKind::Struct,
        "interface_declaration" => SymbolKind::Interface,
        "enum_declaration" => SymbolKind::Enum,
        "enum_member_declaration" => SymbolKind::Variant,
        "delegate_declaration" => SymbolKind::Type,
        "method_declaration" | "constructor_declaration" => SymbolKind::Method,
        "local_function_statement" => SymbolKind::Function,
        "property_declaration" | "event_declaration" => SymbolKind::Field,
        _ => return false,
    };
    let public = matches!(kind, SymbolKind::Module | SymbolKind::Variant) || is_public(w, node);
    let symbol = w.define(node, node.field("name"), kind, public);
    let has_members = kind.is_type() || kind == SymbolKind::Module;
    let scope = if has_members { ScopeKind::Members } else { ScopeKind::Function };
    w.inside(symbol, scope, |w| w.visit_children(node));
    true
}

fn is_public(w: &Walker<'_>, node: Node<'_>) -> bool {
    w.symbol.is_some_and(|id| w.facts.symbol(id).kind == SymbolKind::Interface)
        || node.parts().into_iter().any(|part| matches!(w.text(part), "public" | "protected"))
}
