//! Why a launch failed, and what to do about it.

use serde::{Deserialize, Serialize};

const MAX_MESSAGE_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Authentication,
    RateLimit,
    /// The conversation cannot be resumed, and nothing was done. Start a new one.
    UnknownSession,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    /// In the program's own words, where it gave any.
    pub message: String,
    pub remedy: String,
}

/// Checked in order against a message in lower case.
const PHRASES: &[(FailureKind, &[&str])] = &[
    (
        FailureKind::UnknownSession,
        &[
            "no conversation found",
            "no rollout found",
            "session not found",
            "invalid session identifier",
            "no previous sessions found",
            "no session, task, or name matched",
        ],
    ),
    (
        FailureKind::RateLimit,
        &[
            "rate limit",
            "rate_limit",
            "too many requests",
            "usage limit",
            "quota exceeded",
            "exceeded your",
            "resource_exhausted",
        ],
    ),
    (
        FailureKind::Authentication,
        &[
            "unauthorized",
            "failed to authenticate",
            "authentication failed",
            "authentication required",
            "no authentication information",
            "not authenticated",
            "not logged in",
            "/login",
            "sign in again",
            "api key",
            "api_key",
        ],
    ),
];

impl FailureKind {
    /// Judges by the model service's HTTP status, else by the words.
    pub fn of(status: Option<u16>, message: &str) -> Self {
        match status {
            Some(401) => Self::Authentication,
            Some(429) => Self::RateLimit,
            _ => {
                let message = message.to_lowercase();
                let told = PHRASES
                    .iter()
                    .find(|(_, phrases)| phrases.iter().any(|phrase| message.contains(phrase)));
                told.map_or(Self::Other, |(kind, _)| *kind)
            }
        }
    }
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: &str, sign_in: &str) -> Self {
        let remedy = match kind {
            FailureKind::Authentication => sign_in,
            FailureKind::RateLimit => {
                "Wait for the limit to reset and try again, or choose another model or provider."
            }
            FailureKind::UnknownSession => "Start a new conversation.",
            FailureKind::Other => "Read the provider's output, correct the cause and try again.",
        };
        Self { kind, message: shorten(message.trim()), remedy: remedy.into() }
    }
}

/// Cuts between words, so that no half of a secret gets past redaction.
pub(crate) fn shorten(message: &str) -> String {
    if message.len() <= MAX_MESSAGE_BYTES {
        return message.into();
    }
    let head = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
    format!("{} [...]", head.rsplit_once(char::is_whitespace).map_or("", |(words, _)| words))
}
