//! Chooses the passages that a goal needs, whatever the budget.

use std::{ops::RangeInclusive, sync::Arc};

use gate_index::FileClass;
use gate_projection_memory::{EdgeType, Evidence, File, Node};
use gate_projection_search::{FileHit, Query, SymbolHit, Target};
use gate_schema::Result;

use crate::{
    Explain,
    memory::{
        Memory,
        search::{Match, MatchStrategy},
    },
};

const MAX_FILES: usize = 20;
const MAX_TESTS: usize = 4;
const MAX_SYMBOLS_PER_FILE: usize = 6;
/// Of the best file's score, below which a file is left out.
const MIN_SHARE: f64 = 0.3;
/// The files whose users are shown, and how many tests and other files for each.
const FILES_WITH_USERS: usize = 2;
const USERS_PER_FILE: usize = 2;
/// What the best test, and a user of the best file, are worth beside that file.
const TEST_WORTH: f64 = 0.6;
const USER_WORTH: f64 = 0.3;

/// A longer symbol is shown by its head, and the lines around its best match.
const MAX_WHOLE_LINES: u32 = 60;
const HEAD_LINES: u32 = 3;
const MARGIN_LINES: u32 = 10;

pub type Lines = RangeInclusive<u32>;

pub struct Source {
    pub file: Arc<File>,
    pub matched: Match,
}

pub struct Passage {
    /// A place in [`Selection::sources`].
    pub source: usize,
    pub symbol: Option<(Node, Vec<String>)>,
    pub lines: Vec<Lines>,
    /// For when the budget does not hold the rest.
    pub fewer_lines: Vec<Lines>,
    worth: f64,
}

#[derive(Default)]
pub struct Selection {
    pub sources: Vec<Source>,
    /// Most needed first.
    pub passages: Vec<Passage>,
}

pub fn select(memory: &Memory, goal: &str) -> Result<Selection> {
    let (query, mut selection) = (Query::new(goal), Selection::default());
    let mut files = memory.files(&query, Target::Files, MAX_FILES + MAX_TESTS)?;
    let best = files.iter().map(|hit| hit.score).fold(0.0, f64::max);
    files.retain(|hit| hit.class != FileClass::Test);
    let best_other = files.iter().map(|hit| hit.score).fold(0.0, f64::max);
    for hit in files.iter().take(MAX_FILES).filter(|hit| hit.score >= MIN_SHARE * best_other) {
        selection.add_hit(memory, hit, (hit.score / best).powi(2))?;
    }
    let leading: Vec<_> = (0..selection.sources.len().min(FILES_WITH_USERS)).collect();
    let tests = memory.files(&query, Target::Tests, MAX_TESTS)?;
    for (place, hit) in (1..).zip(&tests) {
        let worth = (hit.score / best).powi(2).max(TEST_WORTH / f64::from(place));
        selection.add_hit(memory, hit, worth)?;
    }
    for source in leading {
        selection.add_users(memory, source)?;
    }
    selection.passages.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    Ok(selection)
}

impl Selection {
    fn add_hit(&mut self, memory: &Memory, hit: &FileHit, worth: f64) -> Result<()> {
        let Some(Node::File(file)) = memory.node_of(hit, None)? else { return Ok(()) };
        let (source, first) = (self.sources.len(), self.passages.len());
        let symbols = hit.symbols.iter().filter(|symbol| !is_mere_container(symbol, &hit.symbols));
        let best = hit.symbols.iter().map(|symbol| symbol.score).fold(0.0, f64::max);
        for (place, symbol) in (0..).zip(symbols.take(MAX_SYMBOLS_PER_FILE)) {
            let Some(node) = memory.node_of(hit, Some(symbol))? else { continue };
            let share =
                if place == 0 { 1.0 } else { (symbol.score / best).powi(2) * 0.8_f64.powi(place) };
            let (lines, fewer_lines) = lines_of(symbol);
            let symbol = Some((node, Match::of_symbol(hit, symbol).match_reasons));
            self.passages.push(Passage {
                source,
                symbol,
                lines,
                fewer_lines,
                worth: worth * share,
            });
        }
        let own = &self.passages[first..];
        let is_shown =
            |line: u32| own.iter().flat_map(|it| &it.lines).any(|run| run.contains(&line));
        // A file that matches by its path alone is shown from its first symbol.
        let start = file.symbols.first().map_or(1, |symbol| symbol.span.first_line);
        let focus = hit.lines.or(own.is_empty().then_some((start, start + MARGIN_LINES)));
        if let Some(focus) = focus.filter(|&(first, last)| !is_shown(first) && !is_shown(last)) {
            let worth = if own.is_empty() { worth } else { worth * 0.7 };
            self.passages.push(plain(source, focus, MARGIN_LINES, worth));
        }
        self.sources.push(Source { file, matched: Match::of_file(hit) });
        Ok(())
    }

    /// Adds places that use a file's best symbol, or else import the file.
    fn add_users(&mut self, memory: &Memory, source: usize) -> Result<()> {
        let Some(best) = self.passages.iter().find(|it| it.source == source) else { return Ok(()) };
        let (worth, score) = (best.worth * USER_WORTH, self.sources[source].matched.score / 2.0);
        let symbol = best.symbol.as_ref().map(|(node, _)| node.key());
        let mut taken = [0, 0];
        for key in symbol.into_iter().chain([Node::File(self.sources[source].file.clone()).key()]) {
            let edges =
                memory.graph.edges(&key, &[EdgeType::Imports, EdgeType::References]).explain()?;
            for edge in edges.iter().filter(|edge| edge.target == key) {
                let (Evidence::Import { line, .. } | Evidence::Reference { line, .. }) =
                    edge.evidence
                else {
                    continue;
                };
                let Some(file) = memory.node(&edge.source)?.file().cloned() else { continue };
                let taken = &mut taken[usize::from(file.class() == FileClass::Test)];
                if *taken == USERS_PER_FILE || self.sources.iter().any(|it| it.file.id == file.id) {
                    continue;
                }
                *taken += 1;
                let matched = Match {
                    score,
                    match_strategy: MatchStrategy::Structural,
                    match_reasons: vec![memory.describe(edge)?],
                    match_location: None,
                };
                self.passages.push(plain(self.sources.len(), (line, line), HEAD_LINES, worth));
                self.sources.push(Source { file, matched });
            }
        }
        Ok(())
    }
}

/// A long class matches because its members do, and they are the ones to show.
fn is_mere_container(symbol: &SymbolHit, all: &[SymbolHit]) -> bool {
    let (first, last) = (symbol.declaration.first_line, symbol.declaration.last_line);
    let is_inside = |other: &SymbolHit| {
        let lines = other.declaration.first_line..=other.declaration.last_line;
        first < *lines.start() && symbol.lines.is_some_and(|(focus, _)| lines.contains(&focus))
    };
    last.saturating_sub(first) >= MAX_WHOLE_LINES
        && symbol.name_share == 0.0
        && all.iter().any(is_inside)
}

fn lines_of(symbol: &SymbolHit) -> (Vec<Lines>, Vec<Lines>) {
    let (first, name, last) = {
        let declared = &symbol.declaration;
        (declared.first_line, declared.line, declared.last_line)
    };
    let focus = symbol.lines.unwrap_or((name, name));
    let inside = |run: Lines| first.max(*run.start())..=last.min(*run.end());
    let lines = match last.saturating_sub(first) {
        ..MAX_WHOLE_LINES => vec![first..=last],
        _ => vec![inside(around((name, name), HEAD_LINES)), inside(around(focus, MARGIN_LINES))],
    };
    (lines, vec![name..=name, inside(around(focus, 1))])
}

fn plain(source: usize, focus: (u32, u32), margin: u32, worth: f64) -> Passage {
    let (lines, fewer_lines) = (vec![around(focus, margin)], vec![around(focus, 0)]);
    Passage { source, symbol: None, lines, fewer_lines, worth }
}

fn around((first, last): (u32, u32), margin: u32) -> Lines {
    first.saturating_sub(margin).max(1)..=last.saturating_add(margin)
}
