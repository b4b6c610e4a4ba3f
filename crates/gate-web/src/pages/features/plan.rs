//! One plan: what it changes, what it rests on, and the decision.

use gate_app::planning::{PlanStatus, PlanSummary, PlanView, Staleness};
use gate_schema::{
    NodeId, PlanId, Result,
    events::{Drift, SourceType},
};
use maud::{Markup, html};
use serde_json::json;

use super::{feature_href, outcome, plan_href, planner, plans};
use crate::{
    Page, Reply, Visit, href,
    pages::{issues, memory},
    ui::{
        self, Icon, Status, Tone,
        records::{left_out, rows},
    },
};

const LISTED_FILES: usize = 200;

pub fn show(visit: &Visit) -> Result<Reply> {
    let (project, id) = (visit.project()?, visit.parameter::<PlanId>("planId")?);
    let named = json!({ "planningRequestId": id });
    let plan: PlanView = visit.call("planning_get", named.clone())?;
    // A plan can still be read when its repository cannot.
    let staleness = visit.call::<Staleness>("planning_check_staleness", named.clone()).ok();
    let summary = &plan.summary;
    let siblings = plans::of_source(visit, summary.source_type, &summary.source_id)?;
    let is_open = summary.status == PlanStatus::Proposed;
    let obstacle = plan.changes.as_ref().and_then(|changes| changes.problem.as_ref());
    let tab = visit.query("tab").unwrap_or_default();
    let tabs =
        [("Steps", ""), ("Impact", "impact"), ("Context", "context"), ("Grounding", "grounding")]
            .map(|(label, name)| (label, visit.href_with(&[("tab", name)]), name == tab));
    let (title, text) = plan.goal.split_once('\n').unwrap_or((&plan.goal, ""));
    let body = html! {
        div.split {
            div.stack {
                h2.headline { (title) }
                @if !text.is_empty() { (ui::markdown(text)) }
                @if let Some(obstacle) = obstacle { (ui::problem(obstacle)) }
                (standing(summary, staleness.as_ref()))
                div.filters { (ui::tabs("Part of the plan", tabs)) }
                @match tab {
                    "impact" => (memory::impact(project.id, &plan.impact)),
                    "context" => (memory::capsule(&plan.context)),
                    "grounding" => (grounding(&plan, staleness.as_ref())),
                    _ => (outcome::render(visit, &plan)?),
                }
            }
            div #facts .stack.loose { (facts(visit, &plan, staleness.as_ref())) (lineage(visit, id, &siblings)) }
        }
        (ui::dialog("reground", "Reground the plan", planner::form(project, "planning_reground", &named, "Plan again", html! {
            p.muted { "The agent plans the same thing from the code as it is now. This plan is kept. Accepting the new one removes this one's steps that have not run and are not locked." }
        })))
        @if is_open {
            (ui::dialog("decline", "Decline the plan", html! {
                form.stack data-op="planning_decline" data-input=(named) {
                    (ui::field("Reason", "Optional. It is kept with the plan.", html! {
                        textarea name="reason" rows="3" maxlength="10000" autofocus {}
                    }))
                    div.form-actions { button.button.danger { "Decline the plan" } }
                }
            }))
        }
    };
    let actions = html! {
        @if summary.superseded_by_id.is_none() {
            button.button type="button" data-open="reground" aria-label="Reground" data-command="Reground the plan" {
                (Icon::Retry) span.wide-only { "Reground" }
            }
        }
        @if is_open {
            button.button type="button" data-open="decline" data-command="Decline the plan" { "Decline" }
            button.button.primary type="button" data-op="planning_accept" data-input=(named) disabled[obstacle.is_some()]
                data-done="Its steps are in the timeline" data-command="Accept the plan" { (Icon::Check) "Accept" }
        }
    };
    let page = Page::new("Plan", body).under("Plans", href::section(project.id, "plans"));
    Ok(page.actions(actions).styled_like("timeline").styled_like("memory").into())
}

/// What a reader must know before the plan itself.
fn standing(plan: &PlanSummary, staleness: Option<&Staleness>) -> Markup {
    let stale = staleness.filter(|staleness| staleness.status == Drift::Stale);
    html! {
        @if let Some(later) = plan.superseded_by_id {
            (ui::notice(Tone::Neutral, "This plan was regrounded.", html! {
                a.button.small href=(plan_href(plan.project_id, later)) { "Read the newer plan" }
            }))
        } @else if plan.status == PlanStatus::Declined {
            (ui::notice(Tone::Neutral, html! {
                p.keep-lines { b { "Declined. " } (plan.decline_reason.as_deref().unwrap_or_default()) }
            }, html! {}))
        } @else if let Some(stale) = stale {
            (ui::notice(Tone::Warning, &stale.reason, html! {
                button.button.small type="button" data-open="reground" { "Reground" }
            }))
        }
    }
}

fn facts(visit: &Visit, plan: &PlanView, staleness: Option<&Staleness>) -> Markup {
    let (summary, draft, project) = (&plan.summary, &plan.draft, plan.summary.project_id);
    let source = match summary.source_type {
        SourceType::Feature => feature_href(project, &summary.source_id),
        SourceType::Issue => issues::issue_href(project, &summary.source_id),
        SourceType::Milestone => href::node(project, &NodeId(summary.source_id.clone())),
    };
    let (tone, drift) = match staleness.map(|staleness| staleness.status) {
        Some(Drift::Current) => (Tone::Good, "Current"),
        Some(Drift::PossiblyStale) => (Tone::Neutral, "Possibly stale"),
        Some(Drift::Stale) => (Tone::Warning, "Stale"),
        None => (Tone::Neutral, "Unknown"),
    };
    html! {
        dl.facts {
            dt { "Status" } dd { (ui::status(summary.status)) }
            dt { "For" } dd { a href=(source) { (plans::source_name(summary)) } }
            dt { "Size" } dd { (ui::count(summary.step_count, "step")) }
            dt { "Impact" } dd { (memory::risk(summary.risk)) }
            dt { "Drift" } dd { (ui::badge(tone, drift)) }
            dt { "Made at" } dd { (ui::commit(plan.provenance.repository_sha)) }
            dt { "Context" } dd {
                a href=(memory::capsule_href(project, plan.context.id)) { (ui::count(plan.context.estimated_tokens, "token")) }
            }
            dt { "Agent" } dd {
                (ui::provider_name(&draft.provider_kind))
                @if let Some(model) = &draft.model { " (" (model) ")" }
                @if draft.repaired { ", at the second try" }
            }
            @if let Some(cost) = ui::cost(draft.usage) { dt { "Cost" } dd { (cost) } }
            dt { "Proposed" } dd { (ui::ago(summary.created_at, visit.now)) }
            @if let Some(time) = summary.accepted_at { dt { "Accepted" } dd { (ui::ago(time, visit.now)) } }
        }
    }
}

/// The plans that this one was regrounded from and into, oldest first.
fn lineage(visit: &Visit, id: PlanId, siblings: &[PlanSummary]) -> Markup {
    let find = |id: PlanId| siblings.iter().find(|plan| plan.id == id);
    let origin = |id| {
        let ancestors = std::iter::successors(find(id), |plan| find(plan.supersedes_id?));
        ancestors.take(siblings.len()).last().map(|plan| plan.id)
    };
    let own = origin(id);
    let line: Vec<_> = siblings.iter().rev().filter(|plan| origin(plan.id) == own).collect();
    html! {
        @if line.len() > 1 {
            div.stack.tight {
                h2.section-title { "Lineage" }
                div #lineage .card.rows.listing {
                    @for (index, plan) in line.iter().enumerate() {
                        a.item href=(plan_href(plan.project_id, plan.id)) aria-current=[(plan.id == id).then_some("true")] {
                            span.row aria-hidden="true" { (ui::status_icon(plan.status)) }
                            span.grow { (index + 1) ". " (Status::from(plan.status).label) }
                            span.count { (ui::ago(plan.created_at, visit.now)) }
                        }
                    }
                }
            }
        }
    }
}

fn grounding(plan: &PlanView, staleness: Option<&Staleness>) -> Markup {
    let (provenance, project) = (&plan.provenance, plan.summary.project_id);
    let changed = staleness.map_or(&[][..], |staleness| &staleness.changed_grounding_files);
    let mut files: Vec<_> = provenance.grounding_files.iter().collect();
    files.sort_by_key(|file| !changed.contains(file));
    let listed = files.iter().take(LISTED_FILES).map(|file| {
        html! {
            a.item href=(memory::node_href(project, file)) {
                span.muted { (Icon::File) } code.grow.truncate { (file) }
                @if changed.contains(file) { (ui::badge(Tone::Warning, "Changed since")) }
            }
        }
    });
    html! {
        dl.card.pad.facts {
            dt { "Planned at" } dd { (ui::commit(provenance.repository_sha)) }
            dt { "Memory was at" } dd { (ui::commit(provenance.memory_revision_sha)) }
            dt { "HEAD" } dd {
                @match staleness {
                    Some(now) => { (ui::commit(now.repository_sha)) ", where " (ui::count(now.changed_file_count, "file")) " changed" },
                    None => "The repository cannot be read.",
                }
            }
            @if let Some(now) = staleness { dt { "Drift" } dd { (now.reason) } }
        }
        (ui::card("Files that it rests on", html! { span.count { (files.len()) } }, html! {
            (rows(listed, "Memory found no file for this goal, so the plan cannot go stale."))
            (left_out(files.len(), LISTED_FILES))
        }))
    }
}
