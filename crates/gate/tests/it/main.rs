//! Tests through the `gate` binary.

#![allow(clippy::unwrap_used)]

mod audit;
mod cli;
mod fixtures;
mod overnight;
mod support;
mod writers;
