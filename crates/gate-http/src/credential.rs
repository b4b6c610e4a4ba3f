//! What a request shows to prove who sent it.

use axum::http::{HeaderMap, Method, header};
use gate_app::Engine;
use gate_schema::{Actor, Error, ErrorCode, Result, SessionId};

/// Holds the secret that only Gate's own origin has.
const KEY_HEADER: &str = "gate-session-key";

#[derive(Clone)]
pub enum Credential {
    Token(String),
    /// Other ports of this host are sent the cookie too, so a change also needs the key.
    Browser {
        cookie: String,
        key: Option<String>,
    },
}

impl Credential {
    pub fn of(method: &Method, headers: &HeaderMap) -> Result<Self> {
        let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let scheme = text(header::AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        if let Some((_, token)) = scheme.filter(|(name, _)| name.eq_ignore_ascii_case("bearer")) {
            return Ok(Self::Token(token.to_owned()));
        }
        let cookie = cookie(headers).ok_or_else(|| {
            Error::new(ErrorCode::Unauthenticated, "The request has no bearer token or session.")
        })?;
        let only_reads = [Method::GET, Method::HEAD].contains(method);
        let key = (!only_reads).then(|| text(KEY_HEADER).unwrap_or_default().to_owned());
        Ok(Self::Browser { cookie, key })
    }

    pub fn prove(&self, engine: &Engine) -> Result<(Actor, Option<SessionId>)> {
        match self {
            Self::Token(token) => Ok((engine.authenticate(token)?, None)),
            Self::Browser { cookie, key } => {
                let (actor, session) = engine.authenticate_browser(cookie, key.as_deref())?;
                Ok((actor, Some(session)))
            }
        }
    }
}

/// Cookies ignore ports, so each server's has its port in its name.
pub fn cookie_name(headers: &HeaderMap) -> String {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let port = host.and_then(|host| host.rsplit_once(':')?.1.parse::<u16>().ok());
    port.map_or_else(|| "gate_session".to_owned(), |port| format!("gate_session_{port}"))
}

pub fn cookie(headers: &HeaderMap) -> Option<String> {
    let start = format!("{}=", cookie_name(headers));
    // Other programs on this host set cookies too, and theirs need not be ASCII.
    let lines = headers.get_all(header::COOKIE).iter();
    let mut pairs = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let value = pairs.find_map(|pair| pair.trim_ascii().strip_prefix(start.as_bytes()))?;
    Some(String::from_utf8_lossy(value).into_owned())
}
