//! Ruby: symbols and `require`.

use gate_facts::{SymbolKind, Takes};
use tree_sitter::Node;

use super::scopes::ScopeKind;
use super::{Grammar, Names, Syntax, Walker};

pub(super) static GRAMMAR: Grammar =
    Grammar::new(|| tree_sitter_ruby::LANGUAGE.into(), read, Names::NONE);

/// The grammar's scanner keeps the words of open heredocs in a fixed buffer, with one byte for the
/// length of each, and aborts the process when they do not fit.
pub(super) fn would_overflow_scanner(source: &str) -> bool {
    const MAX_WORD_BYTES: usize = 200;
    const MAX_OPEN_BYTES: usize = 700;
    let mut open: Vec<&str> = Vec::new();
    for line in source.lines() {
        if let Some(closed) = open.iter().position(|word| *word == line.trim()) {
            open.remove(closed);
        }
        for rest in line.split("<<").skip(1) {
            let rest = rest.trim_start_matches(['~', '-']);
            let word = match rest.chars().next() {
                Some(quote @ ('"' | '\'' | '`')) => rest[1..].split(quote).next(),
                _ => rest.split(|c: char| c != '_' && !c.is_alphanumeric()).next(),
            };
            let Some(word) = word.filter(|word| !word.is_empty()) else { continue };
            open.push(word);
            let open_bytes: usize = open.iter().map(|word| word.len() + 4).sum();
            if word.len() > MAX_WORD_BYTES || open_bytes > MAX_OPEN_BYTES {
                return true;
            }
        }
    }
    false
}

fn read(w: &mut Walker<'_>, node: Node<'_>, kind: &str) -> bool {
    match kind {
        "class" => definition(w, node, SymbolKind::Class, true),
        "module" => definition(w, node, SymbolKind::Module, true),
        "method" | "singleton_method" => method(w, node, true),
        "body_statement" => {
            let mut public = true;
            for statement in node.parts() {
                match (w.kind(statement), w.text(statement)) {
                    ("identifier", word @ ("private" | "protected" | "public")) => {
                        public = word == "public";
                    }
                    ("method", _) => method(w, statement, public),
                    _ => w.visit(statement),
                }
            }
        }
        "assignment" => {
            let name = node.field("left").filter(|&name| w.kind(name) == "constant");
            w.define(node, name, SymbolKind::Constant, true);
            return false;
        }
        "call" => return require(w, node).is_some(),
        _ => return false,
    }
    true
}

fn method(w: &mut Walker<'_>, node: Node<'_>, public: bool) {
    let kind = if w.symbol.is_some() { SymbolKind::Method } else { SymbolKind::Function };
    definition(w, node, kind, public);
}

fn definition(w: &mut Walker<'_>, node: Node<'_>, kind: SymbolKind, public: bool) {
    let name = node.field("name");
    let owner = name.and_then(|name| w.field_text(name, "scope"));
    let name = name.map(|name| if owner.is_some() { name.field("name") } else { Some(name) });
    let symbol = w.owned_by(owner, |w| w.define(node, name.flatten(), kind, public));
    let has_members = matches!(kind, SymbolKind::Class | SymbolKind::Module);
    let scope = if has_members { ScopeKind::Members } else { ScopeKind::Function };
    w.inside(symbol, scope, |w| w.visit(node.field("body")));
}

/// A specifier that starts with `.` is relative to the file.
fn require(w: &mut Walker<'_>, call: Node<'_>) -> Option<()> {
    let method = w.field_text(call, "method").filter(|_| call.field("receiver").is_none())?;
    if !matches!(method, "require" | "require_relative" | "autoload") {
        return None;
    }
    let literal = call.field("arguments")?.parts().pop().filter(|&it| w.kind(it) == "string")?;
    let [content] = literal.parts()[..] else { return None };
    let path = Some(w.text(content)).filter(|_| w.kind(content) == "string_content")?;
    let specifier = match (method == "require_relative", path.starts_with('.')) {
        (true, false) => format!("./{path}"),
        // Relative to the working directory, which the source does not show.
        (false, true) => return None,
        _ => path.to_owned(),
    };
    w.import(call, &specifier, Takes::Nothing, None, false).map(drop)
}
