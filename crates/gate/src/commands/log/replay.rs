//! `gate replay` and `gate rebuild-projections`.

use std::{path::PathBuf, process::ExitCode};

use gate_app::{
    DataDir, Engine, Explain,
    audit::{self, Outcome, Weight, narrate},
    views::StatusView,
};
use gate_log::{Log, ReplayOptions, StoredEvent, Until};
use gate_log_core::{ChainId, Rows};
use gate_schema::{Error, Event, ProjectId, Result};
use gate_signature::{Finding, Report};
use serde_json::json;

use super::{
    moment, place, told_line,
    verify::{self, Source},
};
use crate::{
    context::Context,
    out::{self, Activity, bold, count, dim, green, red, say},
    report,
};

#[derive(clap::Args)]
pub struct Replay {
    /// An export or a backup to replay, in place of the store
    file: Option<PathBuf>,
    /// Stop at this sequence or time, and show where the project stood then
    #[arg(long, value_name = "SEQUENCE|TIME", value_parser = moment::until)]
    until: Option<Until>,
}

impl Replay {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let source = Source::open(context, self.file.as_deref())?;
        let found = source.verify()?;
        let sound = found.faults.is_empty();
        if !context.json {
            source.report(&found);
        } else if !sound {
            let faults = verify::faults(&found);
            out::json(&json!({ "ok": false, "events": 0, "projections": {}, "faults": faults }));
        }
        if !sound {
            return Ok(ExitCode::FAILURE);
        }
        let outcome = match source {
            Source::Live(_) => {
                let named = match self.until {
                    Some(_) => context.project_if_any()?,
                    None => context.named_project,
                };
                self.replay_store(context, context.engine()?.log(), named)
            }
            Source::Backup(store) => {
                // Opening a store may upgrade it, and a backup must stay as it is.
                let folder = tempfile::TempDir::with_prefix("gate-").map_err(Error::internal)?;
                let copy = DataDir::at(folder.path())?;
                std::fs::create_dir(copy.store()).map_err(Error::internal)?;
                store.backup(&copy.database()).explain()?;
                self.replay_store(
                    context,
                    Engine::open(&copy, |_| {})?.log(),
                    context.named_project,
                )
            }
            Source::Export(file) => {
                let loaded = audit::load(file)?;
                self.replay(context, &loaded.log, Some(loaded.chain.id))
            }
        }?;
        context.show(&outcome, |outcome| self.report(outcome));
        Ok(super::exit_code(outcome.ok))
    }

    fn replay_store(
        &self,
        context: &Context,
        log: &Log<Event>,
        named: Option<ProjectId>,
    ) -> Result<Outcome> {
        let chains = log.chains().explain()?;
        let projects: Vec<_> = chains.iter().filter_map(|chain| ProjectId::of(chain.id)).collect();
        let project = match (named, self.until, projects.as_slice()) {
            (Some(id), ..) if !projects.contains(&id) => {
                return Err(Error::not_found("project", id));
            }
            (Some(id), ..) | (None, Some(_), &[id]) => Some(id),
            (None, None, _) => None,
            (None, Some(_), _) => {
                return Err(Error::invalid("until", "it shows one project, and none was chosen")
                    .hint("Run it in the project's folder, or give `--project ID`."));
            }
        };
        self.replay(context, log, project.map(ProjectId::chain))
    }

    fn replay(
        &self,
        context: &Context,
        log: &Log<Event>,
        chain: Option<ChainId>,
    ) -> Result<Outcome> {
        // On a terminal, the history itself shows how far it has come.
        let bar = context.json.then(|| Activity::bar("Replaying"));
        if !context.json {
            say![];
        }
        let tell = |stored: &StoredEvent<Event>, rows: &dyn Rows| {
            let told = (!context.json && !out::is_closed()).then(|| narrate(stored, rows));
            if let Some(told) = told.filter(|told| told.weight == Weight::Story) {
                say![told_line(place(&told, chain.is_none()), &told)];
            }
        };
        let options = ReplayOptions { chain, until: self.until };
        audit::replay(log, options, tell, |progress| {
            bar.iter().for_each(|bar| bar.advance(progress))
        })
    }

    fn report(&self, outcome: &Outcome) {
        say![];
        outcome.signatures.iter().for_each(print_signatures);
        let replayed = format!("Replayed {}. ", count(outcome.events, "event"));
        let has_nothing_live = self.file.is_some() || self.until.is_some();
        if let Some(state) = &outcome.state {
            print_state(state.clone());
        } else if !outcome.differing.is_empty() {
            let names = outcome.differing.join(", ");
            say![replayed, red(format!("These read models differ from the log: {names}.")).bold()];
            let after = if self.file.is_some() { ", after restoring the backup" } else { "" };
            out::next(
                &format!("gate rebuild-projections {}", outcome.differing.join(" ")),
                &format!("derive them from the log again{after}"),
            );
        } else if !outcome.ok {
            say![replayed, red("The history holds what no reviewer signed.").bold()];
            out::next("gate log", "see who wrote those events, and what was built on them");
        } else if has_nothing_live {
            say![replayed.trim_end()];
        } else {
            say![replayed, green("The live read models are exactly what the log gives.")];
        }
    }
}

fn print_signatures(report: &Report) {
    let required = match report.required_since {
        Some(sequence) => format!("required since sequence {sequence}"),
        None => "not required".to_owned(),
    };
    let unsigned = count(report.unsigned_decisions, "unsigned decision");
    let tally = format!(": {required}; {} verified, {unsigned}.", report.verified);
    say![bold(format!("Signatures of {}", report.project)), tally];
    let keys = report.keys.iter().map(|span| {
        let state = match span.revoked_sequence {
            _ if !span.trusted => red("not trusted"),
            Some(sequence) => dim(format!("revoked at sequence {sequence}")),
            None => dim(format!("since sequence {}", span.enrolled_sequence)),
        };
        let key = &span.key;
        vec![(&key.fingerprint.text).into(), key.kind.as_str().into(), (&key.name).into(), state]
    });
    out::print(&out::table("  ", keys));
    for sequence in &report.masked {
        say![dim(format!(
            "  sequence {sequence}: its words were redacted, so only the rest is as signed"
        ))];
    }
    for Finding { sequence, flaw, message } in &report.findings {
        say![red(format!("sequence {sequence}, {flaw} signature")).bold(), ": ", message];
    }
    say![];
}

fn print_state(mut state: StatusView) {
    say![bold(format!("The project as of sequence {}", state.project.last_sequence))];
    say![];
    // Whether this machine may run its commands is no part of its history.
    state.project.policy_confirmed = true;
    out::print(&report::status::lines(&state));
}

#[derive(clap::Args)]
pub struct Rebuild {
    /// The read models to rebuild; all, if none is named
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

impl Rebuild {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let log = super::existing_engine(context)?.log();
        let names: Vec<_> = self.names.iter().map(String::as_str).collect();
        let bar = Activity::bar("Rebuilding");
        let outcome = audit::rebuild(log, &names, |progress| bar.advance(progress))?;
        drop(bar);
        context.show(&outcome, |Outcome { events, projections, .. }| {
            say![
                green("Rebuilt "),
                count(projections.len(), "read model"),
                " from ",
                count(*events, "event"),
                "."
            ];
            out::print(&out::table(
                "  ",
                projections.iter().map(|(name, digest)| vec![name.into(), dim(digest)]),
            ));
            out::next("gate replay", "verify the log, and check them against it");
        });
        Ok(ExitCode::SUCCESS)
    }
}
