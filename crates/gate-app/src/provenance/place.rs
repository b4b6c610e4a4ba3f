//! What a revision or a path means in the folder that a call came from.

use std::path::PathBuf;

use gate_files::without_dots;
use gate_git::Repository;
use gate_schema::{Error, ErrorCode, ObjectId, Result};

use crate::{Explain, catalogue::Call};

pub(super) struct Place {
    pub repository: Repository,
    /// The top of the caller's checkout or worktree, and its folder there.
    root: PathBuf,
    folder: PathBuf,
    /// In a run's worktree, which git must not read, its branch stands for `HEAD` and for its files.
    branch: Option<String>,
}

impl Place {
    pub fn of(call: &Call) -> Result<Self> {
        let folder = call.folder()?;
        let folder = folder.canonicalize().unwrap_or(folder);
        let data = call.engine.data();
        if let Some(run) = data.run_at(&folder) {
            let branch = call.view(|view| view.state.run(run))?.started.branch;
            let repository = call.engine.repository(call.project()?)?;
            return Ok(Self { repository, root: data.worktree(run), folder, branch: Some(branch) });
        }
        let own = call.engine.repository(call.project()?)?;
        // Of the folders in the data folder, such as a check's checkout, none is to be trusted.
        let is_gates = data.private_folders().iter().any(|each| folder.starts_with(each));
        if is_gates || matches!(call.caller.actor, gate_schema::Actor::Run(_)) {
            let root = own.root().to_owned();
            return Ok(Self { repository: own, folder: root.clone(), root, branch: None });
        }
        let repository = match folder == own.root() {
            true => own,
            false => Repository::discover(&folder).explain()?,
        };
        Ok(Self { root: repository.root().to_owned(), repository, folder, branch: None })
    }

    pub fn commit(&self, revision: &str) -> Result<ObjectId> {
        let own = self.branch.as_ref().zip(revision.strip_prefix("HEAD"));
        let own = own.filter(|(_, rest)| rest.is_empty() || rest.starts_with(['~', '^']));
        let own = own.map(|(branch, rest)| format!("refs/heads/{branch}{rest}"));
        commit_named(&self.repository, own.as_deref().unwrap_or(revision))
    }

    /// The commit that last changed a line, as the file is at `revision` or else on disk.
    pub fn blame(&self, revision: Option<&str>, path: &str, line: u64) -> Result<ObjectId> {
        let full = without_dots(&self.folder.join(path));
        let Ok(inside) = full.strip_prefix(&self.root) else {
            return Err(Error::invalid("path", format!("{path} is outside the repository")));
        };
        let revision = revision.or(self.branch.as_ref().map(|_| "HEAD"));
        let commit = revision.map(|revision| self.commit(revision)).transpose()?;
        let missing = |message| Error::new(ErrorCode::NotFound, message);
        match self.repository.blame(commit, inside, line) {
            Ok(Some(commit)) => Ok(commit),
            Ok(None) => Err(missing(format!("Line {line} of {path} is not committed yet."))
                .hint("`git diff` shows the change.")),
            Err(gate_git::GitError::CommandFailed { stderr, .. }) => {
                let cause = stderr.trim_start_matches("fatal: ");
                Err(missing(format!("Line {line} of {path} cannot be traced: {cause}."))
                    .hint("Name a committed file, and one of its lines."))
            }
            Err(error) => Err(error).explain(),
        }
    }
}

pub(super) fn commit_named(repository: &Repository, revision: &str) -> Result<ObjectId> {
    repository.commit_named(revision).explain()?.ok_or_else(|| {
        Error::not_found("commit", revision)
            .hint("Name it as git would: by its id, a branch, or an expression such as `HEAD~1`.")
    })
}

/// The two ends of `AFTER..UNTIL`, of which one may be left out for `HEAD`. None for one revision.
pub(super) fn ends(range: &str) -> Result<Option<[&str; 2]>> {
    if range.contains("...") {
        return Err(Error::invalid("range", "has three dots").hint("Write it as `BASE..TIP`."));
    }
    let or_head = |end| if str::is_empty(end) { "HEAD" } else { end };
    Ok(range.split_once("..").map(|(after, until)| [after, until].map(or_head)))
}
