//! Proposing, accepting and declining the plan for a feature, an issue or a milestone.

use gate_projection_planning::{Plan, PlanStatus};
use gate_schema::{
    Actor, Error, ErrorCode, Event, FeatureId, IssueId, Node, NodeId, NodeKind, NodeStatus, PlanId,
    Result,
    events::{
        DraftProposed, Drift, ExpansionProposed, FeatureStatus, FeatureStatusUpdated, IssueStatus,
        PlanAccepted, PlanDeclined, PlanProposed, PlanRegrounded, Proposal, SourceType,
        TimelineReplaced,
    },
};
use serde_json::json;

use crate::{State, graph::Addition, require_reviewer};

/// What a plan is for.
#[derive(Clone, Debug)]
pub enum Source {
    Feature(FeatureId),
    Issue(IssueId),
    Milestone(NodeId),
}

impl Source {
    pub fn of(proposal: &Proposal) -> Result<Self> {
        let id = &proposal.source_id;
        Ok(match proposal.source_type {
            SourceType::Feature => Self::Feature(id.parse().map_err(Error::internal)?),
            SourceType::Issue => Self::Issue(id.parse().map_err(Error::internal)?),
            SourceType::Milestone => Self::Milestone(NodeId(id.clone())),
        })
    }

    pub fn kind(&self) -> SourceType {
        match self {
            Self::Feature(_) => SourceType::Feature,
            Self::Issue(_) => SourceType::Issue,
            Self::Milestone(_) => SourceType::Milestone,
        }
    }

    pub fn id(&self) -> String {
        match self {
            Self::Feature(id) => id.to_string(),
            Self::Issue(id) => id.to_string(),
            Self::Milestone(id) => id.to_string(),
        }
    }

    /// Its title, and after a blank line what else it says.
    pub fn goal(&self, state: State) -> Result<String> {
        let (title, text) = match self {
            Self::Feature(id) => {
                state.feature(*id).map(|it| (it.created.title, it.created.intent))?
            }
            Self::Issue(id) => state.issue(*id).map(|it| (it.created.title, it.created.body))?,
            Self::Milestone(id) => match state.node(id)?.node {
                Node { kind: NodeKind::Milestone, title, description, .. } => (title, description),
                step => {
                    return Err(Error::invalid("milestoneId", format!("{} is a step", step.key))
                        .hint("Name a milestone. `gate status` shows them."));
                }
            },
        };
        Ok(format!("{title}\n\n{text}").trim_end().to_owned())
    }

    /// Whether nobody means to work on it any more.
    fn has_ended(&self, state: State) -> Result<bool> {
        Ok(match self {
            Self::Feature(id) => crate::features::moves(state.feature(*id)?.status).is_empty(),
            Self::Issue(id) => state.issue(*id)?.status == IssueStatus::Closed,
            Self::Milestone(id) => state.timeline().node(id)?.is_none(),
        })
    }

    /// Newest first.
    fn plans(&self, state: State) -> Result<Vec<Plan>> {
        Ok(state.planning().plans_for(self.kind(), &self.id())?)
    }

    /// Where a new plan's nodes go. A regrounded plan takes the place of the accepted ones before it.
    pub fn addition(&self, state: State, supersedes: Option<PlanId>) -> Result<Addition> {
        let origin = supersedes.map(|id| state.plan(id)).transpose()?.map(|old| old.origin);
        let mut earlier = self.plans(state)?;
        earlier.retain(|plan| Some(plan.origin) == origin && plan.status == PlanStatus::Accepted);
        Ok(Addition {
            milestone: if let Self::Milestone(id) = self { Some(id.clone()) } else { None },
            replaces: earlier
                .into_iter()
                .flat_map(|plan| plan.proposal.produced_node_ids)
                .collect(),
        })
    }

    /// A source has one open plan at most, and a feature that has ended gets none.
    pub fn admit_plan(&self, state: State, supersedes: Option<PlanId>) -> Result<()> {
        if let Self::Feature(id) = self
            && self.has_ended(state)?
        {
            crate::features::transition(state, *id, FeatureStatus::Planning)?;
        }
        let is_rival =
            |plan: &Plan| plan.status == PlanStatus::Proposed && Some(plan.id()) != supersedes;
        let Some(open) = self.plans(state)?.into_iter().find(is_rival) else { return Ok(()) };
        let message = format!("Plan {} for this {} waits for a decision.", open.id(), self.kind());
        Err(Error::new(ErrorCode::PlanningAlreadyProposed, message).hint(format!("A reviewer accepts or declines it. To replace it, reground that plan: `gate plans reground {}`.", open.id()))
            .details(json!({ "planningRequestId": open.id() })))
    }

    fn advance(
        &self,
        state: State,
        from: FeatureStatus,
        to: FeatureStatus,
    ) -> Result<Option<Event>> {
        let &Self::Feature(feature_id) = self else { return Ok(None) };
        let is_there = state.feature(feature_id)?.status == from;
        Ok(is_there.then(|| FeatureStatusUpdated { feature_id, from, to }.into()))
    }
}

/// `drift` is that of the plan which this one supersedes, if any.
pub fn propose(
    state: State,
    proposal: Proposal,
    draft: DraftProposed,
    drift: Option<Drift>,
) -> Result<Vec<Event>> {
    let source = Source::of(&proposal)?;
    source.admit_plan(state, proposal.supersedes_id)?;
    let regrounded = proposal.supersedes_id.zip(drift).map(|(supersedes_id, staleness)| {
        let Proposal { planning_request_id, source_type, source_id, .. } = proposal.clone();
        PlanRegrounded { planning_request_id, source_type, source_id, supersedes_id, staleness }
            .into()
    });
    let proposed = match source {
        Source::Milestone(_) => ExpansionProposed(proposal).into(),
        _ => PlanProposed(proposal).into(),
    };
    let mut events: Vec<Event> = vec![proposed, draft.into()];
    events.extend::<Option<Event>>(regrounded);
    events.extend(source.advance(state, FeatureStatus::Idea, FeatureStatus::Planning)?);
    Ok(events)
}

/// The timeline that accepting an open plan would make of the present one.
pub fn outcome(state: State, plan: &Plan) -> Result<TimelineReplaced> {
    let proposal = &plan.proposal;
    let draft = state.timeline().draft(proposal.draft_id)?;
    let draft = draft.ok_or_else(|| Error::not_found("draft", proposal.draft_id))?.proposed;
    let addition = Source::of(proposal)?.addition(state, proposal.supersedes_id)?;
    addition.join(state, draft, &proposal.produced_node_ids)
}

pub fn accept(state: State, actor: &Actor, id: PlanId) -> Result<Vec<Event>> {
    require_reviewer(actor, "accept a plan")?;
    let plan = open(state, id)?;
    let (replaced, source) = (outcome(state, &plan)?, Source::of(&plan.proposal)?);
    let Proposal { planning_request_id, source_type, source_id, produced_node_ids, .. } =
        plan.proposal;
    let accepted = PlanAccepted { planning_request_id, source_type, source_id, produced_node_ids };
    let mut events: Vec<Event> = vec![replaced.into(), accepted.into()];
    events.extend(source.advance(state, FeatureStatus::Planning, FeatureStatus::Approved)?);
    Ok(events)
}

pub fn decline(state: State, actor: &Actor, id: PlanId, reason: String) -> Result<Vec<Event>> {
    require_reviewer(actor, "decline a plan")?;
    Ok(vec![PlanDeclined { planning_request_id: open(state, id)?.id(), reason }.into()])
}

/// Whether its drift still matters: it was accepted, has steps to come, and no plan has followed it.
pub fn is_in_force(state: State, plan: &Plan) -> Result<bool> {
    let source = Source::of(&plan.proposal)?;
    // A milestone's expansions stand side by side, where a feature's plans follow each other.
    let follows = |other: &Plan| {
        other.sequence > plan.sequence
            && (other.origin == plan.origin || source.kind() != SourceType::Milestone)
            && matches!(other.status, PlanStatus::Proposed | PlanStatus::Accepted)
    };
    if plan.status != PlanStatus::Accepted
        || source.has_ended(state)?
        || source.plans(state)?.iter().any(follows)
    {
        return Ok(false);
    }
    for id in &plan.proposal.produced_node_ids {
        let is_step = state.timeline().node(id)?.is_some_and(|it| it.node.kind == NodeKind::Step);
        if is_step
            && !matches!(state.step_status(id)?, NodeStatus::Complete | NodeStatus::Cancelled)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn open(state: State, id: PlanId) -> Result<Plan> {
    let plan = state.plan(id)?;
    if plan.status == PlanStatus::Proposed {
        return Ok(plan);
    }
    Err(Error::new(ErrorCode::PlanningNotProposed, format!("Plan {id} was {}.", plan.status))
        .details(json!({ "status": plan.status, "supersededById": plan.superseded_by })))
}
