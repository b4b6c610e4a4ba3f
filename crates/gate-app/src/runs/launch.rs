//! From a wish to start a step to a supervisor that holds its lease.

use gate_domain::{
    State,
    run::Outcome,
    schedule::{self, Due},
    start::{self, Prepared, Start, Startable},
};
use gate_git::GitError;
use gate_projection_runs::Run;
use gate_runner::Lease;
use gate_schema::{
    Actor, BytePath, Component, Error, ErrorCode, Event, ObjectId, Policy, ProjectId, Result,
    RunId, RunReason, StartFrom, Work, events::Drift, some_of,
};
use serde_json::json;

use super::confine::Confiner;
use crate::{
    Caller, Engine, Explain, Writer,
    data_dir::private_folder,
    memory::instructions,
    ops::providers,
    planning::{Drifts, Staleness},
    scan::Reach,
    world::Git,
};

/// Runs that have passed preflight, with their leases. Record them, commit, then begin.
pub struct Launch<'a> {
    engine: &'a Engine,
    project: ProjectId,
    git: Box<dyn Git>,
    leases: Vec<(RunId, Lease)>,
    plan: Plan,
    reach: Reach,
    /// Why Gate chose the step, if nobody named it. That must still hold when it is recorded.
    grounds: Option<Grounds>,
    /// Of the plan that the step came from, if the repository has moved on from it.
    pub drifted: Option<Staleness>,
}

type Grounds = Box<dyn Fn(State) -> Result<()>>;

enum Plan {
    New { start: Start, commit: ObjectId, builds_on: Vec<Work>, requested: bool },
    Resume { previous: RunId, reason: RunReason, _worktree: Lease },
}

impl<'a> Launch<'a> {
    pub fn new_worktrees(
        engine: &'a Engine,
        actor: &Actor,
        project: ProjectId,
        start: Start,
    ) -> Result<Self> {
        let (startable, policy) = engine.view(project, |view| {
            Ok((start::check(view.state, actor, &start)?, view.state.policy()?))
        })?;
        for (kind, _) in &startable.providers {
            providers::find(kind, ErrorCode::ProviderUnavailable)?;
        }
        Confiner::new(engine, project, &policy.settings)?;
        let git = engine.git(project)?;
        let base = git.require_branch(&policy.base_branch).explain()?;
        if !policy.settings.allow_dirty_base {
            refuse_dirty_base(engine, project, &*git)?;
        }
        let commit = start_commit(&*git, &policy, base, &startable)?;
        let reach = Reach::preflight(
            engine,
            project,
            &*git,
            commit,
            &Vec::from_iter(startable.providers.iter().map(|(kind, _)| kind.as_str())),
        )?;
        let planned = engine.view(project, |view| view.state.plan_of(&startable.step))?;
        let drifted = planned.map(|plan| {
            Drifts::new(project, &engine.repository(project)?).map(|mut drifts| drifts.of(&plan))
        });
        let drifted = drifted.transpose()?.filter(|staleness| staleness.status != Drift::Current);
        let leases = start.attempts.iter().map(|_| new_lease(engine)).collect::<Result<_>>()?;
        let requested = !matches!(actor, Actor::System(_));
        let plan = Plan::New { start, commit, builds_on: startable.builds_on, requested };
        Ok(Self { engine, project, git, leases, plan, reach, grounds: None, drifted })
    }

    pub fn same_worktree(
        engine: &'a Engine,
        actor: &Actor,
        project: ProjectId,
        previous: Run,
        reason: RunReason,
    ) -> Result<Self> {
        let policy = engine.view(project, |view| {
            // A repair is checked when it is recorded, together with the end of the run before.
            if reason != RunReason::Repair {
                start::resume(view.state, actor, previous.id(), reason, previous.id())?;
            }
            view.state.policy()
        })?;
        Confiner::new(engine, project, &policy.settings)?;
        let (git, path) = (engine.git(project)?, previous.started.worktree_path.as_path());
        if path != engine.data().worktree(previous.origin) {
            let message =
                format!("The run's worktree, {}, is not in this data folder.", path.display());
            return Err(Error::new(ErrorCode::WorktreeRequired, message)
                .hint("Start over with `gate run STEP --fresh`."));
        }
        let _worktree = engine.lease(&engine.data().worktree_lease(previous.origin))?;
        match git.verify_worktree(&previous) {
            Err(GitError::WorktreeMissing { .. }) => {}
            other => other.explain()?,
        }
        // The agent may have added a server since its first run. A recheck starts no agent.
        let provider =
            (reason != RunReason::Recheck).then_some(previous.started.provider_kind.as_str());
        let reach =
            Reach::preflight(engine, project, &*git, previous.head_sha, provider.as_slice())?;
        let plan = Plan::Resume { previous: previous.id(), reason, _worktree };
        Ok(Self {
            engine,
            project,
            git,
            leases: vec![new_lease(engine)?],
            plan,
            reach,
            grounds: None,
            drifted: None,
        })
    }

    pub(super) fn due(
        engine: &'a Engine,
        actor: &Actor,
        project: ProjectId,
        due: Due,
    ) -> Result<Self> {
        let launch = match due.clone() {
            Due::Start(start) => Self::new_worktrees(engine, actor, project, start),
            Due::Resume { previous, reason } => {
                Self::same_worktree(engine, actor, project, *previous, reason)
            }
        };
        Ok(launch?.provided(move |state| schedule::require_due(state, &due)))
    }

    pub fn provided(mut self, grounds: impl Fn(State) -> Result<()> + 'static) -> Self {
        self.grounds = Some(Box::new(grounds));
        self
    }

    pub fn runs(&self) -> impl Iterator<Item = RunId> {
        self.leases.iter().map(|(run, _)| *run)
    }

    pub fn record(&self, writer: &mut Writer) -> Result<()> {
        writer.decide(self.project, |state, actor| self.intent(state, actor))?;
        self.record_reach(writer)
    }

    pub(super) fn record_reach(&self, writer: &mut Writer) -> Result<()> {
        self.reach.record(writer, self.project, &Vec::from_iter(self.runs()))
    }

    /// The rules are asked again, since the timeline may have changed during preflight.
    pub(super) fn intent(&self, state: State, actor: &Actor) -> Result<Vec<Event>> {
        self.grounds.iter().try_for_each(|grounds| grounds(state))?;
        match &self.plan {
            Plan::New { start, commit, builds_on, .. } => {
                let place = |run| (run, BytePath::from(self.engine.data().worktree(run).as_path()));
                let runs = self.runs().map(place).collect();
                let prepared =
                    Prepared { start_commit: *commit, builds_on: builds_on.clone(), runs };
                let mut events = start::start(state, actor, start, prepared)?;
                events.extend(
                    self.drifted.as_ref().map(|plan| Event::from(plan.warning(start.step.clone()))),
                );
                Ok(events)
            }
            Plan::Resume { previous, reason, .. } => {
                start::resume(state, actor, *previous, *reason, self.leases[0].0)
            }
        }
    }

    /// Makes the worktrees and hands each lease to a supervisor. A run that gets none is recorded
    /// as failed, and leaves no new worktree or branch.
    pub fn begin(mut self) -> Result<()> {
        let engine = self.engine;
        let runs = engine.view(self.project, |view| {
            self.runs().map(|id| view.state.run(id)).collect::<Result<Vec<_>>>()
        })?;
        let made = runs.iter().try_for_each(|run| self.make_worktree(run));
        let mut result = made.clone();
        for (run, (_, lease)) in runs.iter().zip(std::mem::take(&mut self.leases)) {
            let handed = match made.clone() {
                Ok(()) => engine.world().spawn_supervisor(engine, self.project, run.id(), lease),
                Err(error) => Err((error, lease)),
            };
            if let Err((error, _held)) = handed {
                self.undo(run, &error)?;
                result = Err(error);
            }
        }
        result
    }

    fn make_worktree(&self, run: &Run) -> Result<()> {
        private_folder(&self.engine.data().worktrees())?;
        let made = match self.git.verify_worktree(run) {
            Err(GitError::WorktreeMissing { .. }) => {
                match self.git.branch_tip(&run.started.branch).explain()? {
                    Some(_) if run.started.follows.is_some() => self.git.restore_worktree(run),
                    _ => self.git.add_worktree(run),
                }
            }
            found => found,
        };
        made.explain()
    }

    fn undo(&self, run: &Run, error: &Error) -> Result<()> {
        discard_unused_worktree(&*self.git, run);
        self.engine.write(&Caller::system(Component::Scheduler), |writer| {
            let failed = Outcome::Failed(error.clone().into_problem());
            writer
                .decide(self.project, |state, _| gate_domain::run::end(state, run.id(), failed))?;
            // The scheduler would only try again, and fail again.
            if matches!(self.plan, Plan::New { requested: true, .. }) {
                let step = &run.started.node_id;
                writer.decide(self.project, |state, _| gate_domain::nodes::unstart(state, step))?;
            }
            Ok(())
        })
    }
}

/// Leases that were never handed over belong to no run.
impl Drop for Launch<'_> {
    fn drop(&mut self) {
        for (_, lease) in self.leases.drain(..) {
            let _ = lease.remove();
        }
    }
}

/// For a run that ended before it was launched. An agent may have begun all the same, since a launch
/// is recorded once it has happened, so only what is half made, or new and untouched, goes.
pub(super) fn discard_unused_worktree(git: &dyn Git, run: &Run) {
    let is_unused = match git.uncommitted(run) {
        Ok(files) => files.is_empty() && run.started.follows.is_none(),
        Err(error) => matches!(error, GitError::WorktreeMissing { .. }),
    };
    if is_unused && let Err(error) = git.discard_new_worktree(run) {
        tracing::warn!("the unused worktree of run {} stays: {error}", run.id());
    }
}

fn new_lease(engine: &Engine) -> Result<(RunId, Lease)> {
    let run = RunId(engine.world().new_id());
    Ok((run, engine.lease(&engine.data().run_lease(run))?))
}

fn refuse_dirty_base(engine: &Engine, project: ProjectId, git: &dyn Git) -> Result<()> {
    const MAX_LISTED: usize = 1000;
    let (root, mut own) = (git.root(), instructions::written_by_gate(engine, project)?);
    own.extend(engine.data().private_folders());
    let mut files = git.dirty_paths().explain()?;
    files.retain(|file| !own.iter().any(|folder| root.join(file.as_path()).starts_with(folder)));
    if files.is_empty() {
        return Ok(());
    }
    let message = format!(
        "The checkout has uncommitted changes, and policy allowDirtyBase is off: {}.",
        some_of(&files)
    );
    files.truncate(MAX_LISTED);
    Err(Error::new(ErrorCode::DirtyBaseWorktree, message)
        .details(json!({ "repoPath": BytePath::from(root), "files": files })))
}

pub(crate) fn start_commit(
    git: &dyn Git,
    policy: &Policy,
    base: ObjectId,
    startable: &Startable,
) -> Result<ObjectId> {
    if policy.settings.start_from == StartFrom::Base || startable.unmerged.is_empty() {
        return Ok(base);
    }
    let key = &startable.step.node.key;
    let commits: Vec<_> =
        [base].into_iter().chain(startable.unmerged.iter().map(|work| work.commit)).collect();
    match git.join(&commits, &format!("Join the prerequisites of {key}")) {
        Err(GitError::Conflict { files }) => {
            let message =
                format!("The work that {key} builds on conflicts in {}.", some_of(&files));
            Err(Error::new(ErrorCode::DependencyConflict, message)
                .details(json!({ "files": files, "prerequisites": startable.unmerged })))
        }
        joined => joined.explain(),
    }
}
