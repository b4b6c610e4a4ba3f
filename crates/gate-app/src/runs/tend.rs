//! What any process does for a project unasked: settle dead runs, and start what is due.
//!
//! None of it fails the command that prompted it. What cannot be done now is tried again later.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use gate_domain::{
    nodes,
    run::Outcome,
    schedule::{self, Due},
};
use gate_runner::Lease;
use gate_schema::{Component, Error, ErrorCode, NodeId, ProjectId, Result, RunId, RunStatus};

use super::{Launch, launch::discard_unused_worktree};
use crate::{Caller, Engine, Explain, engine::registration, errors::At};

/// What holds a step, such as a dirty checkout, can end with no event to tell of it.
const RETRY_HELD_STEPS_EVERY: Duration = Duration::from_secs(10);

impl Engine {
    /// Looks after every project. A server calls it every few seconds, which is what coalesces
    /// its writes to the mirror.
    pub fn tend(&self) {
        static RETRIED: Mutex<Option<Instant>> = Mutex::new(None);
        let mut retried = RETRIED.lock().unwrap_or_else(PoisonError::into_inner);
        let retry = retried.is_none_or(|at| at.elapsed() >= RETRY_HELD_STEPS_EVERY);
        for project in or_warn("listing projects", self.projects()) {
            self.recover(project.project_id);
            if retry {
                self.advance(project.project_id);
                *retried = Some(Instant::now());
            }
            // It is tried again each time, and `gate doctor` says what is wrong.
            if let Err(error) = self.write_mirror(project.project_id) {
                tracing::debug!("{error}");
            }
        }
    }

    /// Settles each run that has no outcome and whose lease is free.
    pub(crate) fn recover(&self, project: ProjectId) {
        let active =
            self.view(project, |view| match registration(view.snapshot, project)?.confirmed {
                true => Ok(view.state.runs().active_ids()?),
                false => Ok(Vec::new()),
            });
        let mut settled = active.unwrap_or_default();
        settled.retain(|run| or_warn("settling a run", self.settle(project, *run)));
        if !settled.is_empty() {
            self.advance(project);
            settled.into_iter().for_each(|run| self.notify_of_run(project, run));
        }
    }

    /// Starts what the policy says is due.
    pub(crate) fn advance(&self, project: ProjectId) {
        or_warn("scheduling", self.start_due(project));
    }

    /// Completes the approved steps whose work the base now holds, and says if there were any.
    pub(crate) fn observe_base(&self, project: ProjectId) -> bool {
        let observed = || -> Result<bool> {
            let (mut approved, policy) = self.view(project, |view| {
                Ok((view.state.timeline().approved_work()?, view.state.policy()?))
            })?;
            if approved.is_empty() {
                return Ok(false);
            }
            let repository = self.repository(project)?;
            let base = repository.require_branch(&policy.base_branch).explain()?;
            approved.retain(|work| repository.holds_work(base, work.commit).unwrap_or(false));
            for work in approved.iter().cloned() {
                self.write(&Caller::system(Component::Scheduler), |writer| {
                    writer.decide(project, |state, _| nodes::complete(state, work, base))
                })?;
            }
            Ok(!approved.is_empty())
        };
        // An unknown project or a missing repository is the caller's to report.
        observed().unwrap_or(false)
    }

    fn settle(&self, project: ProjectId, id: RunId) -> Result<bool> {
        let path = self.data().run_lease(id);
        let Some(lease) = Lease::try_acquire(&path).at(&path)? else { return Ok(false) };
        let run = self.view(project, |view| view.state.run(id))?;
        if run.status.is_active() {
            if let (RunStatus::Starting, Ok(repository)) = (run.status, self.repository(project)) {
                discard_unused_worktree(&repository, &run);
            }
            let _ = gate_git::remove_tree(&self.data().scratch(id.0));
            self.write(
                &Caller::system(Component::Recovery).correlated(format!("run:{id}")),
                |writer| {
                    writer.decide(project, |state, _| {
                        gate_domain::run::end(state, id, Outcome::Abandoned)
                    })
                },
            )?;
        }
        let _ = lease.remove();
        Ok(run.status.is_active())
    }

    fn start_due(&self, project: ProjectId) -> Result<()> {
        let caller = Caller::system(Component::Scheduler);
        let due = self.view(project, |view| schedule::due(view.state, &caller.actor))?;
        if due.iter().any(|each| matches!(each, Due::Start(_))) {
            self.observe_base(project);
        }
        for due in due {
            let (step, launch) = match due {
                Due::Start(start) => {
                    (start.step.clone(), Launch::new_worktrees(self, &caller.actor, project, start))
                }
                Due::Resume { previous, reason } => {
                    let step = previous.started.node_id.clone();
                    (step, Launch::same_worktree(self, &caller.actor, project, *previous, reason))
                }
            };
            let recorded = launch.and_then(|launch| {
                self.write(&caller, |writer| launch.record(writer)).map(|()| launch)
            });
            match recorded {
                Ok(launch) => {
                    let runs: Vec<_> = launch.runs().collect();
                    if launch.begin().is_err() {
                        runs.into_iter().for_each(|run| self.notify_of_run(project, run));
                    }
                }
                Err(refusal) if waits_for_a_slot(&refusal) => break,
                Err(refusal) => self.hold(project, &step, refusal)?,
            }
        }
        Ok(())
    }

    fn hold(&self, project: ProjectId, step: &NodeId, refusal: Error) -> Result<()> {
        use ErrorCode::*;
        // Another process got there first, or nothing may start at all.
        if matches!(
            refusal.code,
            RunAlreadyActive
                | StepBlocked
                | StepNotReady
                | HumanReviewRequired
                | StartsDisabled
                | PolicyUnconfirmed
        ) {
            return Ok(());
        }
        let problem = refusal.into_problem();
        let held = self.write(&Caller::system(Component::Scheduler), |writer| {
            writer.decide(project, |state, _| nodes::hold(state, step, problem.clone()))
        })?;
        if !held.is_empty() {
            self.notify(project, step, "held", &problem.message);
        }
        Ok(())
    }
}

/// The run that frees a slot schedules again.
fn waits_for_a_slot(refusal: &Error) -> bool {
    refusal.details.as_ref().is_some_and(|details| details.0["limit"] == "maxParallelRuns")
}

fn or_warn<T: Default>(what: &str, result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        tracing::warn!("{what} failed: {error}");
        T::default()
    })
}
