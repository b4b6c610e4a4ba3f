//! `gate provider`, and the choice of a provider that `gate init` shares.

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use gate_app::views::ProjectView;
use gate_schema::{Error, Result};
use serde_json::{Map, Value, json};

use super::status::say_next;
use crate::{
    context::Context,
    out::{self, Line, dim, escaped, green, quoted, say, table},
};

/// The providers that run a program which the person names.
pub const NEED_A_PROGRAM: [&str; 2] = ["command", "acp"];

pub fn kinds() -> PossibleValuesParser {
    gate_providers::all().iter().map(|provider| provider.kind()).collect::<Vec<_>>().into()
}

#[derive(clap::Args, Default)]
pub struct Configuration {
    /// The provider's model; '' for its default
    #[arg(long)]
    pub model: Option<String>,
    /// For `command`: the program that drafts, if not the one that runs steps. Split as by a shell
    #[arg(long, value_name = "LINE")]
    pub draft_command: Option<String>,
    /// For `command` and `acp`: the program and its arguments
    #[arg(last = true)]
    pub argv: Vec<String>,
}

/// A provider and its configuration, as the operations take them.
#[derive(Clone, PartialEq)]
pub struct Choice {
    pub kind: String,
    pub config: Map<String, Value>,
}

impl Choice {
    pub fn of(project: &ProjectView) -> Self {
        Self { kind: project.provider_kind.clone(), config: project.provider_config.0.clone() }
    }

    pub fn switch(&mut self, kind: &str) {
        if kind != self.kind {
            self.config.shift_remove("model");
            self.kind = kind.to_owned();
        }
    }

    pub fn takes_program(&self) -> bool {
        NEED_A_PROGRAM.contains(&self.kind.as_str())
    }

    /// The key that holds this kind's program.
    fn program_key(&self) -> &'static str {
        if self.kind == "acp" { "acpArgv" } else { "argv" }
    }

    pub fn program(&self) -> Option<String> {
        self.config.get(self.program_key()).or(self.config.get("argv")).map(words)
    }

    pub fn configure(&mut self, given: &Configuration) -> Result<()> {
        if !given.argv.is_empty() {
            if !self.takes_program() {
                return Err(Error::invalid(
                    "",
                    format!("Provider {} takes no program.", self.kind),
                )
                .hint("Leave out `-- ARGV`, or choose provider `command` or `acp`."));
            }
            self.config.insert(self.program_key().into(), json!(given.argv));
        }
        let draft_argv = given.draft_command.as_deref().map(split).transpose()?;
        let changes = [
            ("model", given.model.as_ref().map(|it| json!(it))),
            ("draftArgv", draft_argv.map(|it| json!(it))),
        ];
        for (key, value) in changes.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            match value == json!("") || value == json!([]) {
                true => self.config.shift_remove(key),
                false => self.config.insert(key.into(), value),
            };
        }
        Ok(())
    }

    pub fn require_program(&self) -> Result<()> {
        if self.takes_program() && self.program().is_none() {
            return Err(Error::invalid(
                "",
                format!("Provider {} needs a program to run.", self.kind),
            )
            .hint("Name it last, as in `-- my-agent --yes`."));
        }
        Ok(())
    }

    /// What turns `before` into this. A null removes its key.
    pub fn patch(&self, before: Option<&Self>) -> Value {
        let mut config = self.config.clone();
        for key in before.iter().flat_map(|before| before.config.keys()) {
            config.entry(key).or_insert(Value::Null);
        }
        json!({ "providerKind": self.kind, "providerConfig": config })
    }

    pub fn rows(&self) -> Vec<Vec<Line>> {
        let setting =
            |(key, value): (&String, &Value)| vec![dim(key), escaped(&words(value)).into()];
        [vec![dim("provider"), self.kind.as_str().into()]]
            .into_iter()
            .chain(self.config.iter().map(setting))
            .collect()
    }
}

pub fn split(line: &str) -> Result<Vec<String>> {
    shlex::split(line).ok_or_else(|| {
        Error::invalid("", format!("A quote is left open in: {line}")).hint("Close the quote.")
    })
}

fn words(value: &Value) -> String {
    match value {
        Value::String(word) => quoted(word),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

#[derive(clap::Args)]
pub struct Provider {
    /// The provider to use. With no arguments, shows the present one
    #[arg(value_parser = kinds())]
    kind: Option<String>,
    #[command(flatten)]
    configuration: Configuration,
}

impl Provider {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let project: ProjectView = context.call("project_get", json!({}))?;
        let before = Choice::of(&project);
        let mut choice = before.clone();
        self.kind.iter().for_each(|kind| choice.switch(kind));
        choice.configure(&self.configuration)?;
        if choice == before {
            context.show(&project, |_| {
                out::print(&table("", choice.rows()));
                out::next("gate doctor", "see which providers are ready");
            });
            return Ok(ExitCode::SUCCESS);
        }
        choice.require_program()?;
        let reviewer = context.reviewer(&table("  ", choice.rows()), "Use this provider?")?;
        let project: ProjectView =
            context.call_as(&reviewer, "project_update_provider", choice.patch(Some(&before)))?;
        context.show(&project, |project| {
            say![green("Set").bold(), " the provider to ", &project.provider_kind, "."]
        });
        say_next(context)
    }
}
