//! Runs the policy's checks at a commit, in a checkout that no agent has written to.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use gate_projection_runs::Run;
use gate_runner::{Exit, Lease};
use gate_schema::{
    BytePath, Check, CheckRun, Error, ObjectId, ProjectId, Result, Settings, TranscriptEntry,
    events::ArtifactSource,
};
use gate_secrets::Redactor;

use super::{
    confine::{Confiner, Machine, Program},
    process::{Listener, Running, Watch},
    recorder::Recorder,
};
use crate::{
    Caller, Engine, Explain,
    changes::{Gathered, gather},
    data_dir::private_folder,
    world::Git,
};

const KEPT_HEAD_BYTES: usize = 20_000;
const KEPT_TAIL_BYTES: usize = 80_000;
/// Names the folder in which a check leaves screenshots and reports.
const ARTIFACTS_VARIABLE: &str = "GATE_ARTIFACTS";
pub(super) const SETUP_TIMEOUT: Duration = Duration::from_secs(Check::DEFAULT_TIMEOUT_SECONDS);

/// A checkout with its build caches, held by one process at a time.
pub(super) struct Checker<'a> {
    engine: &'a Engine,
    project: ProjectId,
    confiner: &'a Confiner,
    git: &'a dyn Git,
    settings: &'a Settings,
    slot: PathBuf,
    /// A check's guardian shares it, so that the slot is not reused until the check is gone.
    slot_lease: Lease,
}

pub(crate) struct Checked {
    pub run: CheckRun,
    pub command: String,
    pub exit_code: Option<i64>,
    pub output: String,
}

impl<'a> Checker<'a> {
    /// Takes the first free slot, so that caches are reused as much as they can be.
    pub fn claim(
        engine: &'a Engine,
        project: ProjectId,
        confiner: &'a Confiner,
        git: &'a dyn Git,
        settings: &'a Settings,
    ) -> Result<Self> {
        let mut number = 0;
        let slot_lease = loop {
            let path = engine.data().check_lease(project, number);
            match engine.try_lease(&path)? {
                Some(lease) => break lease,
                None => number += 1,
            }
        };
        let slot = engine.data().checks(project).join(number.to_string());
        private_folder(&slot)?;
        Ok(Self { engine, project, confiner, git, settings, slot, slot_lease })
    }

    /// Each check starts from the commit itself, whatever the one before did to the files.
    pub fn run(
        &self,
        (name, check): (&str, &Check),
        commit: ObjectId,
        run_lease: Option<&Lease>,
        redactor: &Redactor,
        watch: &mut dyn Watch,
    ) -> Result<Checked> {
        let copies = self.settings.copy_files.to_strings();
        let checkout =
            self.git.check_out(&self.slot.join("checkout"), commit, &copies).explain()?;
        let tmp = self.slot.join("tmp");
        gate_git::remove_tree(&tmp).explain()?;
        let artifacts = tmp.join("artifacts");
        private_folder(&artifacts)?;
        let mut kept =
            Keeping { recorder: Recorder::new(redactor, KEPT_HEAD_BYTES, KEPT_TAIL_BYTES), watch };
        let start = |line: &str| {
            let mut program =
                Program::shell(line, &checkout.path, tmp.clone(), self.slot.join("cache"));
            program.read.push(checkout.git_dir.clone());
            program.env.push((ARTIFACTS_VARIABLE.into(), artifacts.clone().into()));
            let leases = run_lease.into_iter().chain([&self.slot_lease]).collect();
            Running::start(self.confiner, program, leases)
        };
        let began = self.engine.world().instant();
        let mut ended = None;
        if let Some(setup) = &self.settings.setup {
            let running = start(setup)?;
            let (confinement, exit) =
                (running.confinement(), running.follow_plain(&mut kept, SETUP_TIMEOUT)?);
            if !exit.is_some_and(Exit::success) {
                kept.entry(TranscriptEntry::notice(
                    "The set-up command failed, so the check did not run.",
                ))?;
                ended = Some((confinement, exit));
            }
        }
        let (confinement, exit) = match ended {
            Some(ended) => ended,
            None => {
                let running = start(&check.command)?;
                (running.confinement(), running.follow_plain(&mut kept, check.timeout())?)
            }
        };
        let taken = self.engine.world().instant() - began;
        let duration_millis = u64::try_from(taken.as_millis()).unwrap_or(u64::MAX);
        let gathered = gather(&artifacts, Path::new(""), redactor);
        if !gathered.left_out.is_empty() {
            let (files, limits) = (gate_schema::some_of(&gathered.left_out), Gathered::LIMITS);
            kept.entry(TranscriptEntry::notice(format!("Not kept: {files}. {limits}")))?;
        }
        if let Some(lease) = run_lease.filter(|_| !gathered.files.is_empty()) {
            self.keep(&gathered, name, lease)?;
        }
        Ok(Checked {
            run: CheckRun {
                name: name.to_owned(),
                setup: self.settings.setup.as_deref().map(str::to_owned),
                timeout_seconds: check.timeout().as_secs(),
                timed_out: exit.is_none(),
                duration_millis,
                confinement,
            },
            command: check.command.to_string(),
            exit_code: exit.and_then(|exit| exit.code).map(i64::from),
            output: kept.recorder.finish().iter().map(|entry| format!("{entry}\n")).collect(),
        })
    }

    /// Stores a check's artifacts for the run whose lease this is.
    fn keep(&self, gathered: &Gathered, check: &str, lease: &Lease) -> Result<()> {
        let active =
            self.engine.view(self.project, |view| Ok(view.state.runs().active_ids()?))?;
        let holds =
            |run: &_| self.engine.data().run_lease(*run).file_name() == lease.path().file_name();
        let Some(run) = active.into_iter().find(holds) else { return Ok(()) };
        let caller = Caller::supervisor_of(run);
        let source = ArtifactSource::Check(check.to_owned());
        self.engine.write(&caller, |writer| gathered.store(writer, self.project, run, &source))
    }
}

impl Checked {
    pub fn verdict(&self) -> String {
        let outcome = match self.exit_code {
            Some(0) => "passed".to_owned(),
            Some(code) => format!("failed with exit code {code}"),
            None if self.run.timed_out => "timed out".to_owned(),
            None => "was killed".to_owned(),
        };
        format!(
            "Check {} {outcome}, after {:.1} s.",
            self.run.name,
            self.run.duration_millis as f64 / 1000.0
        )
    }
}

/// Keeps a check's output as its evidence.
struct Keeping<'a> {
    recorder: Recorder,
    watch: &'a mut dyn Watch,
}

impl Watch for Keeping<'_> {
    fn entry(&mut self, entry: TranscriptEntry) -> Result<()> {
        self.recorder.push(entry);
        Ok(())
    }

    fn denied(&mut self, explanation: String) -> Result<()> {
        self.watch.denied(explanation)
    }

    fn tick(&mut self) -> Result<()> {
        self.watch.tick()
    }
}

/// Runs a check on the base branch as a run would, records nothing, and says whether it passed.
pub fn try_check(
    engine: &Engine,
    project: ProjectId,
    name: &str,
    show: &mut dyn FnMut(&TranscriptEntry),
) -> Result<bool> {
    let branch = engine.view(project, |view| view.state.policy())?.base_branch;
    let base = engine.repository(project)?.require_branch(&branch).explain()?;
    let checked = engine.check_commit(project, name, base, show)?;
    for line in checked.output.lines() {
        show(&TranscriptEntry::new(gate_schema::EntryKind::Raw, gate_schema::Stream::Stdout, line));
    }
    show(&TranscriptEntry::notice(checked.verdict()));
    Ok(checked.exit_code == Some(0))
}

/// Also hides the values in the files that are copied from the checkout.
pub(super) fn redactor_for(confiner: &Confiner, git: &dyn Git, copies: &[BytePath]) -> Redactor {
    with_copies(confiner.machine.redactor(), git, copies)
}

impl Engine {
    /// Runs one of the policy's checks outside any run. `show` hears of what confinement refused.
    pub(crate) fn check_commit(
        &self,
        project: ProjectId,
        name: &str,
        commit: ObjectId,
        show: &mut dyn FnMut(&TranscriptEntry),
    ) -> Result<Checked> {
        let settings = self.view(project, |view| view.state.policy())?.settings;
        let (_, check) =
            settings.checks.iter().find(|(known, _)| ***known == *name).ok_or_else(|| {
                Error::not_found("check", name)
                    .hint(format!("A person adds it with `gate policy set checks.{name} LINE`."))
            })?;
        let (confiner, repository) =
            (Confiner::new(self, project, &settings)?, self.repository(project)?);
        let copies = repository.ignored_files(&settings.copy_files.to_strings()).explain()?;
        let redactor = redactor_for(&confiner, &repository, &copies);
        let checker = Checker::claim(self, project, &confiner, &repository, &settings)?;
        checker.run((name, check), commit, None, &redactor, &mut Listener(|entry| show(&entry)))
    }

    /// What hides the secrets that a run was given.
    pub(crate) fn redactor_of(&self, project: ProjectId, run: &Run) -> Result<Redactor> {
        let redactor = Machine::current().redactor();
        Ok(with_copies(redactor, &*self.git(project)?, &run.private_files))
    }
}

fn with_copies(redactor: Redactor, git: &dyn Git, copies: &[BytePath]) -> Redactor {
    const MAX_FILES: usize = 100;
    const MAX_BYTES: u64 = 1 << 20;
    let paths = copies.iter().take(MAX_FILES).map(|file| git.root().join(file.as_path()));
    let small = paths.filter(|path| path.metadata().is_ok_and(|found| found.len() <= MAX_BYTES));
    small.flat_map(std::fs::read).fold(redactor, |all, bytes| all.with_env_file(&bytes))
}
