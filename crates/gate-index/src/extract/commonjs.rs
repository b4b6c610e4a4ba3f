//! Imports and exports that are expressions: `require`, `import()` and `module.exports`.

use gate_facts::{Export, Origin, SymbolKind, Takes};
use tree_sitter::Node;

use super::esm::re_export;
use super::javascript::{function, kind_of_value, value_of};
use super::{Syntax, Walker};

/// The literal that is passed to one of the `callees`.
fn specifier<'s>(w: &Walker<'s>, call: Node<'_>, callees: &[&str]) -> Option<&'s str> {
    w.field_text(call, "function").filter(|callee| callees.contains(callee))?;
    let argument = *call.field("arguments")?.parts().first()?;
    let is_literal = match w.kind(argument) {
        "template_string" => argument.part("template_substitution").is_none(),
        kind => kind == "string",
    };
    is_literal.then(|| w.unquoted(argument))
}

/// Reads `require("a")`, `require("a").b` or `await import("a")`.
fn imported<'s>(w: &Walker<'s>, value: Node<'_>) -> Option<(&'s str, Takes)> {
    let required = |call| specifier(w, call, &["require"]);
    match w.kind(value) {
        "call_expression" => Some((required(value)?, Takes::Itself)),
        "await_expression" => {
            Some((specifier(w, value.named_child(0)?, &["import"])?, Takes::Itself))
        }
        "member_expression" => {
            let module = required(value.field("object")?)?;
            Some((module, Takes::Member(w.field_text(value, "property")?.to_owned())))
        }
        _ => None,
    }
}

/// Records a call that loads a module and gives it no name.
pub(super) fn bare_import(w: &mut Walker<'_>, call: Node<'_>) {
    if let Some(specifier) = specifier(w, call, &["require", "import"]) {
        w.import(call, specifier, Takes::Nothing, None, false);
    }
}

/// Records `name = value` if the value is a module or a member of one.
pub(super) fn bound_import(w: &mut Walker<'_>, name: Node<'_>, value: Node<'_>) -> bool {
    let Some((specifier, takes)) = imported(w, value) else { return false };
    if w.kind(name) == "identifier" {
        w.import(value, specifier, takes, Some(w.text(name)), false);
        return true;
    }
    if w.kind(name) != "object_pattern" || takes != Takes::Itself {
        return false;
    }
    let member = |item: Node<'_>| match w.kind(item) {
        "shorthand_property_identifier_pattern" => Some((w.text(item), w.text(item))),
        _ => {
            let local = item.field("value").filter(|&local| w.kind(local) == "identifier")?;
            Some((w.unquoted(item.field("key")?), w.text(local)))
        }
    };
    let members: Option<Vec<_>> = name.parts().into_iter().map(member).collect();
    let Some(members) = members.filter(|members| !members.is_empty()) else { return false };
    for (member, local) in members {
        w.import(value, specifier, Takes::Member(member.to_owned()), Some(local), false);
    }
    true
}

/// Reads an assignment that exports a value or adds a method to an object.
pub(super) fn assignment(w: &mut Walker<'_>, node: Node<'_>) -> bool {
    let target = w.path(node.field("left")).filter(|_| w.symbol.is_none());
    let (Some(target), Some(mut value)) = (target, node.field("right")) else { return false };
    match target[..] {
        ["module", "exports"] => {
            while let Some(right) = value.field("right").filter(|_| is_assignment(w, value)) {
                value = right;
            }
            export_value(w, node, Export::WHOLE, value);
        }
        ["module", "exports", name] | ["exports", name] => export_value(w, node, name, value),
        [owner, "prototype", name] | [owner, name]
            if kind_of_value(w, value) == Some(SymbolKind::Function) && !w.in_body() =>
        {
            let symbol = w.owned_by(Some(owner), |w| {
                w.define_as(node, name, node.line(), SymbolKind::Method, true)
            });
            function(w, value, symbol, None);
        }
        _ => return false,
    }
    true
}

fn is_assignment(w: &Walker<'_>, node: Node<'_>) -> bool {
    w.kind(node) == "assignment_expression"
}

/// Exports an expression. One that is not a name becomes a symbol that spans `node`.
pub(super) fn export_value<'s>(w: &mut Walker<'s>, node: Node<'_>, name: &'s str, value: Node<'_>) {
    if let Some(path) = w.path(value) {
        w.export(name, Origin::Outer, &path.join("."));
        w.visit(value);
    } else if let Some((specifier, takes)) = imported(w, value) {
        re_export(w, value, specifier, takes, name);
    } else if name == Export::WHOLE && w.kind(value) == "object" {
        value.parts().into_iter().for_each(|member| w.deeper(|w| export_member(w, member)));
    } else if is_assignment(w, value) || w.text(value) == "void 0" {
        // Compilers declare every export first, as `exports.a = exports.b = void 0`.
        w.visit(value);
    } else {
        let is_method = w.kind(value) == "method_definition";
        let kind = kind_of_value(w, value).or(is_method.then_some(SymbolKind::Function));
        let own_name = kind.and(w.field_text(value, "name"));
        let shown = if name == Export::WHOLE { own_name.unwrap_or("default") } else { name };
        // Given an owner, the symbol is not a name in the file's own scope.
        let symbol = w.owned_by(Some("exports"), |w| {
            w.define_as(node, shown, node.line(), kind.unwrap_or(SymbolKind::Variable), true)
        });
        w.export(name, symbol.map_or(Origin::Opaque, Origin::Symbol), shown);
        if is_method {
            function(w, value, symbol, None);
        } else {
            value_of(w, symbol, Some(value), None);
        }
    }
}

fn export_member(w: &mut Walker<'_>, member: Node<'_>) {
    let key = member.field("key").or(member.field("name")).unwrap_or(member);
    match (w.kind(member), w.kind(key)) {
        ("spread_element", _) => match member.named_child(0) {
            Some(all) if w.path(all).is_some() || imported(w, all).is_some() => {
                export_value(w, member, Export::ALL, all);
            }
            other => w.visit(other),
        },
        (_, "property_identifier" | "shorthand_property_identifier" | "string") => {
            export_value(w, member, w.unquoted(key), member.field("value").unwrap_or(member));
        }
        _ => w.visit(member),
    }
}
