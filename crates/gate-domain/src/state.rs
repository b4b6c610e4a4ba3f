//! What a rule may know: one project's read models.

use gate_log_core::Rows;
use gate_projection_inbox::Inbox;
use gate_projection_issues::{Issue, Issues};
use gate_projection_planning::{Feature, Plan, Planning};
use gate_projection_projects::Project;
use gate_projection_review::Review;
use gate_projection_runs::{Run, Runs};
use gate_projection_timeline::{Linked, Timeline};
use gate_schema::{
    Actor, Error, ErrorCode, FeatureId, Gate, GateId, IssueId, NodeId, NodeKind, NodeStatus,
    PlanId, Policy, Result, RunId,
};

#[derive(Clone, Copy)]
pub struct State<'a>(pub &'a dyn Rows);

impl<'a> State<'a> {
    pub fn project(self) -> Result<Project> {
        Ok(Project::read(self.0)?)
    }

    pub fn policy(self) -> Result<Policy> {
        Ok(self.project()?.policy)
    }

    pub fn timeline(self) -> Timeline<'a> {
        Timeline(self.0)
    }

    pub fn runs(self) -> Runs<'a> {
        Runs(self.0)
    }

    pub fn review(self) -> Review<'a> {
        Review(self.0)
    }

    pub fn issues(self) -> Issues<'a> {
        Issues(self.0)
    }

    pub fn planning(self) -> Planning<'a> {
        Planning(self.0)
    }

    pub fn inbox(self) -> Inbox<'a> {
        Inbox(self.0)
    }

    pub fn issue(self, id: IssueId) -> Result<Issue> {
        self.issues()
            .get(id)?
            .ok_or_else(|| Error::not_found("issue", id).hint("`gate issue` lists the issues."))
    }

    pub fn feature(self, id: FeatureId) -> Result<Feature> {
        self.planning().feature(id)?.ok_or_else(|| {
            Error::not_found("feature", id).hint("`gate feature` lists the features.")
        })
    }

    pub fn plan(self, id: PlanId) -> Result<Plan> {
        self.planning()
            .plan(id)?
            .ok_or_else(|| Error::not_found("plan", id).hint("`gate plans` lists the plans."))
    }

    /// The plan that brought a node into the timeline, if one did.
    pub fn plan_of(self, linked: &Linked) -> Result<Option<Plan>> {
        let id = linked.draft.map(|draft| self.timeline().plan_of(draft)).transpose()?.flatten();
        id.map(|id| self.plan(id)).transpose()
    }

    pub fn node(self, id: &NodeId) -> Result<Linked> {
        self.timeline().node(id)?.ok_or_else(|| Error::not_found("node", id))
    }

    pub fn step(self, id: &NodeId) -> Result<Linked> {
        let linked = self.node(id)?;
        if linked.node.kind != NodeKind::Step {
            let message = format!("{} is a milestone, not a step.", linked.node.key);
            return Err(Error::new(ErrorCode::StepRequired, message));
        }
        Ok(linked)
    }

    pub fn gate(self, id: &GateId) -> Result<Gate> {
        self.timeline().gate(id)?.ok_or_else(|| Error::not_found("gate", id))
    }

    pub fn run(self, id: RunId) -> Result<Run> {
        self.runs().get(id)?.ok_or_else(|| Error::not_found("run", id))
    }

    pub fn step_status(self, step: &NodeId) -> Result<NodeStatus> {
        Ok(self.timeline().progress(step)?.status)
    }

    /// A step's own status, or the one that a milestone takes from its steps.
    pub fn status(self, linked: &Linked) -> Result<NodeStatus> {
        use NodeStatus::*;
        if linked.node.kind == NodeKind::Step {
            return self.step_status(&linked.node.id);
        }
        let steps: Vec<_> =
            linked.children.iter().map(|id| self.step_status(id)).collect::<Result<_>>()?;
        let all = |wanted: &[NodeStatus]| steps.iter().all(|status| wanted.contains(status));
        let any = |wanted: &[NodeStatus]| steps.iter().any(|status| wanted.contains(status));
        Ok(match () {
            () if all(&[Planned, Ready]) => Planned,
            () if all(&[Complete]) => Complete,
            () if all(&[Approved, Complete]) => Approved,
            () if all(&[Cancelled]) => Cancelled,
            () if any(&[Running]) => Running,
            () if any(&[Review]) => Review,
            () if any(&[Blocked, Rejected, Failed, Cancelled]) => Blocked,
            () => Running,
        })
    }

    /// The steps that a step waits for, through its own edges and its milestone's.
    pub fn prerequisites(self, step: &Linked) -> Result<Vec<Linked>> {
        let mut sources = self.edges_into(step);
        if let Some(parent) = &step.node.parent_id {
            sources.extend(self.edges_into(&self.node(parent)?));
        }
        self.steps_of(sources)
    }

    /// The steps that a node's own edges make it wait for.
    pub fn awaited_by(self, linked: &Linked) -> Result<Vec<Linked>> {
        self.steps_of(self.edges_into(linked))
    }

    fn steps_of(self, mut pending: Vec<NodeId>) -> Result<Vec<Linked>> {
        let mut seen = std::collections::BTreeSet::new();
        let mut steps = Vec::new();
        while let Some(id) = pending.pop() {
            if !seen.insert(id.clone()) {
                continue;
            }
            let linked = self.node(&id)?;
            match linked.node.kind {
                NodeKind::Step => steps.push(linked),
                // An empty milestone passes on what it waits for.
                NodeKind::Milestone if linked.children.is_empty() => {
                    pending.extend(linked.prerequisites);
                }
                NodeKind::Milestone => pending.extend(linked.children),
            }
        }
        steps.sort_by(|a, b| (a.node.ordinal, &a.node.id).cmp(&(b.node.ordinal, &b.node.id)));
        Ok(steps)
    }

    /// An edge between a milestone and its own step only restates that one holds the other.
    fn edges_into(self, linked: &Linked) -> Vec<NodeId> {
        let is_kin = |id: &NodeId| {
            linked.node.parent_id.as_ref() == Some(id) || linked.children.contains(id)
        };
        linked.prerequisites.iter().filter(|id| !is_kin(id)).cloned().collect()
    }
}

/// `what` completes "Only a person may".
pub fn require_reviewer(actor: &Actor, what: &str) -> Result<()> {
    if actor.is_reviewer() {
        return Ok(());
    }
    Err(Error::new(ErrorCode::HumanReviewRequired, format!("Only a person may {what}.")))
}
