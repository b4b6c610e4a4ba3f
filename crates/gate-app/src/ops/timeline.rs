//! Reading, drafting and changing the plan.

use std::collections::BTreeMap;

use gate_domain::{
    State,
    graph::{self, GraphInput},
    nodes,
};
use gate_schema::{
    DraftId, Error, ErrorCode, Hash, List, NodeId, NodeKind, NodeStatus, Result, Text,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    catalogue::{Access, Call, Method, NoInput, Operation, Reply},
    runs::{
        draft::{Drafting, Wanted},
        draft_progress,
    },
    views::{
        Cursor, DraftProgress, DraftRow, DraftView, NodeView, Page, Paging, TimelineView,
        version_of,
    },
};

const DEFAULT_DRAFTS: usize = 50;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("timeline_get", "Read the milestones, steps, edges and gates, with their statuses.", get)
            .tool_for(Access::Run)
            .route(Method::Get, "/projects/{projectId}/timeline", 200),
        Operation::read("timeline_count_steps", "Count the steps in each status, without asking git.", count_steps)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/timeline/counts", 200),
        Operation::write("timeline_draft", "Have the project's provider propose a timeline for a goal. This can take minutes.", draft)
            .slow()
            .tool_for(Access::Agent)
            .route(Method::Post, "/projects/{projectId}/timeline/drafts", 201),
        Operation::read("timeline_draft_progress", "See what the provider is doing for each draft or plan that is under way.", progress)
            .open_to(Access::Agent)
            .route(Method::Get, "/projects/{projectId}/timeline/drafting", 200),
        Operation::read("timeline_list_drafts", "List the drafts of the whole timeline, newest first.", list_drafts)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/timeline/drafts", 200),
        Operation::read("timeline_get_draft", "Read a draft.", get_draft)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/timeline/drafts/{draftId}", 200),
        Operation::write("timeline_accept_draft", "Make a draft the timeline. Work that has run is kept.", accept_draft)
            .destructive()
            .tool_for(Access::Agent)
            .route(Method::Post, "/projects/{projectId}/timeline/drafts/{draftId}/accept", 200),
        Operation::write(
            "timeline_replace_draft",
            "Replace the whole timeline at once. An agent cannot set a status, or weaken a gate that a person accepted.",
            replace,
        )
        .destructive()
        .tool_for(Access::Agent)
        .route(Method::Put, "/projects/{projectId}/timeline", 200)
        .body_is("graph"),
        Operation::write("timeline_accept_edits", "Accept what agents added to or changed in the timeline.", accept_edits)
            .route(Method::Post, "/projects/{projectId}/timeline/edits/accept", 200),
        Operation::write("node_update", "Lock or unlock a node, or move a step by hand. It cannot approve.", update_node)
            .route(Method::Patch, "/projects/{projectId}/timeline/nodes/{nodeId}", 200),
    ]
}

fn get(call: &Call, paging: Paging<2000>) -> Result<TimelineView> {
    let skip = usize::try_from(paging.place(0).unwrap_or(0)).unwrap_or(usize::MAX);
    call.view(|view| view.timeline_page(skip, paging.limit_or(usize::MAX)))
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StepCounts {
    /// A status that no step has is left out.
    pub steps: BTreeMap<NodeStatus, usize>,
}

fn count_steps(call: &Call, _: NoInput) -> Result<StepCounts> {
    call.view(|view| {
        let mut steps = BTreeMap::new();
        for linked in view.state.timeline().nodes()? {
            if linked.node.kind == NodeKind::Step {
                *steps.entry(view.state.status(&linked)?).or_default() += 1;
            }
        }
        Ok(StepCounts { steps })
    })
}

#[derive(Deserialize, JsonSchema)]
struct Goal {
    goal: Text<3, 20_000>,
    model: Option<Text<0, 200>>,
}

fn draft(call: &Call, input: Goal) -> Result<Reply<DraftView>> {
    let project = call.project()?;
    let drafting = Drafting::prepare(
        call.engine,
        project,
        input.goal.into_string(),
        input.model.and_then(Text::non_empty),
    )?;
    call.claim()?;
    let recorded = drafting.run(Wanted::Timeline).commit(call, |writer, proposed, _| {
        let id = proposed.draft_id;
        writer.decide(project, |_, _| Ok(vec![proposed.into()]))?;
        writer.view(project, |view| view.draft_of(id))
    });
    recorded.map_err(|failure| call.release(failure))
}

fn progress(call: &Call, _: NoInput) -> Result<Page<DraftProgress>> {
    let items = draft_progress::under_way(call.engine.data(), call.project()?);
    Ok(Page { items, next_cursor: None })
}

fn list_drafts(call: &Call, paging: Paging<200>) -> Result<Page<DraftRow>> {
    let all = call.view(|view| Ok(view.state.timeline().drafts()?))?;
    let (skip, limit) = (paging.place(0).unwrap_or(0) as usize, paging.limit_or(DEFAULT_DRAFTS));
    let next = skip.checked_add(limit).filter(|next| *next < all.len());
    let items = all.into_iter().skip(skip).take(limit).map(DraftRow::from).collect();
    Ok(Page { items, next_cursor: Cursor::at(&[next.unwrap_or(0) as u64]) })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfDraft {
    draft_id: DraftId,
}

fn get_draft(call: &Call, input: OfDraft) -> Result<DraftView> {
    call.view(|view| view.draft_of(input.draft_id))
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AcceptedDraft {
    #[serde(flatten)]
    pub draft: DraftView,
    pub timeline: TimelineView,
}

fn accept_draft(call: &Call, OfDraft { draft_id }: OfDraft) -> Result<Reply<AcceptedDraft>> {
    call.decide(
        |state, actor| graph::accept_draft(state, actor, draft_id),
        |view| Ok(AcceptedDraft { draft: view.draft_of(draft_id)?, timeline: view.timeline()? }),
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewGraph {
    graph: GraphInput,
    /// The `version` that you read, so as to undo no later change.
    if_version: Option<Hash>,
}

fn replace(call: &Call, input: NewGraph) -> Result<Reply<TimelineView>> {
    call.view(|_| Ok(())).map_err(|error| match error.code {
        ErrorCode::NotFound => Error::new(ErrorCode::ProjectNotFound, &error.message),
        _ => error,
    })?;
    let new_id = &mut || call.engine.world().new_id();
    call.decide(
        |state, actor| {
            require_version(state, input.if_version)?;
            graph::replace(state, actor, &input.graph, new_id)
        },
        |view| view.timeline(),
    )
}

fn require_version(state: State, read: Option<Hash>) -> Result<()> {
    match read {
        Some(read) if read != version_of(&state.timeline().graph()?)? => Err(Error::new(
            ErrorCode::TimelineChanged,
            "The timeline has changed since it was read.",
        )),
        _ => Ok(()),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfNodes {
    /// All, if empty.
    #[serde(default)]
    node_ids: List<Text<1, 200>, 2000>,
    /// The `version` that you read, so as to accept no later change.
    if_version: Option<Hash>,
}

fn accept_edits(call: &Call, input: OfNodes) -> Result<Reply<TimelineView>> {
    let named: Vec<_> = input.node_ids.to_strings().into_iter().map(NodeId).collect();
    call.decide(
        |state, actor| {
            require_version(state, input.if_version)?;
            nodes::accept_edits(state, actor, &named)
        },
        |view| view.timeline(),
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NodePatch {
    node_id: Text<1, 200>,
    /// Ignored if `locked` is given.
    status: Option<Text<1, 80>>,
    locked: Option<bool>,
}

fn update_node(call: &Call, patch: NodePatch) -> Result<Reply<NodeView>> {
    let id = NodeId(patch.node_id.into_string());
    call.decide(
        |state, actor| match (patch.locked, &patch.status) {
            (Some(locked), _) => nodes::set_locked(state, actor, &id, locked),
            (None, Some(status)) => nodes::transition(state, actor, &id, status),
            (None, None) => Err(Error::invalid("status", "give status or locked")),
        },
        |view| view.node(view.state.node(&id)?),
    )
}
