//! The detached process that takes one run from its worktree to its outcome.

use std::{collections::BTreeMap, path::PathBuf};

use gate_domain::{gates, run::Outcome};
use gate_log::Blob;
use gate_projection_projects::Project;
use gate_projection_runs::Run;
use gate_projection_timeline::Linked;
use gate_providers::{FailureKind, Session, Task};
use gate_runner::{Exit, Lease};
use gate_schema::{
    BytePath, ChangeSize, Error, ErrorCode, EvidenceId, Gate, ObjectId, ProjectId, Result, RunId,
    RunReason, Usage, WarningKind,
    events::{CapsuleKind, EvidenceSubmitted, RunCommitted, RunLaunched},
};
use gate_secrets::Redactor;

use super::{
    Launch,
    agent::{Agent, InRun},
    checks::{Checker, SETUP_TIMEOUT, redactor_for},
    confine::{Confiner, Program},
    journal::Journal,
    process::Running,
    prompt, socket,
};
use crate::{
    Caller, DataDir, Engine, Explain, checkpoints,
    data_dir::private_folder,
    errors::At,
    memory::capsule::{Capsule, DEFAULT_TOKEN_BUDGET},
    ops::providers,
    provenance::RUN_TRAILER,
    world::{Checkout, Git},
};

/// In a worktree's git directory once its set-up has succeeded, so it goes when the worktree does.
const SET_UP_MARK: &str = "gate-set-up";

/// The whole of `gate __supervise`. The lease arrives as standard input.
pub fn supervise(data: &DataDir, project: ProjectId, run: RunId) -> Result<()> {
    let path = data.run_lease(run);
    let lease = Lease::inherited(&path).at(&path)?;
    gate_runner::become_subreaper().map_err(Error::internal)?;
    Engine::open(data, |_| {})?.supervise(project, run, lease)
}

impl Engine {
    /// Takes a run to its outcome, and starts what follows from that.
    pub fn supervise(&self, project: ProjectId, run: RunId, lease: Lease) -> Result<()> {
        let mut journal = Journal::new(self, project, run);
        let worked =
            Supervisor::new(self, project, run, &lease).and_then(|each| each.work(&mut journal));
        self.world().end_descendants();
        let outcome = match journal.close(worked.as_ref().err()).and(worked) {
            Ok(()) => Outcome::Review,
            Err(error) => Outcome::Failed(error.into_problem()),
        };
        let _ = gate_git::remove_tree(&self.data().scratch(run.0));
        let repair = conclude(self, project, run, outcome)?;
        let _ = lease.remove();
        match repair.map(Launch::begin) {
            Some(Ok(())) => {}
            _ => self.notify_of_run(project, run),
        }
        self.advance(project);
        Ok(())
    }
}

/// Records the outcome. A repair is recorded with it, so that the step is never seen in review.
fn conclude(
    engine: &Engine,
    project: ProjectId,
    run: RunId,
    outcome: Outcome,
) -> Result<Option<Launch<'_>>> {
    let caller = Caller::supervisor_of(run);
    let (ending, due) = engine.view(project, |view| {
        let ending = view.state.run(run)?;
        Ok((
            ending.clone(),
            matches!(outcome, Outcome::Review)
                && gate_domain::run::needs_repair(view.state, &ending)?,
        ))
    })?;
    let repair = due.then(|| {
        Launch::same_worktree(engine, &caller.actor, project, ending, RunReason::Repair).ok()
    });
    engine.write(&caller, |writer| {
        let mut events =
            writer.decide_alone(project, |state, _| gate_domain::run::end(state, run, outcome))?;
        let reached_review = matches!(events[..], [gate_schema::Event::RunReachedReview(_)]);
        // A repair that the policy now refuses, say for its cost, leaves the step to a person.
        let repair = repair.flatten().filter(|_| reached_review).and_then(|launch| {
            let intent =
                writer.view(project, |view| launch.intent(view.state, writer.actor)).ok()?;
            Some((launch, intent))
        });
        let (launch, intent) = repair.unzip();
        events.extend(writer.decide_alone(project, |_, _| Ok(intent.unwrap_or_default()))?);
        writer.follow(project, &events)?;
        if let Some(launch) = &launch {
            launch.record_reach(writer)?;
        }
        Ok(launch)
    })
}

struct Supervisor<'a> {
    engine: &'a Engine,
    id: ProjectId,
    project: Project,
    run: Run,
    step: Linked,
    lease: &'a Lease,
    git: Box<dyn Git>,
    worktree: Checkout,
    confiner: Confiner,
    /// Copied from the checkout, and kept out of commits.
    private_files: Vec<BytePath>,
    redactor: Redactor,
    scratch: PathBuf,
}

impl<'a> Supervisor<'a> {
    fn new(engine: &'a Engine, id: ProjectId, run: RunId, lease: &'a Lease) -> Result<Self> {
        let (project, step, run) = engine.view(id, |view| {
            let run = gate_domain::run::active(view.state, run)?;
            Ok((view.state.project()?, view.state.node(&run.started.node_id)?, run))
        })?;
        let settings = &project.policy.settings;
        let (confiner, git) = (Confiner::new(engine, id, settings)?, engine.git(id)?);
        let worktree = git.find_worktree(&run).explain()?;
        let mut private_files =
            git.copy_ignored(&run, &settings.copy_files.to_strings()).explain()?;
        private_files.extend(run.private_files.iter().cloned());
        private_files.sort();
        private_files.dedup();
        let redactor = redactor_for(&confiner, &*git, &private_files);
        let scratch = engine.data().scratch(run.id().0);
        private_folder(&scratch)?;
        Ok(Self {
            engine,
            id,
            project,
            run,
            step,
            lease,
            git,
            worktree,
            confiner,
            private_files,
            redactor,
            scratch,
        })
    }

    fn work(&self, journal: &mut Journal) -> Result<()> {
        journal.redact_with(&self.redactor);
        if self.run.started.reason != RunReason::Recheck {
            let before = self.protected_tips()?;
            let worked = self.set_up(journal).and_then(|()| self.converse(journal));
            self.report_moves(&before, journal)?;
            worked?;
        }
        let commit = self.commit(journal)?;
        self.check(commit, journal)
    }

    fn set_up(&self, journal: &mut Journal) -> Result<()> {
        let mark = self.worktree.git_dir.join(SET_UP_MARK);
        let Some(line) = self.project.policy.settings.setup.as_ref().filter(|_| !mark.exists())
        else {
            return Ok(());
        };
        journal.say(format!("Setting up: {}", &**line));
        let program = Program::shell(
            line,
            &self.worktree.path,
            self.scratch.join("tmp"),
            self.engine.data().agent_cache(self.id),
        );
        match Running::start(&self.confiner, program, vec![self.lease])?
            .follow_plain(journal, SETUP_TIMEOUT)?
        {
            Some(exit) if Exit::success(exit) => std::fs::write(&mark, "").at(&mark),
            Some(exit) => Err(Error::new(
                ErrorCode::SetupFailed,
                format!("The set-up command failed: {exit}."),
            )),
            None => Err(Error::new(ErrorCode::SetupFailed, "The set-up command timed out.")),
        }
    }

    fn converse(&self, journal: &mut Journal) -> Result<()> {
        let (run, started) = (&self.run, &self.run.started);
        let socket = self.scratch.join("gate.sock");
        let _listening = socket::listen(self.engine, run.id(), &socket)?;
        let variables = [
            (socket::VARIABLE, socket.display().to_string()),
            ("GATE_PROGRAM", self.engine.program().display().to_string()),
            ("GATE_PROJECT_ID", self.id.to_string()),
            ("GATE_RUN_ID", run.id().to_string()),
            ("GATE_STEP_ID", started.node_id.to_string()),
            ("GATE_STEP_KEY", self.step.node.key.clone()),
        ];
        let mut config = providers::config(&self.project.provider_config)?;
        // The run's model was chosen when it started, for its own provider.
        config.model = None;
        let agent = Agent {
            confiner: &self.confiner,
            provider: providers::find(&started.provider_kind, ErrorCode::ProviderUnavailable)?,
            config,
            model: started.model.as_deref(),
            title: &format!("gate:{}", self.step.node.key),
            gate_program: self.engine.program(),
            cwd: &self.worktree.path,
            state: self.engine.data().conversation(run.origin),
            scratch: &self.scratch,
            cache: self.engine.data().agent_cache(self.id),
            run: Some(InRun {
                lease: self.lease,
                socket: &socket,
                env: variables.map(|(name, value)| (name.to_owned(), value)).into(),
            }),
        };
        let capsule = self.capsule().inspect_err(|error| {
            journal.say(format!("The prompt has no context from Memory. {}", error.message));
        });
        let text =
            self.engine.view(self.id, |view| prompt::for_step(view, run, capsule.as_ref().ok()))?;
        let prompt = Blob::new(text.as_bytes());
        let mut resumed =
            run.session_id.as_deref().filter(|_| agent.provider.capabilities().resumes);
        loop {
            let session = match resumed {
                Some(id) => Session::Resume { id, usage_so_far: run.earlier_usage },
                None => Session::New(self.engine.world().new_id()),
            };
            let turn = agent.begin(Task::Step, &text, session)?;
            let (confinement, private_files) = (turn.confinement(), self.private_files.clone());
            let launched =
                RunLaunched { run_id: run.id(), prompt: prompt.hash(), confinement, private_files };
            journal.record(&[&prompt], vec![launched.into()])?;
            let ended = turn.follow(journal, |journal, reader| {
                journal.progress(reader.session_id(), reader.model(), reader.usage());
                journal.refuse_past_limits()
            });
            let outcome = ended.outcome;
            let lost =
                outcome.failure.is_some_and(|failure| failure.kind == FailureKind::UnknownSession);
            if lost && resumed.take().is_some() {
                journal.say("The conversation could not be resumed, so a new one begins.");
                journal.progress(None, None, Usage::default());
                continue;
            }
            journal.progress(
                outcome.session_id.as_deref(),
                outcome.model.as_deref(),
                outcome.usage,
            );
            // Most providers say what they used only as they exit.
            return ended.result.and_then(|()| journal.refuse_past_limits());
        }
    }

    fn capsule(&self) -> Result<Capsule> {
        let caller = Caller::supervisor_of(self.run.id());
        self.engine.refresh_memory(&caller, self.id, false)?;
        let (kind, goal) = (CapsuleKind::Execution, prompt::goal_of(&self.step));
        let capsule = self.engine.compile_capsule(self.id, kind, &goal, DEFAULT_TOKEN_BUDGET)?;
        self.engine.write(&caller, |writer| writer.record_capsule(&capsule))
    }

    fn protected_tips(&self) -> Result<BTreeMap<String, ObjectId>> {
        let branches = self.git.branches().explain()?.into_iter();
        let protected =
            branches.filter(|branch| self.project.policy.protected_branches.contains(&branch.name));
        Ok(protected.map(|branch| (branch.name, branch.tip)).collect())
    }

    /// Gate cannot tell a person's commit from an unconfined agent's, so it only reports.
    fn report_moves(
        &self,
        before: &BTreeMap<String, ObjectId>,
        journal: &mut Journal,
    ) -> Result<()> {
        let after = self.protected_tips()?;
        for (name, was) in before.iter().filter(|(name, was)| after.get(*name) != Some(was)) {
            let now = after.get(name).map_or_else(|| "nothing".to_owned(), ObjectId::short);
            let message = format!(
                "Protected branch {name} moved from {} to {now} during this run.",
                was.short()
            );
            journal.warn(WarningKind::ProtectedBranchMoved, &message)?;
        }
        Ok(())
    }

    fn commit(&self, journal: &mut Journal) -> Result<ObjectId> {
        let (run_id, node) = (self.run.id(), &self.step.node);
        let title = node.title.split_whitespace().collect::<Vec<_>>().join(" ");
        let key = node.key.split_whitespace().collect::<Vec<_>>().join(" ");
        let witness = self.engine.view(self.id, checkpoints::trailer)?;
        let message = format!("{title}\n\nGate-Step: {key}\n{RUN_TRAILER}: {run_id}\n{witness}\n");
        self.git.verify_worktree(&self.run).explain()?;
        let committed = self.git.commit_all(&self.run, &message, &self.private_files).explain()?;
        for left_out in &committed.left_out {
            journal.warn(WarningKind::UncommittedWork, &left_out.to_string())?;
        }
        let files = self.git.changes(self.run.started.base_sha, committed.commit).explain()?;
        let change = ChangeSize {
            files: u32::try_from(files.len()).unwrap_or(u32::MAX),
            additions: files.iter().map(|file| u64::from(file.additions)).sum(),
            deletions: files.iter().map(|file| u64::from(file.deletions)).sum(),
        };
        journal.say(match committed.commit {
            _ if files.is_empty() => "The run changed nothing.".to_owned(),
            commit if commit == self.run.head_sha => {
                format!("Nothing has changed since {}.", commit.short())
            }
            commit => format!("Committed {}.", commit.short()),
        });
        let event =
            RunCommitted { run_id, head_sha: committed.commit, tree: committed.tree, change };
        journal.record(&[], vec![event.into()])?;
        Ok(committed.commit)
    }

    /// Each check runs once, however many gates use it. Gates and policy are read afresh, since a
    /// person may have changed them while the agent worked.
    fn check(&self, commit: ObjectId, journal: &mut Journal) -> Result<()> {
        let (policy, gates) = self.engine.view(self.id, |view| {
            let step = view.state.node(&self.step.node.id)?;
            Ok((view.state.policy()?, view.state.timeline().gates_of(&step)?))
        })?;
        let mut by_check = BTreeMap::<_, (_, Vec<&Gate>)>::new();
        for (gate, check) in
            gates.iter().filter_map(|gate| Some((gate, gates::check_of(&policy, gate)?)))
        {
            by_check.entry(gate.check_name()).or_insert((check, Vec::new())).1.push(gate);
        }
        if by_check.is_empty() {
            return Ok(());
        }
        let checker =
            Checker::claim(self.engine, self.id, &self.confiner, &*self.git, &policy.settings)?;
        for (name, (check, gates)) in by_check {
            journal.say(format!("Running check {name} at {}: {}", commit.short(), &*check.command));
            let checked =
                checker.run((name, check), commit, Some(self.lease), &self.redactor, journal)?;
            journal.say(checked.verdict());
            let output = (!checked.output.is_empty()).then(|| Blob::new(checked.output.as_bytes()));
            let evidence = gates.iter().map(|gate| EvidenceSubmitted {
                id: EvidenceId(self.engine.world().new_id()),
                gate_id: gate.id.clone(),
                run_id: Some(self.run.id()),
                kind: name.to_owned(),
                head_sha: commit.to_string(),
                tree: None,
                file_scope: Vec::new(),
                command: Some(check.command.to_string()),
                exit_code: checked.exit_code,
                output: output.as_ref().map(Blob::hash),
                artifact_path: None,
                check: Some(checked.run.clone()),
            });
            journal.record(&Vec::from_iter(&output), evidence.map(Into::into).collect())?;
        }
        Ok(())
    }
}
