//! `gate remote`.

use std::process::ExitCode;

use gate_schema::Result;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Remote {}

impl Remote {
    pub fn run(self, _context: &Context) -> Result<ExitCode> {
        Ok(ExitCode::SUCCESS)
    }
}
