//! Looks a query's words up, and scores every file that has one.

use gate_index::FileClass;
use tantivy::{Result, Term, schema::Field};

use crate::{
    Query, Reason, SearchIndex,
    document::{EXACT_NAMES, EXACT_PATHS, FILE_NAME, FOLDERS, SYMBOLS, TEXT},
    index::{FileStats, Slot},
    passage::{Mark, saturate},
    query::Word,
};

// Fitted to commit subjects; docs/search.md says how.
const TEXT_WEIGHT: f64 = 0.55;
const SYMBOLS_WEIGHT: f64 = 0.55;
const FILE_NAME_WEIGHT: f64 = 0.6;
const FOLDERS_WEIGHT: f64 = 0.9;
const AREA_WEIGHT: f64 = 0.9;
const DECLARES_WEIGHT: f64 = 0.25;
const NAMED_FILE_WEIGHT: f64 = 2.0;

/// Of a long goal, the rarest are kept.
const MAX_WORDS: usize = 48;
const MAX_COMPLETIONS: usize = 24;
const MIN_PIECE_BYTES: usize = 3;
/// What a word counts for as a piece of a longer one.
const COMPLETION_WEIGHT: f64 = 0.3;

/// Files in order of slot, each with how often it has something.
type Counts = Vec<(Slot, f64)>;

pub struct FoundWord<'a> {
    pub word: &'a Word,
    /// Its term, then the longer terms that it also stands for.
    forms: Vec<String>,
    /// Higher for a rarer word.
    pub weight: f64,
    text: Counts,
    symbols: Counts,
    file_name: Counts,
    folders: Counts,
}

struct FoundMention<'a> {
    name: &'a str,
    paths: Counts,
    symbols: Counts,
}

pub struct Matches<'a> {
    index: &'a SearchIndex,
    asks_for_tests: bool,
    pub words: Vec<FoundWord<'a>>,
    mentions: Vec<FoundMention<'a>>,
}

impl<'a> Matches<'a> {
    pub fn new(index: &'a SearchIndex, query: &'a Query) -> Result<Self> {
        let asks_for_tests = query.asks_for(FileClass::Test);
        let mut matches = Self { index, asks_for_tests, words: Vec::new(), mentions: Vec::new() };
        for word in &query.words {
            let mut found = matches.look_up(word, Vec::new())?;
            let mut longer = Vec::new();
            let may_be_partial = found.is_none() || query.simple_words() == 1;
            if may_be_partial && !word.is_compound && word.term.len() >= MIN_PIECE_BYTES {
                longer = index.completions(&word.term, MAX_COMPLETIONS)?;
            }
            // This reads every name, which is too slow to do for each word of a sentence.
            if let Some(piece) = word.piece.as_ref().filter(|it| it.len() >= MIN_PIECE_BYTES) {
                let mut names = index.names_containing(piece, MAX_COMPLETIONS)?;
                names.retain(|name| *name != word.term && !longer.contains(name));
                longer.extend(names);
            }
            if !longer.is_empty() {
                found = matches.look_up(word, longer)?;
            }
            matches.words.extend(found);
        }
        if matches.words.len() > MAX_WORDS {
            matches.words.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            matches.words.truncate(MAX_WORDS);
        }
        let whole = query.whole.iter().filter(|whole| !query.mentions.contains(whole));
        for name in query.mentions.iter().chain(whole) {
            let forms = std::slice::from_ref(name);
            let (paths, symbols) =
                (matches.counts(EXACT_PATHS, forms)?, matches.counts(EXACT_NAMES, forms)?);
            matches.mentions.push(FoundMention { name, paths, symbols });
        }
        Ok(matches)
    }

    /// Dividing by this makes the scores of short and long queries alike.
    pub fn scale(&self) -> f64 {
        self.words.iter().map(|found| found.weight).sum::<f64>().max(1.0).sqrt()
    }

    /// For each slot. `text_share` is how much the text counts beside names.
    pub fn scores(&self, text_share: f64) -> Vec<f64> {
        let index = self.index;
        let mut scores = vec![0.0; index.slots().len()];
        for found in &self.words {
            for (slot, file, count) in self.files(&found.text) {
                let length = f64::from(file.text_terms) / index.mean_text_terms;
                scores[slot] +=
                    text_share * TEXT_WEIGHT * found.weight * saturate(count, length, 0.75);
            }
            for (slot, file, count) in self.files(&self.declaring(&found.symbols)) {
                let length = f64::from(file.symbol_terms) / index.mean_symbol_terms;
                scores[slot] += SYMBOLS_WEIGHT * found.weight * saturate(count, length, 0.5);
            }
            let weight = found.word.weight;
            self.add_flat(&mut scores, &found.file_name, FILE_NAME_WEIGHT * weight);
            // A word counts once for a path, so `render/render.go` does not gain twice.
            let folders = FOLDERS_WEIGHT * weight * self.rarity(&found.folders);
            for &(slot, count) in found.folders.iter().filter(|it| !has(&found.file_name, it.0)) {
                scores[slot] += folders * count.min(1.0);
            }
            if found.word.is_area {
                let paths = total([&found.file_name[..], &found.folders].concat());
                self.add_flat(&mut scores, &paths, AREA_WEIGHT * weight);
            }
        }
        for mention in &self.mentions {
            self.add_flat(&mut scores, &mention.paths, NAMED_FILE_WEIGHT);
            self.add_flat(&mut scores, &self.declaring(&mention.symbols), DECLARES_WEIGHT);
        }
        scores
    }

    /// Whether `name` is the ending of the file's path, or one of its symbols.
    pub fn is_named(&self, slot: Slot, name: &str) -> bool {
        let mut mentions = self.mentions.iter().filter(|mention| mention.name == name);
        mentions.any(|mention| has(&mention.paths, slot) || has(&mention.symbols, slot))
    }

    pub fn reasons(&self, slot: Slot) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for mention in &self.mentions {
            let name = || mention.name.to_owned();
            reasons.extend(has(&mention.paths, slot).then(|| Reason::Named(name())));
            reasons.extend(has(&mention.symbols, slot).then(|| Reason::Declares(name())));
        }
        let words = |counts: for<'b> fn(&'b FoundWord) -> &'b Counts| {
            self.shown(|place| has(counts(&self.words[place]), slot))
        };
        reasons.extend(words(|found| &found.file_name).map(Reason::InName));
        reasons.extend(words(|found| &found.folders).map(Reason::InFolders));
        reasons.extend(words(|found| &found.symbols).map(Reason::InSymbols));
        reasons.extend(words(|found| &found.text).map(Reason::InText));
        reasons
    }

    /// The words at the chosen places, as the query has them, if there are any.
    pub fn shown(&self, is_chosen: impl Fn(usize) -> bool) -> Option<Vec<String>> {
        let chosen = self.words.iter().enumerate().filter(|(place, _)| is_chosen(*place));
        let shown: Vec<_> = chosen.map(|(_, found)| found.word.shown.clone()).collect();
        Some(shown).filter(|shown| !shown.is_empty())
    }

    /// Where the words are in each of `slots`, which ascend.
    pub fn marks(&self, field: Field, slots: &[Slot]) -> Result<Vec<Vec<Mark>>> {
        let mut marks = vec![Vec::new(); slots.len()];
        for (word, found) in self.words.iter().enumerate() {
            for form in &found.forms {
                let term = Term::from_field_text(field, form);
                self.index.positions(&term, slots, |place, positions| {
                    marks[place].extend(positions.iter().map(|&position| Mark { position, word }));
                })?;
            }
        }
        marks.iter_mut().for_each(|marks| marks.sort());
        Ok(marks)
    }

    fn look_up(&self, word: &'a Word, completions: Vec<String>) -> Result<Option<FoundWord<'a>>> {
        let forms: Vec<_> = [word.term.clone()].into_iter().chain(completions).collect();
        let counts = |field| self.counts(field, &forms);
        let (text, symbols) = (counts(TEXT)?, counts(SYMBOLS)?);
        let (file_name, folders) = (counts(FILE_NAME)?, counts(FOLDERS)?);
        let anywhere = total([&text[..], &file_name, &folders].concat());
        let weight = word.weight * self.rarity(&anywhere);
        let found = FoundWord { word, forms, weight, text, symbols, file_name, folders };
        Ok((!anywhere.is_empty()).then_some(found))
    }

    fn counts(&self, field: Field, forms: &[String]) -> Result<Counts> {
        let mut counts = Vec::new();
        for (place, form) in forms.iter().enumerate() {
            let weight = if place == 0 { 1.0 } else { COMPLETION_WEIGHT };
            let found = self.index.occurrences(&Term::from_field_text(field, form))?;
            counts.extend(found.into_iter().map(|(slot, count)| (slot, weight * f64::from(count))));
        }
        Ok(total(counts))
    }

    fn files<'b>(
        &'b self,
        counts: &'b Counts,
    ) -> impl Iterator<Item = (Slot, FileStats, f64)> + 'b {
        counts.iter().filter_map(|&(slot, count)| Some((slot, self.index.slots()[slot]?, count)))
    }

    /// A test's symbols are named after what it tests, and do not declare it.
    fn declaring(&self, counts: &Counts) -> Counts {
        let counted =
            |file: &FileStats| self.asks_for_tests || file.label.class() != FileClass::Test;
        self.files(counts).filter(|it| counted(&it.1)).map(|(slot, _, n)| (slot, n)).collect()
    }

    /// Gives each file the same, by how few files there are.
    fn add_flat(&self, scores: &mut [f64], counts: &Counts, weight: f64) {
        let weight = weight * self.rarity(counts);
        counts.iter().for_each(|&(slot, count)| scores[slot] += weight * count.min(1.0));
    }

    /// The mean of the inverse document frequencies among source files and among all.
    fn rarity(&self, counts: &Counts) -> f64 {
        let among = |having: usize, all: usize| ((all as f64 + 1.0) / (having as f64 + 0.5)).ln();
        let source = self.files(counts).filter(|it| it.1.label.class() == FileClass::Source);
        (among(source.count(), self.index.source_files) + among(counts.len(), self.index.files))
            / 2.0
    }
}

/// Adds up the counts of each slot, in the order in which they come.
fn total(mut counts: Counts) -> Counts {
    counts.sort_by_key(|&(slot, _)| slot);
    counts.dedup_by(|later, kept| {
        let is_same = later.0 == kept.0;
        if is_same {
            kept.1 += later.1;
        }
        is_same
    });
    counts
}

fn has(counts: &Counts, slot: Slot) -> bool {
    counts.binary_search_by_key(&slot, |&(slot, _)| slot).is_ok()
}
