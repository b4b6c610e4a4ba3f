//! Tests through the `gate` binary.

#![allow(clippy::unwrap_used)]

mod audit;
mod changes;
mod cli;
mod context;
mod fixtures;
mod memory;
mod overnight;
mod search;
mod support;
mod web;
mod writers;
