//! A question, as the things that it asks about.

use crate::{
    terms::{is_stop_word, joined, stem, words},
    thesaurus,
};

/// The rest of a longer text is left out.
const MAX_CONCEPTS: usize = 48;
/// What a synonym counts for, beside the word itself.
const SYNONYM: f32 = 0.7;
/// What a word counts for that questions use whatever they are about.
const VAGUE: f32 = 0.3;

#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) concepts: Vec<Concept>,
    /// The number of its words, stop words too.
    pub(crate) length: usize,
    /// Whether it asks for a reason.
    pub asks_why: bool,
}

/// One word of the question.
#[derive(Clone, Debug)]
pub(crate) struct Concept {
    pub weight: f32,
    /// The terms that stand for it, each with what it counts for. Its own is first.
    pub terms: Vec<(String, f32)>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        Self::read(text, true)
    }

    /// With no synonyms.
    pub fn literal(text: &str) -> Self {
        Self::read(text, false)
    }

    fn read(text: &str, widen: bool) -> Self {
        let (words, mut concepts) = (words(text), Vec::<Concept>::new());
        for (at, word) in words.iter().enumerate() {
            // `log in` may be written `login`, and `retryBudget` is sought whole as well.
            let pairs =
                [at.checked_sub(1).map(|before| &words[before..=at]), words.get(at..at + 2)];
            let whole = (word.parts.len() > 1).then(|| &words[at..=at]);
            let phrases: Vec<_> = pairs.into_iter().chain([whole]).flatten().map(joined).collect();
            for part in word.parts.iter().filter(|part| !is_stop_word(part)) {
                let own = stem(part);
                if concepts.iter().all(|known| known.terms[0].0 != own) {
                    concepts.push(Concept::new(own, &phrases, widen));
                }
            }
            if concepts.len() >= MAX_CONCEPTS {
                break;
            }
        }
        let asks_why = words.iter().flat_map(|word| &word.parts).any(|part| {
            ["why", "reason", "rationale", "decide", "decided", "decision"].contains(&part.as_str())
        });
        Self { concepts, length: words.len(), asks_why }
    }
}

impl Concept {
    fn new(own: String, phrases: &[String], widen: bool) -> Self {
        let weight = if thesaurus::is_vague(&own) { VAGUE } else { 1.0 };
        let exact: Vec<_> = [&own].into_iter().chain(phrases).collect();
        let synonyms = exact.iter().filter(|_| widen).flat_map(|term| thesaurus::synonyms(term));
        let mut terms: Vec<(String, f32)> = Vec::new();
        for (term, worth) in
            exact.iter().map(|&term| (term, 1.0)).chain(synonyms.map(|term| (term, SYNONYM)))
        {
            if terms.iter().all(|(known, _)| known != term) {
                terms.push((term.clone(), worth));
            }
        }
        Self { weight, terms }
    }
}
