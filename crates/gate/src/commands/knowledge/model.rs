//! `gate knowledge model`.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use gate_app::knowledge::model::{DEFAULT_MODEL, ModelStatus};
use gate_schema::Result;
use serde_json::json;

use crate::{
    context::{Context, working_directory},
    out::{self, say},
    report,
};

#[derive(clap::Args)]
pub struct Model {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Say which model is in use, and check its files [default]
    Status,
    /// Download the model unless it is here, and have it read every memory
    Add {
        /// Copy config.json, vocab.txt and model.safetensors from here, and download nothing
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
    /// Delete the model and its vectors
    Remove,
}

impl Model {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let status = match self.action.unwrap_or(Action::Status) {
            Action::Status => status(context)?,
            Action::Add { from } => add(context, from.as_deref())?,
            Action::Remove => {
                let caller = context.reviewer(&[], "Go back to matching words alone?")?;
                context.call_as(&caller, "knowledge_model_remove", json!({}))?
            }
        };
        context.show(&status, print);
        Ok(if status.problem.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn status(context: &Context) -> Result<ModelStatus> {
    context.call("knowledge_model_status", json!({}))
}

fn add(context: &Context, from: Option<&Path>) -> Result<ModelStatus> {
    let before = status(context)?;
    if from.is_some() || before.model.is_none() || before.problem.is_some() {
        let here = working_directory()?;
        let from = from.map(|folder| here.join(folder));
        let question = match &from {
            Some(folder) => format!("Copy the model in {}?", folder.display()),
            None => {
                let megabytes = DEFAULT_MODEL.bytes.div_ceil(1_000_000);
                format!("Download {}, of {megabytes} MB?", DEFAULT_MODEL.name)
            }
        };
        let caller = context.reviewer(&[], &question)?;
        let bar = out::Activity::bar("Adding the model");
        context.engine()?.add_model(&caller, from.as_deref(), |bytes| bar.advance(bytes))?;
    }
    read_memories(context)?;
    status(context)
}

/// Saves later recalls the work.
pub(super) fn read_memories(context: &Context) -> Result<()> {
    let bar = out::Activity::bar("Reading the memories");
    context.engine()?.make_vectors(|memories| bar.advance(memories))
}

fn print(status: &ModelStatus) {
    const ADD: &str = "gate knowledge model add";
    match (&status.problem, &status.model) {
        (Some(problem), _) => {
            out::print(&[report::warning(problem)]);
            out::next(ADD, "put it right");
        }
        (None, None) => {
            say!["There is no model, so recall matches words alone."];
            out::next(ADD, "match meaning too");
        }
        (None, Some(model)) => {
            say!["Recall matches words and meaning, with ", model, "."];
            if !status.is_default {
                let note =
                    format!("When to stay silent was worked out for {}.", DEFAULT_MODEL.name);
                out::print(&[report::warning(&note)]);
            }
            match status.unread {
                0 => out::next("gate knowledge recall QUESTION", "ask in your own words"),
                unread => out::next(ADD, &format!("have it read {unread} more of the memories")),
            }
        }
    }
}
