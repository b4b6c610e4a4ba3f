use gate_facts::{Role, SymbolId, SymbolKind, Takes};
use tree_sitter::Node;

use super::scopes::{Binding, Path, ScopeKind};
use super::{Grammar, Names, Syntax, Walker};

pub(super) static GRAMMAR: Grammar = Grammar::new(
    || tree_sitter_java::LANGUAGE.into(),
    read,
    Names {
        simple: &["identifier", "type_identifier", "this"],
        qualified: &[("field_access", "object", "field"), ("scoped_identifier", "scope", "name")],
    },
);

fn read(w: &mut Walker<'_>, node: Node<'_>, kind: &str) -> bool {
    match kind {
        "identifier" | "field_access" => w.mention(node, Role::Value),
        "type_identifier" | "scoped_type_identifier" => mention_type(w, Some(node)),
        "annotation" | "marker_annotation" => {
            mention_type(w, node.field("name"));
            w.visit(node.field("arguments"));
        }
        "method_invocation" => {
            call(w, node, node.field("object"), node.field("name"));
            w.visit_except(node, &["object", "name"]);
        }
        "method_reference" => {
            let method = node.parts().into_iter().skip(1).last();
            call(w, node, node.named_child(0), method.filter(|&it| w.kind(it) == "identifier"));
        }
        "element_value_pair" => w.visit(node.field("value")),
        "break_statement" | "continue_statement" | "module_declaration" | "string_literal" => {}
        "labeled_statement" => w.visit(node.parts().pop()),
        // A bare label may be a constant of the switch's own enum, which is not in scope.
        "switch_label" if node.part("identifier").is_some() => {}
        "package_declaration" => w.facts.package = dotted(w, node).map(|path| path.join(".")),
        "import_declaration" => {
            let path = dotted(w, node).unwrap_or_default();
            match node.part("asterisk") {
                Some(_) => w.import(node, &path.join("."), Takes::AllMembers, None, false),
                None => w.import(node, &path.join("."), Takes::Itself, path.last().copied(), false),
            };
        }
        "class_declaration" | "record_declaration" => class(w, node, SymbolKind::Class),
        "interface_declaration" | "annotation_type_declaration" => {
            class(w, node, SymbolKind::Interface);
        }
        "enum_declaration" => class(w, node, SymbolKind::Enum),
        "enum_constant" => member(w, node, SymbolKind::Variant),
        "method_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration"
        | "annotation_type_element_declaration" => member(w, node, SymbolKind::Method),
        // The body of an anonymous class.
        "class_body" => w.scoped(ScopeKind::Block, |w| {
            w.bind("this", Binding::Opaque);
            w.visit_children(node);
        }),
        "field_declaration" | "constant_declaration" if !w.in_body() => fields(w, node),
        "field_declaration" | "local_variable_declaration" => {
            for declarator in node.fields("declarator") {
                variable(w, declarator.field("name"), node.field("type"));
            }
            return false;
        }
        "variable_declarator" => w.visit(node.field("value")),
        "formal_parameter" | "catch_formal_parameter" | "resource" | "instanceof_expression" => {
            variable(w, node.field("name"), node.field("type").or(node.field("right")));
            w.visit_except(node, &["name"]);
        }
        "spread_parameter" | "type_pattern" | "record_pattern_component" => {
            variable(w, node.parts().pop().map(|last| last.field("name").unwrap_or(last)), None);
            return false;
        }
        "inferred_parameters" => {
            node.parts().into_iter().for_each(|it| variable(w, Some(it), None))
        }
        "type_parameter" => {
            w.bind(node.part("type_identifier").map_or("", |name| w.text(name)), Binding::Opaque);
            return false;
        }
        "block"
        | "for_statement"
        | "enhanced_for_statement"
        | "catch_clause"
        | "switch_block"
        | "try_with_resources_statement"
        | "lambda_expression" => w.scoped(ScopeKind::Block, |w| {
            let name = node.field("name").or(node.field("parameters"));
            variable(w, name.filter(|&name| w.kind(name) == "identifier"), node.field("type"));
            w.visit_children(node);
        }),
        _ => return false,
    }
    true
}

fn dotted<'s>(w: &Walker<'s>, node: Node<'_>) -> Option<Path<'s>> {
    let name = node.part("scoped_identifier").or(node.part("identifier"))?;
    Some(w.text(name).split('.').map(str::trim).collect())
}

fn type_name<'s>(w: &Walker<'s>, mut node: Node<'_>) -> Option<Path<'s>> {
    let mut members = Vec::new();
    while matches!(w.kind(node), "generic_type" | "scoped_type_identifier") {
        if w.kind(node) == "scoped_type_identifier" {
            members.push(w.text(node.parts().pop()?));
        }
        node = node.named_child(0)?;
    }
    let mut path = w.path(node).filter(|path| path != &["var"])?;
    path.extend(members.into_iter().rev());
    w.fits(&path).then_some(path)
}

fn mention_type(w: &mut Walker<'_>, node: Option<Node<'_>>) {
    if let Some((node, path)) = node.and_then(|node| Some((node, type_name(w, node)?))) {
        w.mention_item(node, &path, Role::Type);
    }
}

fn call(w: &mut Walker<'_>, node: Node<'_>, object: Option<Node<'_>>, method: Option<Node<'_>>) {
    match (object, w.path(object), method.map(|method| w.text(method))) {
        (None, _, Some(method)) => w.mention_item(node, &[method], Role::Call),
        (_, Some(mut path), Some(method)) => {
            path.push(method);
            w.mention_path(node, &path, Role::Call);
        }
        _ => w.visit(object),
    }
}

fn variable(w: &mut Walker<'_>, name: Option<Node<'_>>, declared: Option<Node<'_>>) {
    let Some(name) = name else { return };
    let declared = declared.and_then(|declared| type_name(w, declared));
    w.bind_from(w.text(name), name.start_byte(), declared.map_or(Binding::Opaque, Binding::Typed));
}

fn is_public(w: &Walker<'_>, node: Node<'_>) -> bool {
    let has = |word| node.part("modifiers").is_some_and(|words| words.part(word).is_some());
    let in_interface = w.symbol.is_some_and(|id| w.facts.symbol(id).kind == SymbolKind::Interface);
    has("public") || has("protected") || (in_interface && !has("private"))
}

fn class(w: &mut Walker<'_>, node: Node<'_>, kind: SymbolKind) {
    let symbol = w.define(node, node.field("name"), kind, is_public(w, node));
    let interfaces = node.field("interfaces").or(node.part("extends_interfaces"));
    let lists = [node.field("superclass"), interfaces.and_then(|list| list.named_child(0))];
    for base in lists.into_iter().flatten().flat_map(Syntax::parts) {
        w.extends(symbol, type_name(w, base));
    }
    w.inside(symbol, ScopeKind::Members, |w| {
        w.bind("this", symbol.map_or(Binding::Opaque, Binding::Receiver));
        w.visit_except(node, &["name", "body"]);
        w.visit_children(node.field("body"));
    });
}

fn member(w: &mut Walker<'_>, node: Node<'_>, kind: SymbolKind) {
    let public = kind == SymbolKind::Variant || is_public(w, node);
    let symbol = w.define(node, node.field("name"), kind, public);
    w.inside(symbol, ScopeKind::Function, |w| w.visit_except(node, &["name"]));
}

fn fields(w: &mut Walker<'_>, node: Node<'_>) {
    let declared = node.field("type").and_then(|declared| type_name(w, declared));
    let public = is_public(w, node);
    let mut first: Option<SymbolId> = None;
    for declarator in node.fields("declarator") {
        let symbol = w.define(node, declarator.field("name"), SymbolKind::Field, public);
        if let Some((name, declared)) = w.field_text(declarator, "name").zip(declared.clone()) {
            w.bind_from(name, 0, Binding::TypedField(declared));
        }
        w.inside(symbol, ScopeKind::Block, |w| w.visit(declarator));
        first = first.or(symbol);
    }
    w.within(first, |w| w.visit_except(node, &["declarator"]));
}
