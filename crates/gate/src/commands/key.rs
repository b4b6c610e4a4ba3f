//! `gate key`.

use std::process::ExitCode;

use gate_schema::Result;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Key {}

impl Key {
    pub fn run(self, _context: &Context) -> Result<ExitCode> {
        Ok(ExitCode::SUCCESS)
    }
}
