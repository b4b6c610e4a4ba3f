//! Nodes and edges as callers are shown them.

use gate_index::FileClass;
use gate_projection_memory::{Edge, EdgeType, Evidence, Node, NodeType};
use gate_schema::{Hash, ObjectId, ProjectId, Result, Timestamp, words};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Memory;

/// What JavaScript's `encodeURIComponent` escapes.
const URI_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

words! {
    pub enum Origin {
        Filesystem = "filesystem",
        StaticParser = "static_parser",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryNode {
    pub id: String,
    pub project_id: ProjectId,
    #[serde(rename = "type")]
    pub node_type: NodeType,
    /// `FILE#KIND:NAME:LINE` for a symbol.
    pub path: String,
    pub source_path: String,
    /// `FILE:LINE` for a symbol, and otherwise the path.
    pub source_location: String,
    pub name: String,
    /// The SHA-256 of a file.
    pub content_hash: Option<Hash>,
    pub metadata: Metadata,
    pub provenance: Provenance,
    pub indexed_sha: ObjectId,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
#[schemars(rename = "MemoryMetadata")]
pub enum Metadata {
    File {
        size: u64,
        extension: String,
        is_test: bool,
        language: Option<String>,
    },
    Symbol {
        kind: String,
        /// Of the name.
        line: u32,
        start_line: u32,
        end_line: u32,
        exported: bool,
        language: Option<String>,
        qualified_name: String,
    },
    Directory {},
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MemoryProvenance")]
pub struct Provenance {
    pub origin: Origin,
    pub repository_sha: ObjectId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub specifier: Option<String>,
    /// What a reference's target is called where it is declared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<String>,
    /// What the referring file calls it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryEdge {
    pub id: String,
    pub project_id: ProjectId,
    pub source_node_id: String,
    pub target_node_id: String,
    #[serde(rename = "type")]
    pub edge_type: EdgeType,
    pub provenance: Provenance,
    pub indexed_sha: ObjectId,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShortEdge {
    pub id: String,
    #[serde(rename = "type")]
    pub edge_type: EdgeType,
    pub source_node_id: String,
    pub target_node_id: String,
    pub origin: Origin,
}

impl From<MemoryEdge> for ShortEdge {
    fn from(edge: MemoryEdge) -> Self {
        let MemoryEdge { id, edge_type, source_node_id, target_node_id, provenance, .. } = edge;
        Self { id, edge_type, source_node_id, target_node_id, origin: provenance.origin }
    }
}

impl Memory<'_> {
    pub fn node_id(&self, node: &Node) -> String {
        let path =
            if node.node_type() == NodeType::Repository { "root".to_owned() } else { node.path() };
        format!(
            "memory:{}:{}:{}",
            self.project,
            node.node_type(),
            utf8_percent_encode(&path, URI_COMPONENT)
        )
    }

    pub fn show(&self, node: &Node) -> MemoryNode {
        let (node_type, revision) = (node.node_type(), self.graph.revision());
        MemoryNode {
            id: self.node_id(node),
            project_id: self.project,
            node_type,
            path: node.path(),
            source_path: node.source_path().to_owned(),
            source_location: node.location(),
            name: if node_type == NodeType::Repository { &self.project_name } else { node.name() }
                .to_owned(),
            content_hash: node
                .file()
                .filter(|_| node_type == NodeType::File)
                .map(|file| file.sha256),
            metadata: metadata(node),
            provenance: self.provenance(node, node.symbol().map(|symbol| symbol.line)),
            indexed_sha: revision.commit,
            updated_at: revision.time,
        }
    }

    pub fn show_edge(&self, edge: &Edge) -> Result<MemoryEdge> {
        let ([source, target], edge_type) = (self.ends(edge)?, edge.edge_type());
        let provenance = match &edge.evidence {
            Evidence::Containment => {
                self.provenance(&target, target.symbol().map(|symbol| symbol.line))
            }
            Evidence::Import { specifier, line } => Provenance {
                specifier: Some(specifier.clone()),
                ..self.provenance(&source, Some(*line))
            },
            Evidence::Reference { local, line } => Provenance {
                imported: Some(target.name().to_owned()),
                local: Some(local.clone()),
                ..self.provenance(&source, Some(*line))
            },
        };
        let (source_node_id, target_node_id) = (self.node_id(&source), self.node_id(&target));
        let digest = Sha256::digest(format!("{edge_type}:{source_node_id}:{target_node_id}"));
        let kind = edge_type.as_str().to_ascii_lowercase();
        Ok(MemoryEdge {
            id: format!("memory:{}:{kind}:{}", self.project, hex::encode(&digest[..12])),
            project_id: self.project,
            source_node_id,
            target_node_id,
            edge_type,
            provenance,
            indexed_sha: self.graph.revision().commit,
            updated_at: self.graph.revision().time,
        })
    }

    pub fn show_edges(&self, edges: &[Edge]) -> Result<Vec<MemoryEdge>> {
        edges.iter().map(|edge| self.show_edge(edge)).collect()
    }

    /// An edge in words, with its location: `a.js:3 imports b.js`.
    pub fn describe(&self, edge: &Edge) -> Result<String> {
        let [source, target] = self.ends(edge)?;
        let (from, to) = (source.source_path(), target.location());
        let to = if target.symbol().is_some() {
            format!("{} ({to})", target.qualified_name())
        } else {
            to
        };
        Ok(match edge.evidence {
            Evidence::Containment if from.is_empty() => format!("the repository contains {to}"),
            Evidence::Containment => format!("{} contains {to}", source.location()),
            Evidence::Import { line, .. } => format!("{from}:{line} imports {to}"),
            Evidence::Reference { line, .. } => format!("{from}:{line} refers to {to}"),
        })
    }

    /// What has a line was parsed.
    fn provenance(&self, node: &Node, line: Option<u32>) -> Provenance {
        Provenance {
            origin: if line.is_some() { Origin::StaticParser } else { Origin::Filesystem },
            repository_sha: self.graph.revision().commit,
            source_path: line.map(|_| node.source_path().to_owned()),
            line,
            specifier: None,
            imported: None,
            local: None,
        }
    }
}

fn metadata(node: &Node) -> Metadata {
    let Some(file) = node.file() else { return Metadata::Directory {} };
    let language = file.language().map(|language| language.as_str().to_owned());
    match node.symbol() {
        Some(symbol) => Metadata::Symbol {
            kind: symbol.kind.as_str().to_owned(),
            line: symbol.line,
            start_line: symbol.span.first_line,
            end_line: symbol.span.last_line,
            exported: symbol.exported,
            language,
            qualified_name: node.qualified_name(),
        },
        None => {
            let name = node.name();
            let extension =
                name.rfind('.').filter(|&at| at > 0).map_or("", |at| &name[at..]).to_owned();
            Metadata::File {
                size: file.size,
                extension,
                is_test: file.class() == FileClass::Test,
                language,
            }
        }
    }
}
