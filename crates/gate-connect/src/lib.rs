//! Adds Gate to an agent's MCP config, and takes it out again.
//!
//! A [`Plan`] gathers changes in memory, so that they can be shown, and then applies all or none.

mod agents;
pub mod edit;
mod entry;
mod files;
mod ledger;
mod plan;
mod target;

pub use agents::{AGENTS, Agent, find};
pub use entry::{Entry, Server, Transport};
pub use ledger::lock;
pub use plan::{Action, Change, Outcome, Plan, Standing};
pub use target::{Scope, Target};

/// The name of Gate's server in a config, and of its skill's folder.
pub const NAME: &str = "gate";
pub const SKILL: &str = include_str!("../../../skills/gate/SKILL.md");
