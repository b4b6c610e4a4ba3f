//! What the log refuses to exceed.

use std::time::Duration;

use crate::error::{LogError, Result};

const MIB: usize = 1 << 20;

/// Each text of the envelope: the type, the actor's fields, the correlation, the receipt's key.
pub const TEXT_BYTES: usize = 1024;
pub const PAYLOAD_BYTES: usize = 16 * MIB;
pub const REPLY_BYTES: usize = 16 * MIB;
/// Before compression.
pub const BLOB_BYTES: usize = 64 * MIB;
pub const BLOBS_PER_EVENT: usize = 100_000;
/// One line of an export. The largest blob fits, in base64.
pub const LINE_BYTES: usize = 96 * MIB;
/// The faults that one verification lists.
pub const FAULTS: usize = 1000;
/// How long a write waits for other processes, unless the log was opened with another time.
pub const WRITE_WAIT: Duration = Duration::from_secs(30);
/// How long a rebuild or a catch-up waits for another that is doing the same work.
pub const JOB_WAIT: Duration = Duration::from_secs(30 * 60);

pub(crate) fn check(what: &'static str, size: usize, limit: usize) -> Result<()> {
    if size > limit { Err(LogError::TooLarge { what, size, limit }) } else { Ok(()) }
}
