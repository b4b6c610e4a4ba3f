//! Drafted comments, and the decisions that led to a run.

use gate_domain::{comments, decision::CommentInput};
use gate_schema::{CommentId, LineComment, ObjectId, Result, RunId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    catalogue::{Both, Call, NoInput, Reply},
    views::{ApprovalView, View},
};

/// How many of the runs that went before are looked at.
const MAX_EARLIER_RUNS: usize = 100;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Discussion {
    /// Oldest first. Give them as a decision's `comments`, and they cease to be drafts.
    pub drafts: Vec<DraftedComment>,
    /// On this run and those that it went on from, oldest first.
    pub decisions: Vec<ApprovalView>,
    /// The newest commit that was decided on, other than the run's own.
    pub last_reviewed: Option<ObjectId>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DraftedComment {
    pub id: CommentId,
    #[serde(flatten)]
    pub comment: LineComment,
    pub actor_id: String,
    pub created_at: Timestamp,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rewriting {
    /// The draft to rewrite.
    comment_id: Option<CommentId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct OfComment {
    comment_id: CommentId,
}

/// Small, since a reply is stored with its receipt.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct CommentReply {
    id: CommentId,
}

pub(super) fn get(call: &Call, _: NoInput) -> Result<Discussion> {
    call.view(|view| discussion(view, call.run()?))
}

pub(super) fn draft(
    call: &Call,
    Both(comment, Rewriting { comment_id }): Both<CommentInput, Rewriting>,
) -> Result<Reply<CommentReply>> {
    let id = comment_id.unwrap_or_else(|| CommentId(call.engine.world().new_id()));
    let place = (call.run()?, id);
    call.decide(
        |state, actor| comments::draft(state, actor, place, &comment),
        |_| Ok(CommentReply { id }),
    )
}

pub(super) fn discard(call: &Call, of: OfComment) -> Result<Reply<CommentReply>> {
    let (run, id) = (call.run()?, of.comment_id);
    call.decide(
        |state, actor| comments::discard(state, actor, run, id),
        |_| Ok(CommentReply { id }),
    )
}

fn discussion(view: View, run: RunId) -> Result<Discussion> {
    let (state, run) = (view.state, view.state.run(run)?);
    let (mut entries, mut next) = (Vec::new(), Some(run.id()));
    for _ in 0..=MAX_EARLIER_RUNS {
        let Some(id) = next else { break };
        entries.extend(state.decisions_on(id)?.into_iter().rev());
        next = state.run(id)?.started.follows;
    }
    let mut commits = entries.iter().filter_map(|entry| entry.event.head_sha);
    let drafts = comments::drafts_for(state, &run)?.into_iter().map(|draft| DraftedComment {
        id: draft.drafted.id,
        comment: draft.drafted.comment,
        actor_id: draft.actor_id,
        created_at: draft.time,
    });
    let last_reviewed = commits.find(|commit| *commit != run.head_sha);
    let decisions = entries.into_iter().rev().map(|entry| ApprovalView {
        stale: entry.event.run_id != Some(run.id()),
        ..view.approval(entry, None)
    });
    Ok(Discussion { drafts: drafts.collect(), decisions: decisions.collect(), last_reviewed })
}
