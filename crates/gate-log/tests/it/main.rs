//! The log, driven through its public interface with toy events.
#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic as tests do")]

mod catch_up;
mod format;
mod processes;
mod rebuild;
mod redaction;
mod toy;
mod transfer;
mod upgrade;
mod verify;
mod write;
