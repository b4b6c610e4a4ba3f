//! The timeline, as a graph or a list, and its drafts.

mod changes;
pub mod draft;
mod edit;
mod inspector;
mod lanes;
mod layout;
mod list;
mod plan;
pub mod progress;
mod standing;

use gate_app::views::{StatusView, TimelineView};
use gate_schema::{NodeId, NodeStatus, Result};
use maud::{Markup, html};
use serde_json::json;

use self::plan::Plan;
use crate::{
    Page, Place, Reply, Route, Section, Visit, href,
    ui::{self, Icon, Tone},
};

pub const SECTION: Section = Section {
    name: "timeline",
    label: "Timeline",
    icon: Icon::Timeline,
    key: 't',
    place: Place::Work,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/timeline", render: show },
        Route { path: "/projects/{projectId}/drafting", render: progress::show },
        Route { path: "/projects/{projectId}/drafts", render: draft::index },
        Route { path: "/projects/{projectId}/drafts/{draftId}", render: draft::show },
    ],
};

fn show(visit: &Visit) -> Result<Reply> {
    let status: StatusView = visit.call("project_status", json!({}))?;
    let graph: TimelineView = visit.call("timeline_get", json!({}))?;
    let plan = Plan::live(visit, &graph, &status);
    if graph.nodes.is_empty() {
        let body = html! { div.narrow.stack { (notices(&plan, &status)?) (first_goal(&plan)) } };
        return Ok(Page::new(SECTION.label, body).into());
    }
    let selected = visit.query("node").and_then(|id| plan.node(&NodeId(id.to_owned())));
    let is_list = visit.query("view") == Some("list");
    let body = html! {
        div.timeline {
            div.board.stack {
                (notices(&plan, &status)?)
                (toolbar(visit, &status, is_list))
                @if is_list { (list::render(&plan)) } @else { (lanes::render(&plan)) }
            }
            @if let Some(node) = selected { (inspector::render(&plan, node)) }
        }
        (ui::dialog("draft", "Draft from a goal", draft::form(&status.project)))
        (edit::add_dialogs(&plan, selected))
    };
    let actions = html! {
        a.button.quiet.wide-only href=(href::section(status.project.id, "drafts")) data-command="Go to Drafts" { "Drafts" }
        button.button type="button" data-open="draft" data-key="d" aria-label="Draft from a goal" {
            (Icon::Spark) span.wide-only { "Draft from a goal" }
        }
        @if status.steps.iter().any(standing::is_ready) {
            button.button.primary type="button" data-op="start_next" { (Icon::Play) "Start next" }
        }
    };
    Ok(Page::new(SECTION.label, body).actions(actions).full_width().into())
}

fn first_goal(plan: &Plan) -> Markup {
    let text = "Say what you want. The agent reads the repository and proposes milestones, steps and \
                gates. Nothing starts until you accept them.";
    html! {
        div.first-goal {
            (ui::empty(Icon::Spark, "What should get done?", text, html! {}))
            @if let Ok(project) = plan.visit.project() { div.card.pad { (draft::form(project)) } }
            p.muted { "Or " button.link type="button" data-open="add-milestone" { "plan it by hand" } "." }
        }
        (edit::add_dialogs(plan, None))
    }
}

/// What waits for a person, above the plan.
fn notices(plan: &Plan, status: &StatusView) -> Result<Markup> {
    let project = status.project.id;
    Ok(html! {
        (progress::notices(plan.visit)?)
        @if !status.project.policy_confirmed {
            (ui::notice(Tone::Warning, "This project was imported. Nothing starts until you confirm its policy.", html! {
                a.button.small href=(href::section(project, "settings")) { "Read the policy" }
            }))
        }
        @if let Some(draft) = status.proposed_draft {
            (ui::notice(Tone::Accent, "A draft waits for your decision.", html! {
                a.button.small href=(href::draft(project, draft)) { "See what it changes" }
            }))
        }
        @if let edited @ 1.. = plan.agent_edits() {
            (ui::notice(Tone::Warning, format!("An agent added or changed {} since you last accepted the timeline.", ui::count(edited, "item")), html! {
                button.button.small type="button" data-op="timeline_accept_edits" data-done="Accepted"
                    data-input=(json!({ "ifVersion": plan.graph.version })) { "Accept all" }
            }))
        }
    })
}

fn toolbar(visit: &Visit, status: &StatusView, is_list: bool) -> Markup {
    let view = |name| {
        visit.href_with(&[
            ("view", name),
            ("status", ""),
            ("q", ""),
            ("milestone", ""),
            ("from", ""),
        ])
    };
    let having =
        |wanted| status.steps.iter().filter(|it| standing::shown_status(it) == wanted).count();
    let tallies = NodeStatus::ALL.iter().map(|each| (*each, having(*each))).filter(|it| it.1 > 0);
    html! {
        div.toolbar {
            (ui::tabs("View", [("Graph", view(""), !is_list), ("List", view("list"), is_list)]))
            div.tallies.grow {
                @for (each, count) in tallies {
                    @let is_chosen = is_list && visit.query("status") == Some(each.as_str());
                    a data-swap aria-current=[is_chosen.then_some("true")]
                        href=(visit.href_with(&[("view", "list"), ("from", ""), ("status", if is_chosen { "" } else { each.as_str() })])) {
                        span.row aria-hidden="true" { (ui::status_icon(each)) }
                        (ui::number(count as u64)) " " (ui::Status::from(each).label.to_lowercase())
                    }
                }
            }
            div.row {
                button.button.quiet.small type="button" data-open="add-step" data-key="a"
                    aria-label="Add a step" { (Icon::Plus) "Step" }
                button.button.quiet.small type="button" data-open="add-milestone"
                    aria-label="Add a milestone" data-command="Add a milestone" { (Icon::Plus) "Milestone" }
            }
        }
    }
}
