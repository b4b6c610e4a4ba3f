use std::{
    io,
    path::{Path, PathBuf},
};

use gate_schema::{BytePath, ObjectId};

use crate::GitVersion;

pub type Result<T, E = GitError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git ({0}); install git {min} or newer", min = GitVersion::MINIMUM)]
    GitUnavailable(String),
    #[error("{path:?} is not a git checkout: {reason}")]
    NotARepository { path: PathBuf, reason: String },
    #[error("the repository at {path:?} has no commit yet; make a first commit")]
    NoCommit { path: PathBuf },
    #[error("there is no branch {branch:?}")]
    NoSuchBranch { branch: String },
    #[error("{branch:?} is not a valid branch name")]
    InvalidBranchName { branch: String },
    #[error("the branch {branch:?} already exists")]
    BranchExists { branch: String },
    #[error("the branch {branch:?} moved while Gate was committing to it; try again")]
    BranchMoved { branch: String },
    #[error("the repository has no object {id}")]
    NoSuchObject { id: ObjectId },
    #[error("`{command}` failed: {stderr}")]
    CommandFailed { command: String, stderr: String },
    #[error("`{command}` was stopped after {seconds} seconds")]
    TimedOut { command: String, seconds: u64 },
    #[error("{path:?} already exists; move it away")]
    WorktreeExists { path: PathBuf },
    #[error("the worktree {path:?} was deleted or moved, or is not one of this repository's")]
    WorktreeMissing { path: PathBuf },
    #[error("the worktree {path:?} is locked; release it with `git worktree unlock`")]
    WorktreeLocked { path: PathBuf },
    #[error("the worktree {path:?} has a detached HEAD; switch it back to its branch")]
    DetachedHead { path: PathBuf },
    #[error("the worktree is on branch {found:?}; switch it back to {expected:?}")]
    BranchMismatch { expected: String, found: String },
    #[error("the worktree holds work that no branch has: {}; commit or delete it", list(.files))]
    DirtyWorktree { files: Vec<BytePath> },
    #[error("the commits conflict in {}", list(.files))]
    Conflict { files: Vec<BytePath> },
    #[error("commits on the run's branch hold {}, which must stay private; take them out of its history", list(.files))]
    ExcludedFileCommitted { files: Vec<BytePath> },
    #[error("refusing to use {path:?}: {reason}")]
    UnsafePath { path: PathBuf, reason: &'static str },
    #[error("{what} is over the limit of {limit}")]
    TooLarge { what: &'static str, limit: u64 },
    #[error("cannot use {path:?}: {source}")]
    Io { path: PathBuf, source: io::Error },
}

impl GitError {
    /// The error code that clients see.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NotARepository { .. } | Self::NoCommit { .. } => "INVALID_REPOSITORY",
            Self::NoSuchBranch { .. } | Self::NoSuchObject { .. } => "NOT_FOUND",
            Self::InvalidBranchName { .. } | Self::UnsafePath { .. } | Self::TooLarge { .. } => {
                "VALIDATION_FAILED"
            }
            Self::BranchExists { .. } | Self::WorktreeExists { .. } => "WORKTREE_EXISTS",
            Self::WorktreeMissing { .. } => "WORKTREE_REQUIRED",
            Self::DetachedHead { .. } => "DETACHED_HEAD",
            Self::BranchMismatch { .. } => "WORKTREE_BRANCH_MISMATCH",
            Self::DirtyWorktree { .. } => "DIRTY_RUN_WORKTREE",
            Self::Conflict { .. } => "DEPENDENCY_CONFLICT",
            Self::ExcludedFileCommitted { .. } => "EXCLUDED_FILE_COMMITTED",
            Self::GitUnavailable(_)
            | Self::BranchMoved { .. }
            | Self::CommandFailed { .. }
            | Self::TimedOut { .. }
            | Self::WorktreeLocked { .. }
            | Self::Io { .. } => "GIT_COMMAND_FAILED",
        }
    }
}

fn list(files: &[BytePath]) -> String {
    const SHOWN: usize = 20;
    let mut names: Vec<_> = files.iter().take(SHOWN).map(|file| format!("{file:?}")).collect();
    if files.len() > SHOWN {
        names.push(format!("and {} more", files.len() - SHOWN));
    }
    names.join(", ")
}

/// Names the path in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| GitError::Io { path: path.into(), source })
    }
}
