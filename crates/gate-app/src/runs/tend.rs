//! What any process does for a project unasked: settle dead runs, and start what is due.
//!
//! None of it fails the command that prompted it. What cannot be done now is tried again later.

use std::{sync::PoisonError, time::Duration};

use gate_domain::{
    nodes,
    run::Outcome,
    schedule::{self, Due},
};
use gate_schema::{Component, Error, ErrorCode, ProjectId, Result, RunId, RunStatus};

use super::{Launch, draft_progress, launch::discard_unused_worktree};
use crate::{Caller, Engine, Explain, engine::registration};

/// What holds a step, such as a dirty checkout, can end with no event to tell of it.
const RETRY_HELD_STEPS_EVERY: Duration = Duration::from_secs(10);
/// The shortest and the longest time between two looks at a run that is awaited.
const PAUSES: (Duration, Duration) = (Duration::from_millis(5), Duration::from_millis(100));

impl Engine {
    /// Looks after every project. A server calls it every few seconds, which is what coalesces
    /// its writes to the mirror.
    pub fn tend(&self) {
        let retry = self.is_time_to_retry();
        for project in or_warn("listing projects", self.projects()) {
            self.recover(project.project_id);
            draft_progress::clear_abandoned(self.data(), project.project_id);
            if retry {
                self.advance(project.project_id);
            }
            // It is tried again each time, and `gate doctor` says what is wrong.
            if let Err(error) = self.write_mirror(project.project_id) {
                tracing::debug!("{error}");
            }
        }
    }

    fn is_time_to_retry(&self) -> bool {
        let now = self.world().instant();
        let mut retried = self.retried_held.lock().unwrap_or_else(PoisonError::into_inner);
        retried.take_if(|at| now - *at >= RETRY_HELD_STEPS_EVERY);
        let is_time = retried.is_none();
        retried.get_or_insert(now);
        is_time
    }

    /// Returns once the run has ended, or `patience` has.
    pub(crate) fn await_end(
        &self,
        project: ProjectId,
        run: RunId,
        patience: Duration,
    ) -> Result<()> {
        let (world, mut pause) = (self.world(), PAUSES.0);
        let deadline = world.instant() + patience;
        while world.instant() < deadline
            && self.view(project, |view| view.state.run(run))?.status.is_active()
        {
            world.sleep(pause);
            pause = PAUSES.1.min(pause * 2);
            self.recover(project);
        }
        Ok(())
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
        // Another process may have stopped for want of the slot that a failed start held.
        while or_warn("scheduling", self.start_due(project)) {}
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
            let git = self.git(project)?;
            let base = git.require_branch(&policy.base_branch).explain()?;
            approved.retain(|work| git.holds_work(base, work.commit).unwrap_or(false));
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
        let Some(lease) = self.try_lease(&self.data().run_lease(id))? else { return Ok(false) };
        let run = self.view(project, |view| view.state.run(id))?;
        if run.status.is_active() {
            if let (RunStatus::Starting, Ok(git)) = (run.status, self.git(project)) {
                discard_unused_worktree(&*git, &run);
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

    /// Says whether a run failed as it began.
    fn start_due(&self, project: ProjectId) -> Result<bool> {
        let caller = Caller::system(Component::Scheduler);
        let due = self.view(project, |view| schedule::due(view.state, &caller.actor))?;
        if due.iter().any(|each| matches!(each, Due::Start(_))) {
            self.observe_base(project);
        }
        let mut failed = false;
        for due in due {
            let launch = Launch::due(self, &caller.actor, project, due.clone());
            let recorded = launch.and_then(|launch| {
                self.write(&caller, |writer| launch.record(writer)).map(|()| launch)
            });
            match recorded {
                Ok(launch) => {
                    let runs: Vec<_> = launch.runs().collect();
                    if launch.begin().is_err() {
                        failed = true;
                        runs.into_iter().for_each(|run| self.notify_of_run(project, run));
                    }
                }
                Err(refusal) if waits_for_a_slot(&refusal) => break,
                Err(refusal) => self.hold(project, &due, refusal)?,
            }
        }
        Ok(failed)
    }

    fn hold(&self, project: ProjectId, due: &Due, refusal: Error) -> Result<()> {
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
        let (step, problem) = (due.step(), refusal.into_problem());
        let held = self.write(&Caller::system(Component::Scheduler), |writer| {
            writer.decide(project, |state, _| match schedule::is_due(state, due)? {
                true => nodes::hold(state, step, problem.clone()),
                false => Ok(Vec::new()),
            })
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
