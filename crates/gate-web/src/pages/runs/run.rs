//! One run: what it did, what it used, and how to go on from it.

use gate_app::{
    ops::watching::TranscriptTail,
    views::{RunView, StatusView, StepStatus},
};
use gate_schema::{Error, NodeId, NodeStatus, Result, RunId, RunStatus};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, reason, transcript};
use crate::{
    Page, Reply, Visit, href,
    ui::{self, Icon, Tone, records::stat},
};

/// Goes to a step's newest run.
pub fn latest(visit: &Visit) -> Result<Reply> {
    let (project, id) = (visit.project_id()?, visit.parameter("nodeId")?);
    // They are in the order of the log, which holds even if the clock was set back.
    let newest = step(visit, &id)?.runs.pop();
    Ok(Reply::Redirect(
        newest.map_or_else(|| href::node(project, &id), |run| href::run(project, run.id)),
    ))
}

fn step(visit: &Visit, id: &NodeId) -> Result<StepStatus> {
    let steps = visit.call::<StatusView>("project_status", json!({}))?.steps;
    steps.into_iter().find(|it| it.step.node.id == *id).ok_or_else(|| Error::not_found("step", id))
}

pub fn show(visit: &Visit) -> Result<Reply> {
    let (project, id) = (visit.project_id()?, visit.parameter::<RunId>("runId")?);
    let before = visit.query_as::<u64>("before");
    let tail: TranscriptTail =
        visit.call("run_transcript_tail", json!({ "runId": id, "before": before }))?;
    let (run, is_active) = (&tail.run, tail.run.status.is_active());
    if run.project_id != project {
        return Ok(Reply::Redirect(href::run(run.project_id, id)));
    }
    let step = (!is_active).then(|| step(visit, &run.node_id)).transpose()?;
    let is_current = |step: &&StepStatus| step.runs.iter().any(|each| each.id == id);
    let current = step.as_ref().filter(is_current);
    let body = html! {
        div.run data-active[is_active && before.is_none()] {
            div.run-main.stack {
                @if let Some(earlier) = tail.earlier {
                    (ui::notice(Tone::Neutral, "This transcript is long, so it is shown a part at a time.", html! {
                        a.button.small href=(visit.href_with(&[("before", &earlier.to_string())])) { "Earlier output" }
                    }))
                }
                (transcript::render(&tail.pieces, is_active))
                @if before.is_some() {
                    a.button href=(visit.request.path) { "Go to the end" }
                } @else {
                    (outcome(run))
                    @if let Some(step) = current { (follow_up(run, step)) }
                    @else if !is_active {
                        (ui::notice(Tone::Accent, "This step has a later run.", html! {
                            a.button.small href=(latest_href(run)) { "Go to it" }
                        }))
                    }
                }
            }
            aside.run-facts.stack aria-label="About this run" { (facts(visit, run)) }
        }
    };
    let page = Page::new(format!("{} {}", run.node_key, run.node_title), body)
        .under(SECTION.label, href::section(project, SECTION.name))
        .actions(actions(run, current))
        .full_width();
    Ok(if is_active { page.follows_output() } else { page }.into())
}

fn latest_href(run: &RunView) -> String {
    format!("/projects/{}/steps/{}/run", run.project_id, href::encode(&run.node_id))
}

/// `step` is given if this is its latest run, and has ended.
fn actions(run: &RunView, step: Option<&StepStatus>) -> Markup {
    let then = format!("/projects/{}/runs/{{id}}", run.project_id);
    let resume = |label: &str| {
        html! {
            button.button type="button" data-op="step_retry" data-then=(then) data-command="Start over"
                data-input=(json!({ "nodeId": run.node_id, "fresh": true }))
                data-confirm="A new run begins in a new worktree, with none of this one's work. Its branch stays." {
                "Start over"
            }
            button.button.primary type="button" data-op="step_retry" data-then=(then) data-command=(label)
                data-input=(json!({ "nodeId": run.node_id, "runId": run.id })) { (Icon::Retry) (label) }
        }
    };
    html! {
        @match (run.status, step.map(|it| it.step.status)) {
            (RunStatus::Starting | RunStatus::Running, _) => {
                button.button.danger type="button" data-op="step_cancel" data-command="Cancel the run"
                    data-input=(json!({ "runId": run.id }))
                    data-confirm="The agent is stopped. Its worktree stays, so the run can be resumed." {
                    (Icon::Stop) "Cancel the run"
                }
            },
            (_, None) => {},
            (RunStatus::Review, Some(NodeStatus::Rejected)) => (resume("Follow up")),
            (RunStatus::Review, _) => {
                a.button.primary href=(href::review(run.project_id, &run.node_id)) data-key="o" { (Icon::Review) "Review" }
            },
            (_, Some(NodeStatus::Approved | NodeStatus::Complete)) => {},
            (_, Some(_)) => (resume("Retry")),
        }
    }
}

fn outcome(run: &RunView) -> Markup {
    html! {
        @for warning in &run.warnings { (ui::notice(Tone::Warning, &warning.message, html! {})) }
        @match &run.error {
            Some(problem) => (ui::problem(problem)),
            None => p #outcome .row { (ui::status_icon(run.status)) (run.summary) },
        }
    }
}

fn follow_up(run: &RunView, step: &StepStatus) -> Markup {
    let verdict = json!({
        "nodeId": run.node_id, "runId": run.id, "headSha": run.head_sha,
        "decision": "rejected", "followUp": true,
    });
    html! {
        @if !step.failed_checks.is_empty() {
            (ui::notice(Tone::Bad, format!("Check failed: {}.", step.failed_checks.join(", ")), html! {}))
        }
        @if run.status == RunStatus::Review && step.step.status == NodeStatus::Review {
            form #follow-up .card.pad.stack.tight data-op="step_decide" data-input=(verdict) data-then=(latest_href(run)) {
                (ui::field("Ask for a follow-up", "", html! {
                    textarea name="note" rows="3" required maxlength="10000" data-draft={ "follow-up." (run.id) }
                        placeholder="What should the agent do differently?" {}
                }))
                div.form-actions {
                    span.field-help.grow { "This requests changes. The agent goes on in the same worktree." }
                    button.button { "Send to the agent" }
                }
            }
        }
    }
}

fn facts(visit: &Visit, run: &RunView) -> Markup {
    let (project, usage) = (run.project_id, run.usage);
    let or_dash = |text: Option<String>| html! { (text.as_deref().unwrap_or("–")) };
    html! {
        div.card.run-stats {
            (stat(ui::elapsed(run.started_at, run.finished_at, visit.now), "Time"))
            (stat(or_dash(ui::cost(usage)), "Cost"))
            (stat(or_dash((usage.tokens() > 0).then(|| ui::number(usage.tokens()))), "Tokens"))
        }
        dl.facts {
            dt { "Status" } dd { (ui::status(run.status)) }
            dt { "Step" } dd { a href=(href::node(project, &run.node_id)) { (run.node_key) } }
            dt { "Agent" }
            dd { (ui::provider_name(&run.provider_kind)) @if let Some(model) = &run.model { span.muted { " " (model) } } }
            dt { "Started" } dd { (ui::ago(run.started_at, visit.now)) }
            @if let Some(earlier) = run.follows {
                dt { "Reason" } dd { (reason(run.reason)) " of " a href=(href::run(project, earlier)) { "the run before" } }
            }
            @if usage.tokens() > 0 {
                dt { "Input" } dd { (ui::number(usage.input_tokens)) span.muted { " (" (ui::number(usage.cached_tokens)) " cached)" } }
                dt { "Output" } dd { (ui::number(usage.output_tokens)) }
            }
            @if let Some(size) = run.change {
                dt { "Change" } dd { (ui::count(size.files, "file")) " " (ui::change(size)) }
            }
            dt { "Commit" }
            dd { (ui::commit(run.base_sha)) @if run.head_sha != run.base_sha { " → " (ui::commit(run.head_sha)) } }
            dt { "Branch" } dd.row { code.truncate title=(run.branch) { (run.branch) } (ui::copy_button(&run.branch, "the branch")) }
            @if let Some(pull) = &run.pull_request {
                dt { "Pull request" } dd { a href=(href::section(run.project_id, "git/pulls")) { "#" (pull.number) " " (pull.title) } }
            }
            dt { "Worktree" }
            @if run.worktree_removed { dd { "Removed" } } @else {
                @let path = run.worktree_path.to_string();
                dd.row { code.truncate title=(path) { (path) } (ui::copy_button(&path, "the worktree's path")) }
            }
            @if let Some(confinement) = run.confinement {
                dt { "Sandbox" }
                dd { @if confinement.files { "Confined by Landlock" } @else { (ui::badge(Tone::Warning, "Unconfined")) } }
            }
        }
    }
}
