//! The rules, as given, when and then, on the real projections and no database.
#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic as tests do")]

mod agents;
mod attempts;
mod boundaries;
mod decisions;
mod drafts;
mod freshness;
mod plan;
mod policy;
mod project;
mod readiness;
mod replace;
mod runs;
mod schedule;
mod validation;
mod withdrawal;
