//! Finding files, symbols and folders from a plain description.

use std::{collections::HashSet, ops::ControlFlow};

use gate_log::{CatchUpError, LogError};
use gate_projection_memory::{Graph, Node, NodeType};
use gate_projection_search::{
    Declaration, Degree, Exact, FileHit, Imports, MAX_HITS, Query, Reason, SearchIndex,
    SearchProjection, SymbolHit, Target,
};
use gate_schema::{ProjectId, Result, Text, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Memory, views::MemoryNode};
use crate::{
    Explain,
    catalogue::{Access, Both, Call, Method, Operation},
    catch_up,
    views::{Cursor, Paging},
};

const EXACT_NAME: f64 = 1.0;
const EXACT_PATH: f64 = 0.96;
/// On the scale of files' scores, where it is a weak match.
const FOLDER_SCORE: f64 = 0.5;
/// Of one file, in a list that also holds files.
const MAX_SYMBOLS_BESIDE: usize = 2;
const MAX_SYMBOLS_WITHIN: usize = 3;
const MAX_LIKELIEST: usize = 5;
/// Of the best file's score.
const LIKELY_SHARE: f64 = 0.8;

pub(super) fn operations() -> Vec<Operation> {
    let summary = "Find the files and symbols that a description, a name or a path is about.";
    vec![
        Operation::read("memory_search", summary, search)
            .tool_for(Access::Run)
            .route(Method::Get, "/projects/{projectId}/memory/search", 200)
            .parameters_are(&[("query", "q")]),
    ]
}

words! {
    pub enum MatchStrategy {
        /// By path, name or edge.
        Structural = "structural",
        /// By text.
        Semantic = "semantic",
        Hybrid = "hybrid",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Match {
    /// 1 for an exact name, 0.96 for an exact path, and otherwise below 0.9.
    pub score: f64,
    pub match_strategy: MatchStrategy,
    pub match_reasons: Vec<String>,
    /// `FILE:LINE` of the lines that match best.
    pub match_location: Option<String>,
}

impl Match {
    pub(super) fn of_file(file: &FileHit) -> Self {
        let score = match file.exact {
            Some(Exact::Name) => EXACT_NAME,
            Some(Exact::Path) => EXACT_PATH,
            None => below_exact(file.score),
        };
        Self::new(score, &file.reasons, &file.path, file.lines)
    }

    pub(super) fn of_symbol(file: &FileHit, symbol: &SymbolHit) -> Self {
        // The file's score carries what the file is for, and how central it is.
        let score = (file.score * symbol.score).sqrt() * (1.0 + symbol.name_share) / 2.0;
        let score = if symbol.is_exact { EXACT_NAME } else { below_exact(score.min(file.score)) };
        Self::new(score, &symbol.reasons, &file.path, symbol.lines)
    }

    pub(super) fn of_folder(query: &Query, path: &str, name: &str) -> Option<Self> {
        let score = match (query.is_exactly(name), query.is_exactly(path)) {
            (true, _) => EXACT_NAME,
            (_, true) => EXACT_PATH,
            _ => query.is_within(name).then(|| below_exact(FOLDER_SCORE))?,
        };
        Some(Self::new(score, &[Reason::InName(vec![name.to_owned()])], path, None))
    }

    fn new(score: f64, reasons: &[Reason], path: &str, lines: Option<(u32, u32)>) -> Self {
        let structural = reasons.iter().filter(|reason| reason.is_structural()).count();
        Self {
            score,
            match_strategy: match structural {
                0 => MatchStrategy::Semantic,
                _ if structural == reasons.len() => MatchStrategy::Structural,
                _ => MatchStrategy::Hybrid,
            },
            match_reasons: reasons.iter().map(Reason::to_string).collect(),
            match_location: lines.map(|(first, _)| format!("{path}:{first}")),
        }
    }
}

fn below_exact(score: f64) -> f64 {
    (9000.0 * score / (score + 3.0)).ceil() / 10_000.0
}

pub struct Hit {
    pub node: Node,
    pub matched: Match,
    /// Of a file, those that match best.
    pub symbols: Vec<Node>,
}

#[derive(Deserialize, JsonSchema)]
struct Sought {
    /// Plain words, a symbol's name or a path.
    query: Text<1, 500>,
    #[serde(rename = "type")]
    node_type: Option<NodeType>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchResults {
    pub project_id: ProjectId,
    pub query: String,
    pub items: Vec<SearchItem>,
    pub next_cursor: Option<Cursor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchItem {
    #[serde(flatten)]
    pub node: MemoryNode,
    #[serde(flatten)]
    pub matched: Match,
    /// Of a file, the symbols that match best.
    pub symbols: Vec<SymbolPlace>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SymbolPlace {
    pub name: String,
    pub source_location: String,
}

fn search(call: &Call, Both(sought, paging): Both<Sought, Paging<100>>) -> Result<SearchResults> {
    let memory = call.memory()?;
    let start = (paging.place(0).unwrap_or(0) as usize).min(MAX_HITS);
    let end = (start + paging.limit_or(20)).min(MAX_HITS);
    let hits = memory.search(&sought.query, sought.node_type, (end + 1).min(MAX_HITS))?;
    let next_cursor = Cursor::at(&[if hits.len() > end { end as u64 } else { 0 }]);
    let place =
        |node: &Node| SymbolPlace { name: node.qualified_name(), source_location: node.location() };
    let items = hits.into_iter().take(end).skip(start).map(|hit| SearchItem {
        node: memory.show(&hit.node),
        matched: hit.matched,
        symbols: hit.symbols.iter().map(place).collect(),
    });
    let query = sought.query.into_string();
    Ok(SearchResults { project_id: memory.project, query, items: items.collect(), next_cursor })
}

/// A hit whose node has not been read yet.
enum Place<'a> {
    Folder(&'a str),
    File(&'a FileHit),
    Symbol(&'a FileHit, &'a SymbolHit),
}

impl Memory<'_> {
    /// Best first. With no type, folders and symbols are listed only where their names match.
    pub fn search(&self, text: &str, only: Option<NodeType>, limit: usize) -> Result<Vec<Hit>> {
        let query = Query::new(text);
        let files = match only {
            None | Some(NodeType::File) => self.files(&query, Target::Files, limit)?,
            Some(NodeType::Symbol) => self.files(&query, Target::Symbols, MAX_HITS)?,
            Some(NodeType::Directory | NodeType::Repository) => Vec::new(),
        };
        let every_file;
        let mut places = match only {
            Some(NodeType::Repository) => {
                let matched = Match::of_folder(&query, "", &self.project_name);
                matched.map(|matched| (Place::Folder(""), matched)).into_iter().collect()
            }
            Some(NodeType::Directory) => {
                every_file = self.graph.files_under("", usize::MAX).explain()?;
                folders(&query, every_file.iter().map(|(_, path)| path.as_str()))
            }
            Some(NodeType::File) => files.iter().map(file_place).collect(),
            Some(NodeType::Symbol) => symbols(&files),
            None => mixed(&query, &files),
        };
        places.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
        let hits = places.into_iter().take(limit).map(|(place, matched)| self.hit(&place, matched));
        hits.filter_map(Result::transpose).collect()
    }

    /// The few files that a description is most likely about.
    pub(super) fn likeliest(&self, text: &str) -> Result<Vec<Hit>> {
        let files = self.files(&Query::new(text), Target::Files, MAX_LIKELIEST)?;
        let least = files.first().map_or(0.0, |best| best.score * LIKELY_SHARE);
        let likely = files.iter().filter(|file| file.score >= least).map(file_place);
        likely.filter_map(|(place, matched)| self.hit(&place, matched).transpose()).collect()
    }

    pub(super) fn files(
        &self,
        query: &Query,
        target: Target,
        limit: usize,
    ) -> Result<Vec<FileHit>> {
        self.in_index(|index| index.search(query, target, limit, &Links(&self.graph)))
    }

    /// How one node matches, wherever it ranks.
    pub(super) fn match_of(&self, node: &Node, text: &str) -> Result<Option<Match>> {
        let (query, path) = (Query::new(text), node.source_path());
        if node.file().is_none() {
            return Ok(Match::of_folder(&query, path, &self.show(node).name));
        }
        let ranked =
            self.files(&query, Target::Files, MAX_HITS)?.into_iter().find(|it| it.path == path);
        let file = match ranked {
            Some(file) => Some(file),
            None => self.in_index(|index| index.explain(&query, path))?,
        };
        Ok(file.and_then(|file| match node.symbol() {
            None => Some(Match::of_file(&file)),
            Some(_) => (file.symbols.iter().find(|symbol| declares(node, &symbol.declaration)))
                .map(|symbol| Match::of_symbol(&file, symbol)),
        }))
    }

    /// `None` if a refresh has reached the search index since the graph was opened.
    pub(super) fn node_of(
        &self,
        file: &FileHit,
        symbol: Option<&SymbolHit>,
    ) -> Result<Option<Node>> {
        let found = self.graph.file(&file.path).explain()?.filter(|found| found.text == file.text);
        Ok(found.and_then(|file| match symbol {
            None => Some(Node::File(file)),
            Some(symbol) => file.nodes().find(|node| declares(node, &symbol.declaration)),
        }))
    }

    fn hit(&self, place: &Place, matched: Match) -> Result<Option<Hit>> {
        let (node, within) = match *place {
            Place::Folder(path) => (self.graph.at_path(path).explain()?, None),
            Place::File(file) => (self.node_of(file, None)?, Some(file)),
            Place::Symbol(file, symbol) => (self.node_of(file, Some(symbol))?, None),
        };
        let mut symbols = Vec::new();
        if let Some(file) = within {
            for symbol in file.symbols.iter().take(MAX_SYMBOLS_WITHIN) {
                symbols.extend(self.node_of(file, Some(symbol))?);
            }
        }
        Ok(node.map(|node| Hit { node, matched, symbols }))
    }

    /// An index that turns out to be damaged is built again, once.
    fn in_index<T>(&self, read: impl Fn(&SearchIndex) -> Result<T, CatchUpError>) -> Result<T> {
        let (log, indexes) = (self.engine.log(), &self.engine.opened().indexes);
        let revision = (*self.graph.revision(), self.redaction);
        if let Some(Ok(answer)) = indexes.find(self.chain, revision).map(|kept| read(&kept)) {
            return Ok(answer);
        }
        let mut projection = catch_up::search(&catch_up::live_folder(log));
        let read_afresh = |projection: &SearchProjection| {
            let index = projection.open(self.chain)?;
            read(&indexes.keep(self.chain, revision, index))
        };
        catch_up::follow(log, &mut projection, self.project, revision.0.sequence)?;
        let mut answer = read_afresh(&projection);
        if let Err(CatchUpError::Damaged(_)) = answer {
            let go_on = |_| ControlFlow::Continue(());
            log.rebuild_catch_up(&mut projection, self.project.chain(), go_on).explain()?;
            answer = read_afresh(&projection);
        }
        answer.map_err(|error| LogError::CatchUp { name: "search", source: error.into() }).explain()
    }
}

fn declares(node: &Node, declared: &Declaration) -> bool {
    let wanted = (declared.line, declared.kind, &declared.name);
    node.symbol().is_some_and(|symbol| (symbol.line, symbol.kind, &symbol.name) == wanted)
}

fn file_place(file: &FileHit) -> (Place<'_>, Match) {
    (Place::File(file), Match::of_file(file))
}

fn symbol_place<'a>(file: &'a FileHit, symbol: &'a SymbolHit) -> (Place<'a>, Match) {
    (Place::Symbol(file, symbol), Match::of_symbol(file, symbol))
}

fn symbols(files: &[FileHit]) -> Vec<(Place<'_>, Match)> {
    files
        .iter()
        .flat_map(|file| file.symbols.iter().map(move |it| symbol_place(file, it)))
        .collect()
}

fn folders<'a>(query: &Query, files: impl Iterator<Item = &'a str>) -> Vec<(Place<'a>, Match)> {
    let mut seen = HashSet::new();
    let above = files.flat_map(|file| file.match_indices('/').map(move |(end, _)| &file[..end]));
    let matching = above.filter(|path| seen.insert(*path)).filter_map(|path| {
        let name = path.rsplit('/').next().unwrap_or(path);
        Some((Place::Folder(path), Match::of_folder(query, path, name)?))
    });
    matching.collect()
}

fn mixed<'a>(query: &Query, files: &'a [FileHit]) -> Vec<(Place<'a>, Match)> {
    let mut places = Vec::new();
    for file in files {
        places.push(file_place(file));
        let (exact, others): (Vec<_>, Vec<_>) = file.symbols.iter().partition(|it| it.is_exact);
        let named =
            others.into_iter().filter(|symbol| symbol.name_share >= 1.0).take(MAX_SYMBOLS_BESIDE);
        places.extend(exact.into_iter().chain(named).map(|symbol| symbol_place(file, symbol)));
    }
    for (folder, mut matched) in folders(query, files.iter().map(|file| file.path.as_str())) {
        // One word may well be a folder's name, and still be about a file.
        if matched.score == EXACT_NAME {
            matched.score = below_exact(FOLDER_SCORE);
        }
        places.push((folder, matched));
    }
    places
}

struct Links<'a>(&'a Graph);

/// The graph's own damage is not the search index's.
fn failed(error: gate_projection_memory::GraphError) -> CatchUpError {
    CatchUpError::Failed(error.into())
}

impl Imports for Links<'_> {
    fn degree(&self, path: &str) -> Result<Degree, CatchUpError> {
        let (importers, imports) = self.0.linked_files(path).map_err(failed)?;
        Ok(Degree { importers, imports })
    }

    fn imports(&self, path: &str) -> Result<Vec<String>, CatchUpError> {
        self.0.paths_used_by(path).map_err(failed)
    }
}
