//! Tests through the `gate` binary.

#![allow(clippy::unwrap_used)]

mod audit;
mod cli;
mod context;
mod fixtures;
mod memory;
mod overnight;
mod scan;
mod search;
mod support;
mod writers;
