//! Tests through the `gate` binary.

#![allow(clippy::unwrap_used)]

mod agents;
mod audit;
mod changes;
mod checks;
mod cli;
mod commits;
mod context;
mod contract;
mod fixtures;
mod fuzz;
mod keys;
mod knowledge;
mod memory;
mod overnight;
mod planning;
mod provenance;
mod redaction;
mod remote;
mod scan;
mod search;
mod support;
mod web;
mod writers;
