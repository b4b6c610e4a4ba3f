//! The files that a change reaches.

use std::collections::HashSet;

use gate_facts::Language;
use gate_index::FileClass;
use petgraph::{Direction::Incoming, graph::EdgeIndex, visit::EdgeRef};

use crate::{Edge, EdgeType, FileId, Graph, NodeKey, Result, Topology};

#[derive(Clone, Copy, Debug)]
pub struct Dependent {
    pub file: FileId,
    pub is_test: bool,
    /// It holds tests, as a Rust source file may.
    pub has_tests: bool,
    /// 1 for a file that depends on a changed one directly.
    pub hops: u32,
    /// The `__init__.py` or `conftest.py` that is run before this file, or before one that it uses,
    /// if no chain of edges leads to it.
    pub preceded_by: Option<FileId>,
    via: Option<EdgeIndex>,
}

/// Python runs a package's `__init__.py` before each module in it, and pytest a `conftest.py` before
/// each test below it. `files` are in order of path.
pub(crate) fn preceded_by(path: &str, files: &[(FileId, String)]) -> Vec<FileId> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let only_tests = match name {
        "conftest.py" => true,
        "__init__.py" if !folder.is_empty() => false,
        _ => return Vec::new(),
    };
    let from = &files[files.partition_point(|(_, path)| path.as_str() < folder)..];
    let below = from.iter().take_while(|(_, path)| path.starts_with(folder));
    let preceded = below.filter(|(_, path)| {
        Language::of_path(path) == Some(Language::Python)
            && (!only_tests || FileClass::of_path(path) == FileClass::Test)
    });
    preceded.map(|&(file, _)| file).collect()
}

struct Spread<'a> {
    topology: &'a Topology,
    seen: HashSet<FileId>,
    found: Vec<Dependent>,
}

impl Spread<'_> {
    /// Takes in `first`, and then all that uses them, breadth first.
    fn reach(
        &mut self,
        first: impl Iterator<Item = (FileId, Option<EdgeIndex>)>,
        hops: u32,
        preceded_by: Option<FileId>,
    ) {
        let (files, mut next) = (&self.topology.files, self.found.len());
        let mut add = |found: &mut Vec<_>, file, via, hops| {
            if self.seen.insert(file) {
                let (is_test, has_tests) = (files[&file].is_test, files[&file].has_tests);
                found.push(Dependent { file, is_test, has_tests, hops, preceded_by, via });
            }
        };
        first.for_each(|(file, via)| add(&mut self.found, file, via, hops));
        while let Some(&Dependent { file, hops, .. }) = self.found.get(next) {
            for &(user, edge) in &files[&file].users {
                add(&mut self.found, user, Some(edge), hops + 1);
            }
            next += 1;
        }
    }

    fn reach_preceded(&mut self, by: FileId, hops: u32) {
        let preceded = self.topology.files[&by].precedes.iter();
        self.reach(preceded.map(|&file| (file, None)), hops + 1, Some(by));
    }
}

impl Topology {
    /// Every other file that imports or refers to what changed, at any distance, nearest first. A
    /// symbol stands for its whole file, and the files that name the symbol itself lead.
    ///
    /// Then come those that an `__init__.py` or `conftest.py` is run before. If it is itself only
    /// reached, they are its tests alone, or every module of a package would depend on every other.
    pub fn dependents(&self, changed: &[NodeKey]) -> Result<Vec<Dependent>> {
        let seen = changed.iter().filter_map(NodeKey::file).collect();
        let mut spread = Spread { topology: self, seen, found: Vec::new() };
        let mut starts = changed.iter().map(|key| self.index(key)).collect::<Result<Vec<_>>>()?;
        starts.sort_by_key(|&node| (matches!(self.graph[node], NodeKey::File(_)), node));
        let direct = starts.iter().flat_map(|&node| {
            let edges = self.graph.edges_directed(node, Incoming);
            let edges = edges.filter(|edge| *edge.weight() != EdgeType::Contains);
            let mut users: Vec<_> =
                edges.filter_map(|it| Some((self.graph[it.source()].file()?, it.id()))).collect();
            users.sort_unstable_by_key(|&(_, edge)| edge);
            users
        });
        let users = |file: FileId| self.files[&file].users.iter().copied();
        let changed_files = starts.iter().filter_map(|&node| self.graph[node].file());
        let first = direct.chain(changed_files.clone().flat_map(users));
        spread.reach(first.map(|(file, edge)| (file, Some(edge))), 1, None);
        changed_files.for_each(|file| spread.reach_preceded(file, 0));
        let (certain, mut next) = (spread.found.len(), 0);
        while let Some(&Dependent { file, hops, .. }) = spread.found.get(next) {
            spread.reach_preceded(file, hops);
            next += 1;
        }
        let further = spread.found.split_off(certain);
        spread.found.extend(further.into_iter().filter(|dependent| dependent.is_test));
        Ok(spread.found)
    }

    /// The edge by which a change reaches a dependent. One that is only preceded has none.
    pub fn via(&self, graph: &Graph, dependent: &Dependent) -> Result<Option<Edge>> {
        dependent.via.map(|edge| self.edge(graph, edge)).transpose()
    }

    pub fn has_tests(&self, file: FileId) -> bool {
        self.files.get(&file).is_some_and(|placed| placed.has_tests)
    }
}
