//! What git shows of a run's branch and worktree now.

use std::collections::BTreeMap;

use gate_domain::evidence::Observed;
use gate_git::{GitError, Repository};
use gate_projection_runs::Run;
use gate_schema::{BytePath, NodeStatus, ProjectId, Result, RunStatus};

use crate::{Engine, Explain};

pub fn observe(repository: &Repository, run: &Run) -> Result<Observed> {
    let branch_tip = repository.branch_tip(&run.started.branch).explain()?;
    Ok(Observed { branch_tip, dirty: dirty(repository, run)? })
}

/// For a listing, which must be readable whatever became of the repository. A decision uses
/// [`observe`], and fails where this falls back.
pub fn observe_all(
    engine: &Engine,
    project: ProjectId,
    runs: &[(Run, NodeStatus)],
) -> Vec<Observed> {
    let open = runs.iter().any(|(_, status)| *status != NodeStatus::Complete);
    let repository = open.then(|| engine.repository(project).ok()).flatten();
    let branches = repository.iter().flat_map(Repository::branches).flatten();
    let tips: BTreeMap<_, _> = branches.map(|branch| (branch.name, branch.tip)).collect();
    let one = |(run, status): &(Run, NodeStatus)| match status {
        NodeStatus::Complete => Observed::as_recorded(run),
        _ => Observed {
            branch_tip: tips.get(&run.started.branch).copied(),
            dirty: repository.iter().flat_map(|found| dirty(found, run)).flatten().collect(),
        },
    };
    runs.iter().map(one).collect()
}

fn dirty(repository: &Repository, run: &Run) -> Result<Vec<BytePath>> {
    if run.status != RunStatus::Review {
        return Ok(Vec::new());
    }
    let worktree = repository.worktree(run.started.worktree_path.as_path(), &run.started.branch);
    match worktree.and_then(|worktree| worktree.dirty_paths(&run.private_files)) {
        // The commit stands on its branch, whatever a person has done with the folder.
        Err(
            GitError::WorktreeMissing { .. }
            | GitError::DetachedHead { .. }
            | GitError::BranchMismatch { .. },
        ) => Ok(Vec::new()),
        found => found.explain(),
    }
}
