//! What a plain description asks for.

use gate_index::FileClass;

use crate::terms;

/// Of a long goal, only so many are looked up.
const MAX_WORDS: usize = 256;
const MAX_MENTIONS: usize = 64;
/// More than this before a colon is a sentence.
const MAX_AREA_BYTES: usize = 30;

const STOP_WORDS: &str = "a an and are as at be but by can do does for from has have how if in \
    into is it its no not of on or should so than that the then this to was we what when where \
    which why with";
/// They say that something is to change, and little about where.
const CHANGE_WORDS: &str = "add allow bug bump change chore cleanup doc feat fix improve issue \
    make perf refactor remove revert support test typo update use";
const TEST_WORDS: &str = "test tests tested spec specs fixture fixtures";
const DOC_WORDS: &str = "doc docs documentation documented readme changelog guide tutorial";
const CONFIG_WORDS: &str = "ci workflow workflows dockerfile makefile manifest translations";

const CHANGE_WEIGHT: f64 = 0.3;
/// Two neighbouring words, read as one identifier.
const JOINED_WEIGHT: f64 = 0.6;

#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// As the query has it.
    pub shown: String,
    pub term: String,
    pub weight: f64,
    /// Whether it is several parts of the query read as one.
    pub is_compound: bool,
    /// Whether it says where, as in `parser: …` and `fix(parser): …`.
    pub is_area: bool,
    /// Unstemmed, if it is all of the query. It may then be the middle of a name.
    pub piece: Option<String>,
}

/// Any text is a query: there is no syntax, so nothing needs escaping.
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) words: Vec<Word>,
    /// What may be a path or a symbol's name, in lower case.
    pub(crate) mentions: Vec<String>,
    /// The mention that the query consists of.
    pub(crate) whole: Option<String>,
    /// One word in lower case may be a symbol's name by chance.
    pub(crate) is_plain_word: bool,
    asked: Vec<FileClass>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let text = without_pull_request(text.trim());
        let mut query = Self {
            words: Vec::new(),
            mentions: Vec::new(),
            whole: Some(mention(text)).filter(|whole| !whole.is_empty()),
            is_plain_word: text.chars().all(char::is_lowercase),
            asked: asked(text),
        };
        let words: Vec<_> = terms::words(text).collect();
        let is_stop = |word: &&str| has(STOP_WORDS, &word.to_lowercase());
        let only_stop_words = words.iter().all(is_stop);
        for word in words.iter().filter(|word| only_stop_words || !is_stop(word)) {
            query.read(word);
        }
        // A new version's number is nowhere yet, and goes where the old one is.
        if words.iter().any(|word| word.matches('.').count() == 2) {
            query.read("version");
        }
        let parts: Vec<_> = words.iter().flat_map(|word| terms::parts(word)).collect();
        for pair in parts.windows(2) {
            query.add(pair.join(" "), terms::stem(&pair.concat()), JOINED_WEIGHT, true);
        }
        let area: Vec<_> = terms::words(area(text)).flat_map(terms::of_word).collect();
        for word in query.words.iter_mut().filter(|word| word.weight > CHANGE_WEIGHT) {
            word.is_area = area.contains(&word.term);
        }
        if let [only] = words[..] {
            let term = terms::of_word(only).pop();
            for word in query.words.iter_mut().filter(|word| Some(&word.term) == term.as_ref()) {
                word.piece = Some(only.to_lowercase());
            }
        }
        let is_qualified = |piece: &&str| terms::words(piece).nth(1).is_some();
        for piece in text.split_whitespace().filter(is_qualified) {
            query.mention(mention(piece));
        }
        query
    }

    /// Whether a name has every word of the query.
    pub fn is_within(&self, name: &str) -> bool {
        let own: Vec<_> = terms::words(name).flat_map(terms::of_word).collect();
        let mut words = self.words.iter().filter(|word| !word.is_compound).peekable();
        words.peek().is_some() && words.all(|word| own.iter().any(|it| it.starts_with(&word.term)))
    }

    /// Whether the query is this name or path and nothing else.
    pub fn is_exactly(&self, name: &str) -> bool {
        self.whole.as_ref().is_some_and(|whole| *whole == name.to_lowercase())
    }

    pub(crate) fn asks_for(&self, class: FileClass) -> bool {
        self.asked.contains(&class)
    }

    pub(crate) fn simple_words(&self) -> usize {
        self.words.iter().filter(|word| !word.is_compound).count()
    }

    fn read(&mut self, word: &str) {
        let (lower, parts) = (word.to_lowercase(), terms::parts(word));
        for part in &parts {
            let term = terms::stem(part);
            let is_change = CHANGE_WORDS.split(' ').any(|word| terms::stem(word) == term);
            let is_weak = is_change || has(STOP_WORDS, part);
            self.add(part.clone(), term, if is_weak { CHANGE_WEIGHT } else { 1.0 }, false);
        }
        if parts.len() > 1 {
            self.add(word.to_owned(), terms::stem(&parts.concat()), 1.0, true);
            self.mention(lower);
        }
    }

    fn add(&mut self, shown: String, term: String, weight: f64, is_compound: bool) {
        let is_new = self.words.iter().all(|word| word.term != term);
        if term.len() > 1 && self.words.len() < MAX_WORDS && is_new {
            self.words.push(Word { shown, term, weight, is_compound, is_area: false, piece: None });
        }
    }

    fn mention(&mut self, name: String) {
        if self.mentions.len() < MAX_MENTIONS && !self.mentions.contains(&name) {
            self.mentions.push(name);
        }
    }
}

/// The `(#123)` that ends a commit's subject matches change logs, and no code.
fn without_pull_request(text: &str) -> &str {
    let split = text.strip_suffix(')').and_then(|text| text.rsplit_once(" (#"));
    split.filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(text, |(rest, _)| rest)
}

fn area(text: &str) -> &str {
    // `a::b` and `http://` have none.
    let label = text.split_once(':').filter(|(_, rest)| !rest.starts_with([':', '/']));
    let label = label.map_or("", |(label, _)| label);
    let scope = label.split_once('(').filter(|(kind, _)| !kind.contains(' '));
    scope.map_or(if label.len() <= MAX_AREA_BYTES { label } else { "" }, |(_, scope)| scope)
}

/// The kinds of file that the first clause names. "Fix this and add tests" is about source.
fn asked(text: &str) -> Vec<FileClass> {
    let words = terms::words(text.split(['&', '+']).next().unwrap_or(text)).map(str::to_lowercase);
    let words: Vec<_> = words.take_while(|word| !has("and with", word)).collect();
    let classes = [
        (TEST_WORDS, FileClass::Test),
        (DOC_WORDS, FileClass::Doc),
        (CONFIG_WORDS, FileClass::Config),
    ];
    let named = classes.into_iter().filter(|it| words.iter().any(|word| has(it.0, word)));
    named.map(|(_, class)| class).collect()
}

/// `` `Log::append()`, `` mentions `log.append`.
fn mention(piece: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let piece = piece.trim_start_matches(|c| !is_in_name(c) && c != '.');
    let piece = piece.strip_prefix("./").unwrap_or(piece).trim_end_matches(|c| !is_in_name(c));
    piece.to_lowercase().replace("::", ".").replace('#', ".")
}

fn has(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}
