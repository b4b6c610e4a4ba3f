//! Recording the commit at HEAD in the log.

mod plan;
mod read;

use gate_git::Repository;
use gate_index::EXTRACTOR_VERSION;
use gate_projection_manifest::{Manifest, Status};
use gate_runner::Lease;
use gate_schema::{
    Component, Error, ErrorCode, ObjectId, ProjectId, Result,
    events::{IndexCompleted, IndexCounts, IndexFailed, IndexMode, IndexStarted},
};

use self::{plan::Plan, read::Batch};
use crate::{Caller, Engine, Explain, catch_up, errors::At};

/// How many changed paths an event or a reply names.
const NAMED_PATHS: usize = 100;

struct Refresh<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    project: ProjectId,
    repository: Repository,
    commit: ObjectId,
}

impl Engine {
    /// Indexes HEAD, after waiting for any other refresh of the project. It holds up no other
    /// command: files are read outside transactions, and recorded in small ones.
    pub fn refresh_memory(
        &self,
        caller: &Caller,
        project: ProjectId,
        force: bool,
    ) -> Result<IndexCompleted> {
        let (repository, path) = (self.repository(project)?, self.data().memory_lease(project));
        let lease = Lease::acquire(&path).at(&path)?;
        let status = self.settle_refresh(project, &lease)?;
        let commit = repository.head().explain()?.commit;
        let is_current = status.failure.is_none()
            && (status.completed.as_ref())
                .is_some_and(|it| (it.commit, it.extractor) == (commit, EXTRACTOR_VERSION));
        let refresh = Refresh { engine: self, caller, project, repository, commit };
        let completed = match is_current && !force {
            true => refresh.completed(IndexMode::Unchanged, &[], &status),
            false => refresh.run(&status, force)?,
        };
        // The refresh is durable, and a read catches up for itself or says why it cannot.
        if let Some(last) = self.index_status(project)?.completed
            && let Err(error) = catch_up::follow_all(self.log(), project, last.sequence)
        {
            tracing::warn!("a projection of project {project} is behind: {error}");
        }
        Ok(completed)
    }

    /// As `index_status`, once a refresh whose process died is recorded as failed.
    pub(super) fn settled_index_status(&self, project: ProjectId) -> Result<Status> {
        let (status, path) = (self.index_status(project)?, self.data().memory_lease(project));
        match status.under_way.map_or(Ok(None), |_| Lease::try_acquire(&path)).at(&path)? {
            Some(lease) => self.settle_refresh(project, &lease),
            None => Ok(status),
        }
    }

    /// Whoever holds the lease knows that no other refresh is alive.
    fn settle_refresh(&self, project: ProjectId, _: &Lease) -> Result<Status> {
        if let Some((mode, repository_sha)) = self.index_status(project)?.under_way {
            let problem = Error::new(ErrorCode::MemoryStale, "The last refresh was interrupted.")
                .into_problem();
            let failed = IndexFailed { mode, repository_sha, problem };
            self.write(&Caller::system(Component::Recovery), |writer| {
                writer.append(project.chain(), &[failed.into()])
            })?;
        }
        self.index_status(project)
    }
}

impl Refresh<'_> {
    fn run(&self, status: &Status, force: bool) -> Result<IndexCompleted> {
        let mut mode = if force || status.completed.is_none() {
            IndexMode::Full
        } else {
            IndexMode::Incremental
        };
        let outcome = Plan::new(self, status, force).and_then(|plan| {
            mode = plan.mode;
            self.record(plan)
        });
        outcome.inspect_err(|error| {
            let failed = IndexFailed {
                mode,
                repository_sha: self.commit,
                problem: error.clone().into_problem(),
            };
            if let Err(error) = self.append(failed) {
                tracing::warn!(
                    "a failed refresh of project {} was not recorded: {error}",
                    self.project
                );
            }
        })
    }

    fn record(&self, plan: Plan) -> Result<IndexCompleted> {
        let Plan { mode, changed, known, to_read } = plan;
        let changed_paths = changed.iter().take(NAMED_PATHS).cloned().collect();
        self.append(IndexStarted { mode, repository_sha: self.commit, changed_paths })?;
        read::in_batches(&self.repository, known, &to_read, |Batch { event, blobs, .. }| {
            self.engine.write(self.caller, |writer| {
                blobs.iter().try_for_each(|blob| writer.put_blob(blob))?;
                writer.append(self.project.chain(), &[event.into()])
            })
        })?;
        let completed =
            self.completed(mode, &changed, &self.manifest(|manifest| Ok(manifest.status()?))?);
        self.append(completed.clone())?;
        Ok(completed)
    }

    fn completed(&self, mode: IndexMode, changed: &[String], status: &Status) -> IndexCompleted {
        IndexCompleted {
            mode,
            repository_sha: self.commit,
            extractor: EXTRACTOR_VERSION,
            changed_paths: changed.iter().take(NAMED_PATHS).cloned().collect(),
            counts: IndexCounts {
                files: status.files,
                changed_paths: changed.len() as u64,
                skipped: status.skipped(),
            },
        }
    }

    fn manifest<T>(&self, read: impl FnOnce(Manifest) -> Result<T>) -> Result<T> {
        self.engine.manifest(self.project, read)
    }

    fn append(&self, event: impl Into<gate_schema::Event>) -> Result<()> {
        self.engine
            .write(self.caller, |writer| writer.append(self.project.chain(), &[event.into()]))
    }
}
