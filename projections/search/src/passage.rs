//! Finds where the words of a query stand close together.

/// BM25's `k1`: how slowly the repeats of a word stop counting.
const SATURATION: f64 = 1.2;

/// One occurrence of a word of the query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    /// A line, or a place in an outline.
    pub position: u32,
    pub word: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Passage {
    pub score: f64,
    pub lines: (u32, u32),
}

/// From 0 to 1. `length` is relative to the usual, and counts as far as `emphasis` says.
pub fn saturate(count: f64, length: f64, emphasis: f64) -> f64 {
    count / (count + SATURATION * (1.0 - emphasis + emphasis * length))
}

/// The first of the best runs of up to `height` lines. `marks` ascend.
pub fn best(marks: &[Mark], weights: &[f64], height: u32) -> Option<Passage> {
    let worth = |count: u32| saturate(count.into(), 1.0, 0.0);
    let mut counts = vec![0; weights.len()];
    let (mut first, mut score, mut best) = (0, 0.0, None::<Passage>);
    for mark in marks {
        score += weights[mark.word] * (worth(counts[mark.word] + 1) - worth(counts[mark.word]));
        counts[mark.word] += 1;
        while mark.position - marks[first].position >= height {
            let word = marks[first].word;
            score -= weights[word] * (worth(counts[word]) - worth(counts[word] - 1));
            counts[word] -= 1;
            first += 1;
        }
        // The margin keeps rounding from preferring a later equal.
        if best.is_none_or(|best| score > best.score + 1e-9) {
            best = Some(Passage { score, lines: (marks[first].position, mark.position) });
        }
    }
    best
}

/// The marks from `first` to `last`.
pub fn between(marks: &[Mark], first: u32, last: u32) -> &[Mark] {
    let from = &marks[marks.partition_point(|mark| mark.position < first)..];
    &from[..from.partition_point(|mark| mark.position <= last)]
}
