//! Printing runs' output as it is recorded.

use std::{
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use gate_app::{
    Explain,
    ops::runs::Transcript,
    views::{RunView, StatusView, StepStatus},
};
use gate_schema::{Error, NodeId, Result, RunId, RunStatus};
use serde_json::json;

use super::steps;
use crate::{
    context::Context,
    out::{self, Activity, Line, dim, prose, quoted, spans},
    report,
};

/// What a shell reports of a program that Ctrl-C stopped.
pub const INTERRUPTED: u8 = 130;
/// A supervisor that dies writes nothing, so the run is looked at this often anyway.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// Turns Ctrl-C into a flag.
pub fn interruption() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, flag.clone())
        .map_err(Error::internal)?;
    Ok(flag)
}

#[derive(Clone, Copy)]
pub enum Detail {
    Nothing,
    Brief,
    Full,
    JsonLines,
}

/// The latest runs of one step, and how far each has been read.
pub struct Follower<'a> {
    context: &'a Context,
    detail: Detail,
    step: NodeId,
    key: String,
    places: Vec<Place>,
}

struct Place {
    run: RunId,
    /// Tells competing attempts' lines apart.
    label: Line,
    after: u64,
    active: bool,
}

impl<'a> Follower<'a> {
    pub fn new(context: &'a Context, runs: &[RunView], detail: Detail) -> Result<Self> {
        let first = runs.first().ok_or_else(|| Error::internal("There is no run to follow."))?;
        let label = |run: &RunView| match runs.len() {
            1 => Line::default(),
            _ => dim(format!("{} | ", report::short(run.id))),
        };
        let places =
            runs.iter().map(|run| Place { run: run.id, label: label(run), after: 0, active: true });
        Ok(Self {
            context,
            detail,
            step: first.node_id.clone(),
            key: first.node_key.clone(),
            places: places.collect(),
        })
    }

    /// Prints all that has been recorded so far.
    pub fn catch_up(&mut self) -> Result<()> {
        while self.read(None)? && !out::is_closed() {}
        Ok(())
    }

    /// Goes on, through repairs, until the runs have ended. False if it was stopped first.
    pub fn follow(&mut self) -> Result<bool> {
        let (interrupted, mut watcher) =
            (interruption()?, self.context.engine()?.log().watcher().explain()?);
        let spinner = Activity::spinner(&format!(
            "{} is running; Ctrl-C stops following, not the run",
            self.key
        ));
        while !(interrupted.load(Ordering::Relaxed) || out::is_closed()) {
            if self.read(Some(&spinner))? {
                continue;
            }
            if self.places.iter().any(|place| place.active) {
                watcher.wait(LOOK_EVERY).explain()?;
            } else if !self.move_to_successors(&spinner)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says whether there was anything new.
    fn read(&mut self, spinner: Option<&Activity>) -> Result<bool> {
        let mut any = false;
        for place in &mut self.places {
            let input = json!({ "runId": place.run, "after": place.after, "limit": 8 });
            let read: Transcript = self.context.call("run_transcript", input)?;
            if read.after != place.after {
                let print = || print(self.detail, place, &read);
                spinner.map_or_else(print, |spinner| spinner.above(print));
                any = true;
            }
            (place.after, place.active) = (read.after, read.status.is_active());
        }
        Ok(any)
    }

    fn move_to_successors(&mut self, spinner: &Activity) -> Result<bool> {
        let mut moved = false;
        for index in 0..self.places.len() {
            let Some(next) = steps::successor(self.context, self.places[index].run)? else {
                continue;
            };
            if matches!(self.detail, Detail::Brief | Detail::Full) {
                spinner.above(|| out::print(&[Line::default(), report::run::heading(&next)]));
            }
            let place = &mut self.places[index];
            (place.run, place.after, place.active, moved) = (next.id, 0, true, true);
        }
        Ok(moved)
    }

    /// The runs that it has come to, as they are now.
    pub fn ending(&self) -> Result<Ending> {
        let status = steps::status(self.context)?;
        let step = status.steps.iter().find(|it| it.step.node.id == self.step).cloned();
        let step = step.ok_or_else(|| Error::not_found("step", &self.key))?;
        let run = |place: &Place| match step.runs.iter().find(|run| run.id == place.run) {
            Some(run) => Ok(run.clone()),
            None => self.context.call("run_get", json!({ "runId": place.run })),
        };
        Ok(Ending { runs: self.places.iter().map(run).collect::<Result<_>>()?, step, status })
    }

    /// For when [`Self::follow`] was stopped.
    pub fn leave(&self) -> ExitCode {
        if out::is_closed() {
            return ExitCode::SUCCESS;
        }
        let key = quoted(&self.key);
        let advice = format!(
            "The run goes on. `gate logs {key} --follow` watches it, and `gate cancel {key}` ends it."
        );
        out::note(&[Line::default(), prose(&advice)]);
        ExitCode::from(INTERRUPTED)
    }
}

fn print(detail: Detail, place: &Place, read: &Transcript) {
    match detail {
        Detail::Nothing => {}
        Detail::JsonLines => read.entries.iter().for_each(|timed| {
            let mut line = json!(timed);
            line["runId"] = json!(place.run);
            out::json_line(&line);
        }),
        Detail::Brief | Detail::Full => {
            let in_full = matches!(detail, Detail::Full);
            let lines =
                read.entries.iter().flat_map(|timed| report::run::entry(&timed.entry, in_full));
            out::print(&lines.map(|line| spans![place.label.clone(), line]).collect::<Vec<_>>());
        }
    }
}

pub struct Ending {
    pub runs: Vec<RunView>,
    pub step: StepStatus,
    status: StatusView,
}

impl Ending {
    pub fn print(&self) {
        for run in &self.runs {
            // Failed checks are known here only for a step's one latest run.
            let is_shown = matches!(&self.step.runs[..], [only] if only.id == run.id && run.status == RunStatus::Review);
            out::print(&[Line::default()]);
            out::print(&report::run::outcome(
                run,
                if is_shown { &self.step.failed_checks } else { &[] },
            ));
        }
        let own = report::next::for_step(&self.step, &self.status.project.base_branch);
        own.unwrap_or_else(|| report::next::in_project(&self.status)).print();
    }

    /// Success if any attempt left work to review.
    pub fn exit_code(&self) -> ExitCode {
        if self.runs.iter().any(|run| run.status == RunStatus::Review) {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}
