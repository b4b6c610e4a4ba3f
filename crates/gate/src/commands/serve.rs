//! `gate serve` and `gate mcp`.

use std::process::ExitCode;

use gate_app::DataDir;
use gate_http::ServeOptions;
use gate_schema::Result;
use serde_json::json;
use tracing::level_filters::LevelFilter;

use crate::{
    context::Context,
    internal,
    out::{self, bold, say},
};

#[derive(clap::Args)]
pub struct Serve {
    /// The address to listen on
    #[arg(long, env = "HOST", default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, env = "PORT", default_value_t = 4177)]
    port: u16,
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        internal::trace(LevelFilter::INFO);
        let engine = context.engine_or_create()?.clone();
        context.enrol()?;
        let json = context.json;
        gate_http::serve(engine, ServeOptions { host: self.host, port: self.port }, move |url| {
            if json {
                out::json_line(&json!({ "url": url.to_string() }));
            } else {
                say!["Gate is listening on ", bold(url), ". Ctrl-C stops it; runs go on."];
                out::next("gate token create reviewer", "make a token for a client");
            }
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn mcp() -> Result<ExitCode> {
    gate_mcp::serve_stdio(DataDir::from_env()?)?;
    Ok(ExitCode::SUCCESS)
}
