//! The user's checkout around a commit: what is staged, what `HEAD` is, and what git is in the middle of.
//!
//! Hooks wait for these answers, so libgit2 gives them where it can, which costs no process.

mod cached_tree;
mod index_file;
mod trees;

use std::path::{Component, Path, PathBuf};

use gate_schema::{BytePath, ObjectId};

use crate::{
    GitError, GitProgram, Repository, Result, error::At, objects::Library, parse,
    provenance::Commit, repository::current_branch,
};

const WORKTREES: &str = "worktrees";

pub struct WorkingCopy {
    repository: Repository,
    library: Option<Library>,
    index: PathBuf,
}

/// The value of a setting, and whether it is this repository's own.
pub struct Setting {
    pub value: PathBuf,
    pub is_local: bool,
}

impl WorkingCopy {
    /// The checkout that holds `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        let by_library = Library::discover(folder).ok().and_then(|library| {
            let [root, git_dir, common_dir] = library.folders()?;
            Some((Repository::at(&GitProgram::default(), root, git_dir, common_dir), Some(library)))
        });
        let (repository, library) = match by_library {
            Some(found) => found,
            None => (Repository::discover(folder)?, None),
        };
        Ok(Self { index: repository.git_dir.join("index"), repository, library })
    }

    /// `git commit -a` and `git commit PATH` stage in a file of their own, and tell hooks which.
    #[must_use]
    pub fn with_index(self, index: &Path) -> Self {
        Self { index: self.repository.root().join(index), ..self }
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    pub fn git_dir(&self) -> &Path {
        &self.repository.git_dir
    }

    /// Git's name for a linked worktree, which outlasts a move. None for the main one.
    pub fn worktree(&self) -> Option<String> {
        let is_linked = self.git_dir() != self.repository.common_dir();
        Some(self.git_dir().file_name().filter(|_| is_linked)?.to_string_lossy().into_owned())
    }

    /// Where another of the repository's worktrees is, by the name that [`Self::worktree`] gives it.
    pub fn root_of(&self, worktree: Option<&str>) -> Result<PathBuf> {
        let common = self.repository.common_dir();
        let missing = |path| GitError::WorktreeMissing { path };
        let pointer = match worktree.map(Path::new) {
            _ if worktree == self.worktree().as_deref() => {
                return Ok(self.repository.root().into());
            }
            None if common.ends_with(".git") => common.to_owned(),
            // A submodule's git directory names its checkout.
            None => match self.repository.git.setting("core.worktree")? {
                Some(root) => common.join(root).join(".git"),
                None => return Err(missing(common.into())),
            },
            Some(name)
                if matches!(Vec::from_iter(name.components())[..], [Component::Normal(_)]) =>
            {
                let admin = common.join(WORKTREES).join(name);
                let content =
                    std::fs::read(admin.join("gitdir")).map_err(|_| missing(name.into()))?;
                admin.join(parse::path(&content))
            }
            Some(name) => return Err(missing(name.into())),
        };
        let root = pointer.parent().filter(|_| pointer.exists());
        root.ok_or_else(|| missing(pointer.clone()))?.canonicalize().at(&pointer)
    }

    /// None when detached. A branch with no commit yet counts.
    pub fn branch(&self) -> Result<Option<String>> {
        self.read(Library::branch, |repository| current_branch(&repository.git))
    }

    /// None before the first commit.
    pub fn head(&self) -> Result<Option<Commit>> {
        self.named("HEAD")?.map(|id| self.commit(id)).transpose()
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        self.read(|library| library.commit(id), |repository| repository.commit(id))
    }

    pub fn message(&self, id: ObjectId) -> Result<String> {
        self.read(|library| library.message(id), |repository| repository.message(id))
    }

    /// A file at the top of a commit.
    pub fn file_at(&self, commit: ObjectId, name: &str) -> Result<Option<Vec<u8>>> {
        self.read(
            |library| library.file_at(commit, name),
            |repository| repository.file_at(commit, Path::new(name)),
        )
    }

    /// The paths whose entries differ between two trees, submodules included, in order.
    pub fn differences(&self, from: ObjectId, to: ObjectId) -> Result<Vec<BytePath>> {
        let by_program = |repository: &Repository| Ok(repository.change(from, to)?.paths);
        self.read(|library| library.differences(from, to), by_program).map(parse::sorted)
    }

    /// The commits that a merge in progress brings in.
    pub fn merging(&self) -> Vec<ObjectId> {
        // It is a file whatever stores the refs, since it can name several commits.
        let heads = std::fs::read(self.git_dir().join("MERGE_HEAD")).unwrap_or_default();
        parse::words(&heads).into_iter().flat_map(parse::id).collect()
    }

    /// The commit that a cherry-pick or a rebase is applying.
    pub fn picking(&self) -> Result<Option<ObjectId>> {
        // A fixup sets no ref, and REBASE_HEAD can outlast its rebase. The list of steps does neither.
        let done = std::fs::read(self.git_dir().join("rebase-merge/done")).unwrap_or_default();
        let step = done.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        let in_rebase = parse::words(step).into_iter().take(3).find_map(|it| parse::id(it).ok());
        Ok(self.named("CHERRY_PICK_HEAD")?.or(in_rebase))
    }

    /// A setting that names a path.
    pub fn setting(&self, key: &str) -> Result<Option<Setting>> {
        let ask = ["config", "-z", "--show-scope", "--type=path", "--get", key];
        let found = self.repository.git.call_as_configured(ask).optional()?.unwrap_or_default();
        Ok(parse::split_once(&found, 0).map(|(scope, value)| Setting {
            value: BytePath(value.strip_suffix(b"\0").unwrap_or(value).into()).as_path().into(),
            is_local: matches!(scope, b"local" | b"worktree"),
        }))
    }

    /// Sets or removes a path in the repository's own configuration.
    pub fn configure(&self, key: &str, value: Option<&Path>) -> Result<()> {
        let config = self.repository.git.call(["config", "--local"]);
        match value {
            Some(value) => config.arg(key).arg(value).run().map(drop),
            None if self.setting(key)?.is_some_and(|it| it.is_local) => {
                config.args(["--unset-all", key]).run().map(drop)
            }
            None => Ok(()),
        }
    }

    fn named(&self, name: &str) -> Result<Option<ObjectId>> {
        self.read(|library| library.reference(name), |repository| repository.git.resolve(name))
    }

    fn read<T>(
        &self,
        by_library: impl FnOnce(&Library) -> std::result::Result<T, git2::Error>,
        by_program: impl FnOnce(&Repository) -> Result<T>,
    ) -> Result<T> {
        let answer = self.library.as_ref().and_then(|library| by_library(library).ok());
        answer.map_or_else(|| by_program(&self.repository), Ok)
    }
}
