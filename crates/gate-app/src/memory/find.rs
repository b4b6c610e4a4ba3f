//! From what a caller calls a node to the node.

use gate_index::FileClass;
use gate_projection_manifest::Content;
use gate_projection_memory::{Node, NodeType};
use gate_schema::{Error, Result, Text, some_of};
use percent_encoding::percent_decode_str;
use serde_json::json;

use super::Memory;
use crate::Explain;

const MAX_CANDIDATES: usize = 100;

impl Memory<'_> {
    /// The one node that `text` names. `field` is the input that it came from.
    pub fn find(&self, field: &str, text: &str) -> Result<Node> {
        let mut nodes = self.named(text)?;
        // Overloads are one thing to a reader.
        nodes.dedup_by_key(|node| (node.source_path().to_owned(), node.qualified_name()));
        match &nodes[..] {
            // Only the id of a node that exists may be longer.
            [] => Err(Text::<1, 500>::new(text)
                .map_or_else(|size| Ok(Error::invalid(field, size)), |_| self.unknown(text))?),
            [only] => Ok(only.clone()),
            several => {
                let places: Vec<_> = several.iter().map(Node::location).collect();
                let ids: Vec<_> = several.iter().map(|node| self.node_id(node)).collect();
                let message = format!("{text} could be {}", some_of(&places));
                Err(Error::invalid(field, &message)
                    .details(json!([{ "path": field, "message": message, "candidates": ids }]))
                    .hint("Name one by its id, as FILE:LINE, as FILE#NAME, or as Type.member."))
            }
        }
    }

    /// What `text` names exactly: an id, a path, `FILE:LINE`, `FILE#NAME`, a symbol's name or the
    /// end of a path. A test's symbol or file is meant only if nothing else has the name.
    pub fn named(&self, text: &str) -> Result<Vec<Node>> {
        if let Some(node) = self.with_id(text)? {
            return Ok(vec![node]);
        }
        let path =
            if text == "." { "" } else { text.trim_start_matches("./").trim_end_matches('/') };
        let at_path = self.graph.at_path(path).explain()?;
        // A bare word that is both a folder and a symbol is still the folder: paths are unique.
        let mut nodes = at_path.map_or_else(|| self.in_file(path), |node| Ok(vec![node]))?;
        if nodes.is_empty() {
            nodes = self.graph.symbols_named(text, MAX_CANDIDATES).explain()?;
        }
        if nodes.is_empty() {
            nodes = self.graph.files_ending_with(path, MAX_CANDIDATES).explain()?;
        }
        let is_source =
            |node: &Node| node.file().is_none_or(|file| file.class() != FileClass::Test);
        if nodes.iter().any(is_source) {
            nodes.retain(is_source);
        }
        Ok(nodes)
    }

    fn with_id(&self, text: &str) -> Result<Option<Node>> {
        let id = text
            .strip_prefix(&format!("memory:{}:", self.project))
            .and_then(|rest| rest.split_once(':'));
        let Some((word, path)) = id else { return Ok(None) };
        let node_type = NodeType::from_word(word);
        let is_root = node_type == Some(NodeType::Repository) && path == "root";
        let path = percent_decode_str(if is_root { "" } else { path }).decode_utf8_lossy();
        Ok(self.graph.at_path(&path).explain()?.filter(|node| Some(node.node_type()) == node_type))
    }

    fn in_file(&self, text: &str) -> Result<Vec<Node>> {
        for (at, _) in text.match_indices(['#', ':']) {
            let Some(file) = self.graph.file(&text[..at]).explain()? else { continue };
            let wanted = &text[at + 1..];
            let Ok(line) = wanted.parse::<u32>() else {
                return Ok(file
                    .nodes()
                    .filter(|node| node.name() == wanted || node.qualified_name() == wanted)
                    .collect());
            };
            let is_at = |node: &Node| node.symbol().is_some_and(|it| it.line == line);
            let is_around = |node: &Node| {
                node.symbol()
                    .is_some_and(|it| (it.span.first_line..=it.span.last_line).contains(&line))
            };
            let symbol = file.nodes().find(is_at).or_else(|| file.nodes().filter(is_around).last());
            return Ok(vec![symbol.unwrap_or(Node::File(file))]);
        }
        Ok(Vec::new())
    }

    fn unknown(&self, text: &str) -> Result<Error> {
        let entry = self.engine.manifest(self.project, |manifest| Ok(manifest.entry(text)?))?;
        Ok(Error::not_found("node", text).hint(match entry.map(|entry| entry.content) {
            Some(Content::Skipped(reason)) => format!("The file is committed, and was skipped as {reason}."),
            _ => "`memory_search` finds nodes. Only what was committed at the last refresh is indexed.".to_owned(),
        }))
    }
}
