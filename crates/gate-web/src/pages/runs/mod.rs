//! The list of runs, and each run with its transcript.

mod run;
pub mod transcript;

use gate_app::views::{self, RunView};
use gate_schema::{Result, RunReason};
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Page, Place, Reply, Route, Section, Visit, href,
    ui::{self, Icon, Tone},
};

pub const SECTION: Section = Section {
    name: "runs",
    label: "Runs",
    icon: Icon::Terminal,
    key: 'u',
    place: Place::Work,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/runs", render: list },
        Route { path: "/projects/{projectId}/runs/{runId}", render: run::show },
        Route { path: "/projects/{projectId}/steps/{nodeId}/run", render: run::latest },
    ],
};

fn list(visit: &Visit) -> Result<Reply> {
    let cursor = visit.query("cursor");
    let runs: views::Page<RunView> = visit.call("run_list", json!({ "cursor": cursor }))?;
    let older = runs.next_cursor.map(|cursor| json!(cursor));
    let timeline = href::section(visit.project_id()?, "timeline");
    let body = html! {
        @if runs.items.is_empty() {
            (ui::empty(SECTION.icon, "No runs yet", "Start a step on the timeline. Its agent's work shows here as it happens.", html! {
                a.button.primary href=(timeline) { "Go to the timeline" }
            }))
        } @else {
            div.stack {
                div.card {
                    table.table.runs {
                        thead { tr {
                            th { "Step" } th.wide-only { "Agent" } th.wide-only { "Outcome" }
                            th.number.wide-only { "Cost" } th.number.wide-only { "Time" } th.number { "Started" }
                        } }
                        tbody { @for run in &runs.items { (row(visit, run)) } }
                    }
                }
                div.form-actions {
                    @if cursor.is_some() { a.button href=(visit.request.path) { "Newest" } }
                    @if let Some(older) = older.as_ref().and_then(|it| it.as_str()) {
                        a.button href=(visit.href_with(&[("cursor", older)])) { "Older" }
                    }
                }
            }
        }
    };
    Ok(Page::new(SECTION.label, body).into())
}

fn row(visit: &Visit, run: &RunView) -> Markup {
    html! {
        tr id={ "run-" (run.id) } {
            td.step {
                a.row href=(href::run(run.project_id, run.id)) {
                    (ui::status_icon(run.status)) span.key { (run.node_key) }
                    span.truncate { (run.node_title) }
                    @if run.reason != RunReason::Start { (ui::badge(Tone::Neutral, reason(run.reason))) }
                }
            }
            td.wide-only.muted.agent { (ui::provider_name(&run.provider_kind)) }
            td.wide-only.muted.outcome.truncate title=(run.summary) {
                @match run.change.filter(|size| size.files > 0 && run.error.is_none()) {
                    Some(size) => { (ui::count(size.files, "file")) " " (ui::change(size)) },
                    None => (run.summary),
                }
            }
            td.number.wide-only { (ui::cost(run.usage).unwrap_or_default()) }
            td.number.wide-only { (ui::elapsed(run.started_at, run.finished_at, visit.now)) }
            td.number.muted { (ui::ago(run.started_at, visit.now)) }
        }
    }
}

fn reason(reason: RunReason) -> &'static str {
    match reason {
        RunReason::Start => "First run",
        RunReason::FollowUp => "Follow-up",
        RunReason::Repair => "Repair",
        RunReason::Retry => "Retry",
        RunReason::Recheck => "Recheck",
    }
}
