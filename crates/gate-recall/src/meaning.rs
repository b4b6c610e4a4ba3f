//! How well an entry fits a question, once a model has said how near their meanings are.
//!
//! The figures suit all-MiniLM-L6-v2, and were chosen on the tuning files of benches/knowledge.

/// What having every word of the question adds to the cosine.
const WORDS_WORTH: f32 = 0.15;
/// The fit that answers a question of the usual length.
const BAR: f32 = 0.475;
/// A longer question has more that its answer does not say, and a shorter one is near its whole
/// topic. So the bar falls by this much as a question's length doubles, from half to twice the usual.
const BAR_PER_DOUBLING: f32 = 0.1;
const USUAL_WORDS: f32 = 8.0;
/// Most entries that are this near a question do answer it.
const SURE: f32 = 0.55;
/// About the cosine of two texts on different subjects.
const UNRELATED: f32 = 0.1;
/// With none of the question's words, an entry that is further off is never shown.
const LEAST_COSINE: f32 = 0.25;
/// Stands in for an entry that has no vector yet, so that its words can rank it among the others.
const PRESUMED_COSINE: f32 = 0.4;

/// Those of a wording with the entries of one index, by their numbers. None for one with no vector.
pub type Cosines<'a> = &'a [Option<f32>];

#[derive(Clone, Copy)]
pub(crate) struct Fit(f32);

impl Fit {
    /// `share` is how much of the question the entry's words cover.
    pub fn of(cosine: Option<f32>, share: f32) -> Self {
        Self(cosine.unwrap_or(PRESUMED_COSINE) + WORDS_WORTH * share.min(1.0))
    }

    /// `length` is the question's, in words.
    pub fn answers(self, length: usize) -> bool {
        let doublings = (length as f32 / USUAL_WORDS).log2().clamp(-1.0, 1.0);
        self.0 >= BAR - BAR_PER_DOUBLING * doublings
    }

    pub fn is_sure(self) -> bool {
        self.0 >= SURE
    }

    /// Zero for what is unrelated, so that factors and shares of it mean something.
    pub fn score(self) -> f32 {
        (self.0 - UNRELATED).max(0.0)
    }
}

/// The numbers of the entries that meaning alone could bring up, in no order.
pub(crate) fn nearest(cosines: Cosines, limit: usize) -> impl Iterator<Item = u64> {
    let known = cosines.iter().zip(0..).filter_map(|(cosine, entry)| Some(((*cosine)?, entry)));
    let mut near: Vec<(f32, u64)> = known.filter(|(cosine, _)| *cosine >= LEAST_COSINE).collect();
    if near.len() > limit {
        near.select_nth_unstable_by(limit, |a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        near.truncate(limit);
    }
    near.into_iter().map(|(_, entry)| entry)
}
