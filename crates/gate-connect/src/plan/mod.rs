//! Changes to agents' files, gathered before any is made.

mod config;
mod skill;

use std::{
    fs,
    path::{Path, PathBuf},
};

pub use config::Standing;
use gate_schema::{Result, TokenId, words};
use serde::Serialize;

use crate::{
    Server, Target,
    files::{self, Files, refusal},
    ledger::Ledger,
};

pub struct Plan {
    ledger_path: PathBuf,
    saved: Ledger,
    ledger: Ledger,
    files: Files,
    /// Also replace or remove what Gate did not write.
    force: bool,
}

/// What adding or removing comes to for one agent.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub changes: Vec<Change>,
    /// What was left alone, and why.
    pub notes: Vec<String>,
    /// A token that the config no longer holds.
    pub spent_token: Option<TokenId>,
}

#[derive(Serialize)]
pub struct Change {
    pub path: PathBuf,
    pub action: Action,
    /// Lines of Gate's entry, without secrets. A skill's are not given.
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

words! {
    pub enum Action {
        Create = "create",
        Edit = "edit",
        Delete = "delete",
    }
}

impl Change {
    fn of(path: &Path, action: Action) -> Self {
        Self { path: path.to_owned(), action, removed: Vec::new(), added: Vec::new() }
    }
}

impl Plan {
    /// `ledger` is the file in which Gate notes what it adds.
    pub fn new(ledger: &Path, force: bool) -> Result<Self> {
        let saved = Ledger::read(ledger)?;
        let (ledger_path, files) = (ledger.to_owned(), Files::default());
        Ok(Self { ledger_path, ledger: saved.clone(), saved, files, force })
    }

    pub fn add(&mut self, target: &Target, server: &Server) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        self.add_entry(target, server, &mut outcome)?;
        self.add_skill(target, &mut outcome)?;
        Ok(outcome)
    }

    pub fn remove(&mut self, target: &Target) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        self.remove_entry(target, &mut outcome)?;
        self.remove_skill(target, &mut outcome)?;
        Ok(outcome)
    }

    /// Whether Gate has noted adding anything for this target.
    pub fn has_added(&self, target: &Target) -> bool {
        let real = |path: &Path| files::resolve(path).unwrap_or_default();
        let skill = target.skill.as_ref().and_then(|path| self.ledger.skills.get(&real(path)));
        skill.is_some_and(|skill| skill.agents.contains(target.agent.id))
            || target.configs.iter().any(|it| self.ledger.entries.contains_key(&real(&it.path)))
    }

    /// Makes every change, or none.
    pub fn apply(mut self) -> Result<()> {
        self.ledger.folders.extend(self.files.new_folders().map(Path::to_owned));
        // Whenever this stops, the ledger has all that is on disk.
        let mut both = self.saved.clone();
        both.entries.extend(self.ledger.entries.clone());
        both.skills.extend(self.ledger.skills.clone());
        both.folders.extend(self.ledger.folders.clone());
        both.write(&self.ledger_path)?;
        let written = self.files.write();
        let mut ledger = if written.is_ok() { self.ledger } else { self.saved };
        let deepest_first = both.folders.into_iter().rev();
        ledger.folders =
            deepest_first.filter(|it| fs::remove_dir(it).is_err() && it.exists()).collect();
        written.and(ledger.write(&self.ledger_path))
    }
}

/// Where the file really is. In a project, that may not be outside it.
fn place(target: &Target, path: &Path) -> Result<PathBuf> {
    let real = files::resolve(path)?;
    match target.scope.project() {
        Some(root) if gate_files::leads_out_of(root, path) => {
            Err(refusal(path, "a link leads from it out of the repository"))
        }
        _ => Ok(real),
    }
}
