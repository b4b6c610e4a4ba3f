//! Plans for features, issues and milestones, grounded in Memory.

mod drift;
mod propose;
mod views;

use gate_domain::planning::{self, Source};
use gate_schema::{NodeId, PlanId, Result, Text, events::SourceType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use drift::Drifts;
pub use drift::Staleness;
pub use gate_projection_planning::PlanStatus;
pub use views::{PlanChanges, PlanNode, PlanProvenance, PlanSummary, PlanView};

use crate::{
    catalogue::{Access, Both, Call, Method, Operation, Reply},
    ops::{features::OfFeature, issues::OfIssue},
    views::{Cursor, Page, Paging},
};
use propose::{Choices, propose};

pub(crate) fn operations() -> Vec<Operation> {
    let proposing = |operation: Operation, path| {
        operation.slow().tool_for(Access::Agent).route(Method::Post, path, 201)
    };
    vec![
        proposing(
            Operation::write(
                "feature_plan",
                "Have the provider plan a feature from what Memory knows. It can take minutes, and a person accepts the plan.",
                plan_feature,
            ),
            "/projects/{projectId}/features/{featureId}/plan",
        ),
        proposing(
            Operation::write("issue_plan", "As feature_plan, for an issue.", plan_issue),
            "/projects/{projectId}/issues/{issueId}/plan",
        ),
        proposing(
            Operation::write(
                "milestone_expand",
                "As feature_plan, for more steps in a milestone.",
                expand,
            ),
            "/projects/{projectId}/timeline/nodes/{milestoneId}/expansions",
        ),
        proposing(
            Operation::write(
                "planning_reground",
                "Plan the same thing again from the code as it is now. The old plan is kept.",
                reground,
            ),
            "/projects/{projectId}/planning/{planningRequestId}/reground",
        ),
        Operation::read("planning_list", "List the plans in brief, newest first.", list)
            .tool_for(Access::Run)
            .route(Method::Get, "/projects/{projectId}/planning", 200)
            .data_is("items"),
        Operation::read("feature_plans", "Read a feature's plans, newest first.", of_feature)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/features/{featureId}/plans", 200)
            .data_is("items"),
        Operation::read(
            "planning_get",
            "Read a plan, with its capsule, its impact and what accepting it would change.",
            get,
        )
        .tool_for(Access::Run)
        .route(Method::Get, "/projects/{projectId}/planning/{planningRequestId}", 200),
        Operation::read(
            "planning_check_staleness",
            "Say whether the files that a plan rests on have changed since.",
            staleness,
        )
        .tool_for(Access::Run)
        .route(
            Method::Get,
            "/projects/{projectId}/planning/{planningRequestId}/staleness",
            200,
        ),
        Operation::write("planning_accept", "Add a plan's steps to the timeline.", accept).route(
            Method::Post,
            "/projects/{projectId}/planning/{planningRequestId}/accept",
            200,
        ),
        Operation::write(
            "planning_decline",
            "Turn a plan down. It is kept, and its source can be planned again.",
            decline,
        )
        .route(
            Method::Post,
            "/projects/{projectId}/planning/{planningRequestId}/decline",
            200,
        ),
    ]
}

fn plan_feature(
    call: &Call,
    Both(of, choices): Both<OfFeature, Choices>,
) -> Result<Reply<PlanView>> {
    propose(call, &Source::Feature(of.feature_id), None, choices, |plan| plan)
}

fn plan_issue(call: &Call, Both(of, choices): Both<OfIssue, Choices>) -> Result<Reply<PlanView>> {
    propose(call, &Source::Issue(of.id()), None, choices, |plan| plan)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfMilestone {
    milestone_id: Text<1, 500>,
}

fn expand(call: &Call, Both(of, choices): Both<OfMilestone, Choices>) -> Result<Reply<PlanView>> {
    propose(
        call,
        &Source::Milestone(NodeId(of.milestone_id.into_string())),
        None,
        choices,
        |plan| plan,
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfPlan {
    planning_request_id: PlanId,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Regrounded {
    #[serde(flatten)]
    pub plan: PlanView,
    /// Of the old plan.
    pub staleness: Staleness,
}

fn reground(call: &Call, Both(of, choices): Both<OfPlan, Choices>) -> Result<Reply<Regrounded>> {
    let source = Source::of(&call.view(|view| view.state.plan(of.planning_request_id))?.proposal)?;
    let staleness = staleness(call, of)?;
    propose(call, &source, Some(&staleness), choices, |plan| Regrounded {
        plan,
        staleness: staleness.clone(),
    })
}

fn list(call: &Call, paging: Paging<1000>) -> Result<Page<PlanSummary>> {
    let limit = paging.limit_or(100);
    call.view(|view| {
        let mut found = view.state.planning().plans(paging.place(0), limit + 1)?;
        let next = Cursor::cut(&mut found, limit, |plan| plan.sequence);
        let items = found.iter().map(|plan| view.plan_summary(plan)).collect::<Result<_>>()?;
        Ok(Page { items, next_cursor: Cursor::at(&[next]) })
    })
}

fn of_feature(
    call: &Call,
    Both(of, paging): Both<OfFeature, Paging<100>>,
) -> Result<Page<PlanView>> {
    call.view(|view| {
        view.state.feature(of.feature_id)?;
        let mut found =
            view.state.planning().plans_for(SourceType::Feature, &of.feature_id.to_string())?;
        found.retain(|plan| paging.place(0).is_none_or(|before| plan.sequence < before));
        let next = Cursor::cut(&mut found, paging.limit_or(100), |plan| plan.sequence);
        let items = found.iter().map(|plan| view.plan(plan.id())).collect::<Result<_>>()?;
        Ok(Page { items, next_cursor: Cursor::at(&[next]) })
    })
}

fn get(call: &Call, of: OfPlan) -> Result<PlanView> {
    call.view(|view| view.plan(of.planning_request_id))
}

fn staleness(call: &Call, of: OfPlan) -> Result<Staleness> {
    let (project, plan) =
        (call.project()?, call.view(|view| view.state.plan(of.planning_request_id))?);
    Ok(Drifts::new(project, &call.engine.repository(project)?)?.of(&plan))
}

fn accept(call: &Call, OfPlan { planning_request_id: id }: OfPlan) -> Result<Reply<PlanView>> {
    call.decide(|state, actor| planning::accept(state, actor, id), |view| view.plan(id))
}

#[derive(Deserialize, JsonSchema)]
struct Why {
    reason: Option<Text<0, 10_000>>,
}

fn decline(call: &Call, Both(of, why): Both<OfPlan, Why>) -> Result<Reply<PlanView>> {
    let (id, reason) = (of.planning_request_id, why.reason.unwrap_or_default().into_string());
    call.decide(|state, actor| planning::decline(state, actor, id, reason), |view| view.plan(id))
}
