#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod builds;
mod confinement;
mod denial;
mod environment;
mod lease;
mod output;
mod socket;
mod support;
mod tree;
