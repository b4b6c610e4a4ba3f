//! BM25 over several indexes, joined with meaning where that is known, and the rule for when to say nothing.

use rustc_hash::FxHashMap;

use crate::{
    Cosines, Index, Posting, Query,
    meaning::{self, Fit},
};

const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.4;
/// Rarity is judged as if there were at least so many entries, since a few say little about it.
const NOMINAL_ENTRIES: f32 = 200.0;
/// A question is never held to more than this much of its words' weight, however long it is.
const MAX_DEMAND: f32 = 24.0;
/// An entry answers a question if it covers this share of it,
const AMPLE_SHARE: f32 = 0.65;
/// or the lesser share with several words that are together this strong: about two rare ones.
const LEAST_SHARE: f32 = 0.3;
const LEAST_STRENGTH: f32 = 8.5;
const WEAK_BELOW: f32 = 0.5;
/// Of the best hit's score, below which a hit is dropped.
const MIN_SHARE: f32 = 0.55;
/// How many entries that the caller accepts are ranked with its adjustments.
const RERANKED: usize = 40;
/// How many entries the caller is offered at most.
const MAX_OFFERED: usize = 2000;
/// The constant of reciprocal rank fusion.
const FUSION: f32 = 10.0;

/// How many postings one wording may read. Rare terms go first, and a common one gives its newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Full = 60_000,
    /// Enough to find a near copy, which has the rare terms too.
    Near = 3_000,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// A position among the indexes that were searched.
    pub index: usize,
    pub entry: u64,
}

#[derive(Debug)]
pub struct Hit<T> {
    pub found: T,
    /// It may only be on the same subject.
    pub weak: bool,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    score: f32,
    /// The score that it would have in a store of the nominal size, at most.
    strength: f32,
    /// The weight of the question's words that it has.
    covered: f32,
    /// How many of those are not vague.
    words: f32,
}

struct Verdict {
    score: f32,
    answers: bool,
    weak: bool,
    /// It is shown however far it is behind the best.
    stays: bool,
}

struct Ranked<T> {
    place: Place,
    score: f32,
    hit: Hit<T>,
}

/// The best entries for any of the wordings, best first. There may be none.
///
/// `load` gives an entry with a factor for its score, or None to pass over it.
pub fn recall<T, E>(
    indexes: &[&dyn Index<E>],
    wordings: &[Query],
    reach: Reach,
    limit: usize,
    load: impl FnMut(Place) -> Result<Option<(T, f32)>, E>,
) -> Result<Vec<Hit<T>>, E> {
    recall_by_meaning(indexes, wordings, &[], reach, limit, load)
}

/// `cosines` has a list for each wording, of one for each index, or is empty.
pub fn recall_by_meaning<T, E>(
    indexes: &[&dyn Index<E>],
    wordings: &[Query],
    cosines: &[Vec<Cosines>],
    reach: Reach,
    limit: usize,
    mut load: impl FnMut(Place) -> Result<Option<(T, f32)>, E>,
) -> Result<Vec<Hit<T>>, E> {
    let mut fused: Vec<Ranked<T>> = Vec::new();
    for (at, query) in wordings.iter().enumerate() {
        let ranked = rank(indexes, query, cosines.get(at).map_or(&[], |it| it), reach, &mut load)?;
        for (rank, next) in ranked.into_iter().enumerate() {
            let score = 1.0 / (FUSION + rank as f32);
            match fused.iter_mut().find(|known| known.place == next.place) {
                Some(known) => {
                    known.score += score;
                    known.hit.weak &= next.hit.weak;
                }
                None => fused.push(Ranked { score, ..next }),
            }
        }
    }
    fused.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(fused.into_iter().take(limit).map(|ranked| ranked.hit).collect())
}

fn rank<T, E>(
    indexes: &[&dyn Index<E>],
    query: &Query,
    cosines: &[Cosines],
    reach: Reach,
    load: &mut impl FnMut(Place) -> Result<Option<(T, f32)>, E>,
) -> Result<Vec<Ranked<T>>, E> {
    let (mut tallies, demand) = tally(indexes, query, reach)?;
    for (index, cosines) in cosines.iter().enumerate() {
        for entry in meaning::nearest(cosines, MAX_OFFERED) {
            tallies.entry(Place { index, entry }).or_default();
        }
    }
    let judge = |(place, tally): (Place, Tally)| {
        let verdict = match cosines.get(place.index) {
            Some(cosines) => {
                let cosine = cosines.get(place.entry as usize).copied().flatten();
                tally.by_meaning(demand, cosine, query.length)
            }
            None => tally.by_words(demand, reach),
        };
        verdict.map(|verdict| (place, verdict))
    };
    let mut fitting: Vec<_> = tallies.into_iter().filter_map(judge).collect();
    if !fitting.iter().any(|(_, verdict)| verdict.answers) {
        return Ok(Vec::new());
    }
    // Of two that score alike the newer is first, so that results repeat.
    let order = |a: &(Place, Verdict), b: &(Place, Verdict)| {
        b.1.score.total_cmp(&a.1.score).then((b.0.entry, a.0.index).cmp(&(a.0.entry, b.0.index)))
    };
    if fitting.len() > MAX_OFFERED {
        fitting.select_nth_unstable_by(MAX_OFFERED, order);
        fitting.truncate(MAX_OFFERED);
    }
    fitting.sort_unstable_by(order);
    let (mut ranked, mut is_answered) = (Vec::new(), false);
    for (place, verdict) in fitting {
        let Some((found, factor)) = load(place)? else { continue };
        is_answered |= verdict.answers;
        let hit = Hit { found, weak: verdict.weak };
        ranked.push((Ranked { place, score: verdict.score * factor, hit }, verdict.stays));
        if ranked.len() == RERANKED {
            break;
        }
    }
    ranked.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
    let least = ranked.first().map_or(0.0, |best| best.0.score * MIN_SHARE);
    // The others are shown only beside one that answers.
    ranked.retain(|(each, stays)| is_answered && (each.score >= least || *stays));
    Ok(ranked.into_iter().map(|(each, _)| each).collect())
}

impl Tally {
    /// None if the entry is not worth showing even beside one that answers.
    fn by_words(&self, demand: f32, reach: Reach) -> Option<Verdict> {
        let is_strong = self.words >= 2.0 && self.strength >= LEAST_STRENGTH;
        let floor = if is_strong { LEAST_SHARE } else { AMPLE_SHARE };
        let answers = reach == Reach::Near || self.covered >= floor * demand;
        let fits = answers || self.words >= 1.0 && self.covered >= LEAST_SHARE * demand;
        let weak = self.covered < WEAK_BELOW * demand;
        fits.then_some(Verdict { score: self.score, answers, weak, stays: false })
    }

    fn by_meaning(&self, demand: f32, cosine: Option<f32>, length: usize) -> Option<Verdict> {
        let share = self.covered / demand.max(f32::MIN_POSITIVE);
        // A model knows little of a project's own names, so the words can answer without it.
        let (fit, stays) = (Fit::of(cosine, share), share >= AMPLE_SHARE);
        let (answers, weak) = match cosine {
            Some(_) => (stays || fit.answers(length), !stays && !fit.is_sure()),
            None => self.by_words(demand, Reach::Full).map(|it| (it.answers, it.weak))?,
        };
        Some(Verdict { score: fit.score(), answers, weak, stays })
    }
}

/// What each entry has of the question, and the weight of the whole question.
fn tally<E>(
    indexes: &[&dyn Index<E>],
    query: &Query,
    reach: Reach,
) -> Result<(FxHashMap<Place, Tally>, f32), E> {
    let (mut entries, mut length) = (0.0, 0.0);
    for index in indexes {
        let size = index.size()?;
        entries += size.entries as f32;
        length += size.length as f32;
    }
    let mean_length = (length / entries.max(1.0)).max(1.0);
    let rarity = |frequency: f32| (1.0 + entries.max(NOMINAL_ENTRIES) / (frequency + 0.5)).ln();
    // A word that nothing has must not weigh more as the store grows.
    let most_rare = (1.0 + NOMINAL_ENTRIES / 1.5).ln();

    let mut counted = Vec::new();
    for concept in &query.concepts {
        let mut frequencies = Vec::new();
        for (term, _) in &concept.terms {
            let each = indexes.iter().map(|index| index.frequency(term));
            frequencies.push(each.sum::<Result<u64, E>>()?);
        }
        counted.push((concept, frequencies));
    }
    let allowance = allowance(counted.iter().flat_map(|(_, each)| each).copied().collect(), reach);

    let (mut tallies, mut demand) = (FxHashMap::<Place, Tally>::default(), 0.0);
    let has_telling_word = query.concepts.iter().any(|concept| concept.weight >= 1.0);
    let mut best = FxHashMap::<Place, Tally>::default();
    for (concept, frequencies) in counted {
        let own_rarity = rarity(frequencies[0] as f32);
        // A vague word helps to rank, and is demanded only of a question that has no other.
        let is_demanded = concept.weight >= 1.0 || !has_telling_word;
        let weight = if is_demanded { own_rarity.min(most_rare) } else { 0.0 };
        demand += weight;
        for ((term, worth), frequency) in concept.terms.iter().zip(frequencies) {
            // A synonym is worth no more than the word, and less if it is the commoner.
            let rarity = match *worth < 1.0 {
                true => rarity(frequency as f32).min(own_rarity),
                false => rarity(frequency as f32),
            };
            let covered = worth * weight.min(rarity);
            for (index, held) in indexes.iter().enumerate().filter(|_| frequency > 0) {
                for posting in held.postings(term, allowance)? {
                    let score = concept.weight * worth * rarity * saturated(posting, mean_length);
                    let known = best.entry(Place { index, entry: posting.entry }).or_default();
                    known.score = known.score.max(score);
                    known.strength = known.strength.max(score * (most_rare / rarity).min(1.0));
                    known.covered = known.covered.max(covered);
                }
            }
        }
        for (place, found) in best.drain() {
            let tally = tallies.entry(place).or_default();
            tally.score += found.score;
            tally.strength += found.strength;
            tally.covered += found.covered;
            tally.words += concept.weight.floor();
        }
    }
    Ok((tallies, demand.min(MAX_DEMAND)))
}

/// The most postings that any one term may give, so that all of them stay within reach.
fn allowance(mut frequencies: Vec<u64>, reach: Reach) -> usize {
    frequencies.sort_unstable();
    let mut left = reach as u64;
    for (sharers, frequency) in (1..=frequencies.len() as u64).rev().zip(frequencies) {
        if frequency > left / sharers {
            return (left / sharers) as usize;
        }
        left -= frequency;
    }
    reach as usize
}

fn saturated(posting: Posting, mean_length: f32) -> f32 {
    let occurrences = f32::from(posting.weight) / Posting::UNIT;
    let norm = 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * f32::from(posting.length) / mean_length;
    occurrences * (SATURATION + 1.0) / (occurrences + SATURATION * norm)
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;
    use crate::{Entry, Field, HeldIndex};

    const CLAIMS: &[&str] = &[
        "Sessions are stored in Redis.",
        "Uploads are resized by the retryBudget worker.",
        "PgBouncer runs in transaction mode.",
        "Drop a column in two releases.",
    ];

    fn found(wordings: &[&str]) -> Vec<u64> {
        let index: HeldIndex =
            CLAIMS.iter().map(|text| Entry::of([(Field::Text, *text)])).collect();
        let wordings: Vec<_> = wordings.iter().map(|text| Query::new(text)).collect();
        let load = |place: Place| Ok::<_, Infallible>(Some((place.entry, 1.0)));
        let Ok(hits) = recall(&[&&index], &wordings, Reach::Full, 5, load);
        hits.into_iter().map(|hit| hit.found).collect()
    }

    /// Each with whether it is weak.
    fn meant(question: &str, cosines: [Option<f32>; 4]) -> Vec<(u64, bool)> {
        let index: HeldIndex =
            CLAIMS.iter().map(|text| Entry::of([(Field::Text, *text)])).collect();
        let load = |place: Place| Ok::<_, Infallible>(Some((place.entry, 1.0)));
        let (wordings, cosines) = ([Query::new(question)], [vec![&cosines[..]]]);
        let Ok(hits) = recall_by_meaning(&[&&index], &wordings, &cosines, Reach::Full, 5, load);
        hits.into_iter().map(|hit| (hit.found, hit.weak)).collect()
    }

    #[test]
    fn meaning_answers_with_no_shared_word_unless_it_is_only_near_the_subject() {
        let question = "How do people stay signed in between visits?";
        assert_eq!(meant(question, [0.6, 0.3, 0.45, 0.0].map(Some)), [(0, false), (2, true)]);
        assert_eq!(meant(question, [0.44, 0.3, 0.45, 0.0].map(Some)), []);
    }

    #[test]
    fn a_name_is_found_whatever_the_model_makes_of_it() {
        assert_eq!(meant("pgbouncer", [0.9, 0.0, 0.05, 0.0].map(Some)), [(0, false), (2, false)]);
    }

    #[test]
    fn an_entry_with_no_vector_is_judged_by_its_words() {
        let cosines = [None, Some(0.3), None, None];
        assert_eq!(meant("Where do we keep a session?", cosines), [(0, false)]);
        assert_eq!(meant("Is there a dark mode?", cosines), []);
    }

    #[test]
    fn other_words_and_other_spellings_of_a_name_are_found() {
        assert_eq!(found(&["Where do we keep a session?"]), [0]);
        assert_eq!(found(&["retry_budget"]), [1]);
        assert_eq!(found(&["What approach did we decide to use for sessions?"]), [0]);
        assert_eq!(found(&["How do I remove a field?"]), [3]);
    }

    #[test]
    fn one_shared_word_is_not_an_answer() {
        assert_eq!(found(&["Is there a dark mode?"]), [0; 0]);
        assert_eq!(found(&["what is it?"]), [0; 0]);
    }

    #[test]
    fn what_several_wordings_find_comes_first() {
        assert_eq!(found(&["pgbouncer", "redis", "sessions"]), [0, 2]);
    }

    #[test]
    fn rare_terms_are_read_whole_and_common_ones_share_the_rest() {
        assert_eq!(allowance(vec![40_000, 1000, 50_000], Reach::Near), 1000);
        assert_eq!(allowance(vec![40_000, 2, 50_000], Reach::Near), 1499);
        assert!(allowance(vec![5, 7], Reach::Near) >= 7);
    }
}
