//! The mirror's JSON files. Rows are in snake_case, and oldest first.

use gate_projection_mirror::Part;
use gate_projection_planning::PlanStatus;
use gate_schema::{
    DraftId, EdgeId, EdgeType, Error, FeatureId, GateId, GateStatus, GateType, InteractionLevel,
    JsonObject, NodeId, NodeKind, NodeStatus, PlanId, ProjectId, Result, Timestamp,
    events::{FeatureStatus, SourceType},
};
use serde::Serialize;

use crate::views::{EdgeView, GateView, NodeView, View};

pub(super) fn project(view: View) -> Result<String> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Project {
        gate_project_id: ProjectId,
        name: String,
        base_branch: String,
        interaction_level: InteractionLevel,
        provider_kind: String,
    }
    let project = view.state.project()?;
    text(&Project {
        gate_project_id: view.project,
        name: project.name,
        base_branch: project.policy.base_branch,
        interaction_level: project.policy.interaction_level,
        provider_kind: project.provider_kind,
    })
}

#[derive(Serialize)]
struct NodeRow {
    id: NodeId,
    project_id: ProjectId,
    display_key: String,
    kind: NodeKind,
    title: String,
    description: String,
    parent_id: Option<NodeId>,
    ordinal: i64,
    status: NodeStatus,
    locked: bool,
    progress: u8,
    metadata: JsonObject,
}

#[derive(Serialize)]
struct EdgeRow {
    id: EdgeId,
    project_id: ProjectId,
    from_node_id: NodeId,
    to_node_id: NodeId,
    r#type: EdgeType,
}

#[derive(Serialize)]
struct GateRow {
    id: GateId,
    project_id: ProjectId,
    node_id: NodeId,
    r#type: GateType,
    title: String,
    status: GateStatus,
    blocking: bool,
    required_evidence: Vec<String>,
}

pub(super) fn timeline(view: View) -> Result<String> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Timeline {
        /// The time of the last event that changed it, so that a rebuild gives the same bytes.
        generated_at: Timestamp,
        nodes: Vec<NodeRow>,
        edges: Vec<EdgeRow>,
        gates: Vec<GateRow>,
    }
    let node = |NodeView { node, project_id, status, .. }| NodeRow {
        id: node.id,
        project_id,
        display_key: node.key,
        kind: node.kind,
        title: node.title,
        description: node.description,
        parent_id: node.parent_id,
        ordinal: node.ordinal,
        status,
        locked: node.locked,
        progress: node.progress,
        metadata: node.metadata,
    };
    let edge = |EdgeView { edge, project_id }| EdgeRow {
        id: edge.id,
        project_id,
        from_node_id: edge.from_node_id,
        to_node_id: edge.to_node_id,
        r#type: edge.r#type,
    };
    let gate = |GateView { gate, project_id, status }| GateRow {
        id: gate.id,
        project_id,
        node_id: gate.node_id,
        r#type: gate.r#type,
        title: gate.title,
        status,
        blocking: gate.blocking,
        required_evidence: gate.required_evidence,
    };
    let timeline = view.timeline()?;
    text(&Timeline {
        generated_at: Part::Timeline.revision(view.state.0)?.time,
        nodes: timeline.nodes.into_iter().map(node).collect(),
        edges: timeline.edges.into_iter().map(edge).collect(),
        gates: timeline.gates.into_iter().map(gate).collect(),
    })
}

pub(super) fn issues(view: View) -> Result<String> {
    let all = view.state.issues().newest(None, None, usize::MAX)?;
    text(&Vec::from_iter(all.into_iter().rev().map(|issue| view.issue(issue))))
}

pub(super) fn notes(view: View) -> Result<String> {
    let all = view.state.issues().notes(None, None, usize::MAX)?;
    text(&Vec::from_iter(all.into_iter().rev().map(|note| view.note(note))))
}

#[derive(Serialize)]
struct FeatureRow {
    id: FeatureId,
    project_id: ProjectId,
    title: String,
    intent: String,
    status: FeatureStatus,
    created_at: Timestamp,
    updated_at: Timestamp,
    #[serde(rename = "planningRequests")]
    plans: Vec<PlanRow>,
}

#[derive(Serialize)]
struct PlanRow {
    id: PlanId,
    status: PlanStatus,
    timeline_draft_id: DraftId,
    created_at: Timestamp,
    accepted_at: Option<Timestamp>,
}

pub(super) fn features(view: View) -> Result<String> {
    let (planning, mut rows) = (view.state.planning(), Vec::new());
    for feature in planning.features(None, usize::MAX)? {
        let id = feature.created.feature_id;
        let plans =
            planning.plans_for(SourceType::Feature, &id.to_string())?.into_iter().rev().map(
                |plan| PlanRow {
                    id: plan.id(),
                    status: plan.status,
                    timeline_draft_id: plan.proposal.draft_id,
                    created_at: plan.created_at,
                    accepted_at: plan.accepted_at,
                },
            );
        rows.push(FeatureRow {
            id,
            project_id: view.project,
            title: feature.created.title,
            intent: feature.created.intent,
            status: feature.status,
            created_at: feature.created_at,
            updated_at: feature.updated_at,
            plans: plans.collect(),
        });
    }
    rows.sort_by_key(|row| (row.created_at, row.id));
    text(&rows)
}

fn text(value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(value).map_err(Error::internal)?;
    Ok(gate_schema::terminal_safe_json(json) + "\n")
}
