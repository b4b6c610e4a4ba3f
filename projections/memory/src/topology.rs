//! The shape of a whole revision, in memory.

use std::{cmp::Reverse, collections::HashMap, ops::Range, sync::Arc};

use gate_facts::SymbolId;
use gate_index::FileClass;
use petgraph::{
    Direction::{Incoming, Outgoing},
    graph::{DiGraph, EdgeIndex, NodeIndex},
    visit::{EdgeRef, VisitMap, Visitable},
};

use crate::{
    Edge, EdgeType, FileId, Graph, GraphError, NodeKey, Result,
    dependents::preceded_by,
    model::{directories_of, parent_of},
    storage::{Link, Sql, decoded},
};

/// Nodes are numbered in the order of their paths, and each file's symbols follow it. Ties are
/// broken by that number, so answers do not depend on the order of indexing.
pub struct Topology {
    pub(crate) graph: DiGraph<NodeKey, EdgeType>,
    directories: HashMap<Arc<str>, NodeIndex>,
    pub(crate) files: HashMap<FileId, Placed>,
}

pub(crate) struct Placed {
    /// The file, then its symbols.
    nodes: Range<usize>,
    pub is_test: bool,
    pub has_tests: bool,
    /// Each file that imports or refers to it, with the first edge that does.
    pub users: Vec<(FileId, EdgeIndex)>,
    /// The files before which it is run, though they do not name it.
    pub precedes: Vec<FileId>,
}

#[derive(Clone, Debug)]
pub struct Degree {
    pub node: NodeKey,
    pub incoming: u32,
    pub outgoing: u32,
}

impl Topology {
    pub fn read(from: &Graph) -> Result<Self> {
        let revision = *from.revision();
        let graph =
            DiGraph::with_capacity(revision.counts.nodes as usize, revision.counts.edges as usize);
        let mut this = Self { graph, directories: HashMap::new(), files: HashMap::new() };
        this.add_directory("");
        let sql = "SELECT id, path, parents, has_tests FROM files JOIN outlines ON file = id ORDER BY path";
        let files = from.db.rows(sql, [], |row| {
            let (file, path): (FileId, String) = (row.get(0)?, row.get(1)?);
            let nodes = this.add_file(file, &path, decoded(row, 2)?)?;
            let (is_test, has_tests) = (FileClass::of_path(&path) == FileClass::Test, row.get(3)?);
            let (users, precedes) = Default::default();
            this.files.insert(file, Placed { nodes, is_test, has_tests, users, precedes });
            Ok((file, path))
        })?;
        for (file, path) in &files {
            let precedes = preceded_by(path, &files);
            this.files.entry(*file).and_modify(|placed| placed.precedes = precedes);
        }
        for (source, _) in files {
            let mut edges = Vec::new();
            from.db.rows("SELECT target, link FROM links WHERE source = ?", [source], |row| {
                for edge in decoded::<Link>(row, 1)?.edges(source, row.get(0)?) {
                    edges.push((
                        this.index(&edge.source)?,
                        this.index(&edge.target)?,
                        edge.edge_type(),
                    ));
                }
                Ok(())
            })?;
            edges.sort_unstable();
            for (from, to, edge_type) in edges {
                let edge = this.graph.add_edge(from, to, edge_type);
                if let Some(used) = this.graph[to].file().and_then(|it| this.files.get_mut(&it))
                    && used.users.last().is_none_or(|&(user, _)| user != source)
                {
                    used.users.push((source, edge));
                }
            }
        }
        Ok(this)
    }

    /// The edges of a shortest path, in order, whichever way each points.
    pub fn path(
        &self,
        graph: &Graph,
        [from, to]: [&NodeKey; 2],
        types: &[EdgeType],
        max_hops: usize,
    ) -> Result<Option<Vec<Edge>>> {
        let ends = [self.index(from)?, self.index(to)?];
        let Some(edges) = self.shortest(ends, types, max_hops) else { return Ok(None) };
        edges.into_iter().map(|edge| self.edge(graph, edge)).collect::<Result<_>>().map(Some)
    }

    /// The nodes that have edges, by degree and then by incoming edges.
    pub fn most_connected(&self, types: &[EdgeType], limit: usize) -> Vec<Degree> {
        let mut degrees = vec![(0, 0); self.graph.node_count()];
        for edge in self.graph.edge_references().filter(|edge| types.contains(edge.weight())) {
            degrees[edge.target().index()].0 += 1;
            degrees[edge.source().index()].1 += 1;
        }
        let mut nodes: Vec<_> =
            self.graph.node_indices().zip(degrees).filter(|it| it.1 != (0, 0)).collect();
        let rank =
            |&(node, (ins, outs)): &(NodeIndex, (u32, u32))| (Reverse((ins + outs, ins)), node);
        if nodes.len() > limit {
            nodes.select_nth_unstable_by_key(limit, rank);
            nodes.truncate(limit);
        }
        nodes.sort_unstable_by_key(rank);
        let degree = |(node, (incoming, outgoing)): (NodeIndex, _)| Degree {
            node: self.graph[node].clone(),
            incoming,
            outgoing,
        };
        nodes.into_iter().map(degree).collect()
    }

    /// Searches from both ends, always widening the smaller frontier.
    fn shortest(
        &self,
        ends: [NodeIndex; 2],
        types: &[EdgeType],
        max_hops: usize,
    ) -> Option<Vec<EdgeIndex>> {
        if ends[0] == ends[1] {
            return Some(Vec::new());
        }
        let mut sides = ends.map(|end| {
            let mut seen = self.graph.visit_map();
            seen.visit(end);
            (seen, vec![end], vec![EdgeIndex::end(); self.graph.node_count()])
        });
        for _ in 0..max_hops {
            let [from, to] = &mut sides;
            let ((seen, frontier, reached_by), other) =
                if from.1.len() <= to.1.len() { (from, to) } else { (to, from) };
            for node in std::mem::take(frontier) {
                let edges = [Outgoing, Incoming].map(|way| self.graph.edges_directed(node, way));
                for edge in edges.into_iter().flatten().filter(|edge| types.contains(edge.weight()))
                {
                    let next = if edge.source() == node { edge.target() } else { edge.source() };
                    if !seen.visit(next) {
                        continue;
                    }
                    reached_by[next.index()] = edge.id();
                    if other.0.is_visited(&next) {
                        let [mut path, rest] = sides.map(|side| self.trace(next, &side.2));
                        path.reverse();
                        path.extend(rest);
                        return Some(path);
                    }
                    frontier.push(next);
                }
            }
        }
        None
    }

    /// The edges from a node back to where its search began.
    fn trace(&self, mut node: NodeIndex, reached_by: &[EdgeIndex]) -> Vec<EdgeIndex> {
        let mut edges = Vec::new();
        while let Some((source, target)) = self.graph.edge_endpoints(reached_by[node.index()]) {
            edges.push(reached_by[node.index()]);
            node = if source == node { target } else { source };
        }
        edges
    }

    pub(crate) fn edge(&self, graph: &Graph, edge: EdgeIndex) -> Result<Edge> {
        let (source, target) = self.graph.edge_endpoints(edge).ok_or(GraphError::Dangling)?;
        graph.edge(&self.graph[source], &self.graph[target], self.graph[edge])
    }

    pub(crate) fn index(&self, key: &NodeKey) -> Result<NodeIndex> {
        let within = |file, at| self.files.get(file)?.nodes.clone().nth(at).map(NodeIndex::new);
        let found = match key {
            NodeKey::Directory(path) => self.directories.get(path).copied(),
            NodeKey::File(file) => within(file, 0),
            NodeKey::Symbol(file, symbol) => within(file, symbol.0 as usize + 1),
        };
        found.ok_or(GraphError::Dangling)
    }

    fn add_directory(&mut self, path: &str) {
        let path = Arc::<str>::from(path);
        let node = self.graph.add_node(NodeKey::Directory(Arc::clone(&path)));
        if let Some(&parent) = self.directories.get(parent_of(&path)) {
            self.graph.add_edge(parent, node, EdgeType::Contains);
        }
        self.directories.insert(path, node);
    }

    fn add_file(
        &mut self,
        file: FileId,
        path: &str,
        parents: Vec<Option<SymbolId>>,
    ) -> Result<Range<usize>> {
        let new: Vec<_> =
            directories_of(path).take_while(|it| !self.directories.contains_key(*it)).collect();
        new.into_iter().rev().for_each(|directory| self.add_directory(directory));
        let node = self.graph.add_node(NodeKey::File(file));
        self.graph.add_edge(self.directories[parent_of(path)], node, EdgeType::Contains);
        for (at, parent) in (0..).zip(parents) {
            if parent.is_some_and(|parent| parent.0 >= at) {
                return Err(GraphError::Dangling);
            }
            let container = node.index() + parent.map_or(0, |parent| parent.0 as usize + 1);
            let symbol = self.graph.add_node(NodeKey::Symbol(file, SymbolId(at)));
            self.graph.add_edge(NodeIndex::new(container), symbol, EdgeType::Contains);
        }
        Ok(node.index()..self.graph.node_count())
    }
}
