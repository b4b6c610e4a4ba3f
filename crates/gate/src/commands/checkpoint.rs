//! `gate checkpoint`.

use std::process::ExitCode;

use gate_schema::Result;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Checkpoint {}

impl Checkpoint {
    pub fn run(self, _context: &Context) -> Result<ExitCode> {
        Ok(ExitCode::SUCCESS)
    }
}
