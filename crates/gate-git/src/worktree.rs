use std::{
    fs,
    path::{Path, PathBuf},
};

use gate_schema::{BytePath, ObjectId};

use crate::{
    GitError, Repository, Result, disk, parse,
    repository::current_branch,
    untrusted::{Checkout, Home},
};

/// A run's worktree, on its own branch.
///
/// `exclude`, where a method takes it, lists the files or folders that Gate put there. They keep
/// whatever state the branch has.
#[derive(Clone, Debug)]
pub struct Worktree {
    pub(crate) repository: Repository,
    pub(crate) path: PathBuf,
    pub(crate) git_dir: PathBuf,
    pub(crate) branch: String,
}

/// Work in a worktree that a commit cannot hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// A submodule with edits or commits of its own.
    Submodule(BytePath),
    /// A folder that is a repository itself.
    NestedRepository(BytePath),
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Submodule(path) => write!(f, "changes inside the submodule {path:?}"),
            Self::NestedRepository(path) => write!(f, "the nested repository {path:?}"),
        }
    }
}

impl Repository {
    /// The worktree that this repository has on record at `path`, else `WorktreeMissing`.
    pub fn worktree(&self, path: impl AsRef<Path>, branch: &str) -> Result<Worktree> {
        let path = disk::locate(path.as_ref())?;
        match self.admin_dir(&path)? {
            Some(git_dir) => {
                Ok(Worktree { repository: self.clone(), path, git_dir, branch: branch.into() })
            }
            None => Err(GitError::WorktreeMissing { path }),
        }
    }

    /// Found from the repository's side, because the worktree's `.git` file is the agent's to edit.
    pub(crate) fn admin_dir(&self, path: &Path) -> Result<Option<PathBuf>> {
        let points_here = |admin: &PathBuf| {
            let Ok(pointer) = fs::read(admin.join("gitdir")) else { return false };
            let dot_git = admin.join(parse::path(&pointer));
            dot_git.parent().is_some_and(|root| disk::locate(root).is_ok_and(|root| root == path))
        };
        Ok(disk::entries(&self.common_dir().join("worktrees"))?.into_iter().find(points_here))
    }

    pub(crate) fn checkout(&self, git_dir: &Path, root: &Path) -> Result<Checkout> {
        Checkout::open(&self.git.program, git_dir, root, Home::of(self))
    }
}

impl Worktree {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn branch(&self) -> &str {
        &self.branch
    }

    /// Inside the repository's common directory.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// Checks that the worktree is still there and on its branch, and gives the branch's tip.
    pub fn verify(&self) -> Result<ObjectId> {
        Ok(self.enter()?.1)
    }

    pub(crate) fn enter(&self) -> Result<(Checkout, ObjectId)> {
        if !disk::is_folder(&self.path) || !self.git_dir.is_dir() || self.is_unfinished() {
            return Err(GitError::WorktreeMissing { path: self.path.clone() });
        }
        let checkout = self.repository.checkout(&self.git_dir, &self.path)?;
        match current_branch(&checkout.git)? {
            None => Err(GitError::DetachedHead { path: self.path.clone() }),
            Some(found) if found != self.branch => {
                Err(GitError::BranchMismatch { expected: self.branch.clone(), found })
            }
            Some(_) => Ok((checkout, self.repository.require_branch(&self.branch)?)),
        }
    }

    /// What differs from the branch, sorted. A changed submodule or nested repository is one path.
    pub fn dirty_paths(&self, exclude: &[BytePath]) -> Result<Vec<BytePath>> {
        let mut paths = self.enter()?.0.dirty_paths()?;
        paths.retain(|path| !is_excluded(path, exclude));
        Ok(paths)
    }

    /// [`Repository::remove_worktree`], for which the files in `exclude` are not work.
    pub fn remove(&self, exclude: &[BytePath]) -> Result<()> {
        self.repository.remove_clean_worktree(&self.path, exclude)
    }
}

pub(crate) fn is_excluded(path: &BytePath, exclude: &[BytePath]) -> bool {
    exclude.iter().any(|excluded| path.as_path().starts_with(excluded.as_path()))
}
