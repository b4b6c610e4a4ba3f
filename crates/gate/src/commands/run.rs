//! `gate run`, `gate recheck`, `gate logs` and `gate cancel`.

use std::process::ExitCode;

use gate_app::{
    ops::steps::{Scheduled, Started},
    planning::Staleness,
    views::{Page, RunView, StatusView, StepStatus},
};
use gate_schema::{Error, ErrorCode, NodeStatus, Result, RunId};
use serde::Serialize;
use serde_json::json;

use super::{
    follow::{Detail, Follower},
    status::say_next,
    steps,
};
use crate::{
    context::Context,
    out::{self, quoted},
    report,
};

const STARTING: &str = "Preparing the worktree";

#[derive(clap::Args)]
pub struct Run {
    /// The step's key or id [default: the next that is ready]
    step: Option<String>,
    /// Start over in a new worktree, rather than go on with the last run's
    #[arg(long, requires = "step")]
    fresh: bool,
    /// Use this provider. Repeat it, and they compete
    #[arg(long = "provider", value_name = "KIND[:MODEL]", value_parser = Attempt::parse)]
    attempts: Vec<Attempt>,
    /// Which of several competing attempts to go on with
    #[arg(long, requires = "step", conflicts_with_all = ["fresh", "attempts"])]
    run: Option<String>,
    #[command(flatten)]
    watching: Watching,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Attempt {
    provider_kind: String,
    model: Option<String>,
}

impl Attempt {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let (kind, model) =
            text.split_once(':').map_or((text, None), |(kind, model)| (kind, Some(model)));
        if kind.is_empty() || model == Some("") {
            return Err("give KIND or KIND:MODEL, such as claude:opus");
        }
        Ok(Self { provider_kind: kind.to_owned(), model: model.map(str::to_owned) })
    }
}

impl Run {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let status = steps::status(context)?;
        let started = match &self.step {
            Some(name) => Some(self.start(context, steps::find(context, &status, name)?)?),
            None if self.attempts.is_empty() => {
                context.call_slowly::<Scheduled>(STARTING, "step_schedule", json!({}))?.items.pop()
            }
            None => {
                let ready = status.steps.iter().find(|step| report::next::is_ready(step));
                ready.map(|step| self.start(context, step)).transpose()?
            }
        };
        self.watching.watch(context, started.ok_or_else(|| none_ready(&status))?)
    }

    fn start(&self, context: &Context, step: &StepStatus) -> Result<Started> {
        use NodeStatus::*;
        let unfinished = match step.step.status {
            Failed | Cancelled | Rejected => true,
            Blocked => !step.runs.is_empty(),
            Planned | Ready | Running | Review | Approved | Complete => false,
        };
        let mut input = json!({ "nodeId": step.step.node.id, "attempts": self.attempts });
        if !(unfinished || self.fresh || self.run.is_some()) {
            return context.call_slowly(STARTING, "step_start", input);
        }
        input["fresh"] = (self.fresh || step.runs.is_empty()).into();
        input["runId"] = json!(chosen(step, self.run.as_deref())?);
        context.call_slowly(STARTING, "step_retry", input)
    }
}

fn none_ready(status: &StatusView) -> Error {
    let next = report::next::in_project(status);
    Error::new(ErrorCode::StepNotReady, "No step is ready to start.")
        .hint(format!("Next is `{}`: {}.", next.command, next.purpose))
}

fn chosen(step: &StepStatus, name: Option<&str>) -> Result<Option<RunId>> {
    name.map(|name| steps::attempt(&step.runs, name).map(|run| run.id)).transpose()
}

#[derive(clap::Args)]
struct Watching {
    /// Return once it has started, rather than follow its output
    #[arg(long, short)]
    detach: bool,
}

/// As [`Started`], once the runs have ended.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Ended<'a> {
    #[serde(flatten)]
    run: Option<&'a RunView>,
    rivals: &'a [RunView],
    failed_checks: &'a [String],
    plan_warnings: &'a [Staleness],
}

impl Watching {
    fn watch(&self, context: &Context, started: Started) -> Result<ExitCode> {
        let runs: Vec<_> = [&started.run].into_iter().chain(&started.rivals).cloned().collect();
        let announce = || {
            let warnings = started.plan_warnings.iter().map(report::proposal::drifted);
            out::print(&Vec::from_iter(runs.iter().map(report::run::heading).chain(warnings)));
        };
        if self.detach {
            context.show(&started, |started| {
                announce();
                out::next(
                    &format!("gate logs {} --follow", quoted(&started.run.node_key)),
                    "watch it work",
                );
            });
            return Ok(ExitCode::SUCCESS);
        }
        if !context.json {
            announce();
        }
        let mut follower = Follower::new(
            context,
            &runs,
            if context.json { Detail::Nothing } else { Detail::Brief },
        )?;
        if !follower.follow()? {
            return Ok(follower.leave());
        }
        let ending = follower.ending()?;
        let rivals = ending.runs.get(1..).unwrap_or_default();
        let ended = Ended {
            run: ending.runs.first(),
            rivals,
            failed_checks: &ending.step.failed_checks,
            plan_warnings: &started.plan_warnings,
        };
        context.show(&ended, |_| ending.print());
        Ok(ending.exit_code())
    }
}

#[derive(clap::Args)]
pub struct Recheck {
    /// The step's key or id
    step: String,
    /// Which of several competing attempts to check
    #[arg(long)]
    run: Option<String>,
    #[command(flatten)]
    watching: Watching,
}

impl Recheck {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let status = steps::status(context)?;
        let step = steps::find(context, &status, &self.step)?;
        let input =
            json!({ "nodeId": step.step.node.id, "runId": chosen(step, self.run.as_deref())? });
        self.watching.watch(context, context.call_slowly(STARTING, "step_recheck", input)?)
    }
}

#[derive(clap::Args)]
pub struct Logs {
    /// A step's key, or the start of a run's id [default: the newest run]
    #[arg(value_name = "STEP|RUN")]
    name: Option<String>,
    /// Go on until the run ends
    #[arg(long, short)]
    follow: bool,
    /// Show tools' input and results whole
    #[arg(long)]
    full: bool,
}

impl Logs {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let runs = match &self.name {
            Some(name) => steps::runs_named(context, &steps::status(context)?, name)?,
            None => context.call::<Page<RunView>>("run_list", json!({ "limit": 1 }))?.items,
        };
        if runs.is_empty() {
            return Err(Error::new(ErrorCode::StepNotReady, "Nothing has run yet.")
                .hint("Start a step with `gate run`."));
        }
        let detail = match (context.json, self.full) {
            (true, _) => Detail::JsonLines,
            (false, true) => Detail::Full,
            (false, false) => Detail::Brief,
        };
        let mut follower = Follower::new(context, &runs, detail)?;
        if !context.json {
            out::print(&runs.iter().map(report::run::heading).collect::<Vec<_>>());
        }
        if !self.follow {
            follower.catch_up()?;
        } else if !follower.follow()? {
            return Ok(follower.leave());
        }
        if !context.json {
            follower.ending()?.print();
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Cancel {
    /// A step's key, or the start of a run's id [default: the one step that is running]
    #[arg(value_name = "STEP|RUN")]
    name: Option<String>,
}

impl Cancel {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let status = steps::status(context)?;
        let mut runs = match &self.name {
            Some(name) => steps::runs_named(context, &status, name)?,
            None => only_running(&status)?,
        };
        runs.retain(|run| run.status.is_active());
        let mut ended = Vec::<RunView>::new();
        for run in runs {
            match context.call_slowly(
                "Ending the run's processes",
                "step_cancel",
                json!({ "runId": run.id }),
            ) {
                // It ended by itself in the meantime.
                Err(refusal) if refusal.code == ErrorCode::RunNotActive => {}
                reply => ended.push(reply?),
            }
        }
        if ended.is_empty() {
            return Err(Error::new(ErrorCode::RunNotActive, "There is no active run to cancel."));
        }
        let rivals = ended.get(1..).unwrap_or_default();
        context.show(
            &Ended { run: ended.first(), rivals, failed_checks: &[], plan_warnings: &[] },
            |_| {
                ended.iter().for_each(|run| out::print(&report::run::outcome(run, &[])));
            },
        );
        say_next(context)
    }
}

fn only_running(status: &StatusView) -> Result<Vec<RunView>> {
    let running =
        || status.steps.iter().filter(|step| step.runs.iter().any(|run| run.status.is_active()));
    if running().count() > 1 {
        return Err(Error::new(ErrorCode::StepRequired, "Several steps are running.")
            .hint(format!("Name one of them: {}.", steps::keys(running()))));
    }
    Ok(running().flat_map(|step| step.runs.clone()).collect())
}
