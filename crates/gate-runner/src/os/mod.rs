//! Everything that differs between operating systems.

use std::time::Duration;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(not(target_os = "linux"))]
mod other;
#[cfg(not(target_os = "linux"))]
pub use other::*;

/// The time between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
const GRACE_POLL: Duration = Duration::from_millis(5);
