//! Reading one revision.

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use gate_log_core::encode;
use gate_schema::{BlobHash, Hash};
use rusqlite::Connection;

use crate::{
    Edge, EdgeType, Evidence, File, FileId, GraphError, Node, NodeKey, Result, Revision,
    model::parent_of,
    storage::{Link, REVISION, Sql, decoded},
};

/// The target's path, for order, comes from the join.
const LINKS_FROM: &str = "SELECT source, target, link, path FROM links JOIN files ON id = target WHERE source = ? ORDER BY path";
const LINKS_TO: &str = "SELECT source, target, link FROM links JOIN files ON id = source WHERE target = ?1 AND source != ?1 ORDER BY path";

pub struct Graph {
    pub(crate) db: Connection,
    revision: Revision,
    files: RefCell<HashMap<FileId, Arc<File>>>,
}

impl Graph {
    pub(crate) fn begin(db: Connection) -> Result<Option<Self>> {
        db.execute_batch("PRAGMA query_only = ON; PRAGMA mmap_size = 1073741824; BEGIN")?;
        Ok(db.state(REVISION)?.map(|revision| Self { db, revision, files: RefCell::default() }))
    }

    pub fn revision(&self) -> &Revision {
        &self.revision
    }

    pub fn node(&self, key: &NodeKey) -> Result<Node> {
        match *key {
            NodeKey::Directory(ref path) => Ok(Node::Directory(Arc::clone(path))),
            NodeKey::File(file) => Ok(Node::File(self.file_by_id(file)?)),
            NodeKey::Symbol(file, symbol) => Some(Node::Symbol(self.file_by_id(file)?, symbol))
                .filter(|node| node.symbol().is_some())
                .ok_or(GraphError::Dangling),
        }
    }

    pub fn file(&self, path: &str) -> Result<Option<Arc<File>>> {
        self.ids("SELECT id FROM files WHERE path = ?", path)?
            .pop()
            .map(|id| self.file_by_id(id))
            .transpose()
    }

    /// The node that has this [`Node::path`].
    pub fn at_path(&self, path: &str) -> Result<Option<Node>> {
        if let Some(file) = self.file(path)? {
            return Ok(Some(Node::File(file)));
        }
        if path.is_empty() || !self.files_under(path, 1)?.is_empty() {
            return Ok(Some(Node::Directory(path.into())));
        }
        // Both a file's path and a symbol's name may hold the separator.
        for (at, _) in path.match_indices('#') {
            let Some(file) = self.file(&path[..at])? else { continue };
            let is_meant =
                |node: &Node| node.symbol().is_some_and(|it| it.fragment() == path[at + 1..]);
            return Ok(file.nodes().find(is_meant));
        }
        Ok(None)
    }

    /// The symbols called `filter`, `QuerySet.filter` or `QuerySet::filter`, by path.
    pub fn symbols_named(&self, name: &str, limit: usize) -> Result<Vec<Node>> {
        let dotted = format!(".{}", name.replace("::", "."));
        let last = dotted.rsplit('.').next().unwrap_or(name);
        let sql = "SELECT id FROM names JOIN files ON id = file WHERE name IN (?, ?) ORDER BY path";
        let mut files = self.db.rows(sql, [name, last], |row| Ok(row.get::<_, FileId>(0)?))?;
        files.dedup();
        let is_meant = |node: &Node| {
            node.name() == name
                || (node.name() == last && format!(".{}", node.qualified_name()).ends_with(&dotted))
        };
        let mut found = Vec::new();
        for file in files {
            found.extend(self.file_by_id(file)?.nodes().filter(is_meant));
            if found.len() >= limit {
                break;
            }
        }
        found.truncate(limit);
        Ok(found)
    }

    /// The files whose paths end with these whole segments, by path.
    pub fn files_ending_with(&self, segments: &str, limit: usize) -> Result<Vec<Node>> {
        let sql = "SELECT id FROM files WHERE substr(path, -length(?1)) = ?1 ORDER BY path";
        let files = self.ids(sql, &format!("/{segments}"))?.into_iter().take(limit);
        files.map(|file| self.node(&NodeKey::File(file))).collect()
    }

    /// The files at any depth below a directory, by path.
    pub fn files_under(&self, directory: &str, limit: usize) -> Result<Vec<(FileId, String)>> {
        let (from, to) = match directory {
            "" => (String::new(), char::MAX.to_string()),
            _ => (format!("{directory}/"), format!("{directory}0")),
        };
        let sql = "SELECT id, path FROM files WHERE path >= ? AND path < ? ORDER BY path LIMIT ?";
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        self.db.rows(sql, (from, to, limit), |row| Ok(row.try_into()?))
    }

    /// The edges at a node: from its container, then outgoing, then incoming, then to its contents.
    pub fn edges(&self, key: &NodeKey, types: &[EdgeType]) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        if let Some(file) = key.file().filter(|_| types != [EdgeType::Contains]) {
            for sql in [LINKS_FROM, LINKS_TO] {
                self.db.rows(sql, [file], |row| {
                    let all = decoded::<Link>(row, 2)?.edges(row.get(0)?, row.get(1)?);
                    edges.extend(all.filter(|edge| edge.source == *key || edge.target == *key));
                    Ok(())
                })?;
            }
            edges.retain(|edge| types.contains(&edge.edge_type()));
            edges.sort_by_key(|edge| edge.source != *key);
        }
        if types.contains(&EdgeType::Contains) {
            let node = self.node(key)?;
            let contains =
                |source, target| Edge { source, target, evidence: Evidence::Containment };
            edges.splice(..0, container(&node).map(|container| contains(container, key.clone())));
            edges.extend(
                self.contents(&node)?.into_iter().map(|inner| contains(key.clone(), inner)),
            );
        }
        Ok(edges)
    }

    /// The imports and references that start anywhere in a file, by the path of their targets.
    pub fn edges_from(&self, file: FileId) -> Result<Vec<Edge>> {
        let links = self.db.rows(LINKS_FROM, [file], |row| {
            Ok(decoded::<Link>(row, 2)?.edges(file, row.get(1)?))
        })?;
        Ok(links.into_iter().flatten().collect())
    }

    pub fn edge(&self, source: &NodeKey, target: &NodeKey, of: EdgeType) -> Result<Edge> {
        if of == EdgeType::Contains {
            let (source, target) = (source.clone(), target.clone());
            return Ok(Edge { source, target, evidence: Evidence::Containment });
        }
        let (from, to) = source.file().zip(target.file()).ok_or(GraphError::Dangling)?;
        let sql = "SELECT link FROM links WHERE source = ? AND target = ?";
        let link = self.db.rows(sql, [from, to], |row| decoded::<Link>(row, 0))?.pop();
        let mut edges = link.unwrap_or_default().edges(from, to);
        edges
            .find(|edge| edge.source == *source && edge.target == *target)
            .ok_or(GraphError::Dangling)
    }

    /// Covers the commit, and every node, name and edge.
    pub(crate) fn digest(&self) -> Result<Hash> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&encode(&(self.revision.commit, self.revision.counts))?);
        for (id, _) in self.files_under("", usize::MAX)? {
            let link =
                |row: &rusqlite::Row| Ok((row.get::<_, String>(3)?, decoded::<Link>(row, 2)?));
            hasher.update(&encode(&(self.read_file(id)?, self.db.rows(LINKS_FROM, [id], link)?))?);
        }
        let sql = "SELECT name, path FROM names LEFT JOIN files ON id = file ORDER BY name, path";
        self.db.rows(sql, [], |row| {
            hasher.update(&encode(&<(String, Option<String>)>::try_from(row)?)?);
            Ok(())
        })?;
        Ok(Hash(hasher.finalize().into()))
    }

    fn contents(&self, node: &Node) -> Result<Vec<NodeKey>> {
        let (file, parent) = match node {
            Node::Directory(directory) => return self.entries(directory),
            Node::File(file) => (file, None),
            Node::Symbol(file, symbol) => (file, Some(*symbol)),
        };
        let is_inside = |inner: &Node| inner.symbol().is_some_and(|symbol| symbol.parent == parent);
        Ok(file.nodes().filter(is_inside).map(|inner| inner.key()).collect())
    }

    fn entries(&self, directory: &str) -> Result<Vec<NodeKey>> {
        let start = if directory.is_empty() { 0 } else { directory.len() + 1 };
        let entry = |(id, path): (FileId, String)| match path[start..].find('/') {
            Some(end) => NodeKey::Directory(path[..start + end].into()),
            None => NodeKey::File(id),
        };
        let mut entries: Vec<_> =
            self.files_under(directory, usize::MAX)?.into_iter().map(entry).collect();
        entries.dedup();
        Ok(entries)
    }

    fn ids(&self, sql: &str, text: &str) -> Result<Vec<FileId>> {
        self.db.rows(sql, [text], |row| Ok(row.get(0)?))
    }

    fn file_by_id(&self, id: FileId) -> Result<Arc<File>> {
        if let Some(file) = self.files.borrow().get(&id) {
            return Ok(Arc::clone(file));
        }
        let file = Arc::new(self.read_file(id)?);
        self.files.borrow_mut().insert(id, Arc::clone(&file));
        Ok(file)
    }

    fn read_file(&self, id: FileId) -> Result<File> {
        let sql = "SELECT path, size, sha256, text, outlines.symbols FROM files JOIN outlines ON file = id WHERE id = ?";
        let mut files = self.db.rows(sql, [id], |row| {
            Ok(File {
                id,
                path: row.get(0)?,
                size: row.get::<_, i64>(1)?.cast_unsigned(),
                sha256: Hash(row.get(2)?),
                text: BlobHash(Hash(row.get(3)?)),
                symbols: decoded(row, 4)?,
            })
        })?;
        files.pop().ok_or(GraphError::Dangling)
    }
}

fn container(node: &Node) -> Option<NodeKey> {
    match (node, node.symbol()) {
        (Node::Symbol(file, _), Some(symbol)) => Some(NodeKey::within(file.id, symbol.parent)),
        _ if node.source_path().is_empty() => None,
        _ => Some(NodeKey::Directory(parent_of(node.source_path()).into())),
    }
}
