//! The commands, and the options that all of them take.

use std::{ffi::OsString, process::ExitCode};

use clap::{Parser, Subcommand};
use gate_schema::{Error, ProjectId, Result};

use crate::{commands, context::Context, out};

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
    /// Serve the HTTP API, the WebSocket and MCP
    Serve(commands::serve::Serve),
    /// Serve MCP on standard input and output
    Mcp,
}

impl Command {
    fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Serve(command) => command.run(context),
            Self::Mcp => commands::serve::mcp(),
        }
    }
}

pub fn run(args: &[OsString]) -> ExitCode {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(error) => return bad_usage(&error, args),
    };
    // An MCP client reads stdout as protocol.
    let json = cli.json && !matches!(cli.command, Command::Mcp);
    cli.command.run(&Context::new(json, cli.project)).unwrap_or_else(|error| out::fail(&error, json))
}

/// Also prints help and the version, which clap reports as errors.
fn bad_usage(error: &clap::Error, args: &[OsString]) -> ExitCode {
    let mut options = args.iter().take_while(|arg| *arg != "--");
    if error.use_stderr() && options.any(|arg| arg == "--json") {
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
