//! `gate serve` and `gate mcp`.

use std::{fs, path::PathBuf, process::ExitCode};

use gate_app::DataDir;
use gate_http::ServeOptions;
use gate_runner::Lease;
use gate_schema::Result;
use serde_json::json;
use tracing::level_filters::LevelFilter;

use crate::{
    context::Context,
    internal,
    out::{self, bold, say},
};

pub const DEFAULT_PORT: u16 = 4177;

#[derive(clap::Args)]
pub struct Serve {
    /// The address to listen on
    #[arg(long, env = "HOST", default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, env = "PORT", default_value_t = DEFAULT_PORT)]
    port: u16,
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        internal::trace(LevelFilter::INFO);
        let engine = context.engine_or_create()?.clone();
        context.enrol()?;
        let (json, data) = (context.json, engine.data().clone());
        let mut announcement = None;
        gate_http::serve(engine, ServeOptions { host: self.host, port: self.port }, |url| {
            announcement = announce(&data, url);
            if json {
                out::json_line(&json!({ "url": url.to_string() }));
            } else {
                say!["Gate is listening on ", bold(url), ". Ctrl-C stops it; runs go on."];
                out::next("gate open", "in another terminal, to log a browser in");
            }
        })?;
        // A file that stays behind is not held, and so announces nothing.
        let _ = announcement.map(Lease::remove);
        Ok(ExitCode::SUCCESS)
    }
}

/// Each server that `localhost` reaches holds a lease here, named by its port.
fn announcements(data: &DataDir) -> PathBuf {
    data.store().join("leases/servers")
}

fn announce(data: &DataDir, url: &str) -> Option<Lease> {
    let port =
        ["http://127.0.0.1:", "http://[::1]:"].iter().find_map(|host| url.strip_prefix(host))?;
    Lease::try_acquire(announcements(data).join(port)).ok()?
}

/// The ports of this store's servers, lowest first.
pub fn running(data: &DataDir) -> Vec<u16> {
    let entries = fs::read_dir(announcements(data)).into_iter().flatten().flatten();
    let held = entries.filter(|entry| Lease::is_held(entry.path()).unwrap_or(false));
    let mut ports: Vec<_> =
        held.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    ports.sort_unstable();
    ports
}

pub fn mcp() -> Result<ExitCode> {
    gate_mcp::serve_stdio(DataDir::from_env()?)?;
    Ok(ExitCode::SUCCESS)
}
