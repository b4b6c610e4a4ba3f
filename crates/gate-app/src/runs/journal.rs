//! A supervisor's writing: output and progress in batches, and the limits on what they show.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use gate_domain::start::refuse_past_limits;
use gate_log::Blob;
use gate_schema::{
    Error, ErrorCode, Event, ProjectId, Result, RunId, Timestamp, TranscriptEntry, Usage, Warning,
    WarningKind,
    events::{RunOutput, RunProgressed, RunWarned},
};
use gate_secrets::Redactor;

use super::{
    process::Watch,
    recorder::{self, Recorder},
};
use crate::{Caller, Engine};

const FLUSH_EVERY: Duration = Duration::from_millis(150);
const PIECE_BYTES: usize = 64_000;
const MAX_WARNINGS: usize = 10;

pub(super) struct Journal<'a> {
    engine: &'a Engine,
    project: ProjectId,
    run: RunId,
    caller: Caller,
    redactor: Redactor,
    recorder: Recorder,
    began: Instant,
    flushed: Instant,
    /// What the provider has told, and whether that is stored yet.
    progress: RunProgressed,
    progress_stored: bool,
    warned: BTreeSet<String>,
}

impl<'a> Journal<'a> {
    pub fn new(engine: &'a Engine, project: ProjectId, run: RunId) -> Self {
        Self {
            engine,
            project,
            run,
            caller: Caller::supervisor_of(run),
            redactor: Redactor::new(),
            recorder: recorder_with(&Redactor::new()),
            began: engine.world().instant(),
            flushed: engine.world().instant(),
            progress: RunProgressed {
                run_id: run,
                session_id: None,
                model: None,
                usage: Usage::default(),
            },
            progress_stored: true,
            warned: BTreeSet::new(),
        }
    }

    /// Call it before any program starts.
    pub fn redact_with(&mut self, redactor: &Redactor) {
        (self.redactor, self.recorder) = (redactor.clone(), recorder_with(redactor));
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.recorder.push(TranscriptEntry::notice(text));
    }

    pub fn progress(&mut self, session_id: Option<&str>, model: Option<&str>, usage: Usage) {
        let name = |text: &str| recorder::shorten(&self.redactor.redact(text), 200);
        let now = RunProgressed {
            run_id: self.run,
            session_id: session_id.map(name),
            model: model.map(name),
            usage,
        };
        self.progress_stored &= now == self.progress;
        self.progress = now;
    }

    pub fn warn(&mut self, kind: WarningKind, message: &str) -> Result<()> {
        let message = recorder::shorten(&self.redactor.redact(message), 1000);
        let crowded = kind == WarningKind::AccessDenied && self.warned.len() >= MAX_WARNINGS;
        if crowded || !self.warned.insert(message.clone()) {
            return Ok(());
        }
        self.say(&message);
        self.record(
            &[],
            vec![RunWarned { run_id: self.run, warning: Warning { kind, message } }.into()],
        )
    }

    /// Stores events, after the output that came before them.
    pub fn record(&mut self, blobs: &[&Blob], events: Vec<Event>) -> Result<()> {
        let entries = self.recorder.take();
        self.store(&entries, blobs, events)
    }

    /// Stores the end of the output.
    pub fn close(&mut self, failure: Option<&Error>) -> Result<()> {
        if let Some(failure) = failure {
            self.say(&failure.message);
        }
        let entries = self.recorder.finish();
        self.store(&entries, &[], Vec::new())
    }

    /// The policy is read each time, so a person can raise a limit while the run goes on.
    pub fn refuse_past_limits(&self) -> Result<()> {
        let (now, usage) = (self.engine.world().now(), self.progress.usage);
        self.engine.view(self.project, |view| {
            let (settings, run) = (view.state.policy()?.settings, view.state.run(self.run)?);
            // Setting the clock back gives the run no more time.
            let waited = self.engine.world().instant() - self.began;
            let waited = i64::try_from(waited.as_millis()).unwrap_or(i64::MAX);
            let now = now.max(Timestamp(run.started_at.0.saturating_add(waited)));
            refuse_past_limits(
                "runLimits",
                &settings.run_limits,
                usage,
                now.millis_since(run.started_at),
            )?;
            let (spent, active) = (view.state.runs().spent()?, view.state.runs().active()?);
            let millis = active.iter().map(|each| now.millis_since(each.started_at)).sum::<u64>();
            let usage = spent.usage.minus(run.usage).plus(usage);
            refuse_past_limits(
                "projectLimits",
                &settings.project_limits,
                usage,
                spent.millis + millis,
            )
        })
    }

    fn store(
        &mut self,
        entries: &[TranscriptEntry],
        blobs: &[&Blob],
        more: Vec<Event>,
    ) -> Result<()> {
        self.flushed = self.engine.world().instant();
        let encode = |piece| Ok(Blob::new(&gate_log_core::encode(piece).map_err(Error::internal)?));
        let pieces: Vec<_> = pieces(entries).map(encode).collect::<Result<_>>()?;
        let output =
            pieces.iter().map(|piece| RunOutput { run_id: self.run, entries: piece.hash() }.into());
        let progress = (!std::mem::replace(&mut self.progress_stored, true))
            .then(|| self.progress.clone().into());
        let events: Vec<Event> = output.chain(progress).chain(more).collect();
        if events.is_empty() {
            return Ok(());
        }
        self.engine.write(&self.caller, |writer| {
            pieces
                .iter()
                .chain(blobs.iter().copied())
                .try_for_each(|blob| writer.put_blob(blob))?;
            writer
                .decide(self.project, |state, _| {
                    gate_domain::run::active(state, self.run).map(|_| events)
                })
                .map(drop)
        })
    }
}

impl Watch for Journal<'_> {
    fn entry(&mut self, entry: TranscriptEntry) -> Result<()> {
        self.recorder.push(entry);
        Ok(())
    }

    fn denied(&mut self, explanation: String) -> Result<()> {
        self.warn(WarningKind::AccessDenied, &explanation)
    }

    fn tick(&mut self) -> Result<()> {
        if self.engine.world().instant() - self.flushed >= FLUSH_EVERY {
            self.record(&[], Vec::new())?;
        }
        match self.engine.view(self.project, |view| view.state.run(self.run))?.cancel_requested {
            true => Err(Error::new(ErrorCode::RunNotActive, "The run was cancelled.")),
            false => Ok(()),
        }
    }
}

fn recorder_with(redactor: &Redactor) -> Recorder {
    let limit = Recorder::run_limit();
    Recorder::new(redactor, limit - limit / 4, limit / 4)
}

/// Cuts entries into stretches of one stream and of bounded size.
fn pieces(entries: &[TranscriptEntry]) -> impl Iterator<Item = &[TranscriptEntry]> {
    let mut bytes = 0;
    entries.chunk_by(move |before, next| {
        bytes += recorder::size(before);
        let joins = before.stream == next.stream && bytes < PIECE_BYTES;
        bytes *= usize::from(joins);
        joins
    })
}
