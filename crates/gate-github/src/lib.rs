//! Reads open pull requests and issues from GitHub.
//!
//! It sends only GET, one request at a time, and only to the origin of the configured API.

mod client;
mod error;
mod items;
mod link;
mod origin;
mod settings;
#[cfg(feature = "testing")]
pub mod testing;

pub use client::{Client, Limits, Listing};
pub use error::{GithubError, Result};
pub use items::{Fetched, Resource};
pub use origin::Origin;
pub use settings::{API_VARIABLE, HOSTS_VARIABLE, Settings, TOKEN_VARIABLE, has_token};
