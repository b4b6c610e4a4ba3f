//! Features, and the plans for features, issues and milestones.

mod feature;
mod outcome;
mod plan;
mod planner;
mod plans;

use std::fmt::Display;

use gate_app::views::{self, FeatureView};
use gate_schema::{ProjectId, Result, events::FeatureStatus};
use maud::{Markup, html};
use serde_json::json;

pub use self::{feature::moves, plans::card as plans_card};
use crate::{
    Page, Place, Reply, Route, Section, Visit, href,
    ui::{self, Icon, Shape, Status, Tone, records::pager},
};

pub const SECTION: Section = Section {
    name: "features",
    label: "Features",
    icon: Icon::Feature,
    key: 'f',
    place: Place::Plan,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/features", render: list },
        Route { path: "/projects/{projectId}/features/{featureId}", render: feature::show },
        Route { path: "/projects/{projectId}/plans", render: plans::list },
        Route { path: "/projects/{projectId}/plans/{planId}", render: plan::show },
        Route { path: "/projects/{projectId}/expand", render: planner::expand },
    ],
};

const PAGE_ROWS: usize = 200;

/// What is under way comes first.
const GROUPS: [FeatureStatus; 8] = {
    use FeatureStatus::*;
    [Review, InProgress, Blocked, Approved, Planning, Idea, Complete, Cancelled]
};

impl From<FeatureStatus> for Status {
    fn from(status: FeatureStatus) -> Self {
        let (label, tone, shape) = match status {
            FeatureStatus::Idea => ("Idea", Tone::Neutral, Shape::Dashed),
            FeatureStatus::Planning => ("Planning", Tone::Active, Shape::Empty),
            FeatureStatus::Approved => ("Approved", Tone::Good, Shape::Tick),
            FeatureStatus::InProgress => ("In progress", Tone::Active, Shape::Dot),
            FeatureStatus::Blocked => ("Blocked", Tone::Warning, Shape::Bar),
            FeatureStatus::Review => ("In review", Tone::Accent, Shape::Dot),
            FeatureStatus::Complete => ("Complete", Tone::Good, Shape::Filled),
            FeatureStatus::Cancelled => ("Cancelled", Tone::Neutral, Shape::Slash),
        };
        Self { label, tone, shape }
    }
}

pub fn plan_href(project: ProjectId, plan: impl Display) -> String {
    format!("/projects/{project}/plans/{plan}")
}

fn feature_href(project: ProjectId, feature: impl Display) -> String {
    format!("/projects/{project}/features/{feature}")
}

fn tabs(project: ProjectId, current: &str) -> Markup {
    let tab = |(label, name)| (label, href::section(project, name), name == current);
    let tabs = ui::tabs("View", [("Features", "features"), ("Plans", "plans")].map(tab));
    html! { div.filters { (tabs) } }
}

fn list(visit: &Visit) -> Result<Reply> {
    let project = visit.project_id()?;
    let asked = json!({ "cursor": visit.query("cursor"), "limit": PAGE_ROWS });
    let mut features: views::Page<FeatureView> = visit.call("feature_list", asked)?;
    features.items.sort_by_key(|feature| GROUPS.iter().position(|each| *each == feature.status));
    let body = html! {
        div.stack {
            (tabs(project, "features"))
            @if features.items.is_empty() {
                (ui::empty(SECTION.icon, "No features yet", "Say what you want and why. An agent plans it from the code, and you decide whether its steps join the timeline.", html! {
                    button.button.primary type="button" data-open="new-feature" { (Icon::Plus) "Add a feature" }
                }))
            } @else {
                div.card.rows.listing {
                    @for group in features.items.chunk_by(|a, b| a.status == b.status) {
                        @let status = group[0].status;
                        h2.item.heading id={ "group-" (status) } {
                            (Status::from(status).label) " " span.count { (group.len()) }
                        }
                        @for feature in group { (row(visit, feature)) }
                    }
                }
            }
            (pager(visit, "cursor", features.next_cursor.as_ref()))
        }
        (ui::dialog("new-feature", "New feature", form(project)))
    };
    let actions = html! {
        button.button.primary type="button" data-open="new-feature" data-key="c" { (Icon::Plus) "New feature" }
    };
    Ok(Page::new(SECTION.label, body).actions(actions).into())
}

fn row(visit: &Visit, feature: &FeatureView) -> Markup {
    html! {
        a.item id={ "feature-" (feature.id) } href=(feature_href(feature.project_id, feature.id)) data-row {
            (ui::status_icon(feature.status))
            span.grow.truncate {
                (feature.title)
                span.aside.wide-only { (feature.intent.lines().next().unwrap_or_default()) }
            }
            span.count { (ui::ago(feature.updated_at, visit.now)) }
        }
    }
}

fn form(project: ProjectId) -> Markup {
    html! {
        form.stack data-op="feature_create" data-then=(feature_href(project, "{id}")) {
            (ui::field("Title", "", html! { input name="title" required maxlength="500" autofocus data-draft="feature.title"; }))
            (ui::field("Intent", "What it should do, and why. Plans are made from this.", html! {
                textarea name="intent" rows="6" required maxlength="20000" data-draft="feature.intent" {}
            }))
            div.form-actions { button.button.primary { "Add the feature" } }
        }
    }
}
