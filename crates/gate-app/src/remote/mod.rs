//! A project's git history, and its pull requests and issues on GitHub.

pub mod git;
pub mod github;
mod observe;
pub mod views;

use gate_schema::Int;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::catalogue::Operation;

pub use observe::Observation;

pub(crate) fn operations() -> Vec<Operation> {
    git::operations().into_iter().chain(github::operations()).collect()
}

/// A reply is kept for retries, so a caller that syncs often asks for a short one.
#[derive(Deserialize, JsonSchema)]
struct Shown {
    /// The most items in each list of the reply; 100 by default. The sync itself reads them all.
    limit: Option<Int<0, 100>>,
}

impl Shown {
    fn limit(&self) -> usize {
        self.limit.map_or(100, Int::as_usize)
    }
}
