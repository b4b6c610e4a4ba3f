//! Lists of plans: all of them, and those of one source.

use gate_app::{
    planning::{PlanStatus, PlanSummary},
    views,
};
use gate_schema::{Result, events::SourceType};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{plan_href, planner, tabs};
use crate::{
    Page, Reply, Visit, href,
    pages::memory,
    ui::{
        self, Icon, Shape, Status, Tone,
        records::{pager, rows},
    },
};

impl From<PlanStatus> for Status {
    fn from(status: PlanStatus) -> Self {
        let (label, tone, shape) = match status {
            PlanStatus::Proposed => ("Proposed", Tone::Accent, Shape::Dot),
            PlanStatus::Accepted => ("Accepted", Tone::Good, Shape::Tick),
            PlanStatus::Declined => ("Declined", Tone::Neutral, Shape::Cross),
            PlanStatus::Superseded => ("Superseded", Tone::Neutral, Shape::Slash),
        };
        Self { label, tone, shape }
    }
}

pub fn list(visit: &Visit) -> Result<Reply> {
    let project = visit.project_id()?;
    let plans: views::Page<PlanSummary> =
        visit.call("planning_list", json!({ "cursor": visit.query("cursor") }))?;
    let body = html! {
        div.stack {
            (tabs(project, "plans"))
            @if plans.items.is_empty() {
                (ui::empty(Icon::Spark, "No plans yet", "Plan a feature or an issue from its page, or expand a milestone.", html! {
                    div.row {
                        a.button href=(href::section(project, "features")) { "Features" }
                        a.button href=(href::section(project, "issues")) { "Issues" }
                    }
                }))
            } @else {
                div.card.rows.listing { @for plan in &plans.items { (row(visit, plan, true)) } }
            }
            (pager(visit, "cursor", plans.next_cursor.as_ref()))
        }
    };
    let actions = html! {
        a.button href=(href::section(project, "expand")) data-command="Expand a milestone" { (Icon::Milestone) "Expand a milestone" }
    };
    Ok(Page::new("Plans", body).actions(actions).into())
}

/// Among those of one source, a plan is told by its status and not by its title.
fn row(visit: &Visit, plan: &PlanSummary, among_others: bool) -> Markup {
    html! {
        a.item id={ "plan-" (plan.id) } href=(plan_href(plan.project_id, plan.id)) data-row {
            (ui::status_icon(plan.status))
            span.grow.truncate {
                @if among_others {
                    (plan.title) span.aside.wide-only { (source_name(plan)) }
                } @else {
                    (Status::from(plan.status).label)
                }
                @if plan.supersedes_id.is_some() { span.aside { "Regrounded" } }
            }
            span.wide-only { (memory::risk(plan.risk)) }
            span.count.nowrap { (ui::count(plan.step_count, "step")) }
            span.count { (ui::ago(plan.created_at, visit.now)) }
        }
    }
}

pub fn source_name(plan: &PlanSummary) -> String {
    match plan.source_type {
        SourceType::Feature => "Feature".to_owned(),
        SourceType::Issue => format!("Issue #{}", plan.source_id),
        SourceType::Milestone => "Milestone".to_owned(),
    }
}

/// Newest first.
pub fn of_source(visit: &Visit, source: SourceType, id: &str) -> Result<Vec<PlanSummary>> {
    let (mut plans, mut cursor) = (Vec::new(), None);
    loop {
        let page: views::Page<PlanSummary> =
            visit.call("planning_list", json!({ "cursor": cursor, "limit": 1000 }))?;
        let all = page.items.into_iter();
        plans.extend(all.filter(|plan| plan.source_type == source && plan.source_id == id));
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(plans);
        }
    }
}

/// A source's plans, and the form for another unless one is open or the source `has_ended`.
pub fn card(visit: &Visit, source: SourceType, id: &str, has_ended: bool) -> Result<Markup> {
    let (project, plans) = (visit.project()?, of_source(visit, source, id)?);
    let (operation, input): (_, Value) = match source {
        SourceType::Feature => ("feature_plan", json!({ "featureId": id })),
        SourceType::Issue => ("issue_plan", json!({ "issueId": id.parse::<u64>().ok() })),
        SourceType::Milestone => ("milestone_expand", json!({ "milestoneId": id })),
    };
    let open = plans.iter().find(|plan| plan.status == PlanStatus::Proposed);
    let decide = html! {
        @if let Some(open) = open { a.button.primary.small href=(plan_href(project.id, open.id)) { "Decide" } }
    };
    let none = match has_ended {
        true => "It was never planned.",
        false => {
            "The agent proposes steps from what Memory knows of the code. Nothing changes until you accept them."
        }
    };
    let label = if plans.is_empty() { "Plan" } else { "Plan more" };
    let body = html! {
        (rows(plans.iter().map(|plan| row(visit, plan, false)), none))
        @if open.is_none() && !has_ended {
            div.card-foot { (planner::form(project, operation, &input, label, html! {})) }
        }
    };
    Ok(ui::card("Plans", decide, body))
}
