//! The base branch's history, and the state of the checkout.

use gate_git::Repository;
use gate_projection_remote::history;
use gate_schema::{
    BytePath, Event, ObjectId, ProjectId, Result,
    events::{GitCommit, GitHistoryObserved},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Shown, views::CommitView};
use crate::{
    Engine, Explain,
    catalogue::{Access, Call, Method, NoInput, Operation, Reply},
    views::View,
    world::Git,
};

const MAX_COMMITS: usize = 100;
const MAX_TEXT_BYTES: usize = 1024;
const MAX_CHANGED_FILES: usize = 1000;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("git_sync", "Record the newest 100 commits of the base branch.", sync)
            .open_to(Access::Agent)
            .slow()
            .route(Method::Post, "/projects/{projectId}/git/sync", 200)
            .data_is("items"),
        Operation::read("git_commits", "List the commits that the last sync found.", commits)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/git/commits", 200)
            .data_is("items"),
        Operation::read("git_branches", "List the names of the local branches.", branches)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/branches", 200)
            .data_is("items"),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitSynced {
    /// From the tip.
    pub items: Vec<CommitView>,
    pub branch: String,
    pub head_sha: ObjectId,
    /// How many commits the sync before had not found.
    pub added: usize,
}

fn sync(call: &Call, shown: Shown) -> Result<Reply<GitSynced>> {
    let project = call.project()?;
    let branch = call.view(|view| Ok(view.state.policy()?.base_branch))?;
    let repository = call.engine.repository(project)?;
    let head_sha = repository.require_branch(&branch).explain()?;
    let mut found = repository.commits(head_sha, MAX_COMMITS).explain()?;
    for text in found.iter_mut().flat_map(|commit| [&mut commit.author, &mut commit.subject]) {
        *text = gate_secrets::redact_prose(text).into_owned();
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    }
    if call.engine.observe_base(project) {
        call.engine.advance(project);
    }
    call.commit(|writer| {
        let observed = writer.view(project, |view| difference(view, &branch, found))?;
        let added = observed.as_ref().map_or(0, |observed| observed.added.len());
        writer.append(project.chain(), observed.map(Event::from).as_slice())?;
        let mut items = writer.view(project, |view| view.commits())?;
        items.truncate(shown.limit());
        Ok(GitSynced { items, branch, head_sha, added })
    })
}

/// None if the history is as it was last recorded.
fn difference(
    view: View,
    branch: &str,
    mut found: Vec<GitCommit>,
) -> Result<Option<GitHistoryObserved>> {
    let last = history(&view.snapshot.rows(view.project.chain()))?.unwrap_or_default();
    let known: Vec<_> = last.hashes().collect();
    let commits: Vec<_> = found.iter().map(|commit| commit.hash).collect();
    found.retain(|commit| !known.contains(&commit.hash));
    Ok((last.branch != branch || commits != known).then(|| GitHistoryObserved {
        branch: branch.into(),
        count: commits.len() as u32,
        commits,
        added: found,
    }))
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Commits {
    /// From the tip.
    pub items: Vec<CommitView>,
}

fn commits(call: &Call, _: NoInput) -> Result<Commits> {
    Ok(Commits { items: call.view(|view| view.commits())? })
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Branches {
    pub items: Vec<String>,
}

fn branches(call: &Call, _: NoInput) -> Result<Branches> {
    let branches = call.engine.repository(call.project()?)?.branches().explain()?;
    Ok(Branches { items: branches.into_iter().map(|branch| branch.name).collect() })
}

/// The dashboard's fields about git.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitOverview {
    /// The commits that the last sync found, from the tip.
    pub git_events: Vec<CommitView>,
    /// Null if the checkout cannot be read.
    pub git_status: Option<GitStatus>,
    /// The first 1,000 paths at which the checkout differs from the last synced commit, committed
    /// or not. Empty before the first sync.
    pub changed_files: Vec<BytePath>,
    pub changed_file_count: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitStatus {
    /// Null when HEAD is detached.
    pub branch: Option<String>,
    pub head_sha: ObjectId,
    pub dirty: bool,
}

impl Engine {
    /// It runs git, so call it outside a transaction. It works whatever became of the repository.
    pub fn git_overview(&self, project: ProjectId) -> Result<GitOverview> {
        let git_events = self.view(project, |view| view.commits())?;
        let synced = git_events.first().map(|tip| tip.commit_hash);
        let live = self.repository(project).and_then(|found| checkout(&found, synced).explain());
        let (git_status, changed) = live.ok().unzip();
        let mut changed_files = changed.unwrap_or_default();
        let changed_file_count = changed_files.len();
        changed_files.truncate(MAX_CHANGED_FILES);
        Ok(GitOverview { git_events, git_status, changed_files, changed_file_count })
    }
}

fn checkout(
    repository: &Repository,
    synced: Option<ObjectId>,
) -> gate_git::Result<(GitStatus, Vec<BytePath>)> {
    let (head, dirty) = (repository.head()?, Git::dirty_paths(repository)?);
    let status = GitStatus { branch: head.branch, head_sha: head.commit, dirty: !dirty.is_empty() };
    let Some(synced) = synced else { return Ok((status, Vec::new())) };
    let mut changed = repository.paths_changed(synced, head.commit)?.unwrap_or_default();
    changed.extend(dirty);
    changed.sort();
    changed.dedup();
    Ok((status, changed))
}
