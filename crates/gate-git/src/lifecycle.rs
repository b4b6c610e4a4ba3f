//! Making and removing run worktrees.

use std::{
    fs::{self, File},
    path::Path,
};

use gate_schema::{BytePath, ObjectId};

use crate::{
    GitError, Repository, Result, Worktree, disk, error::At, parse, process::Git,
    repository::current_branch, worktree::is_excluded,
};

/// In a worktree's git directory: the commit that it began at.
const START_FILE: &str = "gate-start";
/// Why a worktree is locked until its files are there. After a crash it must not pass for one in
/// which the agent deleted them.
const UNFINISHED: &str = "Gate is making this worktree";

impl Repository {
    /// Makes `branch` at `start` and checks it out in a new folder. A failure leaves nothing.
    pub fn add_worktree(
        &self,
        path: impl AsRef<Path>,
        branch: &str,
        start: ObjectId,
    ) -> Result<Worktree> {
        let path = disk::locate(path.as_ref())?;
        self.check_branch_name(branch)?;
        self.tree_of(start)?;
        let lock = self.lock_worktrees()?;
        if disk::metadata(&path)?.is_some() || self.admin_dir(&path)?.is_some() {
            return Err(GitError::WorktreeExists { path });
        }
        if self.branch_tip(branch)?.is_some() {
            return Err(GitError::BranchExists { branch: branch.into() });
        }
        let create = self.git.call(["update-ref", "--no-deref", "-m", "gate: start a run"]);
        create.args([&format!("refs/heads/{branch}"), &start.to_string(), ""]).run()?;
        self.attach(lock, &path, branch, start, start).inspect_err(|_| {
            // The first error is the one to tell, and the caller can discard again.
            self.discard_new_worktree(&path, branch, start).ok();
        })
    }

    /// Checks an existing branch out again, after its worktree was freed or deleted by hand.
    pub fn restore_worktree(&self, path: impl AsRef<Path>, branch: &str) -> Result<Worktree> {
        let path = disk::locate(path.as_ref())?;
        let tip = self.require_branch(branch)?;
        let lock = self.lock_worktrees()?;
        let earlier = self.worktree(&path, branch).ok();
        if disk::metadata(&path)?.is_some()
            && !earlier.as_ref().is_some_and(Worktree::is_unfinished)
        {
            return Err(GitError::WorktreeExists { path });
        }
        let start = earlier.and_then(|earlier| earlier.start().ok()).unwrap_or(tip);
        self.erase(&path)?;
        self.attach(lock, &path, branch, start, tip).inspect_err(|_| {
            self.lock_worktrees().and_then(|_lock| self.erase(&path)).ok();
        })
    }

    fn attach(
        &self,
        lock: File,
        path: &Path,
        branch: &str,
        start: ObjectId,
        tip: ObjectId,
    ) -> Result<Worktree> {
        // Git's own checkout would run filters in the new folder, and `tip` may be an agent's work.
        let add = self.git.call(["worktree", "add", "--quiet", "--no-checkout", "--lock"]);
        add.args(["--reason", UNFINISHED, "--"]).arg(path).arg(branch).run()?;
        drop(lock);
        let worktree = self.worktree(path, branch)?;
        let record = worktree.git_dir.join(START_FILE);
        fs::write(&record, format!("{start}\n")).at(&record)?;
        self.checkout(&worktree.git_dir, path)?.fill(tip)?;
        disk::remove(&worktree.git_dir.join("locked"))?;
        Ok(worktree)
    }

    /// Undoes however much of [`Self::add_worktree`] happened. The branch goes only if it is still
    /// at `start` and checked out nowhere else. A folder that is not this worktree stays.
    pub fn discard_new_worktree(
        &self,
        path: impl AsRef<Path>,
        branch: &str,
        start: ObjectId,
    ) -> Result<()> {
        let path = disk::locate(path.as_ref())?;
        self.check_branch_name(branch)?;
        let _lock = self.lock_worktrees()?;
        let is_ours = match self.admin_dir(&path)? {
            // HEAD names no branch while git is still making the worktree.
            Some(admin) => !matches!(
                current_branch(&Git::at(&self.git.program, &admin, self.root())),
                Ok(Some(other)) if other != branch
            ),
            None => {
                let only_pointer = |entry: &Path| entry.ends_with(".git") && entry.is_file();
                disk::metadata(&path)?.is_none_or(|found| found.is_dir())
                    && disk::entries(&path)?.iter().all(|entry| only_pointer(entry))
            }
        };
        if is_ours {
            self.erase(&path)?;
        }
        let name = format!("refs/heads/{branch}");
        let used_by = self.git.call(["for-each-ref", "--format=%(worktreepath)", &name]);
        if self.branch_tip(branch)? == Some(start) && used_by.text()?.is_empty() {
            self.git.call(["update-ref", "--no-deref", "-d", &name, &start.to_string()]).run()?;
        }
        Ok(())
    }

    /// Frees a worktree and keeps its branch. Refuses if that would lose work; ignored files go.
    pub fn remove_worktree(&self, path: impl AsRef<Path>) -> Result<()> {
        self.remove_clean_worktree(&disk::locate(path.as_ref())?, &[])
    }

    pub(crate) fn remove_clean_worktree(&self, path: &Path, exclude: &[BytePath]) -> Result<()> {
        if path.is_symlink() {
            return Err(GitError::UnsafePath { path: path.into(), reason: "it is a symlink" });
        }
        let exists = disk::metadata(path)?.is_some();
        let Some(admin) = self.admin_dir(path)? else {
            return if exists {
                Err(GitError::WorktreeMissing { path: path.into() })
            } else {
                Ok(())
            };
        };
        if admin.join("locked").exists() {
            return Err(GitError::WorktreeLocked { path: path.into() });
        }
        let refs = Git::at(&self.git.program, &admin, self.root());
        let unsaved = refs.call(["rev-list", "-1", "HEAD", "--not", "--branches", "--"]);
        if current_branch(&refs)?.is_none() && !unsaved.run()?.is_empty() {
            return Err(GitError::DetachedHead { path: path.into() });
        }
        if exists {
            let mut files = self.checkout(&admin, path)?.dirty_paths()?;
            files.retain(|file| !is_excluded(file, exclude));
            if !files.is_empty() {
                return Err(GitError::DirtyWorktree { files });
            }
            // This may take long, so it happens before the lock is taken.
            disk::remove(path)?;
        }
        let _lock = self.lock_worktrees()?;
        self.erase(path)
    }

    fn erase(&self, path: &Path) -> Result<()> {
        disk::remove(path)?;
        if let Some(admin) = self.admin_dir(path)? {
            return disk::remove(&admin);
        }
        // Git makes the folder, named like the worktree, before it records whose it is.
        let admin = self.common_dir().join("worktrees").join(path.file_name().unwrap_or_default());
        let unclaimed = !fs::read(admin.join("gitdir")).is_ok_and(|pointer| !pointer.is_empty());
        if unclaimed && !admin.join("HEAD").exists() { disk::remove(&admin) } else { Ok(()) }
    }

    /// Git fails on meeting a worktree that another git is halfway through making or removing.
    fn lock_worktrees(&self) -> Result<File> {
        let folder = File::open(self.common_dir()).at(self.common_dir())?;
        folder.lock().at(self.common_dir())?;
        Ok(folder)
    }

    fn check_branch_name(&self, branch: &str) -> Result<()> {
        let check = self.git.call(["check-ref-format", &format!("refs/heads/{branch}")]);
        let reserved = branch.starts_with('-') || matches!(branch, "HEAD" | "@");
        if reserved || branch.contains('\0') || check.optional()?.is_none() {
            return Err(GitError::InvalidBranchName { branch: branch.into() });
        }
        Ok(())
    }
}

impl Worktree {
    pub(crate) fn is_unfinished(&self) -> bool {
        fs::read_to_string(self.git_dir.join("locked")).is_ok_and(|why| why.trim() == UNFINISHED)
    }

    pub(crate) fn start(&self) -> Result<ObjectId> {
        let record = self.git_dir.join(START_FILE);
        parse::id(&fs::read(&record).at(&record)?)
    }
}
