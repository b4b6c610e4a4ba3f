//! Golden bytes for everything that is stored for ever.
//!
//! To add an event or a version, write `golden/events/TYPE.vVERSION.json` as `[{"json": {...}}]`
//! and list its struct in `events.rs`. To add an enum, list it in `enums.rs`. Then run
//! `GATE_RECORD_GOLDEN=1 cargo test -p gate-schema`, which adds what is missing and never changes
//! what is there.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic as tests do")]

mod enums;
mod events;
mod golden;
