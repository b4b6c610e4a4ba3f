//! `gate expand`.

use std::process::ExitCode;

use gate_schema::{Error, Result, some_of};
use serde_json::json;

use super::{plans::Proposing, steps};
use crate::context::Context;

#[derive(clap::Args)]
pub struct Expand {
    /// The milestone's key or id
    milestone: String,
    #[command(flatten)]
    proposing: Proposing,
}

impl Expand {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let (status, name) = (steps::status(context)?, &self.milestone);
        let milestones = || status.milestones.iter().map(|view| &view.node);
        let found = milestones().find(|node| node.key == *name || node.id.0 == *name);
        let found = found.or_else(|| milestones().find(|node| node.key.eq_ignore_ascii_case(name)));
        let milestone = found.ok_or_else(|| {
            Error::not_found("milestone", name).hint(
                match Vec::from_iter(milestones().map(|node| &node.key)) {
                    keys if keys.is_empty() => {
                        "Make a timeline with `gate plan GOAL`, then `gate accept`.".to_owned()
                    }
                    keys => format!("The milestones are {}.", some_of(&keys)),
                },
            )
        })?;
        self.proposing.run(context, "milestone_expand", json!({ "milestoneId": milestone.id }))?;
        Ok(ExitCode::SUCCESS)
    }
}
