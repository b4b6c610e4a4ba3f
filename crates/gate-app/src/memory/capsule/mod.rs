//! Context capsules: what to read for a goal, within a token budget.

mod pack;
pub mod payload;
mod select;

use gate_log::Blob;
use gate_projection_context::{Compiled, Context};
use gate_schema::{
    CapsuleId, Error, ErrorCode, Hash, Int, ObjectId, ProjectId, Result, Text, Timestamp,
    events::{CapsuleKind, ContextCompiled},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Memory, tokens};
use crate::{
    Engine, Explain, Writer,
    catalogue::{Access, Call, Method, Operation, Reply},
    views::{Cursor, Page, Paging, View, blob},
};
use payload::CapsuleContent;

pub const DEFAULT_TOKEN_BUDGET: usize = 4000;

pub(super) fn operations() -> Vec<Operation> {
    const ALL: &str = "/projects/{projectId}/memory/context";
    let summary =
        "Compile the lines, tests and instructions that a goal needs, within a token budget.";
    vec![
        Operation::write("memory_context", summary, compile).slow().tool_for(Access::Agent).route(
            Method::Post,
            ALL,
            201,
        ),
        Operation::read("capsule_list", "List the context capsules, newest first.", list)
            .open_to(Access::Run)
            .route(Method::Get, ALL, 200)
            .data_is("items"),
        Operation::read("capsule_get", "Read a context capsule.", get).open_to(Access::Run).route(
            Method::Get,
            "/projects/{projectId}/memory/context/{capsuleId}",
            200,
        ),
    ]
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Capsule {
    pub id: CapsuleId,
    pub project_id: ProjectId,
    pub kind: CapsuleKind,
    pub repository_sha: ObjectId,
    pub memory_revision_sha: ObjectId,
    pub token_budget: u32,
    /// Of the payload.
    pub estimated_tokens: u32,
    #[serde(flatten)]
    pub content: CapsuleContent,
    /// SHA-256 of the payload's compact JSON.
    pub content_hash: Hash,
    pub created_at: Timestamp,
}

/// A capsule that is not in the log yet.
pub struct NewCapsule {
    project: ProjectId,
    event: ContextCompiled,
    content: Blob,
}

impl Engine {
    /// Refuses unless the index is of HEAD.
    pub fn compile_capsule(
        &self,
        project: ProjectId,
        kind: CapsuleKind,
        goal: &str,
        token_budget: usize,
    ) -> Result<NewCapsule> {
        let memory = self.current_memory(project)?;
        let content = pack::pack(&memory, goal, &select::select(&memory, goal)?, token_budget)?;
        let commit = memory.graph.revision().commit;
        let payload = serde_json::to_vec(&content.payload).map_err(Error::internal)?;
        let stored = Blob::new(&serde_json::to_vec(&content).map_err(Error::internal)?);
        let event = ContextCompiled {
            capsule_id: CapsuleId(self.world().new_id()),
            kind,
            repository_sha: commit,
            memory_revision_sha: commit,
            token_budget: token_budget as u32,
            estimated_tokens: tokens::estimate(&content.payload)? as u32,
            graph_node_count: content.provenance.graph_node_ids.len() as u32,
            source_file_count: content.provenance.source_files.len() as u32,
            content_hash: Hash(Sha256::digest(payload).into()),
            content: stored.hash(),
        };
        Ok(NewCapsule { project, event, content: stored })
    }

    fn current_memory(&self, project: ProjectId) -> Result<Memory<'_>> {
        let head = self.repository(project)?.head().explain()?.commit;
        let is_indexed = self.index_status(project)?.completed.is_some();
        let memory = is_indexed.then(|| self.memory(project)).transpose()?;
        let indexed = memory.as_ref().map(|memory| memory.graph.revision().commit);
        memory.filter(|_| indexed == Some(head)).ok_or_else(|| {
            Error::new(
                ErrorCode::MemoryStale,
                format!("HEAD, {}, has not been indexed.", head.short()),
            )
            .details(json!({ "repositorySha": head, "indexedSha": indexed }))
        })
    }
}

impl Writer<'_, '_> {
    pub fn record_capsule(&mut self, new: &NewCapsule) -> Result<Capsule> {
        self.put_blob(&new.content)?;
        self.append(new.project.chain(), &[new.event.clone().into()])?;
        self.view(new.project, |view| view.capsule(new.event.capsule_id))
    }
}

impl View<'_> {
    pub fn capsule(self, id: CapsuleId) -> Result<Capsule> {
        let compiled = Context(&self.snapshot.rows(self.project.chain())).capsule(id)?;
        self.show_capsule(compiled.ok_or_else(|| Error::not_found("capsule", id))?)
    }

    fn show_capsule(self, Compiled { event, time, .. }: Compiled) -> Result<Capsule> {
        let content = serde_json::from_slice(&blob(self.snapshot, event.content)?);
        Ok(Capsule {
            id: event.capsule_id,
            project_id: self.project,
            kind: event.kind,
            repository_sha: event.repository_sha,
            memory_revision_sha: event.memory_revision_sha,
            token_budget: event.token_budget,
            estimated_tokens: event.estimated_tokens,
            content: content.map_err(Error::internal)?,
            content_hash: event.content_hash,
            created_at: time,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Wanted {
    goal: Text<3, 20_000>,
    /// `context` by default.
    kind: Option<CapsuleKind>,
    /// 4000 by default.
    token_budget: Option<Int<512, 32_000>>,
}

fn compile(call: &Call, Wanted { goal, kind, token_budget }: Wanted) -> Result<Reply<Capsule>> {
    let kind = kind.unwrap_or(CapsuleKind::Context);
    let budget = token_budget.map_or(DEFAULT_TOKEN_BUDGET, Int::as_usize);
    let capsule = call.engine.compile_capsule(call.project()?, kind, &goal, budget)?;
    call.commit(|writer| writer.record_capsule(&capsule))
}

fn list(call: &Call, paging: Paging<100>) -> Result<Page<Capsule>> {
    call.view(|view| {
        let (rows, limit) = (view.snapshot.rows(view.project.chain()), paging.limit_or(20));
        let mut found = Context(&rows).capsules(paging.place(0), limit + 1)?;
        let next = Cursor::cut(&mut found, limit, |compiled| compiled.sequence);
        let items = found.into_iter().map(|compiled| view.show_capsule(compiled));
        Ok(Page { items: items.collect::<Result<_>>()?, next_cursor: Cursor::at(&[next]) })
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfCapsule {
    capsule_id: CapsuleId,
}

fn get(call: &Call, OfCapsule { capsule_id }: OfCapsule) -> Result<Capsule> {
    call.view(|view| view.capsule(capsule_id))
}
