use gate_facts::{Origin, Role, SymbolId, SymbolKind, Takes};
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::scopes::{Binding, ScopeKind};
use super::{Grammar, Names, Syntax, Walker};

pub(super) static GRAMMAR: Grammar = Grammar::new(
    || tree_sitter_python::LANGUAGE.into(),
    read,
    Names { simple: &["identifier"], qualified: &[("attribute", "object", "attribute")] },
);

/// The grammar's scanner keeps every open level of indentation in a fixed buffer, and aborts the
/// process when some hundreds overrun it. Python itself stops at 100 levels.
pub(super) fn would_overflow_scanner(source: &str) -> bool {
    const MAX_WIDTHS: usize = 300;
    let mut widths = FxHashSet::default();
    let mut width = 0_usize;
    let mut bytes = source.bytes();
    // Measures as the scanner does, in which a backslash continues the indentation.
    while let Some(byte) = bytes.next() {
        match byte {
            b' ' => width += 1,
            b'\t' => width += 8,
            b'\\' if width > 0 => _ = bytes.find(|&byte| byte != b'\r'),
            _ if width > 1 => _ = widths.insert(std::mem::take(&mut width)),
            _ => width = 0,
        }
    }
    widths.len() > MAX_WIDTHS
}

fn read(w: &mut Walker<'_>, node: Node<'_>, kind: &str) -> bool {
    match kind {
        "identifier" | "attribute" => w.mention(node, Role::Value),
        "string" => return !w.text(node).contains('{'),
        "call" => {
            w.mention(node.field("function"), Role::Call);
            w.visit(node.field("arguments"));
        }
        "keyword_argument" => w.visit(node.field("value")),
        "assignment" | "augmented_assignment" => assignment(w, node, kind == "assignment"),
        "function_definition" | "class_definition" => definition(w, node, node),
        "decorated_definition" => match node.field("definition") {
            Some(inner) => definition(w, node, inner),
            None => return false,
        },
        "lambda" => function(w, node, None),
        "import_statement" => import(w, node),
        "import_from_statement" => import_from(w, node),
        "future_import_statement" | "nonlocal_statement" => {}
        "global_statement" if w.in_body() => {
            node.parts().into_iter().for_each(|name| w.bind(w.text(name), Binding::Global));
        }
        "for_statement" | "for_in_clause" => {
            targets(w, node.field("left"), None);
            w.visit_except(node, &["left"]);
        }
        "as_pattern_target" => targets(w, node.named_child(0).or(Some(node)), None),
        "named_expression" => {
            w.hoisted(|w| targets(w, node.field("name"), None));
            w.visit(node.field("value"));
        }
        "list_comprehension"
        | "set_comprehension"
        | "dictionary_comprehension"
        | "generator_expression" => w.scoped(ScopeKind::Block, |w| w.visit_children(node)),
        "case_pattern" => case_pattern(w, node),
        "type_alias_statement" => {
            let name = node.field("left").and_then(first_identifier);
            let symbol = define(w, node, name, SymbolKind::Type);
            w.within(symbol, |w| w.visit(node.field("right")));
        }
        _ => return false,
    }
    true
}

fn first_identifier(node: Node<'_>) -> Option<Node<'_>> {
    std::iter::successors(Some(node), |node| node.named_child(0))
        .take(4)
        .find(|node| node.kind() == "identifier")
}

fn define(
    w: &mut Walker<'_>,
    node: Node<'_>,
    name: Option<Node<'_>>,
    kind: SymbolKind,
) -> Option<SymbolId> {
    let text = w.text(name?);
    w.define(node, name, kind, !text.starts_with('_') || text.ends_with("__"))
}

/// `whole` is the definition with its decorators.
fn definition(w: &mut Walker<'_>, whole: Node<'_>, node: Node<'_>) {
    let class = w.symbol.filter(|_| w.scope_kind() == ScopeKind::ClassBody);
    let kind = match (w.kind(node), class) {
        ("class_definition", _) => SymbolKind::Class,
        (_, Some(_)) => SymbolKind::Method,
        (_, None) => SymbolKind::Function,
    };
    let symbol = define(w, whole, node.field("name"), kind);
    w.within(symbol, |w| {
        if whole != node {
            w.visit_except(whole, &["definition"]);
        }
        if kind != SymbolKind::Class {
            return function(w, node, class);
        }
        for base in node.field("superclasses").map(Syntax::parts).unwrap_or_default() {
            match w.kind(base) {
                "keyword_argument" => {}
                "subscript" => w.extends(symbol, w.path(base.field("value"))),
                _ => w.extends(symbol, w.path(base)),
            }
            w.visit(base);
        }
        w.scoped(ScopeKind::Block, |w| {
            type_parameters(w, node);
            w.scoped(ScopeKind::ClassBody, |w| w.visit(node.field("body")));
        });
    });
}

fn type_parameters(w: &mut Walker<'_>, node: Node<'_>) {
    for parameter in node.field("type_parameters").map(Syntax::parts).unwrap_or_default() {
        targets(w, first_identifier(parameter), None);
    }
}

fn function(w: &mut Walker<'_>, node: Node<'_>, class: Option<SymbolId>) {
    let parameters = node.field("parameters").map(Syntax::parts).unwrap_or_default();
    // Defaults and annotations are evaluated outside the function.
    w.scoped(ScopeKind::Block, |w| {
        type_parameters(w, node);
        for parameter in &parameters {
            w.visit(parameter.field("type"));
            w.visit(parameter.field("value"));
        }
        w.visit(node.field("return_type"));
        w.scoped(ScopeKind::Function, |w| {
            for (position, &parameter) in parameters.iter().enumerate() {
                let Some(name) = first_identifier(parameter).map(|name| w.text(name)) else {
                    continue;
                };
                let annotation = parameter.field("type").and_then(|kind| kind.named_child(0));
                let binding = match class {
                    Some(class) if position == 0 && matches!(name, "self" | "cls") => {
                        Binding::Receiver(class)
                    }
                    _ => w.path(annotation).map_or(Binding::Opaque, Binding::Typed),
                };
                w.bind(name, binding);
            }
            w.visit(node.field("body"));
        });
    });
}

fn assignment(w: &mut Walker<'_>, node: Node<'_>, declares: bool) {
    let (left, right) = (node.field("left"), node.field("right"));
    if w.in_body() {
        targets(w, left, None);
    } else if left.is_some_and(|left| w.text(left) == "__all__") {
        list_exports(w, right);
    } else if declares {
        let first = SymbolId(w.facts.symbols.len() as u32);
        targets(w, left, Some(node));
        let only = (w.facts.symbols.len() as u32 == first.0 + 1).then_some(first);
        let is_chained = right.is_some_and(|right| w.kind(right) == "assignment");
        return w.within(only.filter(|_| !is_chained), |w| w.visit_except(node, &["left"]));
    } else {
        w.visit(left);
    }
    w.visit(node.field("type"));
    w.visit(right);
}

fn list_exports(w: &mut Walker<'_>, list: Option<Node<'_>>) {
    for item in list.map(Syntax::parts).unwrap_or_default() {
        if w.kind(item) == "string" {
            w.export(w.unquoted(item), Origin::Outer, w.unquoted(item));
        } else {
            w.deeper(|w| list_exports(w, Some(item)));
        }
    }
}

/// Binds the names that are assigned to. With a `statement` to span, they are symbols.
fn targets(w: &mut Walker<'_>, node: Option<Node<'_>>, statement: Option<Node<'_>>) {
    let Some(node) = node else { return };
    match (w.kind(node), statement) {
        ("identifier" | "as_pattern_target", None) => w.bind(w.text(node), Binding::Opaque),
        ("identifier", Some(statement)) => {
            let kind = match w.scope_kind() {
                ScopeKind::ClassBody => SymbolKind::Field,
                _ if w.text(node).contains(char::is_lowercase) => SymbolKind::Variable,
                _ => SymbolKind::Constant,
            };
            define(w, statement, Some(node), kind);
        }
        ("attribute" | "subscript", _) => w.visit(node),
        _ => w.deeper(|w| {
            node.parts().into_iter().for_each(|part| targets(w, Some(part), statement));
        }),
    }
}

fn case_pattern(w: &mut Walker<'_>, node: Node<'_>) {
    let kind = w.kind(node);
    for (position, part) in node.parts().into_iter().enumerate() {
        match w.kind(part) {
            "identifier" if kind == "keyword_pattern" && position == 0 => {}
            "identifier" => w.bind(w.text(part), Binding::Opaque),
            "dotted_name" => match dotted(w, part)[..] {
                [capture] if kind != "class_pattern" => w.bind(capture, Binding::Opaque),
                ref path => w.mention_path(part, path, Role::Value),
            },
            _ => w.deeper(|w| case_pattern(w, part)),
        }
    }
}

fn dotted<'s>(w: &Walker<'s>, node: Node<'_>) -> Vec<&'s str> {
    node.parts().into_iter().map(|part| w.text(part)).collect()
}

fn import(w: &mut Walker<'_>, node: Node<'_>) {
    for item in node.fields("name") {
        let path = dotted(w, item.field("name").unwrap_or(item));
        let (takes, local) = match w.field_text(item, "alias") {
            Some(alias) => (Takes::Itself, Some(alias)),
            None => (Takes::TopPackage, path.first().copied()),
        };
        w.import(item, &path.join("."), takes, local, false);
    }
}

fn import_from(w: &mut Walker<'_>, node: Node<'_>) {
    let Some(module) = w.field_text(node, "module_name") else { return };
    let module = module.replace(|c: char| c.is_whitespace() || c == '\\', "");
    if node.part("wildcard_import").is_some() {
        w.import(node, &module, Takes::AllMembers, None, false);
    }
    for item in node.fields("name") {
        let name = w.text(item.field("name").unwrap_or(item));
        let local = w.field_text(item, "alias").unwrap_or(name);
        w.import(item, &module, Takes::Member(name.to_owned()), Some(local), false);
    }
}
