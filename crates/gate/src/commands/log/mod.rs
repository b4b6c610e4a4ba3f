//! The commands that read, prove and move the log.

mod events;
mod moment;
mod replay;
mod transfer;
mod verify;

use std::process::ExitCode;

use gate_app::{
    Engine, Explain,
    audit::{self, Told, Tone, Weight},
};
use gate_schema::{Error, ProjectId, Result};

use crate::{
    context::Context,
    out::{Line, bold, dim, green, red, spans, yellow},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the events of the log
    Log(events::Log),
    /// Check every hash of the store, an export or a backup
    Verify(verify::Verify),
    /// Verify and replay the log, tell its history, and check the read models against it
    Replay(replay::Replay),
    /// Derive the read models from the log again
    RebuildProjections(replay::Rebuild),
    /// Write a project's history to a new file
    Export(transfer::Export),
    /// Add an exported project to this data folder
    Import(transfer::Import),
    /// Copy the whole store to a new file
    Backup(transfer::Backup),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Log(command) => command.run(context),
            Self::Verify(command) => command.run(context),
            Self::Replay(command) => command.run(context),
            Self::RebuildProjections(command) => command.run(context),
            Self::Export(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::Backup(command) => command.run(context),
        }
    }
}

/// An audit of a mistyped data folder must say so, and name it.
fn existing_engine(context: &Context) -> Result<&Engine> {
    audit::existing_store(&context.data()?)?;
    context.engine()
}

fn exit_code(ok: bool) -> ExitCode {
    if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// `place` says where the event is in the log.
fn told_line(place: String, told: &Told) -> Line {
    let text = match (told.tone, told.weight) {
        (Tone::Good, _) => green(&told.text),
        (Tone::Warning, _) => yellow(&told.text),
        (Tone::Bad, _) => red(&told.text),
        (Tone::Plain, Weight::Story) => told.text.as_str().into(),
        (Tone::Plain, Weight::Detail) => dim(&told.text),
    };
    let step = told.step.as_ref().map(|key| format!("{key}: ")).unwrap_or_default();
    spans![dim(format!("{place}  {}  ", told.time)), bold(step), text]
}

/// A sequence, with its chain's number where several chains are shown.
fn place(told: &Told, among_chains: bool) -> String {
    let chain = told.project_id.map_or(0, |id| id.0.get());
    match among_chains {
        true => format!("{:>7}", format!("{chain}:{}", told.sequence)),
        false => format!("{:>5}", told.sequence),
    }
}

/// The current project, which `--project` may have named wrongly.
fn project(context: &Context) -> Result<ProjectId> {
    let project = context.project()?;
    match context
        .engine()?
        .log()
        .chains()
        .explain()?
        .iter()
        .any(|chain| chain.id == project.chain())
    {
        true => Ok(project),
        false => {
            Err(Error::not_found("project", project)
                .hint("`gate call project_list` lists the ids."))
        }
    }
}
