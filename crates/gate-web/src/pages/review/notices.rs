//! What a reviewer must know before reading: a branch that moved, a newer run, an approval.

use gate_schema::{Error, NodeStatus, Result, RunStatus};
use maud::{Markup, html};

use super::{
    decide, href_of,
    step::{Review, has_passed},
};
use crate::{
    href,
    ui::{self, Tone},
};

pub fn render(review: &Review) -> Result<Markup> {
    let (run, shown) = (review.run, review.shown);
    let warn = |text: &str| ui::notice(Tone::Warning, text, html! {});
    Ok(html! {
        @if !review.is_latest() {
            (followed(review))
        } @else if let Some(winner) = review.winner() {
            (ui::notice(Tone::Neutral, "Another attempt was approved.", html! { a.button.small href=(href_of(winner)) { "See it" } }))
        } @else if run.status.is_active() {
            (ui::notice(Tone::Active, &run.summary, watch(review, run.id)))
        } @else {
            @if review.step.status.is_done() && has_passed(shown) { (approved(review)?) }
            (moved(review))
            @if review.step.status == NodeStatus::Rejected {
                (ui::notice(Tone::Warning, "Changes were requested, and no agent is at work on them yet.",
                    decide::go_on(review, "step_retry", "Send to the agent")))
            }
        }
        @for problem in run.error.iter().chain(&shown.worktree_problem) { (ui::problem(problem)) }
        (review.scan)
        @for warning in &run.warnings { (warn(&warning.message)) }
        @if let Some(edit) = review.step.node.agent_edit {
            (warn(&format!("An agent {edit} this step, and no person has accepted that yet.")))
        }
    })
}

fn watch(review: &Review, run: gate_schema::RunId) -> Markup {
    html! { a.button.small href=(href::run(review.run.project_id, run)) { "Watch it" } }
}

/// The page keeps to its commit, so that nobody approves what appeared while they were reading.
fn followed(review: &Review) -> Markup {
    let latest = review.attempts.iter().map(|attempt| &attempt.run);
    let next = latest.min_by_key(|run| run.branch != review.run.branch);
    let seen = review.run.head_sha;
    match next {
        None => html! {},
        Some(next) if next.status.is_active() => {
            let text = html! { "A newer run is under way. " (next.summary) " You are looking at " (ui::commit(seen)) "." };
            ui::notice(Tone::Active, text, watch(review, next.id))
        }
        Some(next) => ui::notice(
            Tone::Accent,
            html! {
                "You are looking at " (ui::commit(seen)) ". A newer run has "
                @if next.status == RunStatus::Review { "finished at " (ui::commit(next.head_sha)) "." }
                @else { "ended as " (next.status) "." }
            },
            html! {
                @if next.head_sha == seen || next.base_sha != review.run.base_sha {
                    a.button.small.primary href=(href_of(next)) { "Review the newer run" }
                } @else {
                    a.button.small.primary href={ (href_of(next)) "&from=" (seen) } { "Review what changed" }
                }
            },
        ),
    }
}

fn moved(review: &Review) -> Markup {
    let (run, tip) = (review.run, review.shown.gates.first().map(|gate| gate.current_head));
    let Some(tip) = tip.filter(|tip| run.status == RunStatus::Review && *tip != Some(run.head_sha))
    else {
        return html! {};
    };
    let is_done = review.step.status.is_done();
    let text = html! {
        @match tip {
            Some(tip) => { strong { "The branch has moved" } " to " (ui::commit(tip)) ". " },
            None => { strong { "The branch was deleted." } " " },
        }
        @if is_done { "The approval stands at " (ui::commit(run.head_sha)) " only." }
        @else { "This page shows " (ui::commit(run.head_sha)) ", which can no longer be approved." }
    };
    let recheck = html! { @if tip.is_some() && !is_done { (decide::go_on(review, "step_recheck", "Check the new commit")) } };
    ui::notice(Tone::Warning, text, recheck)
}

/// The commands name the commit, since the branch may move on to work that nobody approved.
fn approved(review: &Review) -> Result<Markup> {
    let (project, run) = (review.visit.project()?, review.run);
    let (base, commit) = (&project.base_branch, run.head_sha);
    if review.step.status == NodeStatus::Complete {
        return Ok(ui::notice(
            Tone::Good,
            html! { code { (base) } " holds this work." },
            html! { a.button.small href=(href::why(project.id, commit)) { "Its provenance" } },
        ));
    }
    let switch = shlex::try_join(["git", "switch", base]).map_err(Error::internal)?;
    let text = html! {
        p { strong { "Approved at " (ui::commit(commit)) "." } " Gate never merges. Take the commit in " code { (project.repo_path) } ":" }
        (ui::command(&format!("{switch} && git merge {commit}")))
        p.muted { "Or as one commit of your own:" }
        (ui::command(&format!("{switch} && git merge --squash {commit} && git commit")))
    };
    let queue = href::section(project.id, "review");
    Ok(ui::notice(Tone::Good, text, html! { a.button.small href=(queue) { "Back to the queue" } }))
}
