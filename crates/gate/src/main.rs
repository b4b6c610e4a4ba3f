//! The `gate` program: a thin command line over the catalogue of operations.

mod cli;
mod commands;
mod context;
mod internal;
mod out;
mod report;
mod terminal;

use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    internal::dispatch(args.get(1..).unwrap_or_default()).unwrap_or_else(|| cli::run(&args))
}
