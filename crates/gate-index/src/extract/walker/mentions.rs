//! Records uses of names.

use gate_facts::Role;
use tree_sitter::Node;

use super::{MAX_NAME_BYTES, MAX_SEGMENTS, Mention, Walker};
use crate::extract::Syntax;
use crate::extract::scopes::{Path, Place};

impl<'s> Walker<'s> {
    /// Appends the segments of a qualified name, or gives the expression that it starts with.
    fn flatten<'t>(&self, mut node: Node<'t>, path: &mut Path<'s>) -> Result<(), Option<Node<'t>>> {
        let (start, names) = (path.len(), &self.grammar.names);
        let outcome = loop {
            let kind = self.kind(node);
            if names.simple.contains(&kind) {
                path.push(self.text(node));
                break Ok(());
            }
            let Some((_, qualifier, last)) = names.qualified.iter().find(|form| form.0 == kind)
            else {
                break Err(Some(node));
            };
            path.extend(self.field_text(node, last));
            match node.field(qualifier) {
                Some(qualifier) => node = qualifier,
                None => break Err(None),
            }
        };
        path[start..].reverse();
        path.truncate(if outcome.is_ok() { start + MAX_SEGMENTS } else { start });
        outcome
    }

    /// The segments of `node`, if it is a name.
    pub fn path<'t>(&self, node: impl Into<Option<Node<'t>>>) -> Option<Path<'s>> {
        let mut path = Vec::new();
        self.flatten(node.into()?, &mut path).ok()?;
        self.fits(&path).then_some(path)
    }

    /// Whether a path is short enough to be copied to each of its uses.
    pub fn fits(&self, path: &[&str]) -> bool {
        path.len() <= MAX_SEGMENTS && path.iter().all(|segment| segment.len() <= MAX_NAME_BYTES)
    }

    /// Records a use of `node` if it is a name, and visits it if it is not.
    pub fn mention<'t>(&mut self, node: impl Into<Option<Node<'t>>>, role: Role) {
        let Some(node) = node.into() else { return };
        let mut segments = std::mem::take(&mut self.segments);
        let start = segments.len();
        let outcome = self.flatten(node, &mut segments);
        self.segments = segments;
        match outcome {
            Ok(()) => self.note(start, node, role, Some(node.start_byte())),
            Err(expression) => self.visit(expression),
        }
    }

    /// Records a use of `path`, whose first segment may be a variable.
    pub fn mention_path(&mut self, node: Node<'_>, path: &[&'s str], role: Role) {
        self.segments.extend(path);
        self.note(self.segments.len() - path.len(), node, role, Some(node.start_byte()));
    }

    /// Records a use of `path` in a position where no variable can be meant.
    pub fn mention_item(&mut self, node: Node<'_>, path: &[&'s str], role: Role) {
        self.segments.extend(path);
        self.note(self.segments.len() - path.len(), node, role, None);
    }

    fn note(&mut self, start: usize, node: Node<'_>, role: Role, byte: Option<usize>) {
        self.segments.truncate(start + MAX_SEGMENTS);
        let segments = start..self.segments.len();
        if !segments.is_empty() {
            let place = Place { scope: self.scope, byte };
            let (within, line) = (self.symbol, node.line());
            self.mentions.push(Mention { segments, place, role, within, line });
        }
    }
}
