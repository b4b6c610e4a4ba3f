//! Adding a workspace, which is trusting its publishers, and keeping a repository's copy fresh.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gate_log_core::ChainId;
use gate_schema::{Error, ErrorCode, Hash, Result, events::*};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempDir;

use super::{
    PublicationView, WorkspaceView, checked_name,
    file::{MAX_BYTES, MAX_FILES, SUFFIX},
    shelves::{self, MAX_DEPTH},
};
use crate::{Caller, Engine, Explain, data_dir::private_folder, errors::At};

const MAX_WORKSPACES: usize = 50;

/// What a location holds, for a reviewer to see before it is added.
pub struct Offer {
    pub kind: WorkspaceKind,
    pub location: String,
    pub publications: Vec<PublicationView>,
    pub problems: Vec<String>,
    keys: Vec<InstallationKey>,
    fetched: Option<TempDir>,
}

impl Engine {
    /// `location` is a folder, a file, a bare repository or a git URL.
    pub fn inspect_workspace(&self, location: &str) -> Result<Offer> {
        let has_password = location
            .split_once("://")
            .and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
        if gate_secrets::redact_prose(location) != location
            || has_password.is_some_and(|(user, _)| user.contains(':'))
        {
            return Err(Error::invalid("location", "holds a secret, and Gate stores none")
                .hint("Let git find the credential: use SSH, or a credential helper."));
        }
        let (kind, location) = match Path::new(location).canonicalize() {
            Ok(path) => {
                let is_bare = path.join("HEAD").is_file() && path.join("objects").is_dir();
                let text = path
                    .into_os_string()
                    .into_string()
                    .map_err(|_| Error::invalid("location", "must be UTF-8"))?;
                (if is_bare { WorkspaceKind::Git } else { WorkspaceKind::Folder }, text)
            }
            Err(_) if location.contains(':') => (WorkspaceKind::Git, location.to_owned()),
            Err(error) => {
                return Err(Error::new(
                    ErrorCode::InvalidWorkspace,
                    format!("{location} cannot be read: {error}."),
                ));
            }
        };
        let fetched = (kind == WorkspaceKind::Git).then(|| self.fetch(&location)).transpose()?;
        let contents =
            shelves::read_all(fetched.as_ref().map_or(Path::new(&location), TempDir::path));
        if contents.shelves.is_empty() {
            let message = format!(
                "{location} has no file named *{SUFFIX} that verifies. {}",
                contents.problems.join(" ")
            );
            return Err(Error::new(ErrorCode::InvalidWorkspace, message.trim_end()));
        }
        let mut keys: Vec<_> = contents.shelves.iter().map(|shelf| shelf.file.key).collect();
        keys.sort();
        keys.dedup();
        let publications = contents.shelves.iter().map(|shelf| shelf.file.summary()).collect();
        Ok(Offer { kind, location, publications, problems: contents.problems, keys, fetched })
    }

    /// Trusts exactly the keys that the offer showed. The same name and location may be added again.
    pub fn add_workspace(
        &self,
        caller: &Caller,
        name: &str,
        offer: Offer,
    ) -> Result<WorkspaceView> {
        gate_domain::require_reviewer(&caller.actor, "add a workspace")?;
        let Offer { kind, location, keys, fetched, .. } = offer;
        let added = WorkspaceAdded { name: checked_name(name)?, kind, location, keys };
        self.write(caller, |writer| {
            let known =
                writer.knowledge(ChainId::INSTALLATION, |knowledge| Ok(knowledge.workspaces()?))?;
            if let Some(other) =
                known.iter().find(|it| (it.name == added.name) != (it.location == added.location))
            {
                let message =
                    format!("The workspace {} is {} already.", other.name, other.location);
                return Err(Error::new(ErrorCode::AlreadyExists, message)
                    .hint("Give another `--name`, or remove that workspace."));
            }
            if known.iter().filter(|it| it.name != added.name).count() >= MAX_WORKSPACES {
                let message = format!("There are {MAX_WORKSPACES} workspaces, which is the limit.");
                return Err(Error::new(ErrorCode::LimitReached, message).hint("Remove one first."));
            }
            writer.learn(ChainId::INSTALLATION, &[added.clone().into()])
        })?;
        fetched.map(|fetched| self.keep(&added.name, &fetched)).transpose()?;
        Ok(self.show_workspace(added))
    }

    /// Fetches a repository's files again. It trusts no new key, and a failure keeps the last copy.
    pub fn sync_workspace(&self, name: &str) -> Result<WorkspaceView> {
        let workspace = self.workspace(name)?;
        if workspace.kind == WorkspaceKind::Git {
            self.keep(name, &self.fetch(&workspace.location)?)?;
        }
        Ok(self.show_workspace(workspace))
    }

    pub(super) fn copy_of(&self, name: &str) -> PathBuf {
        self.copies().join(name)
    }

    fn copies(&self) -> PathBuf {
        self.data().store().join("workspaces")
    }

    fn partial_copy(&self) -> Result<TempDir> {
        let copies = self.copies();
        private_folder(&copies)?;
        TempDir::with_prefix_in(".partial-", &copies).at(&copies)
    }

    fn fetch(&self, url: &str) -> Result<TempDir> {
        let (clone, files) = (self.partial_copy()?, self.partial_copy()?);
        let remote = gate_git::RemoteTip::fetch(url, clone.path()).explain()?;
        let mut wanted = remote.files().explain()?;
        wanted.retain(|file| {
            file.path.ends_with(SUFFIX) && file.path.split('/').count() <= MAX_DEPTH
        });
        // One more than is read, and one byte more, so that the reader tells what is past a limit.
        for file in wanted.iter().take(MAX_FILES + 1) {
            let name = file.path.rsplit('/').next().unwrap_or_default();
            let folder =
                files.path().join(format!("{:.16}", Hash::of(file.path.as_bytes()).to_string()));
            private_folder(&folder)?;
            fs::write(folder.join(name), remote.read(file, MAX_BYTES as usize + 1).explain()?)
                .at(&folder)?;
        }
        Ok(files)
    }

    /// The old copy goes with a temporary folder, once the new one is in its place.
    fn keep(&self, name: &str, fetched: &TempDir) -> Result<()> {
        let (new, copy) = (fetched.path(), self.copy_of(name));
        if renameat_with(CWD, new, CWD, &copy, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
        // There is none yet, or the file system cannot swap two folders.
        let aside = self.partial_copy()?;
        let old = aside.path().join("old");
        if copy.exists() {
            fs::rename(&copy, &old).at(&copy)?;
        }
        fs::rename(new, &copy).inspect_err(|_| drop(fs::rename(&old, &copy))).at(&copy)
    }
}
