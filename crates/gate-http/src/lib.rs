//! The catalogue over HTTP and WebSocket.

mod api;
mod body;
mod commits;
mod envelope;
mod guard;
mod hosts;
mod mcp;
mod openapi;
mod parameters;
mod router;
mod server;
mod settings;
mod socket;

pub use openapi::openapi;
pub use server::{ServeOptions, Server, serve};
pub use settings::Settings;

/// Where the catalogue's routes are.
pub const API_PREFIX: &str = "/api/v1";
