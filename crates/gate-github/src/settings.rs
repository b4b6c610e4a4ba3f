//! Which API to ask, and with which token.

use std::{env, net::IpAddr};

use ureq::http::Uri;

use crate::{GithubError, Origin, Result};

pub const TOKEN_VARIABLE: &str = "GATE_GITHUB_TOKEN";
pub const API_VARIABLE: &str = "GATE_GITHUB_API_URL";
pub const HOSTS_VARIABLE: &str = "GATE_GITHUB_HOSTS";
const DEFAULT_API: &str = "https://api.github.com";
/// A shorter text is no real token, and would be found inside ordinary words.
const MIN_TOKEN_BYTES: usize = 8;

/// It has no `Debug`, so that the token cannot be printed by accident.
#[derive(Clone)]
pub struct Settings {
    pub(crate) token: String,
    pub(crate) server: Server,
    /// Such as `/api/v3`, or nothing.
    pub(crate) prefix: String,
    hosts: Vec<String>,
}

/// What the web calls an origin.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Server {
    secure: bool,
    host: String,
    port: u16,
}

pub fn has_token() -> bool {
    variable(TOKEN_VARIABLE).is_some()
}

fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

impl Settings {
    pub fn from_env() -> Result<Self> {
        let token = variable(TOKEN_VARIABLE).ok_or(GithubError::NoToken)?;
        let settings = Self::new(variable(API_VARIABLE).as_deref().unwrap_or(DEFAULT_API), &token)?;
        Ok(settings.serving(&variable(HOSTS_VARIABLE).unwrap_or_default()))
    }

    pub fn new(api_url: &str, token: &str) -> Result<Self> {
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(GithubError::BadToken);
        }
        let uri = api_url.parse::<Uri>().ok().filter(|uri| uri.query().is_none());
        let Some((server, uri)) = uri.and_then(|uri| Some((Server::of(&uri)?, uri))) else {
            return Err(GithubError::BadApi("must be an HTTPS URL without credentials or a query"));
        };
        if !server.secure && !server.is_loopback() {
            return Err(GithubError::BadApi("must use HTTPS, or the token would travel in clear"));
        }
        let prefix = uri.path().trim_end_matches('/').to_owned();
        Ok(Self { token: token.into(), server, prefix, hosts: Vec::new() })
    }

    /// Adds other names, separated by commas, under which remotes reach this GitHub.
    #[must_use]
    pub fn serving(self, hosts: &str) -> Self {
        let hosts = hosts.split(',').map(|host| host.trim().to_ascii_lowercase()).collect();
        Self { hosts, ..self }
    }

    /// The same owner and name on another host are a stranger's repository, and to ask for it
    /// would also give a private name away. An API on this machine is a tunnel to wherever.
    pub fn require_serves(&self, Origin { host, .. }: &Origin) -> Result<()> {
        let site = self.server.host.strip_prefix("api.").unwrap_or(&self.server.host);
        let is_within = host == site || host.ends_with(&format!(".{site}"));
        if is_within || self.hosts.contains(host) || self.server.is_loopback() {
            return Ok(());
        }
        Err(GithubError::OtherHost { host: host.clone(), api: self.server.host.clone() })
    }

    /// The path and query of a link, if it stays on the API's server.
    pub(crate) fn path_of(&self, link: &str) -> Result<String> {
        let stays = |uri: &Uri| match uri.authority() {
            Some(_) => Server::of(uri).as_ref() == Some(&self.server),
            None => link.starts_with('/') && !link.starts_with("//"),
        };
        let uri = link.parse::<Uri>().ok().filter(stays);
        let path = uri.and_then(|uri| Some(uri.path_and_query()?.to_string()));
        path.ok_or_else(|| GithubError::ForeignLink(self.server.to_string()))
    }

    /// A text of GitHub's as it may be stored or shown: without secrets, and cut to `bytes`.
    pub(crate) fn clean(&self, text: &str, bytes: usize) -> String {
        let mut text = match self.token.len() {
            MIN_TOKEN_BYTES.. => text.replace(&self.token, "[REDACTED]"),
            _ => text.to_owned(),
        };
        text = gate_secrets::redact_prose(&text).into_owned();
        text.truncate(text.floor_char_boundary(bytes));
        text
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.token.len() >= MIN_TOKEN_BYTES && text.contains(&self.token)
    }
}

impl Server {
    /// None for a URL with credentials.
    fn of(uri: &Uri) -> Option<Self> {
        let secure = match uri.scheme_str()? {
            "https" => true,
            "http" => false,
            _ => return None,
        };
        let authority = uri.authority().filter(|it| !it.as_str().contains('@'))?;
        let port = match authority.as_str().strip_prefix(authority.host())? {
            "" if secure => 443,
            "" => 80,
            _ => authority.port_u16()?,
        };
        Some(Self { secure, host: authority.host().to_ascii_lowercase(), port })
    }

    pub fn is_loopback(&self) -> bool {
        let address = self.host.trim_matches(['[', ']']).parse::<IpAddr>();
        self.host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

impl std::fmt::Display for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.secure, self.port) {
            (true, 443) => write!(f, "https://{}", self.host),
            (true, port) => write!(f, "https://{}:{port}", self.host),
            (false, port) => write!(f, "http://{}:{port}", self.host),
        }
    }
}
