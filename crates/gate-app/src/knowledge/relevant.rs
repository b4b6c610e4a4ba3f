//! The knowledge that Gate itself gives an agent, in a prompt or a capsule.

use std::path::Path;

use gate_domain::State;
use gate_recall::Query;
use gate_schema::{Result, events::MemoryKind};

use super::{
    recall::Search,
    views::{HitMarks, MemoryHit, clipped},
};

const MAX_MEMORIES: usize = 6;
const MAX_SENTENCES: usize = 12;
const REASON_CHARACTERS: usize = 400;

/// The project's own, since prompts and capsules are stored in its chain. States are left out, so
/// that the answer does not depend on the clock, and so is the model, which is not in the log.
pub(crate) fn to(goal: &str, state: State, root: Option<&Path>) -> Result<Vec<MemoryHit>> {
    let sentences =
        goal.lines().flat_map(|line| line.split(". ")).filter(|it| it.trim().contains(' '));
    let wordings = [goal].into_iter().chain(sentences.take(MAX_SENTENCES)).map(|text| {
        let mut query = Query::new(text);
        query.asks_why = true;
        query
    });
    let now = Default::default();
    let search =
        Search { wordings: wordings.collect(), now, as_of: None, memories: MAX_MEMORIES, docs: 0 };
    let found = search
        .memories_in(&[state.knowledge()], None, |memory| memory.claim.kind != MemoryKind::State)?;
    let hits = found.into_iter().map(|(_, mut memory, _)| {
        memory.claim.reason = memory.claim.reason.map(|reason| clipped(&reason, REASON_CHARACTERS));
        MemoryHit::of(memory, root, HitMarks::default())
    });
    Ok(hits.collect())
}
