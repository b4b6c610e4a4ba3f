//! What Gate keeps on disk for a project, and freeing it.

use std::{collections::BTreeSet, io::ErrorKind};

use gate_git::GitError;
use gate_projection_runs::Run;
use gate_schema::{BytePath, NodeStatus, Result, RunId, events::WorktreeRemoved, some_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Explain,
    catalogue::{Access, Call, Method, NoInput, Operation, Reply},
    world::Git,
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read(
            "worktree_list",
            "List the worktrees and build caches, with their sizes.",
            list,
        )
        .open_to(Access::Agent)
        .route(Method::Get, "/projects/{projectId}/worktrees", 200),
        Operation::write(
            "worktree_gc",
            "Free finished worktrees. Branches and uncommitted work stay.",
            collect,
        )
        .destructive()
        .slow()
        .open_to(Access::Agent)
        .route(Method::Post, "/projects/{projectId}/worktrees/gc", 200),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Worktrees {
    pub items: Vec<WorktreeView>,
    /// The check checkouts, and the caches of agents' and checks' builds.
    pub cache_bytes: u64,
    pub freed_bytes: u64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorktreeView {
    /// The last run that used it.
    pub run_id: RunId,
    pub node_key: String,
    pub branch: String,
    pub path: BytePath,
    /// With its provider's conversation.
    pub bytes: u64,
    /// Why it stays; null if it can be, or was, freed.
    pub kept_because: Option<String>,
}

fn list(call: &Call, _: NoInput) -> Result<Worktrees> {
    let git = call.engine.git(call.project()?)?;
    let items = last_runs(call)?.into_iter().map(|run| describe(call, &*git, &run));
    Ok(Worktrees {
        items: items.collect::<Result<_>>()?,
        cache_bytes: cache_bytes(call)?,
        freed_bytes: 0,
    })
}

#[derive(Deserialize, JsonSchema)]
struct Collecting {
    /// Free the build caches too, unless a run is active.
    #[serde(default)]
    caches: bool,
}

fn collect(call: &Call, input: Collecting) -> Result<Reply<Worktrees>> {
    let (project, data) = (call.project()?, call.engine.data());
    call.engine.observe_base(project);
    let git = call.engine.git(project)?;
    let (mut items, mut freed_bytes) = (Vec::new(), 0);
    for run in last_runs(call)? {
        // Whoever resumes in this worktree holds the lease until its new run is recorded.
        let path = data.worktree_lease(run.origin);
        let lease = call.engine.lease(&path)?;
        let mut item = describe(call, &*git, &run)?;
        if item.kept_because.is_none() {
            match free(call, &*git, &run) {
                Ok(()) => freed_bytes += item.bytes,
                Err(refusal) => item.kept_because = Some(refusal.message.clone()),
            }
        } else if has_vanished(call, &run)? {
            // Its step goes on, so the conversation stays.
            record_removal(call, &run)?;
        }
        items.push(item);
        let _ = lease.remove();
    }
    let before = cache_bytes(call)?;
    if input.caches && call.view(|view| Ok(view.state.runs().active_ids()?))?.is_empty() {
        free_caches(call)?;
    }
    let cache_bytes = cache_bytes(call)?;
    call.commit(|_| {
        Ok(Worktrees {
            items,
            cache_bytes,
            freed_bytes: freed_bytes + before.saturating_sub(cache_bytes),
        })
    })
}

/// The last run in each worktree of this data folder that has not been freed.
fn last_runs(call: &Call) -> Result<Vec<Run>> {
    let (data, mut seen) = (call.engine.data(), BTreeSet::new());
    let mut runs = call.view(|view| Ok(view.state.runs().newest(None, usize::MAX)?))?;
    // If one of these is gone, whoever freed it died before recording that.
    let mut known_to_exist = BTreeSet::new();
    for run in runs.iter().rev() {
        if run.worktree_removed {
            known_to_exist.remove(&run.origin);
        } else if run.tree.is_some() {
            known_to_exist.insert(run.origin);
        }
    }
    runs.retain(|run| {
        let path = data.worktree(run.origin);
        let on_disk = path.symlink_metadata().is_ok() || data.conversation(run.origin).exists();
        let is_ours = run.started.worktree_path.as_path() == path;
        seen.insert(run.origin) && is_ours && (on_disk || known_to_exist.contains(&run.origin))
    });
    Ok(runs)
}

fn describe(call: &Call, git: &dyn Git, run: &Run) -> Result<WorktreeView> {
    let (path, branch) = (run.started.worktree_path.as_path(), &run.started.branch);
    let (node, status, current) = call.view(|view| {
        let step = &run.started.node_id;
        Ok((
            view.state.node(step)?.node,
            view.state.step_status(step)?,
            view.state.runs().current(step)?,
        ))
    })?;
    let latest = current.iter().find(|each| each.origin == run.origin);
    let kept_because = match latest {
        Some(latest) if latest.status.is_active() => Some("a run is active in it".to_owned()),
        Some(_) if !status.is_done() && status != NodeStatus::Cancelled => {
            Some(format!("its step's status is {status}"))
        }
        _ => match git.uncommitted(run) {
            Ok(dirty) => {
                (!dirty.is_empty()).then(|| format!("it has uncommitted work: {}", some_of(&dirty)))
            }
            Err(GitError::WorktreeMissing { .. }) if path.symlink_metadata().is_err() => None,
            Err(error) => Some(error.to_string()),
        },
    };
    let conversation = call.engine.data().conversation(run.origin);
    Ok(WorktreeView {
        run_id: run.id(),
        node_key: node.key,
        branch: branch.clone(),
        path: path.into(),
        bytes: gate_git::disk_usage(path).explain()?
            + gate_git::disk_usage(conversation).explain()?,
        kept_because,
    })
}

fn free(call: &Call, git: &dyn Git, run: &Run) -> Result<()> {
    let path = run.started.worktree_path.as_path();
    match git.remove_worktree(run) {
        Err(GitError::WorktreeMissing { .. }) if path.symlink_metadata().is_err() => {}
        removed => removed.explain()?,
    }
    gate_git::remove_tree(&call.engine.data().conversation(run.origin)).explain()?;
    record_removal(call, run)
}

/// It is gone, the log does not say so, and no run is about to make it again.
fn has_vanished(call: &Call, run: &Run) -> Result<bool> {
    let current = call.view(|view| Ok(view.state.runs().current(&run.started.node_id)?))?;
    let is_in_use = current.iter().any(|it| it.origin == run.origin && it.status.is_active());
    let found = run.started.worktree_path.as_path().symlink_metadata();
    let is_gone = found.is_err_and(|error| error.kind() == ErrorKind::NotFound);
    Ok(is_gone && !is_in_use && !run.worktree_removed)
}

fn record_removal(call: &Call, run: &Run) -> Result<()> {
    let (project, removed) = (call.project()?, WorktreeRemoved { run_id: run.id() });
    call.engine.write(&call.caller, |writer| {
        writer.decide(project, |_, _| Ok(vec![removed.into()])).map(drop)
    })
}

fn free_caches(call: &Call) -> Result<()> {
    let (project, data) = (call.project()?, call.engine.data());
    gate_git::remove_tree(&data.agent_cache(project)).explain()?;
    for slot in std::fs::read_dir(data.checks(project)).into_iter().flatten().flatten() {
        let Some(number) = slot.file_name().to_str().and_then(|name| name.parse().ok()) else {
            continue;
        };
        let path = data.check_lease(project, number);
        if let Some(_unused) = call.engine.try_lease(&path)? {
            gate_git::remove_tree(&slot.path()).explain()?;
        }
    }
    Ok(())
}

fn cache_bytes(call: &Call) -> Result<u64> {
    let (project, data) = (call.project()?, call.engine.data());
    [data.checks(project), data.agent_cache(project)]
        .iter()
        .map(|path| gate_git::disk_usage(path).explain())
        .sum()
}
