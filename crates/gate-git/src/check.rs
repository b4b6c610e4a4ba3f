//! The checkout in which checks run.
//!
//! Its git directory is that of a linked worktree in all but place: it shares the repository's
//! objects, tags and configuration, but lies beside the checkout, so git does not list it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gate_schema::ObjectId;

use crate::{GitError, Repository, Result, disk, error::At};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckCheckout {
    pub path: PathBuf,
    /// `path` plus `.git`. A check needs to read it and the repository's common directory, and
    /// must be able to write to neither.
    pub git_dir: PathBuf,
}

impl Repository {
    /// Makes or reuses `dir` as a checkout of exactly `commit`, keeping ignored files and the times
    /// of unchanged ones. Anything else in `dir` is deleted. One caller at a time may use a `dir`.
    pub fn prepare_check_checkout(
        &self,
        dir: impl AsRef<Path>,
        commit: ObjectId,
    ) -> Result<CheckCheckout> {
        let place = self.check_place(dir.as_ref())?;
        self.tree_of(commit)?;
        let mut outcome = self.force_check_checkout(&place, commit);
        // Heal in two steps, since the first keeps the build caches.
        for damaged in [&[&place.git_dir][..], &[&place.git_dir, &place.path]] {
            if matches!(outcome, Ok(()) | Err(GitError::TimedOut { .. })) {
                break;
            }
            damaged.iter().try_for_each(|path| disk::remove(path))?;
            outcome = self.force_check_checkout(&place, commit);
        }
        outcome.map(|()| place)
    }

    fn check_place(&self, dir: &Path) -> Result<CheckCheckout> {
        let path = disk::locate(dir)?;
        let git_dir = path.with_added_extension("git");
        let holds_repository = [self.root(), self.common_dir()]
            .iter()
            .any(|own| own.starts_with(&path) || own.starts_with(&git_dir));
        if holds_repository || self.admin_dir(&path)?.is_some() {
            let reason = "it holds the repository or one of its worktrees";
            return Err(GitError::UnsafePath { path, reason });
        }
        Ok(CheckCheckout { path, git_dir })
    }

    fn force_check_checkout(&self, place: &CheckCheckout, commit: ObjectId) -> Result<()> {
        let CheckCheckout { path, git_dir } = place;
        disk::ensure_folder(git_dir)?;
        disk::ensure_folder(path)?;
        disk::write_pointer(&git_dir.join("commondir"), "", self.common_dir())?;
        let head = git_dir.join("HEAD");
        if !head.exists() {
            let mut content = format!("{commit}\n");
            if self.common_dir().join("reftable").is_dir() {
                // There HEAD lives in a table, and the file only marks a git directory.
                disk::ensure_folder(&git_dir.join("reftable"))?;
                content = "ref: refs/heads/.invalid\n".into();
            }
            fs::write(&head, content).at(&head)?;
        }
        self.checkout(git_dir, path)?.force_to(commit)
    }
}
