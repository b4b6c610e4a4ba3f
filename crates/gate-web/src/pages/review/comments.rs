//! Line comments: drafts, those that were sent, and the form that writes one.

use gate_app::{
    changes::{ChangedFile, Discussion, Side},
    views::ApprovalView,
};
use gate_schema::{Actor, BytePath, CommentId, Decision, LineComment, ObjectId, RunId};
use maud::{Markup, html};
use serde_json::json;

use super::{code, files, step::Review};
use crate::ui::{self, Icon, Tone};

#[derive(Hash)]
pub struct Comment<'a> {
    /// None once a decision has carried it.
    pub draft: Option<CommentId>,
    pub path: &'a BytePath,
    pub line: u32,
    pub commit: ObjectId,
    pub body: &'a str,
    actor_id: &'a str,
}

/// Those that were sent come first.
pub fn on_file<'a>(discussion: &'a Discussion, file: &ChangedFile) -> Vec<Comment<'a>> {
    let sent = discussion.decisions.iter().flat_map(|decided| {
        decided.comments.iter().map(|comment| Comment::new(None, comment, &decided.actor_id))
    });
    let drafts =
        discussion.drafts.iter().map(|it| Comment::new(Some(it.id), &it.comment, &it.actor_id));
    let change = &file.change;
    let is_here =
        |it: &Comment| *it.path == change.path || Some(it.path) == change.renamed_from.as_ref();
    sent.chain(drafts).filter(is_here).collect()
}

impl<'a> Comment<'a> {
    fn new(draft: Option<CommentId>, comment: &'a LineComment, actor_id: &'a str) -> Self {
        let LineComment { path, line, commit, body } = comment;
        Self { draft, path, line: *line, commit: *commit, body, actor_id }
    }

    /// None if it was written at a commit that is not on screen.
    pub fn side(&self, from: ObjectId, to: ObjectId) -> Option<Side> {
        (self.commit == to).then_some(Side::New).or((self.commit == from).then_some(Side::Old))
    }

    /// With no side, it is shown above the diff and says where it was written.
    pub fn card(&self, run: RunId, side: Option<Side>) -> Markup {
        let place = side.map(|side| line_name(side, self.line));
        html! {
            div.comment data-comment=[self.draft] data-place=[place] {
                div.row {
                    strong { (Actor::name_in(self.actor_id)) }
                    @if self.draft.is_some() { (ui::badge(Tone::Accent, "Pending")) } @else { (ui::badge(Tone::Neutral, "Sent")) }
                    span.grow.muted { @if side.is_none() { "on line " (self.line) " at " (ui::commit(self.commit)) } }
                    @if let Some(id) = self.draft {
                        @if side.is_some() { button.button.quiet.small type="button" data-edit { "Edit" } }
                        (discard(run, id))
                    }
                }
                p.keep-lines { (self.body) }
            }
        }
    }
}

/// As addresses and the script know a line: `L7` on the left, `R12` on the right.
pub fn line_name(side: Side, line: u32) -> String {
    format!("{}{line}", if side == Side::Old { 'L' } else { 'R' })
}

fn discard(run: RunId, id: CommentId) -> Markup {
    html! {
        button.button.quiet.small type="button" data-op="comment_discard"
            data-input=(json!({ "runId": run, "commentId": id })) { "Discard" }
    }
}

/// The script copies it under a line.
pub fn composer() -> Markup {
    html! {
        template #composer data-keep {
            form.comment.stack.tight data-op="comment_draft" {
                textarea name="body" rows="3" required maxlength="10000" placeholder="What should change here?" {}
                div.form-actions {
                    span.grow.muted.small.wide-only { "Sent with your decision." }
                    button.button.small type="button" data-cancel { "Cancel" }
                    button.button.small.primary { "Add comment" }
                }
            }
        }
    }
}

/// A comment in a list, with a link to its line if that is on screen.
pub fn item(review: &Review, comment: &LineComment, actions: Markup) -> Markup {
    let place = format!("{}:{}", code::name(&comment.path), comment.line);
    html! {
        li {
            div.row {
                @match files::href_of_line(review, comment) {
                    Some(href) => a.link.mono.truncate href=(href) data-close { (place) },
                    None => span.mono.truncate { (place) span.muted { " at " (comment.commit.short()) } },
                }
                (actions)
            }
            p.keep-lines { (comment.body) }
        }
    }
}

/// The drafts, and every decision so far. Newest first.
pub fn conversation(review: &Review) -> Markup {
    let drafts = &review.discussion.drafts;
    // One press decides all of a step's gates, and its first decision has the comments.
    let presses =
        review.discussion.decisions.chunk_by(|one, next| one.created_at == next.created_at);
    let presses: Vec<_> = presses.rev().collect();
    html! {
        @if !drafts.is_empty() || !presses.is_empty() {
            section #conversation .card aria-label="Conversation" { div.rows {
                @if !drafts.is_empty() {
                    details #pending .round {
                        summary.item { (Icon::ChevronRight) (ui::badge(Tone::Accent, "Pending")) (ui::count(drafts.len(), "comment")) " not yet sent" }
                        ul.comments { @for it in drafts { (item(review, &it.comment, discard(review.run.id, it.id))) } }
                    }
                }
                @for press in &presses { (round(review, press)) }
            } }
        }
    }
}

fn round(review: &Review, press: &[ApprovalView]) -> Markup {
    let first = &press[0];
    let (tone, verdict) = match press.iter().map(|each| each.decision).max() {
        Some(Decision::Rejected) => (Tone::Warning, "Changes requested"),
        Some(Decision::Waived) => (Tone::Warning, "Waived"),
        Some(Decision::Approved) | None => (Tone::Good, "Approved"),
    };
    html! {
        details id={ "decision-" (first.id) } .round {
            summary.item {
                (Icon::ChevronRight) (ui::badge(tone, verdict)) strong.wide-only { (Actor::name_in(&first.actor_id)) }
                span.grow.truncate { (first.note) }
                @if !first.comments.is_empty() { span.muted.wide-only { (ui::count(first.comments.len(), "comment")) } }
                span.muted { (ui::ago(first.created_at, review.visit.now)) }
            }
            ul.comments {
                li {
                    p.keep-lines { (first.note) }
                    p.muted { "By " (Actor::name_in(&first.actor_id)) ", at " code { (format!("{:.10}", first.head_sha)) } ". Proof: " (first.proof) "." }
                }
                @for comment in &first.comments { (item(review, comment, html! {})) }
            }
        }
    }
}
