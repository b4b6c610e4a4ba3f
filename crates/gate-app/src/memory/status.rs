//! The state of the index, and refreshing it.

use gate_projection_memory::Counts;
use gate_schema::{
    ObjectId, ProjectId, Result, Timestamp,
    events::{IndexMode, SkipCount},
    words,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalogue::{Access, Call, Method, NoInput, Operation, Reply};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read(
            "memory_status",
            "Say which commit is indexed, whether it is HEAD, and what the index holds.",
            status,
        )
        .tool_for(Access::Run)
        .route(Method::Get, "/projects/{projectId}/memory/status", 200),
        Operation::write(
            "memory_refresh",
            "Index the commit at HEAD. Only what has changed is read.",
            refresh,
        )
        .slow()
        .tool_for(Access::Agent)
        .route(Method::Post, "/projects/{projectId}/memory/refresh", 200),
    ]
}

words! {
    pub enum IndexState {
        Unindexed = "unindexed",
        Ready = "ready",
        /// The last refresh failed. An earlier index can still be read.
        Failed = "failed",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryStatus {
    pub project_id: ProjectId,
    pub state: IndexState,
    /// Whether a refresh is under way.
    pub refreshing: bool,
    /// HEAD, or null if the repository cannot be read.
    pub repository_sha: Option<ObjectId>,
    pub indexed_sha: Option<ObjectId>,
    pub stale: bool,
    /// 0 with nothing indexed, and 3 with files, symbols and full text.
    pub quality_level: u8,
    pub counts: MemoryCounts,
    pub skipped: Vec<SkipCount>,
    pub indexed_at: Option<Timestamp>,
    pub last_error: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MemoryCounts {
    #[serde(flatten)]
    pub graph: Counts,
    /// The files that can be searched, which is all of them.
    pub documents: u64,
}

impl From<Counts> for MemoryCounts {
    fn from(graph: Counts) -> Self {
        Self { graph, documents: graph.files }
    }
}

fn status(call: &Call, _: NoInput) -> Result<MemoryStatus> {
    let (engine, project) = (call.engine, call.project()?);
    let status = engine.settled_index_status(project)?;
    let revision = status
        .completed
        .as_ref()
        .map(|_| call.memory().map(|it| *it.graph.revision()))
        .transpose()?;
    let head = engine.repository(project).ok().and_then(|repository| repository.head().ok());
    let (repository_sha, indexed_sha) =
        (head.map(|head| head.commit), revision.map(|it| it.commit));
    let counts = revision.map(|it| it.counts).unwrap_or_default();
    Ok(MemoryStatus {
        project_id: project,
        state: match (&status.failure, revision) {
            (Some(_), _) => IndexState::Failed,
            (None, Some(_)) => IndexState::Ready,
            (None, None) => IndexState::Unindexed,
        },
        refreshing: status.under_way.is_some(),
        repository_sha,
        indexed_sha,
        stale: indexed_sha.is_none() || indexed_sha != repository_sha,
        quality_level: if counts.files > 0 { 3 } else { 0 },
        counts: counts.into(),
        skipped: status.completed.map(|completed| completed.skipped).unwrap_or_default(),
        indexed_at: revision.map(|it| it.time),
        last_error: status.failure.map(|problem| problem.message),
    })
}

#[derive(Deserialize, JsonSchema)]
struct Force {
    /// Read every file again.
    #[serde(default)]
    force: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryRefresh {
    pub project_id: ProjectId,
    pub mode: IndexMode,
    pub repository_sha: ObjectId,
    /// The first 100, by path.
    pub changed_paths: Vec<String>,
    /// Absent if nothing changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts: Option<RefreshCounts>,
    pub skipped: Vec<SkipCount>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RefreshCounts {
    #[serde(flatten)]
    pub index: MemoryCounts,
    /// How many paths were read, or taken out.
    pub indexed_paths: u64,
}

fn refresh(call: &Call, Force { force }: Force) -> Result<Reply<MemoryRefresh>> {
    let project = call.project()?;
    let done = call.engine.refresh_memory(&call.caller, project, force)?;
    let memory = (done.mode != IndexMode::Unchanged).then(|| call.memory()).transpose()?;
    let indexed_paths = done.counts.changed_paths;
    let reply = MemoryRefresh {
        project_id: project,
        mode: done.mode,
        repository_sha: done.repository_sha,
        changed_paths: done.changed_paths,
        counts: memory
            .map(|it| RefreshCounts { index: it.graph.revision().counts.into(), indexed_paths }),
        skipped: done.counts.skipped,
    };
    call.commit(|_| Ok(reply))
}
