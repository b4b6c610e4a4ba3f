//! Login links that are still unused, and browser sessions that are still open.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{Event, Hash, SessionId, Timestamp, TokenId};
use serde::{Deserialize, Serialize};

const NAME: &str = "sessions";
const EVER_ISSUED: Table<(), ()> = Table::new(NAME, 0);
const SESSIONS: Table<SessionId, Session> = Table::new(NAME, 1);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub reviewer: String,
    pub token_id: Option<TokenId>,
    pub secrets: Secrets,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

/// The hashes of what a browser must show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Secrets {
    Link(Hash),
    Open { cookie: Hash, key: Hash },
}

pub struct SessionsProjection;

impl Projection<Event> for SessionsProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        match at.event {
            Event::LoginLinkIssued(link) => {
                for old in SESSIONS.all(rows)? {
                    if old.expires_at <= at.stamp.time {
                        SESSIONS.delete(rows, &old.id)?;
                    }
                }
                let session = Session {
                    id: link.session_id,
                    reviewer: link.reviewer.clone(),
                    token_id: link.token_id,
                    secrets: Secrets::Link(link.link_hash),
                    created_at: at.stamp.time,
                    expires_at: link.expires_at,
                };
                SESSIONS.put(rows, &session.id, &session)?;
                EVER_ISSUED.put(rows, &(), &())
            }
            Event::SessionOpened(opened) => SESSIONS.update(rows, &opened.session_id, |session| {
                session.secrets =
                    Secrets::Open { cookie: opened.cookie_hash, key: opened.key_hash };
                session.expires_at = opened.expires_at;
            }),
            Event::SessionClosed(closed) => SESSIONS.delete(rows, &closed.session_id),
            _ => Ok(()),
        }
    }
}

/// Reads the installation chain's rows.
#[derive(Clone, Copy)]
pub struct Sessions<'a>(pub &'a dyn Rows);

impl Sessions<'_> {
    pub fn ever_issued(self) -> Result<bool, RowError> {
        Ok(EVER_ISSUED.get(self.0, &())?.is_some())
    }

    /// Some may have expired. The rules keep them few.
    pub fn all(self) -> Result<Vec<Session>, RowError> {
        SESSIONS.all(self.0)
    }
}
