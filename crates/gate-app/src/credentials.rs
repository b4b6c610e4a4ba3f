//! Tokens and browser sessions: making their secrets, and recognising them.

use gate_domain::sessions;
use gate_projection_installation::{Installation, Token};
use gate_projection_sessions::{Session, Sessions};
use gate_schema::{
    Actor, Error, ErrorCode, Hash, Proof, Result, Role, SessionId, TokenId, events::TokenCreated,
};

use crate::{Caller, Engine};

/// The name under which `GATE_REVIEWER_TOKEN` is enrolled.
const FIRST_TOKEN: &str = "first";

impl Engine {
    pub const REVIEWER_TOKEN_VARIABLE: &str = "GATE_REVIEWER_TOKEN";

    /// The actor whose token this is.
    pub fn authenticate(&self, secret: &str) -> Result<Actor> {
        let hash = hash(secret);
        match self.installation(|installation| Ok(installation.token_with_hash(&hash)?))? {
            Some(Token { revoked_at: None, role: Role::Reviewer, name, .. }) => {
                Ok(Actor::Reviewer { name, proof: Proof::Token })
            }
            Some(Token { revoked_at: None, role: Role::Agent, .. }) => {
                Ok(Actor::Agent { proof: Proof::Token })
            }
            _ => Err(Error::new(ErrorCode::Unauthenticated, "The token is unknown or revoked.")),
        }
    }

    /// Makes `secret` a reviewer's token, if no reviewer has yet acted in this store.
    pub fn enrol_first_reviewer(&self, secret: &str, client: &str) -> Result<()> {
        if secret.trim().is_empty() || self.installation(reviewer_has_acted)? {
            return Ok(());
        }
        let token = TokenCreated {
            token_id: TokenId(self.world().new_id()),
            role: Role::Reviewer,
            name: FIRST_TOKEN.to_owned(),
            secret_hash: hash(secret),
        };
        let reviewer = Actor::Reviewer { name: token.name.clone(), proof: Proof::Token };
        self.write(&Caller::new(reviewer, client), |writer| {
            writer.decide_installation(|installation, actor| {
                match reviewer_has_acted(installation)? {
                    true => Ok(vec![]),
                    false => gate_domain::tokens::create(installation, actor, token),
                }
            })
        })
    }

    /// Uses up a login link. Gives the session's cookie and its key, which are stored nowhere.
    /// The session of `old_cookie`, which the new one replaces, is closed.
    pub fn open_session(
        &self,
        link: &str,
        old_cookie: Option<&str>,
        client: &str,
    ) -> Result<(String, String)> {
        let (link, now) = (hash(link), self.world().now());
        let session = self.installation(|it| sessions::behind_link(it, link, now))?;
        let (cookie, key) = (new_secret(Role::Reviewer)?, new_secret(Role::Reviewer)?);
        self.write(&Caller::new(browser(session), client), |writer| {
            writer.decide_installation(|installation, actor| {
                let mut events =
                    sessions::open(installation, link, hash(&cookie), hash(&key), now)?;
                let old =
                    old_cookie.map(|old| sessions::recognise(installation, hash(old), None, now));
                if let Some(Ok(old)) = old {
                    events.extend(sessions::close(installation, actor, old.id)?);
                }
                Ok(events)
            })
        })?;
        Ok((cookie, key))
    }

    /// The reviewer whose cookie this is. Without the `key`, let the request change nothing.
    pub fn authenticate_browser(
        &self,
        cookie: &str,
        key: Option<&str>,
    ) -> Result<(Actor, SessionId)> {
        let (cookie, key, now) = (hash(cookie), key.map(hash), self.world().now());
        let session = self.installation(|it| sessions::recognise(it, cookie, key, now))?;
        let id = session.id;
        Ok((browser(session), id))
    }
}

fn browser(session: Session) -> Actor {
    Actor::Reviewer { name: session.reviewer, proof: Proof::Browser }
}

fn reviewer_has_acted(installation: Installation) -> Result<bool> {
    Ok(installation.reviewer_has_acted()? || Sessions(installation.0).ever_issued()?)
}

/// The prefix lets the secret detector find a token that leaks.
pub(crate) fn new_secret(role: Role) -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    let prefix = match role {
        Role::Reviewer => "gate_rev_",
        Role::Agent => "gate_agt_",
    };
    Ok(format!("{prefix}{}", hex::encode(bytes)))
}

/// A token read from a file may bring a line end with it.
pub(crate) fn hash(secret: &str) -> Hash {
    Hash::of(secret.trim().as_bytes())
}
