//! Logging a browser in and out.

use gate_projection_installation::Installation;
use gate_projection_sessions::{Secrets, Session, Sessions};
use gate_schema::{
    Actor, Error, ErrorCode, Event, Hash, Proof, Result, SessionId, Timestamp,
    events::{LoginLinkIssued, SessionClosed, SessionOpened},
};

pub const LINK_MINUTES: i64 = 10;
pub const SESSION_DAYS: i64 = 30;
/// With the unused links. One more ends the oldest.
pub const MAX_SESSIONS: usize = 100;

const MINUTE: i64 = 60_000;

/// The links and sessions that are good at `now`, oldest first.
pub fn live(installation: Installation, now: Timestamp) -> Result<Vec<Session>> {
    let mut live = Vec::new();
    for session in Sessions(installation.0).all()? {
        let token = session.token_id.map(|id| installation.token(id)).transpose()?.flatten();
        if now < session.expires_at && token.is_none_or(|token| token.revoked_at.is_none()) {
            live.push(session);
        }
    }
    live.sort_by_key(|session| session.created_at);
    Ok(live)
}

pub fn issue_link(
    installation: Installation,
    actor: &Actor,
    session_id: SessionId,
    link_hash: Hash,
    now: Timestamp,
) -> Result<Vec<Event>> {
    let (reviewer, token_id) = match actor {
        Actor::Reviewer { name, proof: Proof::Terminal } => (name.clone(), None),
        Actor::Reviewer { name, proof: Proof::Token } => {
            let token = installation.tokens()?.into_iter().find(|token| token.name == *name);
            (name.clone(), token.map(|token| token.id))
        }
        // A session that could make links would never expire.
        _ => {
            let message =
                "Only a person at a terminal, or a reviewer's token, may log a browser in.";
            return Err(
                Error::new(ErrorCode::HumanReviewRequired, message).hint("Run `gate open`.")
            );
        }
    };
    let oldest = live(installation, now)?.into_iter().rev().skip(MAX_SESSIONS - 1);
    let closed = oldest.map(|session| SessionClosed { session_id: session.id }.into());
    let expires_at = Timestamp(now.0.saturating_add(LINK_MINUTES * MINUTE));
    let issued = LoginLinkIssued { session_id, reviewer, token_id, link_hash, expires_at };
    Ok(closed.chain([issued.into()]).collect())
}

/// The session that a link would open.
pub fn behind_link(installation: Installation, link: Hash, now: Timestamp) -> Result<Session> {
    let found = live(installation, now)?.into_iter().find(|it| it.secrets == Secrets::Link(link));
    found.ok_or_else(|| logged_out("This login link was already used, or has expired."))
}

pub fn open(
    installation: Installation,
    link: Hash,
    cookie_hash: Hash,
    key_hash: Hash,
    now: Timestamp,
) -> Result<Vec<Event>> {
    let session_id = behind_link(installation, link, now)?.id;
    let expires_at = Timestamp(now.0.saturating_add(SESSION_DAYS * 24 * 60 * MINUTE));
    Ok(vec![SessionOpened { session_id, cookie_hash, key_hash, expires_at }.into()])
}

/// The session of a cookie. If a key is shown too, it must be that session's.
pub fn recognise(
    installation: Installation,
    cookie: Hash,
    key: Option<Hash>,
    now: Timestamp,
) -> Result<Session> {
    for session in live(installation, now)? {
        match session.secrets {
            Secrets::Open { cookie: own, key: own_key } if own == cookie => {
                return match key.is_none_or(|key| key == own_key) {
                    true => Ok(session),
                    false => Err(logged_out("A change needs the session's key beside its cookie.")),
                };
            }
            _ => {}
        }
    }
    Err(logged_out("This browser's session has ended."))
}

pub fn close(
    installation: Installation,
    actor: &Actor,
    session_id: SessionId,
) -> Result<Vec<Event>> {
    crate::require_reviewer(actor, "log a browser out")?;
    match Sessions(installation.0).all()?.iter().any(|session| session.id == session_id) {
        true => Ok(vec![SessionClosed { session_id }.into()]),
        false => Err(Error::not_found("session", session_id).hint("`session_list` lists them.")),
    }
}

fn logged_out(message: &str) -> Error {
    Error::new(ErrorCode::Unauthenticated, message).hint("Run `gate open` to log in again.")
}
