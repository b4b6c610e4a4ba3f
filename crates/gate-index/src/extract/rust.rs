use gate_facts::{Name, Origin, Role, SymbolKind, Takes, Use};
use tree_sitter::Node;

use super::scopes::{Binding, Path, ScopeKind};
use super::walker::MAX_SPECIFIER_BYTES;
use super::{Grammar, Names, Syntax, Walker, rust_macros};

pub(super) static GRAMMAR: Grammar = Grammar::new(
    || tree_sitter_rust::LANGUAGE.into(),
    read,
    Names {
        simple: &["identifier", "type_identifier", "self", "super", "crate"],
        qualified: &[
            ("scoped_identifier", "path", "name"),
            ("scoped_type_identifier", "path", "name"),
        ],
    },
);

fn read(w: &mut Walker<'_>, node: Node<'_>, kind: &str) -> bool {
    match kind {
        "identifier" | "scoped_identifier" => name(w, node, Role::Value),
        "type_identifier" | "scoped_type_identifier" => name(w, node, Role::Type),
        "attribute_item"
        | "inner_attribute_item"
        | "lifetime"
        | "label"
        | "visibility_modifier"
        | "line_comment"
        | "block_comment"
        | "string_literal" => {}
        "call_expression" => {
            callee(w, node.field("function"));
            w.visit(node.field("arguments"));
        }
        "struct_expression" => {
            node.field("name").into_iter().for_each(|built| name(w, built, Role::Value));
            w.visit(node.field("body"));
        }
        "type_binding" => w.visit_except(node, &["name"]),
        "macro_invocation" => rust_macros::invocation(w, node),
        "source_file" | "declaration_list" => items(w, node),
        "use_declaration" => use_tree(w, node.field("argument"), "", is_public(node)),
        "function_item" | "function_signature_item" => {
            let is_member = w.scope_kind() == ScopeKind::Members;
            let kind = if is_member { SymbolKind::Method } else { SymbolKind::Function };
            item(w, node, kind, ScopeKind::Function);
        }
        "struct_item" | "union_item" => item(w, node, SymbolKind::Struct, ScopeKind::Members),
        "enum_item" => item(w, node, SymbolKind::Enum, ScopeKind::Members),
        "enum_variant" => item(w, node, SymbolKind::Variant, ScopeKind::Block),
        "trait_item" => item(w, node, SymbolKind::Interface, ScopeKind::Members),
        "type_item" | "associated_type" => item(w, node, SymbolKind::Type, ScopeKind::Block),
        "const_item" => item(w, node, SymbolKind::Constant, ScopeKind::Block),
        "static_item" => item(w, node, SymbolKind::Variable, ScopeKind::Block),
        "impl_item" => implementation(w, node),
        "mod_item" | "macro_definition" | "extern_crate_declaration" => attributed(w, node, &[]),
        "type_parameter" | "const_parameter" => {
            w.field_text(node, "name").into_iter().for_each(|name| w.bind(name, Binding::Opaque));
            w.visit_except(node, &["name"]);
        }
        "block" | "closure_expression" | "match_arm" | "while_expression" | "function_type" => {
            w.scoped(ScopeKind::Block, |w| w.visit_children(node));
        }
        "if_expression" => {
            w.scoped(ScopeKind::Block, |w| w.visit_except(node, &["alternative"]));
            w.visit(node.field("alternative"));
        }
        "for_expression" => w.scoped(ScopeKind::Block, |w| {
            let from = node.field("body").unwrap_or(node).start_byte();
            pattern(w, node.field("pattern"), from);
            w.visit_except(node, &["pattern"]);
        }),
        "let_declaration" | "let_condition" | "parameter" => {
            let declared = node.field("type").and_then(|declared| type_name(w, declared));
            match (node.field("pattern"), declared) {
                (Some(name), Some(declared)) if w.kind(name) == "identifier" => {
                    w.bind_from(w.text(name), node.end_byte(), Binding::Typed(declared));
                }
                (names, _) => pattern(w, names, node.end_byte()),
            }
            w.visit_except(node, &["pattern"]);
        }
        "self_parameter" => w.bind_from("self", 0, Binding::Typed(vec!["Self"])),
        "closure_parameters" => pattern(w, Some(node), node.end_byte()),
        "match_pattern" => {
            pattern(w, node.child(0), node.start_byte());
            w.visit(node.field("condition"));
        }
        _ => return false,
    }
    true
}

fn name(w: &mut Walker<'_>, node: Node<'_>, role: Role) {
    match w.path(node) {
        Some(path) if path.len() > 1 || role == Role::Type => w.mention_item(node, &path, role),
        _ => w.mention(node, role),
    }
}

fn callee(w: &mut Walker<'_>, node: Option<Node<'_>>) {
    let Some(node) = node else { return };
    let receiver = node.field("value").filter(|&it| matches!(w.kind(it), "identifier" | "self"));
    match (w.kind(node), receiver.zip(w.field_text(node, "field"))) {
        ("field_expression", Some((receiver, method))) => {
            w.visit(receiver);
            w.mention_path(node, &[w.text(receiver), method], Role::Call);
        }
        ("generic_function", _) => {
            w.deeper(|w| callee(w, node.field("function")));
            w.visit(node.field("type_arguments"));
        }
        _ => name(w, node, Role::Call),
    }
}

/// The name of a type, through references and without its arguments.
fn type_name<'s>(w: &Walker<'s>, mut node: Node<'_>) -> Option<Path<'s>> {
    while matches!(w.kind(node), "reference_type" | "generic_type") {
        node = node.field("type")?;
    }
    w.path(node)
}

fn is_public(node: Node<'_>) -> bool {
    node.child(0).is_some_and(|first| first.kind() == "visibility_modifier")
}

fn item(w: &mut Walker<'_>, node: Node<'_>, kind: SymbolKind, scope: ScopeKind) {
    let in_public_type = w.scope_kind() == ScopeKind::Members
        && w.owner.is_none()
        && w.symbol.is_some_and(|parent| w.facts.symbol(parent).is_exported());
    let symbol = w.define(node, node.field("name"), kind, in_public_type || is_public(node));
    w.inside(symbol, scope, |w| {
        if let (ScopeKind::Members, Some(name)) = (scope, w.field_text(node, "name")) {
            w.bind("Self", Binding::Alias(vec![name]));
        }
        w.visit_except(node, &["name"]);
    });
}

fn implementation(w: &mut Walker<'_>, node: Node<'_>) {
    let target = node.field("type").and_then(|target| type_name(w, target));
    let owner = target.as_ref().and_then(|path| path.last().copied());
    let owner = owner.or(w.field_text(node, "type"));
    // Two scopes, so that `Self` can name one of the type parameters.
    w.scoped(ScopeKind::Block, |w| {
        w.visit_except(node, &["body"]);
        w.scoped(ScopeKind::Members, |w| {
            w.bind("Self", target.map_or(Binding::Opaque, Binding::Alias));
            w.owned_by(owner, |w| w.visit(node.field("body")));
        });
    });
}

/// Binds a pattern's variables from the byte `from`.
fn pattern(w: &mut Walker<'_>, node: Option<Node<'_>>, from: usize) {
    let Some(node) = node else { return };
    w.deeper(|w| match w.kind(node) {
        "identifier" if w.text(node).starts_with(char::is_uppercase) => w.visit(node),
        "identifier" | "shorthand_field_identifier" => {
            w.bind_from(w.text(node), from, Binding::Opaque);
        }
        "scoped_identifier" | "scoped_type_identifier" | "type_identifier" => {
            name(w, node, Role::Value);
        }
        "parameter" | "macro_invocation" => w.visit(node),
        _ => node.parts().into_iter().for_each(|part| pattern(w, Some(part), from)),
    });
}

/// Reads a list of items, in which attributes are the siblings of what they apply to.
fn items(w: &mut Walker<'_>, list: Node<'_>) {
    let mut attributes = Vec::new();
    for node in list.parts() {
        match w.kind(node) {
            "attribute_item" => {
                attributes.extend(node.named_child(0));
                continue;
            }
            "mod_item" | "macro_definition" | "extern_crate_declaration" => {
                attributed(w, node, &attributes);
            }
            _ => w.visit(node),
        }
        if attributes.iter().any(|&attribute| marks_tests(w, attribute, node)) {
            let name = Name { origin: Origin::Opaque, path: Use::TEST.to_owned() };
            let (role, within, line) = (Role::Macro, w.symbol, node.line());
            w.facts.uses.push(Use { name, role, through_value: false, within, line });
        }
        attributes.clear();
    }
}

/// `#[test]`, `#[tokio::test]`, `#[rstest]` and their like, or `#[cfg(test)]` on a `mod` block,
/// whose tests may all come from macros.
fn marks_tests(w: &Walker<'_>, attribute: Node<'_>, item: Node<'_>) -> bool {
    let name = attribute.named_child(0).map_or("", |name| w.text(name));
    match w.kind(item) {
        "function_item" => name.ends_with("test") || name == "test_case",
        "mod_item" => item.field("body").is_some() && w.text(attribute) == "cfg(test)",
        _ => false,
    }
}

fn attributed(w: &mut Walker<'_>, node: Node<'_>, attributes: &[Node<'_>]) {
    let Some(name) = w.field_text(node, "name") else { return };
    let attribute = |wanted: &str| {
        let is_wanted = |it: &&Node<'_>| it.named_child(0).is_some_and(|it| w.text(it) == wanted);
        attributes.iter().find(is_wanted)
    };
    let path = attribute("path").and_then(|path| path.field("value")).map(|it| w.unquoted(it));
    let macro_use = attribute("macro_use").is_some();
    let public = is_public(node) || attribute("macro_export").is_some();
    let mut itself = format!("self::{name}");
    match (w.kind(node), node.field("body")) {
        ("macro_definition", _) => {
            _ = w.define(node, node.field("name"), SymbolKind::Macro, public)
        }
        ("extern_crate_declaration", _) => {
            itself = if name == "self" { "crate".to_owned() } else { format!("::{name}") };
            let local = w.field_text(node, "alias").unwrap_or(name);
            w.import(node, &itself, Takes::Itself, Some(local), public);
        }
        (_, Some(body)) => {
            let symbol = w.define(node, node.field("name"), SymbolKind::Module, public);
            w.inside(symbol, ScopeKind::Module, |w| w.visit(body));
        }
        (_, None) => {
            let mut paths = vec![path.unwrap_or_default()];
            paths.extend(attributes.iter().filter_map(|&it| conditional_path(w, it)));
            for path in paths {
                w.import(node, path, Takes::Submodule, Some(name), public);
            }
        }
    }
    if macro_use {
        w.import(node, &itself, Takes::Macros, None, false);
    }
}

/// The path in `cfg_attr(unix, path = "unix.rs")`.
fn conditional_path<'s>(w: &Walker<'s>, attribute: Node<'_>) -> Option<&'s str> {
    attribute.named_child(0).filter(|&name| w.text(name) == "cfg_attr")?;
    let arguments = attribute.field("arguments")?.parts();
    let pair = arguments.windows(2).find(|pair| w.text(pair[0]) == "path")?;
    Some(w.unquoted(pair[1]))
}

fn use_tree(w: &mut Walker<'_>, node: Option<Node<'_>>, prefix: &str, public: bool) {
    let Some(node) = node.filter(|_| prefix.len() <= MAX_SPECIFIER_BYTES) else { return };
    let extended = |w: &Walker<'_>, path: Option<Node<'_>>| {
        let path = path.map(|path| w.text(path).replace(char::is_whitespace, ""));
        match path {
            Some(path) if prefix.is_empty() => path,
            Some(path) if path != "self" => format!("{prefix}::{path}"),
            _ => prefix.to_owned(),
        }
    };
    w.deeper(|w| match w.kind(node) {
        "use_list" => {
            node.parts().into_iter().for_each(|part| use_tree(w, Some(part), prefix, public));
        }
        "scoped_use_list" => {
            let prefix = extended(w, node.field("path"));
            let parent = node.field("path").map(|path| path.field("name").unwrap_or(path));
            for part in node.field("list").map(Syntax::parts).unwrap_or_default() {
                if w.kind(part) == "self" {
                    w.import(part, &prefix, Takes::Itself, parent.map(|it| w.text(it)), public);
                } else {
                    use_tree(w, Some(part), &prefix, public);
                }
            }
        }
        "use_wildcard" => {
            w.import(node, &extended(w, node.named_child(0)), Takes::AllMembers, None, public);
        }
        kind => {
            let path = if kind == "use_as_clause" { node.field("path") } else { Some(node) };
            let local = w.text(node.field("alias").or(node.field("name")).unwrap_or(node));
            let local = Some(local).filter(|&local| local != "_");
            w.import(node, &extended(w, path), Takes::Itself, local, public);
        }
    });
}
