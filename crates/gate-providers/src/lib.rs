//! How to start each coding agent, and how to read what it prints.
//!
//! This crate runs no step. [`Provider::launch`] says what to start; the caller starts it in the
//! request's `cwd`, gives each line of its output to the [`Reader`], and ends with
//! [`Reader::finish`]. No provider puts a file in the worktree: each CLI gets a private home.

pub mod bridge;
mod config;
mod draft;
mod failure;
mod home;
mod host;
mod launch;
mod login;
mod probe;
mod providers;
mod reader;

use std::path::PathBuf;

pub use config::ProviderConfig;
pub use draft::{DraftError, draft_answer};
pub use failure::{Failure, FailureKind};
pub use home::TOKEN_PREFIXES;
pub use host::{Env, Host};
pub use launch::{Launch, McpServer, ProviderError, Request, Session, Task};
pub use probe::{Availability, Model, Probe};
pub use providers::{all, find};
pub use reader::{Exit, MAX_EVENT_BYTES, Outcome, Reader};

/// One kind of coding agent.
pub trait Provider: Sync {
    /// The value of `providerKind` that selects it.
    fn kind(&self) -> &'static str;

    fn capabilities(&self) -> Capabilities;

    /// Its program, if that is on `PATH`. Starts nothing.
    fn installed(&self, host: Host<'_>, config: &ProviderConfig) -> Option<PathBuf>;

    /// Asks the program for its version, login and models. Takes at most five seconds.
    fn probe(&self, host: Host<'_>, config: &ProviderConfig) -> Probe;

    /// Where the user's login and conversations are, to hide from checks and other providers.
    /// The paths need not exist.
    fn private_paths(&self, host: Host<'_>) -> Vec<PathBuf>;

    /// Prepares files in the request's `state_dir` and `scratch_dir`, and says what to start.
    fn launch(&self, request: &Request<'_>) -> Result<Launch, ProviderError>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub streaming: bool,
    /// The program itself holds a draft to the schema. Other providers see only the prompt, which
    /// must therefore describe the shape.
    pub structured_drafts: bool,
    pub resumes: bool,
}

impl Capabilities {
    /// What every agent CLI can do.
    const AGENT: Self = Self { streaming: true, structured_drafts: false, resumes: true };
}
