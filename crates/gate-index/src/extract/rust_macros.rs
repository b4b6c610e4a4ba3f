//! The arguments of Rust macros, which the grammar leaves as tokens. Macros are not expanded.

use gate_facts::Role;
use tree_sitter::{Node, Range};

use super::{Syntax, Walker};

pub(super) fn invocation(w: &mut Walker<'_>, node: Node<'_>) {
    if let Some(path) = w.path(node.field("macro")) {
        w.mention_item(node, &path, Role::Macro);
    }
    if let Some(tokens) = node.part("token_tree") {
        arguments(w, tokens);
    }
}

fn arguments(w: &mut Walker<'_>, tree: Node<'_>) {
    w.deeper(|w| {
        if w.in_body() || items(w, tree).is_none() {
            names(w, tree);
        }
    });
}

/// Reads braces that hold well-formed items as those items, as `cfg_if!` and its like do.
fn items(w: &mut Walker<'_>, tree: Node<'_>) -> Option<()> {
    let open = tree.child(0).filter(|open| open.kind() == "{")?;
    let close = tree.child(tree.child_count() - 1)?;
    let parsed = w.parser.parse(Some(Range {
        start_byte: open.end_byte(),
        end_byte: close.start_byte(),
        start_point: open.end_position(),
        end_point: close.start_position(),
    }))?;
    let root = parsed.root_node();
    let is_code = |part: &Node<'_>| {
        w.kind(*part) == "expression_statement" && part.part("macro_invocation").is_none()
    };
    (!root.has_error() && !root.parts().iter().any(is_code)).then(|| w.visit(root))
}

/// Records the tokens that can only be names of items: paths, calls and capitalised names.
fn names(w: &mut Walker<'_>, tree: Node<'_>) {
    let tokens: Vec<_> = tree.children(&mut tree.walk()).collect();
    let kind = |at: usize| tokens.get(at).map_or("", |token| token.kind());
    let is_name = |at| matches!(kind(at), "identifier" | "self" | "super" | "crate");
    let is_call = |at: usize| {
        tokens.get(at).and_then(|token| token.child(0)).is_some_and(|open| open.kind() == "(")
    };
    let mut at = 0;
    while let Some(&token) = tokens.get(at) {
        let before = kind(at.wrapping_sub(1));
        if kind(at) == "token_tree" && before != "#" {
            arguments(w, token);
        } else if is_name(at) && !matches!(before, "." | "::" | "$" | "'" | "fn") {
            let mut path = vec![w.text(token)];
            while kind(at + 1) == "::" && is_name(at + 2) {
                at += 2;
                path.push(w.text(tokens[at]));
            }
            let role = if is_call(at + 1) { Role::Call } else { Role::Value };
            if kind(at + 1) == "!" {
                w.mention_item(token, &path, Role::Macro);
            } else if path.len() > 1 {
                w.mention_item(token, &path, role);
            } else if role == Role::Call || path[0].starts_with(char::is_uppercase) {
                w.mention_path(token, &path, role);
            } else if kind(at + 1) == "." && is_name(at + 2) && is_call(at + 3) {
                w.mention_path(token, &[path[0], w.text(tokens[at + 2])], Role::Call);
            }
        }
        at += 1;
    }
}
