#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod access;
mod browser;
mod generated;
mod lifecycle;
mod mcp;
mod routes;
mod socket;
mod support;
