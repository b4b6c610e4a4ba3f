//! `gate redact`.

use std::process::ExitCode;

use gate_schema::Result;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Redact {}

impl Redact {
    pub fn run(self, _context: &Context) -> Result<ExitCode> {
        Ok(ExitCode::SUCCESS)
    }
}
