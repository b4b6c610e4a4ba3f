//! Downloads from Hugging Face, or from a mirror of it.

use std::{io::Read, sync::Arc, time::Duration};

use ureq::{
    Agent,
    tls::{RootCerts, TlsConfig},
};

use crate::{EmbedError, Release, error::Result};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Hub {
    pub endpoint: String,
}

impl Hub {
    pub fn from_env() -> Self {
        let set = std::env::var("HF_ENDPOINT").ok().filter(|it| !it.is_empty());
        let endpoint = set.as_deref().unwrap_or("https://huggingface.co");
        Self { endpoint: endpoint.trim_end_matches('/').to_owned() }
    }

    pub(crate) fn url(&self, release: &Release, file: &str) -> String {
        format!("{}/{}/resolve/{}/{file}", self.endpoint, release.name, release.revision)
    }
}

/// Through the environment's proxy, trusting the system's certificates.
pub(crate) fn get(url: &str) -> Result<impl Read + use<>> {
    #[expect(deprecated, reason = "its one lack is post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    let mut config = Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("gate/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE));
    let uri = url.parse::<ureq::http::Uri>().map_err(|error| failure(url, error))?;
    if matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        config = config.proxy(None);
    }
    let response = config.build().new_agent().get(uri).call().map_err(|it| failure(url, it))?;
    Ok(response.into_body().into_reader())
}

pub(crate) fn failure(url: &str, why: impl ToString) -> EmbedError {
    EmbedError::Download { url: url.to_owned(), why: why.to_string() }
}
