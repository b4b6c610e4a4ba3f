//! One step's review, put together.

use std::{panic, thread};

use gate_app::{
    changes::{ChangeList, Discussion},
    ops::review::{AttemptReview, StepReview},
    views::{NodeView, RunView},
};
use gate_schema::{NodeId, NodeStatus, Result, RunId, RunStatus};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, attempts, comments, decide, evidence, files, flags, notices, provider};
use crate::{
    Page, Reply, Visit, href,
    pages::scan,
    ui::{self, Icon},
};

const MAX_FILES: usize = 20_000;

/// What is on screen.
pub struct Review<'a> {
    pub visit: &'a Visit<'a>,
    pub step: &'a NodeView,
    /// The latest run of each attempt.
    pub attempts: &'a [AttemptReview],
    pub shown: &'a AttemptReview,
    pub run: &'a RunView,
    pub changes: ChangeList,
    pub discussion: Discussion,
    /// What the change does to MCP configs, as a notice.
    pub scan: Markup,
}

pub fn show(visit: &Visit) -> Result<Reply> {
    let (node, named) = (visit.parameter::<NodeId>("nodeId")?, visit.query_as::<RunId>("run"));
    let StepReview { step, attempts, earlier } = visit
        .call("step_review", json!({ "nodeId": node, "runId": named, "withoutDiff": true }))?;
    let likeliest = |attempt: &&AttemptReview| {
        let run = &attempt.run;
        (Some(run.id) != named, !has_passed(attempt), run.status != RunStatus::Review)
    };
    let status = ui::status(step.status);
    let (body, actions) = match earlier.as_ref().or(attempts.iter().min_by_key(likeliest)) {
        None => (not_run(&step), status),
        Some(shown) => {
            let run = &shown.run;
            // Each reads the whole change from git, so they go side by side.
            let (changes, scan) = thread::scope(|scope| {
                let scan = scope
                    .spawn(|| html! { @if !run.status.is_active() { (scan::notice(visit, run)) } });
                let changes = changes(visit, run);
                (changes, scan.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
            });
            let discussion = visit.call("comment_list", json!({ "runId": run.id }))?;
            let review = Review {
                visit,
                step: &step,
                attempts: &attempts,
                shown,
                run,
                changes: changes?,
                discussion,
                scan,
            };
            (review.body()?, html! { (status) (decide::buttons(&review)) })
        }
    };
    let page = Page::new(format!("{} {}", step.node.key, step.node.title), body);
    let queue = href::section(step.project_id, SECTION.name);
    Ok(page.under(SECTION.label, queue).actions(actions).full_width().into())
}

fn changes(visit: &Visit, run: &RunView) -> Result<ChangeList> {
    let range = json!({ "runId": run.id, "from": visit.query("from"), "limit": 1 });
    let list = visit.call("change_list", range)?;
    Ok(ChangeList {
        files: visit.engine().changed_files(run.project_id, &list, MAX_FILES)?,
        ..list
    })
}

fn not_run(step: &NodeView) -> Markup {
    let timeline = href::node(step.project_id, &step.node.id);
    ui::empty(
        SECTION.icon,
        "This step has not run yet",
        "Its diff and its checks will be here once an agent has worked on it.",
        html! { a.button.primary href=(timeline) { "Open it on the timeline" } },
    )
}

pub fn has_passed(attempt: &AttemptReview) -> bool {
    attempt.gates.iter().all(|view| !view.gate.gate.blocking || view.gate.status.is_satisfied())
}

impl Review<'_> {
    /// This page's address with some of its query changed, and its run named.
    pub fn href(&self, changes: &[(&str, &str)]) -> String {
        let run = self.run.id.to_string();
        self.visit.href_with(&[&[("run", run.as_str())], changes].concat())
    }

    pub fn is_latest(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.run.id == self.run.id)
    }

    /// Whether the diff is all of the run's change, and not a comparison with another commit.
    pub fn is_whole(&self) -> bool {
        self.changes.from == self.run.base_sha
    }

    /// The competing attempt that was approved in place of this one.
    pub fn winner(&self) -> Option<&RunView> {
        let has_lost = self.step.status.is_done() && !has_passed(self.shown);
        self.attempts.iter().find(|attempt| has_lost && has_passed(attempt)).map(|it| &it.run)
    }

    pub fn is_open(&self) -> bool {
        let is_settled = self.step.status == NodeStatus::Complete || self.winner().is_some();
        self.is_latest() && !self.run.status.is_active() && !is_settled
    }

    fn body(&self) -> Result<Markup> {
        let run = self.run;
        Ok(html! {
            div #review .review data-run=(run.id) data-step=(run.node_id) data-ended[!run.status.is_active()] {
                div.review-summary {
                    (self.facts())
                    (notices::render(self)?)
                    (attempts::render(self))
                    div.review-panels { (evidence::verified(self)) (evidence::claimed(self)) (flags::panel(self)) }
                    (comments::conversation(self))
                }
                (files::render(self))
                (comments::composer())
                (decide::dialogs(self))
            }
        })
    }

    fn facts(&self) -> Markup {
        let (run, description) = (self.run, &self.step.node.description);
        html! {
            @if !description.is_empty() {
                div.brief tabindex="0" { (ui::markdown(description)) }
            }
            div.about {
                span { (Icon::Commit) (ui::commit(run.head_sha)) " from " (ui::commit(run.base_sha)) }
                span.branch { (Icon::Branch) code { (run.branch) } (ui::copy_button(&run.branch, "the branch's name")) }
                span { (Icon::Spark) (provider(run)) }
                span { (Icon::Clock) (ui::elapsed(run.started_at, run.finished_at, self.visit.now)) }
                @if let Some(cost) = ui::cost(run.usage) { span { (cost) } }
                a href=(href::run(run.project_id, run.id)) { (Icon::Terminal) "Transcript" }
            }
        }
    }
}
