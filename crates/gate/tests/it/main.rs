//! Tests through the `gate` binary.

#![allow(clippy::unwrap_used)]

mod context;
mod memory;
mod search;
mod support;
