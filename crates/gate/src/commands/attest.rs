//! `gate attest`.

use std::process::ExitCode;

use gate_schema::Result;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Attest {}

impl Attest {
    pub fn run(self, _context: &Context) -> Result<ExitCode> {
        Ok(ExitCode::SUCCESS)
    }
}
