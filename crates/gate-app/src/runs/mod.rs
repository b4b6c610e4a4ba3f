//! Gate's effects: worktrees, providers and checks, and the processes that watch over them.
//!
//! Each follows one order: take a lease, record the intent, act, record the outcome.

mod agent;
mod checks;
mod confine;
pub(crate) mod draft;
pub(crate) mod draft_progress;
mod journal;
mod launch;
mod notify;
mod observe;
mod process;
mod prompt;
mod recorder;
pub mod socket;
mod supervisor;
mod tend;
mod token_files;

pub use checks::try_check;
pub(crate) use confine::Machine;
pub(crate) use launch::{Launch, start_commit};
pub(crate) use observe::{observe, observe_all};
pub use supervisor::supervise;

/// The hidden subcommands as which Gate runs its own program.
pub const GUARD: &str = "__guard";
pub const SUPERVISE: &str = "__supervise";
pub const TEND: &str = "__tend";
