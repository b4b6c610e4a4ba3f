//! Where Gate keeps things.

use std::{
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use gate_schema::{Error, ErrorCode, Hash, ProjectId, Result, RunId};
use uuid::Uuid;

use crate::errors::At;

/// Confined programs see nothing in it but the folders made for them.
#[derive(Clone, Debug)]
pub struct DataDir(PathBuf);

impl DataDir {
    pub const VARIABLE: &str = "GATE_DATA_DIR";

    /// `GATE_DATA_DIR`, else the user's data directory. Nothing is made yet.
    pub fn from_env() -> Result<Self> {
        let set =
            |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let in_home =
            if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
        let user = set("XDG_DATA_HOME").filter(|path| path.is_absolute());
        let user = user.or_else(|| std::env::home_dir().map(|home| home.join(in_home)));
        Self::at(set(Self::VARIABLE).or(user.map(|data| data.join("gate"))).ok_or_else(|| {
            Error::new(ErrorCode::StoreUnavailable, "There is no home folder to keep data in.")
                .hint("Set GATE_DATA_DIR.")
        })?)
    }

    pub fn at(path: impl AsRef<Path>) -> Result<Self> {
        std::path::absolute(&path).map(Self).at(path.as_ref())
    }

    /// Makes the folder, and resolves symlinks so that confinement sees the real paths.
    pub(crate) fn create(&self) -> Result<Self> {
        private_folder(&self.store())?;
        self.0.canonicalize().map(Self).at(&self.0)
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    pub fn database(&self) -> PathBuf {
        self.store().join("gate.db")
    }

    /// The private half of the installation's key.
    pub fn signing_key(&self) -> PathBuf {
        self.store().join("installation.key")
    }

    /// Each chain's newest checkpoint. It is beside the store, to outlast a swap of that whole folder.
    pub fn checkpoints(&self) -> PathBuf {
        self.0.join("checkpoints")
    }

    /// Held by whoever writes in [`Self::checkpoints`].
    pub fn checkpoints_lease(&self) -> PathBuf {
        self.store().join("leases/checkpoints")
    }

    /// The model that recall compares meanings with, if a person has added one.
    pub fn model(&self) -> PathBuf {
        self.store().join("model")
    }

    /// Held by whoever adds or removes the model.
    pub fn model_lease(&self) -> PathBuf {
        self.store().join("leases/model")
    }

    /// Held by whoever works off a backlog of memories that have no vector.
    pub fn vectors_lease(&self) -> PathBuf {
        self.store().join("leases/vectors")
    }

    /// Has a folder for each restore, with what it set aside.
    pub fn replaced(&self) -> PathBuf {
        self.store().join("replaced")
    }

    /// Held by whoever refreshes the project's index.
    pub fn memory_lease(&self, project: ProjectId) -> PathBuf {
        self.store().join(format!("leases/memory-{project}"))
    }

    pub fn run_lease(&self, run: RunId) -> PathBuf {
        self.store().join(format!("leases/run-{run}"))
    }

    /// Has a lease for each draft of the project that is under way, named by the draft's id.
    pub fn draft_leases(&self, project: ProjectId) -> PathBuf {
        self.store().join(format!("leases/drafts-{project}"))
    }

    /// Held while a slow command with this key is under way.
    pub fn command_lease(&self, key: Hash) -> PathBuf {
        self.store().join(format!("leases/command-{key}"))
    }

    /// Held by whoever makes, uses or frees a worktree outside a run.
    pub fn worktree_lease(&self, origin: RunId) -> PathBuf {
        self.store().join(format!("leases/worktree-{origin}"))
    }

    pub fn check_lease(&self, project: ProjectId, slot: usize) -> PathBuf {
        self.store().join(format!("leases/check-{project}-{slot}"))
    }

    /// Where supervisors say what they could not record.
    pub fn supervisor_log(&self) -> PathBuf {
        self.store().join("supervisors.log")
    }

    pub fn worktrees(&self) -> PathBuf {
        self.0.join("worktrees")
    }

    /// `origin` is the first run in the worktree.
    pub fn worktree(&self, origin: RunId) -> PathBuf {
        self.worktrees().join(origin.to_string())
    }

    /// The first run of the worktree that holds `path`, which must have no links in it.
    pub(crate) fn run_at(&self, path: &Path) -> Option<RunId> {
        path.strip_prefix(self.worktrees()).ok()?.iter().next()?.to_str()?.parse().ok()
    }

    /// The provider's private home, kept as long as the worktree.
    pub fn conversation(&self, origin: RunId) -> PathBuf {
        self.0.join(format!("conversations/{origin}"))
    }

    /// Temporary files and the socket of one run or draft.
    /// The name is short because programs make sockets under it, whose paths have a limit.
    pub fn scratch(&self, id: Uuid) -> PathBuf {
        self.0.join(format!("scratch/{:012x}", id.as_u128() & 0xffff_ffff_ffff))
    }

    /// The download and build caches of a project's agents. Checks have their own.
    pub fn agent_cache(&self, project: ProjectId) -> PathBuf {
        self.0.join(format!("caches/{project}"))
    }

    /// All that Gate makes in the folder.
    pub fn private_folders(&self) -> [PathBuf; 7] {
        ["store", "checkpoints", "worktrees", "conversations", "scratch", "caches", "checks"]
            .map(|name| self.0.join(name))
    }

    /// Holds the project's numbered check slots, each with a checkout and its caches.
    pub fn checks(&self, project: ProjectId) -> PathBuf {
        self.0.join(format!("checks/{project}"))
    }
}

pub(crate) fn private_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).at(path)
}
