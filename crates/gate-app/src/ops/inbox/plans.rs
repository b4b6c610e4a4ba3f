//! Plans and drafts that wait for a decision, and plans that have drifted.

use gate_domain::planning;
use gate_git::Repository;
use gate_projection_planning::PlanStatus;
use gate_schema::{
    Result,
    events::{Drift, IssueKind, SourceType},
};

use super::{About, Conversion, Item, ItemKind, ItemSourceType};
use crate::{planning::Drifts, views::View};

pub(super) fn items(view: View, repository: Option<&Repository>) -> Result<Vec<Item>> {
    let (state, mut items) = (view.state, Vec::new());
    let plans = state.planning().plans(None, usize::MAX)?;
    let repository = repository.filter(|_| !plans.is_empty());
    let mut drifts = repository.and_then(|repository| Drifts::new(view.project, repository).ok());
    for plan in plans {
        let is_open = plan.status == PlanStatus::Proposed;
        if !(is_open || planning::is_in_force(state, &plan)?) {
            continue;
        }
        let staleness = drifts.as_mut().map(|drifts| drifts.of(&plan));
        let drifted = staleness.as_ref().filter(|staleness| staleness.status == Drift::Stale);
        if !is_open && drifted.is_none() {
            continue;
        }
        let summary = view.plan_summary(&plan)?;
        let source = match summary.source_type {
            SourceType::Feature => ItemSourceType::Feature,
            SourceType::Issue => ItemSourceType::Issue,
            SourceType::Milestone => ItemSourceType::Milestone,
        };
        let size = format!("Steps: {}. Risk: {}.", summary.step_count, summary.risk);
        let detail = drifted.map_or(&size, |staleness| &staleness.reason);
        let kind = if is_open { ItemKind::PlanProposed } else { ItemKind::PlanStale };
        let since = plan.accepted_at.unwrap_or(plan.created_at);
        let item =
            kind.item(plan.id(), &summary.title, detail, since, source.named(&summary.source_id));
        let convert =
            Conversion::new(&format!("Plan again: {}", summary.title), None, IssueKind::Task);
        let about = About {
            planning_request_id: Some(plan.id()),
            supersedes_id: summary.supersedes_id,
            staleness,
            convert: convert.filter(|_| !is_open),
            ..About::default()
        };
        items.push(Item { about, ..item });
    }
    if let Some(draft) =
        state.timeline().latest_draft()?.filter(|draft| draft.accepted_at.is_none())
    {
        let (id, goal) =
            (draft.proposed.draft_id, draft.proposed.goal.lines().next().unwrap_or_default());
        let detail = format!("A timeline, drafted by {}.", draft.proposed.provider_kind);
        let (goal, source) = (super::clip(goal, 500), ItemSourceType::Draft.named(id));
        items.push(ItemKind::DraftProposed.item(id, &goal, &detail, draft.created_at, source));
    }
    Ok(items)
}
