//! The checkout that a caller works in.

use std::path::PathBuf;

use gate_git::WorkingCopy;
use gate_projection_runs::Run;
use gate_schema::{Actor, Result, Text};

use crate::catalogue::Call;

pub(super) struct Checkout {
    pub root: PathBuf,
    /// The caller's own folder in it.
    pub folder: PathBuf,
    /// The run whose worktree it is. Git is never started in one.
    run: Option<Run>,
}

impl Checkout {
    pub fn of(call: &Call) -> Result<Self> {
        let folder = call.folder()?;
        let folder = folder.canonicalize().unwrap_or(folder);
        let run = match call.caller.actor {
            Actor::Run(run) => Some(run),
            _ => call.engine.data().run_at(&folder),
        };
        let run = run.map(|run| call.view(|view| view.state.run(run))).transpose()?;
        let root = match &run {
            Some(run) => run.started.worktree_path.as_path(),
            None => folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&folder),
        };
        Ok(Self { root: root.to_owned(), folder, run })
    }

    /// The branch that a caller names, or else its own.
    pub fn named_branch(&self, named: Option<Text<1, 250>>) -> Option<String> {
        named.map(|named| gate_domain::knowledge::line(&named)).or_else(|| self.branch())
    }

    /// None if HEAD is detached, or the checkout cannot be read.
    pub fn branch(&self) -> Option<String> {
        match &self.run {
            Some(run) => Some(run.started.branch.clone()),
            None => WorkingCopy::discover(&self.root).ok()?.branch().ok()?,
        }
    }
}
