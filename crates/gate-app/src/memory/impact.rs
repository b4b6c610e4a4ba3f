//! What a change would reach, and which tests to run for it.

use std::collections::{BTreeMap, HashSet, btree_map::Entry};

use gate_index::FileClass;
use gate_projection_memory::{Dependent, Edge, Node, NodeKey, NodeType};
use gate_schema::{Error, ObjectId, ProjectId, Result, RunId, Text, events::Risk};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Memory,
    search::{Match, MatchStrategy},
    views::{MemoryEdge, MemoryNode},
};
use crate::{
    Explain,
    catalogue::{Access, Both, Call, Method, Operation},
    changes::Listing,
    views::{Cursor, Paging},
};

const DEFAULT_LIMIT: usize = 50;

pub(super) fn operations() -> Vec<Operation> {
    let summary = "List everything that depends on a file, folder, symbol or run's diff, and the tests to run.";
    vec![
        Operation::read("memory_impact", summary, impact)
            .tool_for(Access::Run)
            .route(Method::Get, "/projects/{projectId}/memory/impact", 200)
            .parameters_are(&[("query", "q")]),
    ]
}

/// `files` are those changed or affected, without tests.
fn risk(files: usize) -> Risk {
    match files {
        0..=4 => Risk::Low,
        5..=12 => Risk::Medium,
        _ => Risk::High,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Subject {
    /// A node's id, a path, a symbol's name, or words to search for.
    query: Option<Text<1, 500>>,
    /// In place of `query`: the files that this run has changed.
    run_id: Option<RunId>,
}

// A plan stores one as JSON, so a new field needs a default.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Impact {
    pub project_id: ProjectId,
    pub query: Option<String>,
    pub run_id: Option<RunId>,
    pub indexed_sha: ObjectId,
    pub risk: Risk,
    /// Over all pages.
    pub totals: ImpactTotals,
    pub direct_matches: Vec<DirectMatch>,
    pub declaring_files: Vec<MemoryNode>,
    /// Nearest first.
    pub dependents: Vec<Affected>,
    /// Nearest first, after those that changed themselves. A source file that holds tests is one.
    pub tests: Vec<Affected>,
    pub symbols: Vec<MemoryNode>,
    /// The edge by which each dependent and test is reached.
    pub edges: Vec<MemoryEdge>,
    /// By node id.
    pub reasons: BTreeMap<String, Vec<String>>,
    /// The run's files that the index lacks, such as new ones.
    pub unindexed: Vec<Unindexed>,
    pub next_cursor: Option<Cursor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImpactTotals {
    pub declaring_files: usize,
    pub dependents: usize,
    pub tests: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unindexed {
    pub path: String,
    pub is_test: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Affected {
    #[serde(flatten)]
    pub node: MemoryNode,
    /// 1 for a direct dependent, and 0 for a test that is itself changed.
    pub hops: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DirectMatch {
    #[serde(flatten)]
    pub node: MemoryNode,
    #[serde(flatten)]
    pub matched: Match,
}

/// A file or symbol that is taken to change, and why.
pub struct Seed {
    pub node: Node,
    pub matched: Match,
}

impl Seed {
    fn certain(node: Node, reason: String) -> Self {
        let (match_strategy, match_location) = (MatchStrategy::Structural, Some(node.location()));
        Self {
            node,
            matched: Match {
                score: 1.0,
                match_strategy,
                match_reasons: vec![reason],
                match_location,
            },
        }
    }
}

fn impact(call: &Call, Both(subject, paging): Both<Subject, Paging<10_000>>) -> Result<Impact> {
    let memory = call.memory()?;
    let (seeds, unindexed) = match (&subject.query, subject.run_id) {
        (Some(query), None) => memory.seeds_of_query(query)?,
        (None, Some(run)) => memory.seeds_of_run(run)?,
        (None, None) => return Err(Error::invalid("query", "is required, unless runId is given")),
        (Some(_), Some(_)) => return Err(Error::invalid("runId", "cannot be given with query")),
    };
    let impact = memory.impact(&seeds, &unindexed, Pages::new(&paging))?;
    Ok(Impact { query: subject.query.map(Text::into_string), run_id: subject.run_id, ..impact })
}

/// Cuts a reply's lists, in turn, to the page that was asked for.
struct Pages<'a> {
    paging: &'a Paging<10_000>,
    next: Vec<u64>,
}

impl<'a> Pages<'a> {
    fn new(paging: &'a Paging<10_000>) -> Self {
        Self { paging, next: Vec::new() }
    }

    fn cut<'list, T>(&mut self, list: &'list [T]) -> &'list [T] {
        let start = match self.paging.place(self.next.len()) {
            None => 0,
            Some(0) => list.len(),
            Some(place) => list.len().min(place as usize),
        };
        let end = list.len().min(start + self.paging.limit_or(DEFAULT_LIMIT));
        self.next.push(if end < list.len() { end as u64 } else { 0 });
        &list[start..end]
    }
}

/// A test that changes itself has no edge to show.
enum Reached<'a> {
    Itself(&'a Node),
    Through(&'a Dependent),
}

impl Memory<'_> {
    /// What the query names, else the best hits. A path or id that the index lacks is given back
    /// as that, since a search for its words would name files that have nothing to do with it.
    pub fn seeds_of_query(&self, query: &str) -> Result<(Vec<Seed>, Vec<String>)> {
        let named = self.seeds_named(query)?;
        if !named.is_empty() {
            return Ok((named, Vec::new()));
        }
        let is_path = query.contains('/') || query.starts_with('.') || query.starts_with("memory:");
        if is_path && !query.contains(char::is_whitespace) {
            return Ok((Vec::new(), vec![query.to_owned()]));
        }
        let hits = self.likeliest(query)?.into_iter();
        Ok((hits.map(|hit| Seed { node: hit.node, matched: hit.matched }).collect(), Vec::new()))
    }

    /// What the text names exactly, with a folder standing for its files.
    pub(super) fn seeds_named(&self, query: &str) -> Result<Vec<Seed>> {
        let mut seeds = Vec::new();
        for node in self.named(query)? {
            let Node::Directory(folder) = &node else {
                let reason = format!("the query names it: {}", node.location());
                seeds.push(Seed::certain(node, reason));
                continue;
            };
            for (file, path) in self.graph.files_under(folder, usize::MAX).explain()? {
                let node = self.node(&NodeKey::File(file))?;
                seeds.push(Seed::certain(
                    node,
                    format!("{path} is in the folder that the query names"),
                ));
            }
        }
        Ok(seeds)
    }

    /// The files that differ between the run's start and its commit, and those of them that are not indexed.
    fn seeds_of_run(&self, run: RunId) -> Result<(Vec<Seed>, Vec<String>)> {
        let run = self.engine.view(self.project, |view| view.state.run(run))?;
        let listing = Listing::of(self.engine, self.project, run.started.base_sha, run.head_sha)?;
        let (mut seeds, mut unindexed) = (Vec::new(), Vec::new());
        for change in listing.files.iter().map(|file| &file.change) {
            for path in [Some(&change.path), change.renamed_from.as_ref()]
                .into_iter()
                .flatten()
                .map(|path| path.to_string())
            {
                let reason = format!("the run {} {path}", change.kind);
                match self.graph.file(&path).explain()? {
                    Some(file) => seeds.push(Seed::certain(Node::File(file), reason)),
                    None => unindexed.push(path),
                }
            }
        }
        Ok((seeds, unindexed))
    }

    /// In words, and the edge if there is one.
    pub(super) fn why_reached(&self, dependent: &Dependent) -> Result<(Vec<String>, Option<Edge>)> {
        let edge = self.topology()?.via(&self.graph, dependent).explain()?;
        let mut why = Vec::from_iter(edge.as_ref().map(|it| self.describe(it)).transpose()?);
        if let Some(first) = dependent.preceded_by {
            let [first, file] = [first, dependent.file].map(|it| self.node(&NodeKey::File(it)));
            why.push(format!("{} is run before {}", first?.location(), file?.location()));
        }
        Ok((why, edge))
    }

    fn impact(&self, seeds: &[Seed], unindexed: &[String], mut pages: Pages) -> Result<Impact> {
        let keys: Vec<_> = seeds.iter().map(|seed| seed.node.key()).collect();
        let topology = self.topology()?;
        let reached = topology.dependents(&keys).explain()?;
        let mut seen = HashSet::new();
        let files =
            seeds.iter().filter_map(|seed| seed.node.file()).filter(|file| seen.insert(file.id));
        let files: Vec<_> = files.cloned().map(Node::File).collect();
        let is_test = |path: &str| FileClass::of_path(path) == FileClass::Test;
        let has_tests = |file: &Node| {
            is_test(file.source_path()) || file.file().is_some_and(|it| topology.has_tests(it.id))
        };
        let mut tests: Vec<_> =
            files.iter().filter(|it| has_tests(it)).map(Reached::Itself).collect();
        tests.extend(reached.iter().filter(|it| it.is_test || it.has_tests).map(Reached::Through));
        let changed_sources = files.iter().filter(|file| !is_test(file.source_path())).count();
        let dependents: Vec<_> =
            reached.iter().filter(|it| !it.is_test).map(Reached::Through).collect();

        let (mut edges, mut reasons) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let mut direct_matches = Vec::new();
        for seed in pages.cut(seeds) {
            let shown = self.show(&seed.node);
            reasons
                .entry(shown.id.clone())
                .or_default()
                .extend(seed.matched.match_reasons.iter().cloned());
            if let Some(file) = seed.node.file().filter(|_| shown.node_type == NodeType::Symbol) {
                let reason =
                    format!("{} declares {}", shown.source_location, seed.node.qualified_name());
                reasons.entry(self.node_id(&Node::File(file.clone()))).or_default().push(reason);
            }
            direct_matches.push(DirectMatch { node: shown, matched: seed.matched.clone() });
        }
        let mut affected = |reached: &Reached| match *reached {
            Reached::Itself(file) => Ok(Affected { node: self.show(file), hops: 0 }),
            Reached::Through(dependent) => {
                let node = self.show_key(&NodeKey::File(dependent.file))?;
                // A file may be both a dependent and a test.
                if let Entry::Vacant(entry) = reasons.entry(node.id.clone()) {
                    let (why, edge) = self.why_reached(dependent)?;
                    entry.insert(why);
                    edges.extend(edge.map(|edge| self.show_edge(&edge)).transpose()?);
                }
                Ok(Affected { node, hops: dependent.hops })
            }
        };
        Ok(Impact {
            project_id: self.project,
            query: None,
            run_id: None,
            indexed_sha: self.graph.revision().commit,
            risk: risk(changed_sources + dependents.len()),
            totals: ImpactTotals {
                declaring_files: files.len(),
                dependents: dependents.len(),
                tests: tests.len(),
            },
            declaring_files: pages.cut(&files).iter().map(|file| self.show(file)).collect(),
            dependents: pages.cut(&dependents).iter().map(&mut affected).collect::<Result<_>>()?,
            tests: pages.cut(&tests).iter().map(&mut affected).collect::<Result<_>>()?,
            symbols: direct_matches
                .iter()
                .map(|it| &it.node)
                .filter(|node| node.node_type == NodeType::Symbol)
                .cloned()
                .collect(),
            direct_matches,
            edges,
            reasons,
            unindexed: (pages.cut(unindexed).iter())
                .map(|path| Unindexed { path: path.clone(), is_test: is_test(path) })
                .collect(),
            next_cursor: Cursor::at(&pages.next),
        })
    }
}
