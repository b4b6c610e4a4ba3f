//! Erasing a secret from everything that Gate keeps.
//!
//! Like an import, this is no operation of the catalogue: an operation's input travels in arguments
//! and requests, and is hashed into its receipt.

mod files;
mod list;
mod output;
mod protect;
mod survey;
mod terms;

use std::ops::ControlFlow;

use gate_log::LogError;
use gate_log_core::Stamp;
use gate_schema::{Error, ErrorCode, ProjectId, Result, RunId, words};
pub use gate_secrets::{Secret, Unfit};
use serde::Serialize;

pub use self::files::{Fate, FoundFile};
pub(crate) use self::list::operations;
use self::survey::Survey;
use crate::{Caller, Engine, Explain, catch_up, mirror};

/// Others may store it again while it is being erased, and each round takes what the last missed.
const MAX_ROUNDS: usize = 5;

/// The copies that no search here could find.
pub const BEYOND_REACH: &[&str] = &[
    "backups and exports that were made before, and knowledge that was published",
    "the repository's files, commits and run branches, and its remotes",
    "the model's provider, and files that an agent or a build has compressed",
    "disk blocks that the file system has freed, and its snapshots",
];

words! {
    pub enum Holder {
        Payload = "payload",
        Reply = "reply",
        Blob = "blob",
        /// The actor, client, correlation and idempotency key, which an event's hash covers directly.
        Envelope = "envelope",
    }
}

/// Where in the log the secret is.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    /// None in the installation's chain.
    pub project_id: Option<ProjectId>,
    /// For a blob, the first event of the chain that names it. None if no event does.
    pub sequence: Option<u64>,
    pub event_type: Option<String>,
    pub holder: Holder,
    /// The field that protects it, or the source file that a blob is of.
    pub detail: Option<String>,
}

/// It never holds the secret.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// Where it can be erased, or was.
    pub places: Vec<Place>,
    /// Where it stays, since the history rests on those bytes.
    pub protected: Vec<Place>,
    pub files: Vec<FoundFile>,
    /// They may print it again.
    pub active_runs: Vec<RunId>,
    pub beyond_reach: &'static [&'static str],
}

impl Findings {
    /// The error for a secret that cannot be erased everywhere in the log, if it is one.
    pub fn refuse_protected(&self) -> Result<()> {
        let Some(first) = self.protected.first() else { return Ok(()) };
        let message = format!(
            "Nothing was erased: the history rests on the secret's bytes, as in {} of {}.",
            first.detail.as_deref().unwrap_or(first.holder.as_str()),
            first.event_type.as_deref().unwrap_or("an event"),
        );
        Err(Error::new(ErrorCode::ValidationFailed, message)
            .hint("`--dry-run` lists those places, and `--partial` erases it from all the others.")
            .details(serde_json::json!({ "protected": self.protected })))
    }
}

impl Engine {
    /// Changes nothing.
    pub fn find_secret(&self, caller: &Caller, secret: &Secret) -> Result<Findings> {
        gate_domain::require_reviewer(&caller.actor, "search for a secret")?;
        let Survey { places, protected, .. } = Survey::of(self.log(), secret)?;
        self.findings(places, protected, files::search(self.data(), secret))
    }

    /// Unless `partial`, a secret that is protected anywhere is erased nowhere.
    ///
    /// Every step may be done twice, and those after the log's are done even if the log no longer
    /// holds the secret. So calling it again finishes one that was stopped.
    pub fn erase_secret(
        &self,
        caller: &Caller,
        secret: &Secret,
        partial: bool,
    ) -> Result<Findings> {
        gate_domain::require_reviewer(&caller.actor, "erase a secret")?;
        let (log, mut survey) = (self.log(), Survey::of(self.log(), secret)?);
        if !partial {
            self.findings(Vec::new(), survey.protected.clone(), Vec::new())?.refuse_protected()?;
        }
        let mut erased = Vec::new();
        for round in 0.. {
            if survey.masks.is_empty() {
                break;
            }
            if round == MAX_ROUNDS {
                return Err(unfinished("The secret is stored again as fast as it is erased.")
                    .hint("End the runs that print it with `gate cancel`, and run `gate redact` again."));
            }
            log.redact(&self.stamp(caller), &survey.masks, |_| ControlFlow::Continue(()))
                .explain()?;
            self.sign_heads(caller)?;
            erased.append(&mut survey.places);
            survey = Survey::of(log, secret)?;
        }
        // Whatever is written from the read models, and so may hold the secret, is written again here.
        catch_up::forget_erased(log)?;
        self.forget_old_vectors()?;
        let unwritten = self.redraw_mirrors()?;
        let mut files = files::erase(self.data(), secret);
        for (project, _) in unwritten {
            let path = self.root_of(project)?.as_path().join(mirror::FOLDER).display().to_string();
            files.push(FoundFile { path, fate: Fate::Unknown });
        }
        match log.scrub() {
            Err(LogError::Busy) => Err(unfinished(
                "The secret is masked, but another process keeps the database's old pages in use.",
            )),
            scrubbed => scrubbed.explain(),
        }?;
        self.findings(erased, survey.protected, files)
    }

    fn findings(
        &self,
        places: Vec<Place>,
        protected: Vec<Place>,
        files: Vec<FoundFile>,
    ) -> Result<Findings> {
        let mut active_runs = Vec::new();
        for project in self.projects()? {
            active_runs
                .extend(self.view(project.project_id, |view| Ok(view.state.runs().active_ids()?))?);
        }
        Ok(Findings { places, protected, files, active_runs, beyond_reach: BEYOND_REACH })
    }

    fn stamp(&self, caller: &Caller) -> Stamp {
        Stamp {
            actor: caller.actor.attribution(&caller.client),
            time: self.world().now(),
            correlation: self.world().new_id().to_string(),
            causation: None,
        }
    }
}

fn unfinished(message: &str) -> Error {
    Error::new(ErrorCode::StoreUnavailable, message)
        .hint("Let it finish or stop it, and run `gate redact` again with the same secret.")
}
