//! Tests through the `gate` binary.

#![allow(clippy::unwrap_used)]

mod audit;
mod cli;
mod context;
mod fixtures;
mod keys;
mod memory;
mod overnight;
mod provenance;
mod search;
mod support;
mod writers;
