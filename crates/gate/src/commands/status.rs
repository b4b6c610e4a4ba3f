//! `gate status`.

use std::process::ExitCode;

use gate_schema::Result;

use super::steps;
use crate::{context::Context, out, report};

pub fn run(context: &Context) -> Result<ExitCode> {
    context.show(&steps::status(context)?, |status| {
        out::print(&report::status::lines(status));
        report::next::in_project(status).print();
    });
    Ok(ExitCode::SUCCESS)
}

/// Ends another command with the project's next thing to do.
pub fn say_next(context: &Context) -> Result<ExitCode> {
    if !context.json {
        report::next::in_project(&steps::status(context)?).print();
    }
    Ok(ExitCode::SUCCESS)
}
