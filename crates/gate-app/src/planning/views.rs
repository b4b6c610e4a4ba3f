//! A plan, as callers see it.

use std::collections::{BTreeMap, BTreeSet};

use gate_domain::planning;
use gate_projection_planning::{Plan, PlanStatus};
use gate_schema::{
    CapsuleId, Edge, Error, Gate, Graph, Node, NodeId, NodeKind, NodeStatus, ObjectId, PlanId,
    Problem, ProjectId, Result, Timestamp,
    events::{Risk, SourceType},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    memory::{capsule::Capsule, impact::Impact},
    views::{DraftView, View, blob},
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanSummary {
    pub id: PlanId,
    pub project_id: ProjectId,
    pub source_type: SourceType,
    pub source_id: String,
    /// The first line of its goal.
    pub title: String,
    pub status: PlanStatus,
    pub risk: Risk,
    pub step_count: usize,
    /// The plan that it was regrounded from.
    pub supersedes_id: Option<PlanId>,
    pub superseded_by_id: Option<PlanId>,
    pub decline_reason: Option<String>,
    pub created_at: Timestamp,
    pub accepted_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanView {
    #[serde(flatten)]
    pub summary: PlanSummary,
    pub goal: String,
    /// As Memory gave it when the plan was made.
    pub impact: Impact,
    pub provenance: PlanProvenance,
    /// What the provider was given.
    pub context: Capsule,
    pub draft: DraftView,
    /// Those of its nodes that are in the timeline. Empty until it is accepted.
    pub nodes: Vec<PlanNode>,
    /// What accepting it would do to the timeline as it is now. Null unless it is open.
    pub changes: Option<PlanChanges>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanProvenance {
    pub repository_sha: ObjectId,
    pub memory_revision_sha: ObjectId,
    pub context_capsule_id: CapsuleId,
    pub produced_node_ids: Vec<NodeId>,
    pub grounding_files: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanNode {
    pub id: NodeId,
    pub kind: NodeKind,
    pub key: String,
    pub title: String,
    pub parent_id: Option<NodeId>,
    pub status: NodeStatus,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanChanges {
    /// With the keys that they would get now.
    pub added: Graph,
    /// The steps of the plan before it that have not been worked on, with their edges and gates.
    pub removed: Graph,
    /// The keys of the other nodes that those mention, by id.
    pub keys: BTreeMap<NodeId, String>,
    /// Why it cannot be accepted, if so.
    pub problem: Option<Problem>,
}

impl View<'_> {
    pub fn plan_summary(self, plan: &Plan) -> Result<PlanSummary> {
        Ok(self.summarise(plan, &self.draft_of(plan.proposal.draft_id)?))
    }

    pub fn plan(self, id: PlanId) -> Result<PlanView> {
        let plan = self.state.plan(id)?;
        let proposal = &plan.proposal;
        let (draft, context) =
            (self.draft_of(proposal.draft_id)?, self.capsule(proposal.capsule_id)?);
        let mut nodes = Vec::new();
        for id in proposal.produced_node_ids.iter().filter(|_| plan.status == PlanStatus::Accepted)
        {
            let Some(linked) = self.state.timeline().node(id)? else { continue };
            let (status, Node { id, kind, key, title, parent_id, .. }) =
                (self.state.status(&linked)?, linked.node);
            nodes.push(PlanNode { id, kind, key, title, parent_id, status });
        }
        Ok(PlanView {
            summary: self.summarise(&plan, &draft),
            goal: draft.goal.clone(),
            impact: serde_json::from_slice(&blob(self.snapshot, proposal.impact)?)
                .map_err(Error::internal)?,
            provenance: PlanProvenance {
                repository_sha: proposal.repository_sha,
                memory_revision_sha: context.memory_revision_sha,
                context_capsule_id: context.id,
                produced_node_ids: proposal.produced_node_ids.clone(),
                grounding_files: proposal.grounding_files.clone(),
            },
            context,
            draft,
            nodes,
            changes: (plan.status == PlanStatus::Proposed)
                .then(|| self.changes(&plan))
                .transpose()?,
        })
    }

    fn summarise(self, plan: &Plan, draft: &DraftView) -> PlanSummary {
        let proposal = &plan.proposal;
        let produced: BTreeSet<_> = proposal.produced_node_ids.iter().collect();
        let nodes = draft.graph.nodes.iter().map(|view| &view.node);
        PlanSummary {
            id: plan.id(),
            project_id: self.project,
            source_type: proposal.source_type,
            source_id: proposal.source_id.clone(),
            title: draft.goal.lines().next().unwrap_or_default().to_owned(),
            status: plan.status,
            risk: proposal.risk,
            step_count: nodes
                .filter(|node| node.kind == NodeKind::Step && produced.contains(&node.id))
                .count(),
            supersedes_id: proposal.supersedes_id,
            superseded_by_id: plan.superseded_by,
            decline_reason: plan.decline_reason.clone(),
            created_at: plan.created_at,
            accepted_at: plan.accepted_at,
        }
    }

    fn changes(self, plan: &Plan) -> Result<PlanChanges> {
        let after = match planning::outcome(self.state, plan) {
            Ok(replaced) => replaced.graph,
            Err(refusal) => {
                return Ok(PlanChanges {
                    problem: Some(refusal.into_problem()),
                    ..PlanChanges::default()
                });
            }
        };
        let before = self.state.timeline().graph()?;
        let (added, removed) = (only_in(&after, &before), only_in(&before, &after));
        let parents = added.nodes.iter().chain(&removed.nodes).flat_map(|node| &node.parent_id);
        let ends = added
            .edges
            .iter()
            .chain(&removed.edges)
            .flat_map(|edge| [&edge.from_node_id, &edge.to_node_id]);
        let mentioned: BTreeSet<_> = parents.chain(ends).collect();
        let keys = before.nodes.iter().filter(|node| mentioned.contains(&node.id));
        let keys = keys.map(|node| (node.id.clone(), node.key.clone())).collect();
        Ok(PlanChanges { added, removed, keys, problem: None })
    }
}

fn only_in(one: &Graph, other: &Graph) -> Graph {
    fn without<T: Clone, Id: Ord>(one: &[T], other: &[T], id: fn(&T) -> &Id) -> Vec<T> {
        let known: BTreeSet<_> = other.iter().map(id).collect();
        one.iter().filter(|each| !known.contains(id(each))).cloned().collect()
    }
    Graph {
        nodes: without(&one.nodes, &other.nodes, |node: &Node| &node.id),
        edges: without(&one.edges, &other.edges, |edge: &Edge| &edge.id),
        gates: without(&one.gates, &other.gates, |gate: &Gate| &gate.id),
    }
}
