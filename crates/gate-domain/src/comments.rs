//! Drafting line comments.

use gate_projection_comments::{Comments, Draft};
use gate_projection_review::Entry;
use gate_projection_runs::Run;
use gate_schema::{
    Actor, CommentId, Error, ErrorCode, Event, LineComment, Result, RunId,
    events::{CommentDiscarded, CommentDrafted, GateDecided},
};

use crate::{State, decision::CommentInput, require_reviewer};

/// As many as one decision can carry.
pub const MAX_DRAFTS: usize = 200;

impl<'a> State<'a> {
    pub fn comments(self) -> Comments<'a> {
        Comments(self.0)
    }

    /// Every decision on a run, oldest first.
    pub fn decisions_on(self, run: RunId) -> Result<Vec<Entry<GateDecided>>> {
        let mut entries = Vec::new();
        for sequence in self.comments().decisions(run)? {
            entries.extend(self.review().decisions(Some(sequence + 1), 1)?);
        }
        Ok(entries)
    }
}

/// Drafts a comment, or rewrites the draft with this id. Any run will do, even one that has just
/// been followed by another, so that what a person typed is never refused for being late.
pub fn draft(
    state: State,
    actor: &Actor,
    (run, id): (RunId, CommentId),
    input: &CommentInput,
) -> Result<Vec<Event>> {
    require_reviewer(actor, "draft a comment")?;
    let run = state.run(run)?;
    let drafts = state.comments().drafts(&run.started.node_id)?;
    if drafts.len() >= MAX_DRAFTS && drafts.iter().all(|draft| draft.drafted.id != id) {
        let message = format!("This step has {MAX_DRAFTS} drafted comments, which is the limit.");
        return Err(Error::new(ErrorCode::LimitReached, message)
            .hint("Send them with a decision, or discard some."));
    }
    let comment = LineComment {
        path: (&*input.path).into(),
        line: input.line.get() as u32,
        commit: input.commit.unwrap_or(run.head_sha),
        body: input.body.to_string(),
    };
    Ok(vec![CommentDrafted { id, run_id: run.id(), node_id: run.started.node_id, comment }.into()])
}

pub fn discard(state: State, actor: &Actor, run: RunId, id: CommentId) -> Result<Vec<Event>> {
    require_reviewer(actor, "discard a comment")?;
    let node_id = state.run(run)?.started.node_id;
    if state.comments().drafts(&node_id)?.iter().all(|draft| draft.drafted.id != id) {
        return Err(Error::not_found("drafted comment", id).hint("It was sent or discarded."));
    }
    Ok(vec![CommentDiscarded { id, node_id }.into()])
}

/// The step's drafts, without those written on an attempt that competes with this run.
pub fn drafts_for(state: State, run: &Run) -> Result<Vec<Draft>> {
    let step = &run.started.node_id;
    let mut rivals = state.runs().current(step)?;
    rivals.retain(|other| other.origin != run.origin);
    let mut drafts = Vec::new();
    for draft in state.comments().drafts(step)? {
        let origin = state.run(draft.drafted.run_id)?.origin;
        drafts.extend(rivals.iter().all(|rival| rival.origin != origin).then_some(draft));
    }
    Ok(drafts)
}
