//! Ranks the symbols of one file.

use crate::{
    Declaration, Query, Reason, SymbolHit,
    matches::Matches,
    passage::{self, Mark, saturate},
    rank::NEAR_LINES,
};

const MAX_SYMBOLS: usize = 20;
const USUAL_LINES: f64 = 30.0;
const NAME_WEIGHT: f64 = 0.8;
const MENTION_WEIGHT: f64 = 3.0;

pub struct Scorer<'a> {
    pub query: &'a Query,
    pub matches: &'a Matches<'a>,
    pub weights: &'a [f64],
}

impl Scorer<'_> {
    /// `names` are marks in the outline, and `text` in the file.
    pub fn rank(&self, outline: Vec<Declaration>, names: &[Mark], text: &[Mark]) -> Vec<SymbolHit> {
        let mut counts = vec![0_u32; self.weights.len()];
        let mut scored = Vec::new();
        for (place, symbol) in (1..).zip(outline) {
            let name = passage::between(names, place, place);
            let body = passage::between(text, symbol.first_line, symbol.last_line);
            let is_exact = self.query.whole.as_ref().is_some_and(|whole| is_named(&symbol, whole));
            if body.is_empty() && name.is_empty() && !is_exact {
                continue;
            }
            counts.fill(0);
            body.iter().for_each(|mark| counts[mark.word] += 1);
            let length =
                f64::from(symbol.last_line.saturating_sub(symbol.first_line)) / USUAL_LINES;
            let mut score = 0.0;
            for (word, (&count, weight)) in counts.iter().zip(self.weights).enumerate() {
                let in_name = if has(name, word) { NAME_WEIGHT } else { 0.0 };
                score += weight * (in_name + saturate(count.into(), length, 0.6));
            }
            score /= self.matches.scale();
            if is_exact || self.query.mentions.iter().any(|it| is_named(&symbol, it)) {
                score += MENTION_WEIGHT;
            }
            scored.push((is_exact, score, symbol, name, body));
        }
        scored.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        scored.truncate(MAX_SYMBOLS);
        let hit = |(is_exact, score, declaration, name, body): (_, _, Declaration, _, _)| {
            let named = is_exact || self.query.mentions.iter().any(|it| is_named(&declaration, it));
            let reasons = [
                named.then(|| Reason::Named(declaration.qualified_name())),
                self.matches.shown(|word| has(name, word)).map(Reason::InName),
                self.matches.shown(|word| has(body, word) && !has(name, word)).map(Reason::InText),
            ];
            SymbolHit {
                score,
                is_exact,
                name_share: self.share(name),
                reasons: reasons.into_iter().flatten().collect(),
                lines: passage::best(body, self.weights, NEAR_LINES).map(|best| best.lines),
                declaration,
            }
        };
        scored.into_iter().map(hit).collect()
    }

    fn share(&self, name: &[Mark]) -> f64 {
        let words = self.matches.words.iter().enumerate();
        let held = words.filter(|(word, found)| !found.word.is_compound && has(name, *word));
        held.count() as f64 / self.query.simple_words().max(1) as f64
    }
}

fn has(marks: &[Mark], word: usize) -> bool {
    marks.iter().any(|mark| mark.word == word)
}

/// `mention` is in lower case.
fn is_named(symbol: &Declaration, mention: &str) -> bool {
    let is = |name: &str, lower: &str| name.chars().flat_map(char::to_lowercase).eq(lower.chars());
    is(&symbol.name, mention)
        || symbol.parent.as_ref().zip(mention.rsplit_once('.')).is_some_and(
            |(own_parent, (parent, name))| is(&symbol.name, name) && is(own_parent, parent),
        )
}
