//! The commands, and the options that all of them take.

use std::{ffi::OsString, process::ExitCode};

use clap::{Parser, Subcommand};
use gate_schema::{Error, ProjectId, Result};

use crate::{commands, context::Context, out, report};

const BAD_USAGE: u8 = 2;

/// A local control plane for coding agents, in which "done" can be proved.
#[derive(Parser)]
#[command(name = "gate", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, errors too
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Work on this project, not the one that holds the working directory
    #[arg(long, global = true, value_name = "ID", help_heading = "Global options")]
    project: Option<ProjectId>,
}

const AFTER_HELP: &str = "\
New here? `gate demo` shows the whole loop with no login. Then, in your repository:
  gate init, gate plan \"GOAL\", gate accept, gate run, gate review, gate approve STEP";

#[derive(Subcommand)]
enum Command {
    /// Watch the whole loop in a throwaway repository, with no login
    Demo(commands::demo::Demo),
    /// Connect this repository, or change its provider and commands
    Init(commands::init::Init),
    /// Have the agent propose a timeline for a goal
    Plan(commands::plan::Plan),
    /// Make a draft the timeline
    Accept(commands::plan::Accept),
    /// Show where each step stands, and what it has used
    Status,
    /// Start a step, or go on with one that failed or was rejected
    Run(commands::run::Run),
    /// Commit a step's worktree as it is now, and run its checks again
    Recheck(commands::run::Recheck),
    /// Show a run's output
    Logs(commands::run::Logs),
    /// End a run and every process that it started
    Cancel(commands::run::Cancel),
    /// Show a step's diff and evidence
    Review(commands::review::Review),
    /// Pass all of a step's gates, at the commit that is shown
    Approve(commands::decide::Approve),
    /// Send a step back to the agent, with a note and line comments
    Reject(commands::decide::Reject),
    /// Show what needs a person
    Inbox(commands::inbox::Inbox),
    /// List, add and plan features
    Feature(commands::feature::Feature),
    /// List, add, close and plan issues
    Issue(commands::issue::Issue),
    /// List and add notes
    Note(commands::note::Note),
    /// Have the agent propose more steps for a milestone
    Expand(commands::expand::Expand),
    /// Read, accept, decline and reground the plans of features, issues and milestones
    Plans(commands::plans::Plans),
    /// Show or change the policy: checks, limits and confinement
    Policy(commands::policy::Policy),
    /// Show or change the agent that drafts and runs steps
    Provider(commands::provider::Provider),
    /// Index the code, and ask what exists, what depends on it and what to read
    #[command(subcommand)]
    Memory(commands::memory::Memory),
    /// Search, correct and share the decisions and lessons that agents save
    Knowledge(commands::knowledge::Knowledge),
    /// Refuse commits in this checkout until their reviews have passed
    #[command(subcommand)]
    Hook(commands::hook::Hook),
    /// Read the base branch's history, and open pull requests and issues from GitHub
    Sync(commands::sync::Sync),
    /// Show the open pull requests and issues that the last sync found
    Remote(commands::remote::Remote),
    /// Enrol, list and revoke the keys that sign decisions
    Key(commands::key::Key),
    /// Report what the MCP configs here let an agent reach
    Scan(commands::scan::Scan),
    /// Connect an agent to Gate, list those that are, or take Gate out again
    #[command(subcommand)]
    Agents(commands::agents::Agents),
    /// Make, list and revoke tokens
    #[command(subcommand)]
    Token(commands::token::Token),
    /// Free finished worktrees; never a branch or uncommitted work
    Gc(commands::gc::Gc),
    /// Check git, the providers, confinement and the store
    Doctor,
    /// Call an operation with JSON, always as an agent
    Call(commands::call::Call),
    /// Open the web workstation in a browser, logged in
    Open(commands::open::Open),
    /// Serve the HTTP API, the WebSocket and MCP
    Serve(commands::serve::Serve),
    /// Serve MCP on standard input and output
    Mcp(commands::serve::Mcp),
    /// Show who asked for a commit or a line, what checked it, and who approved it
    Why(commands::why::Why),
    /// Write a signed statement of an approved commit
    Attest(commands::attest::Attest),
    /// Check that every commit of a range has a trusted attestation
    Audit(commands::audit::Audit),
    /// Sign the log's head now, and print a checkpoint to keep elsewhere
    Checkpoint(commands::checkpoint::Checkpoint),
    /// Go back to a backup, and record that you did
    Restore(commands::restore::Restore),
    /// Erase a leaked secret from everything that Gate keeps
    Redact(commands::redact::Redact),
    #[command(flatten)]
    Log(commands::log::Command),
    /// Print a shell's completion script
    Completions(commands::manual::Completions),
    /// Write a man page for each command into a folder
    Man(commands::manual::Man),
}

impl Command {
    fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Demo(command) => command.run(context),
            Self::Init(command) => command.run(context),
            Self::Plan(command) => command.run(context),
            Self::Accept(command) => command.run(context),
            Self::Run(command) => command.run(context),
            Self::Recheck(command) => command.run(context),
            Self::Logs(command) => command.run(context),
            Self::Cancel(command) => command.run(context),
            Self::Review(command) => command.run(context),
            Self::Approve(command) => command.run(context),
            Self::Reject(command) => command.run(context),
            Self::Policy(command) => command.run(context),
            Self::Provider(command) => command.run(context),
            Self::Memory(command) => command.run(context),
            Self::Knowledge(command) => command.run(context),
            Self::Inbox(command) => command.run(context),
            Self::Feature(command) => command.run(context),
            Self::Issue(command) => command.run(context),
            Self::Note(command) => command.run(context),
            Self::Expand(command) => command.run(context),
            Self::Plans(command) => command.run(context),
            Self::Sync(command) => command.run(context),
            Self::Remote(command) => command.run(context),
            Self::Open(command) => command.run(context),
            Self::Why(command) => command.run(context),
            Self::Attest(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::Checkpoint(command) => command.run(context),
            Self::Restore(command) => command.run(context),
            Self::Key(command) => command.run(context),
            Self::Redact(command) => command.run(context),
            Self::Hook(command) => command.run(context),
            Self::Scan(command) => command.run(context),
            Self::Token(command) => command.run(context),
            Self::Agents(command) => command.run(context),
            Self::Gc(command) => command.run(context),
            Self::Call(command) => command.run(context),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
            Self::Status => commands::status::run(context),
            Self::Doctor => commands::doctor::run(context),
            Self::Serve(command) => command.run(context),
            Self::Mcp(command) => command.run(),
            Self::Log(command) => command.run(context),
        }
    }
}

pub fn run(args: &[OsString]) -> ExitCode {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(error) => return bad_usage(&error, args),
    };
    // An MCP client reads stdout as protocol.
    let json = cli.json && !matches!(cli.command, Command::Mcp(_));
    let context = Context::new(json, cli.project);
    let code = cli.command.run(&context).unwrap_or_else(|error| {
        let hint = context.step.get().map_or(error.hint.clone(), |key| report::hint(&error, key));
        out::fail(&error.hint(hint), json)
    });
    context.write_mirrors();
    out::lost().map_or(code, |error| {
        let lost = Error::internal(format!("The output could not be written: {error}."));
        out::fail(
            &lost.hint("The command itself was carried out. Send its output elsewhere."),
            false,
        )
    })
}

/// Also prints help and the version, which clap reports as errors.
fn bad_usage(error: &clap::Error, args: &[OsString]) -> ExitCode {
    let mut options = args.iter().take_while(|arg| *arg != "--");
    let as_json = error.use_stderr() && options.any(|arg| arg == "--json");
    if let Some(refusal) = misnamed(error, args) {
        out::fail(&refusal, as_json);
    } else if as_json {
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
        out::fail(&Error::invalid("", cause).hint("`gate COMMAND --help` shows its usage."), true);
    } else {
        // There is nowhere to report that the usage could not be printed.
        let _ = error.print();
    }
    if error.use_stderr() { ExitCode::from(BAD_USAGE) } else { ExitCode::SUCCESS }
}

/// Answers a word that other programs have as a command. Clap would offer whatever is spelt like it.
fn misnamed(error: &clap::Error, args: &[OsString]) -> Option<Error> {
    if error.kind() != clap::error::ErrorKind::InvalidSubcommand {
        return None;
    }
    let word = args.get(1)?.to_str()?;
    let hint = match word {
        "merge" => "Gate never merges. `gate review STEP` prints an approved step's `git merge`.",
        "diff" | "show" => "`gate review` shows a step's diff and evidence.",
        "list" | "ls" => "`gate status` lists the steps.",
        "start" | "retry" | "resume" => "`gate run` starts a step, or goes on with one.",
        "stop" | "kill" => "`gate cancel` ends a run.",
        "config" => "`gate policy` and `gate provider` show and change the settings.",
        "version" => "Run `gate --version`.",
        _ => return None,
    };
    Some(Error::invalid("", format!("There is no command {word}.")).hint(hint))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_commands_are_well_declared() {
        Cli::command().debug_assert();
    }
}
