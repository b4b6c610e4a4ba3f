//! `gate init`: connecting a repository, or changing what was chosen then.

use std::process::ExitCode;

use gate_app::{
    Caller, Explain,
    ops::projects::{Inspection, inspection},
    views::ProjectView,
};
use gate_git::Repository;
use gate_schema::{Error, ErrorCode, InteractionLevel, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    input::one_of,
    provider::{self, Choice, Configuration},
    status::say_next,
};
use crate::{
    context::{Context, working_directory},
    out::{self, Activity, Line, bold, dim, escaped, green, prose, say, spans, table, yellow},
    report, terminal,
};

/// The check that a test gate uses.
const CHECK: &str = "test";
/// What a person types for "no command".
const NONE: &str = "none";
const DEFAULT_PROVIDER: &str = "claude";

#[derive(clap::Args, Default)]
pub struct Init {
    /// The project's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The agent that drafts and runs steps [default: one that is installed]
    #[arg(long, value_name = "KIND", value_parser = provider::kinds())]
    provider: Option<String>,
    /// The shell line that runs the tests; '' for none [default: detected]
    #[arg(long, value_name = "LINE")]
    check: Option<String>,
    /// The shell line that readies a new worktree; '' for none [default: detected]
    #[arg(long, value_name = "LINE")]
    setup: Option<String>,
    /// The branch that runs start from [default: the repository's default]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// What Gate may start [default: assist]
    #[arg(long, value_parser = one_of(InteractionLevel::ALL, InteractionLevel::as_str))]
    level: Option<InteractionLevel>,
    /// Let runs go ahead unconfined where the system has no Landlock
    #[arg(long)]
    allow_unconfined: bool,
    /// Run the check, confined, on the base branch. Exit 1 if it fails
    #[arg(long)]
    try_check: bool,
    #[command(flatten)]
    configuration: Configuration,
    #[arg(skip)]
    allow_empty: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Connected {
    #[serde(flatten)]
    project: ProjectView,
    /// Null if it was not tried.
    check_passed: Option<bool>,
}

impl Init {
    /// For the commit gate, which also guards a repository's first commit.
    pub fn even_if_empty() -> Self {
        Self { allow_empty: true, ..Self::default() }
    }

    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let (project, changed) = self.connect(context)?;
        let has_check = check_of(&project).is_some();
        let offered = changed && has_check && context.asks();
        let tries = self.try_check
            || offered && terminal::confirm("Try the check on the base branch now?", true)?;
        let check_passed = tries.then(|| try_check(context, &project)).transpose()?;
        context.show(&Connected { project, check_passed }, |_| {});
        if check_passed != Some(false) {
            return say_next(context);
        }
        if !context.json {
            out::next(
                "gate init --check \"LINE\" --setup \"LINE\" --try-check",
                "mend the commands, unless the base itself fails",
            );
        }
        Ok(if self.try_check { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    /// Also says whether anything changed.
    pub fn connect(&self, context: &Context) -> Result<(ProjectView, bool)> {
        let known: Option<ProjectView> = context
            .project_if_any()?
            .map(|_| context.call("project_get", json!({})))
            .transpose()?;
        let repository = match &known {
            Some(project) => context.engine()?.repository(project.id)?,
            None => Repository::discover(working_directory()?).explain()?,
        };
        if !self.allow_empty {
            repository.head().explain()?;
        }
        let found = inspection(&repository)?;
        let before = known.as_ref().map(Settings::of);
        let mut settings = before.clone().unwrap_or_else(|| Settings::guess(&found));
        self.override_in(&mut settings, known.is_some())?;
        if let Some(project) = known
            .as_ref()
            .filter(|_| before.as_ref() == Some(&settings) && (self.try_check || !context.asks()))
        {
            announce(context, "Already connected", project, settings.lines(&found));
            return Ok((project.clone(), false));
        }
        context.require_person()?;
        if !(found.can_confine || settings.allow_unconfined) && context.asks() {
            terminal::show(&[report::warning(
                "This system has no Landlock, so agents and checks cannot be confined.",
            )]);
            settings.allow_unconfined =
                terminal::confirm("Let them run with all of your permissions?", false)?;
        }
        let question =
            if known.is_some() { "Use these settings?" } else { "Connect it with these settings?" };
        if context.asks() && settings.provider.require_program().is_err() {
            settings.edit()?;
        }
        let reviewer = loop {
            let heading =
                spans![bold(&settings.name), "  ", dim(escaped(&found.repo_path.to_string()))];
            match context
                .reviewer_or_edit(&[vec![heading], settings.lines(&found)].concat(), question)?
            {
                Some(reviewer) => break reviewer,
                None => settings.edit()?,
            }
        };
        settings.provider.require_program()?;
        if self.base.is_some() || settings.base != found.default_branch {
            repository
                .require_branch(&settings.base)
                .explain()
                .map_err(|error| error.hint("Name another with `--base`."))?;
        }
        let gitignore = || std::fs::read(found.repo_path.as_path().join(".gitignore")).ok();
        let ignored = gitignore();
        let (verb, project) = match known {
            Some(project) if before.as_ref() == Some(&settings) => ("Already connected", project),
            Some(project) => ("Updated", settings.update(context, &reviewer, &project)?),
            None => ("Connected", settings.create(context, &reviewer, &found, self.allow_empty)?),
        };
        announce(
            context,
            verb,
            &project,
            if context.asks() { Vec::new() } else { settings.lines(&found) },
        );
        if !context.json && gitignore() != ignored {
            say![out::prose("Added `.gate/`, where Gate mirrors the plan, to `.gitignore`.")];
        }
        Ok((project, before != Some(settings)))
    }

    fn override_in(&self, settings: &mut Settings, known: bool) -> Result<()> {
        match &self.name {
            Some(name) if known && *name != settings.name => {
                let message = format!("This repository is already connected as {}.", settings.name);
                return Err(
                    Error::new(ErrorCode::AlreadyExists, message).hint("Leave out `--name`.")
                );
            }
            Some(name) => settings.name.clone_from(name),
            None => {}
        }
        let implied = !(self.configuration.argv.is_empty() || settings.provider.takes_program());
        if let Some(kind) = self.provider.as_deref().or(implied.then_some("command")) {
            settings.provider.switch(kind);
        }
        for (given, line) in
            [(&self.check, &mut settings.check), (&self.setup, &mut settings.setup)]
        {
            if let Some(given) = given {
                *line = command_line(given);
            }
        }
        settings.base = self.base.clone().unwrap_or_else(|| settings.base.clone());
        settings.level = self.level.unwrap_or(settings.level);
        settings.allow_unconfined |= self.allow_unconfined;
        settings.provider.configure(&self.configuration)
    }
}

fn announce(context: &Context, verb: &str, project: &ProjectView, settings: Vec<Line>) {
    if !context.json {
        say![
            green(verb).bold(),
            " ",
            bold(&project.name),
            dim(format!("  (project {})", project.id))
        ];
        out::print(&settings);
    }
}

fn try_check(context: &Context, project: &ProjectView) -> Result<bool> {
    if check_of(project).is_none() {
        return Err(Error::new(ErrorCode::NotFound, "The project has no check to try.")
            .hint("Give one with `--check LINE`."));
    }
    if !project.policy_confirmed {
        return Err(Error::new(ErrorCode::PolicyUnconfirmed, ErrorCode::PolicyUnconfirmed.cause()));
    }
    let spinner = Activity::spinner(&format!("Running the check on {}", project.base_branch));
    let print = if context.json { out::note } else { out::print };
    gate_app::runs::try_check(context.engine()?, project.id, CHECK, &mut |entry| {
        spinner.above(|| print(&report::run::entry(entry, true)));
    })
}

fn check_of(project: &ProjectView) -> Option<String> {
    let found = project.settings.checks.iter().find(|(name, _)| ***name == *CHECK);
    found.map(|(_, check)| check.command.to_string())
}

fn command_line(text: &str) -> Option<String> {
    Some(text.trim()).filter(|line| !line.is_empty() && *line != NONE).map(str::to_owned)
}

/// The part of a project's policy that `gate init` is about.
#[derive(Clone, PartialEq)]
struct Settings {
    name: String,
    base: String,
    provider: Choice,
    check: Option<String>,
    setup: Option<String>,
    level: InteractionLevel,
    allow_unconfined: bool,
}

impl Settings {
    fn guess(found: &Inspection) -> Self {
        let folder = found.repo_path.as_path().file_name().unwrap_or_default().to_string_lossy();
        let name: String = out::clean(&folder).trim().chars().take(120).collect();
        let kind = found.providers.first().map_or(DEFAULT_PROVIDER, String::as_str);
        Self {
            name: if name.is_empty() { "project".to_owned() } else { name },
            base: found.default_branch.clone(),
            provider: Choice { kind: kind.to_owned(), config: Default::default() },
            check: found.detected.test_command.clone(),
            setup: found.detected.setup_command.clone(),
            level: InteractionLevel::default(),
            allow_unconfined: false,
        }
    }

    fn of(project: &ProjectView) -> Self {
        Self {
            name: project.name.clone(),
            base: project.base_branch.clone(),
            provider: Choice::of(project),
            check: check_of(project),
            setup: project.settings.setup.as_ref().map(|line| line.to_string()),
            level: project.interaction_level,
            allow_unconfined: project.settings.allow_unconfined,
        }
    }

    fn lines(&self, found: &Inspection) -> Vec<Line> {
        let command = |line: &Option<String>| {
            line.as_deref().map_or_else(|| dim(NONE), |line| escaped(line).into())
        };
        let confinement = match (found.can_confine, self.allow_unconfined) {
            (true, _) => "Landlock".into(),
            (false, true) => yellow("none: runs have all of your permissions"),
            (false, false) => yellow("unavailable: nothing runs without --allow-unconfined"),
        };
        let mut rows = vec![vec![dim("base branch"), self.base.as_str().into()]];
        rows.extend(self.provider.rows());
        rows.extend([
            vec![dim("check"), command(&self.check)],
            vec![dim("set-up"), command(&self.setup)],
            vec![dim("level"), self.level.as_str().into()],
            vec![dim("confinement"), confinement],
        ]);
        let mut lines = table("  ", rows);
        if !(self.provider.takes_program() || found.providers.contains(&self.provider.kind)) {
            lines.push(report::warning(&format!(
                "{} is not installed. `gate doctor` says how to get it.",
                self.provider.kind
            )));
        } else if found.providers.len() > 1 {
            lines.push(dim(format!("  Installed providers: {}", found.providers.join(", "))));
        }
        if self.check.is_none() {
            lines.push(report::warning(
                "With no check, Gate can verify nothing. Give one with `--check LINE`.",
            ));
        }
        lines
    }

    fn edit(&mut self) -> Result<()> {
        terminal::show(&[prose("Enter keeps a value, and `none` removes a command.")]);
        self.base = terminal::ask("Base branch", &self.base)?;
        let kinds: Vec<_> = gate_providers::all().iter().map(|provider| provider.kind()).collect();
        loop {
            let kind =
                terminal::ask(&format!("Provider ({})", kinds.join(", ")), &self.provider.kind)?;
            if kinds.contains(&kind.as_str()) {
                self.provider.switch(&kind);
                break;
            }
        }
        while self.provider.takes_program() {
            let line = terminal::ask(
                "Its program and arguments",
                &self.provider.program().unwrap_or_default(),
            )?;
            if let Some(argv) = provider::split(&line).ok().filter(|argv| !argv.is_empty()) {
                self.provider.configure(&Configuration { argv, ..Configuration::default() })?;
                break;
            }
        }
        for (question, line) in [("Check", &mut self.check), ("Set-up", &mut self.setup)] {
            *line = command_line(&terminal::ask(question, line.as_deref().unwrap_or(NONE))?);
        }
        Ok(())
    }

    /// `checks` are the project's others, which stay.
    fn policy(&self, mut checks: Value) -> Value {
        match &self.check {
            Some(line) => checks[CHECK]["command"] = line.as_str().into(),
            None => drop(checks.as_object_mut().map(|checks| checks.shift_remove(CHECK))),
        }
        json!({
            "baseBranch": self.base, "interactionLevel": self.level, "checks": checks,
            "setup": self.setup, "allowUnconfined": self.allow_unconfined,
        })
    }

    fn create(
        &self,
        context: &Context,
        reviewer: &Caller,
        found: &Inspection,
        allow_empty: bool,
    ) -> Result<ProjectView> {
        let mut input = self.policy(json!({}));
        input["allowEmpty"] = allow_empty.into();
        (input["name"], input["repoPath"]) = (json!(self.name), json!(found.repo_path));
        (input["providerKind"], input["providerConfig"]) =
            (json!(self.provider.kind), json!(self.provider.config));
        context.engine_or_create()?;
        context.call_as(reviewer, "project_connect", input)
    }

    fn update(
        &self,
        context: &Context,
        reviewer: &Caller,
        project: &ProjectView,
    ) -> Result<ProjectView> {
        let before = Choice::of(project);
        if self.provider != before {
            context.call_as::<ProjectView>(
                reviewer,
                "project_update_provider",
                self.provider.patch(Some(&before)),
            )?;
        }
        context.call_as(
            reviewer,
            "project_update_policy",
            self.policy(json!(project.settings.checks)),
        )
    }
}
