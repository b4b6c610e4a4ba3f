//! Runs programs confined, and ends everything that they start.
//!
//! ```text
//! supervisor ── control socket ── guardian ── command ── its descendants
//! holds a Lease, reads a Process  unconfined  inside the Sandbox
//! ```

mod denial;
mod detach;
mod environment;
mod guardian;
mod lease;
mod lines;
mod notification;
mod os;
mod process;
mod sandbox;
mod socket;
mod wire;

pub use denial::{Access, Denial, explain_denial};
pub use detach::{end_descendants, spawn_detached};
pub use environment::Environment;
pub use guardian::guardian_main;
pub use lease::Lease;
pub use lines::{CUT_MARK, MAX_LINE_BYTES};
pub use notification::desktop_notification;
pub use os::{become_subreaper, landlock_abi};
pub use process::{Exit, Job, Launcher, Output, Process, SpawnError};
pub use sandbox::{Sandbox, SandboxError, credential_paths};
pub use socket::{MAX_MESSAGE_BYTES, RunSocket};
