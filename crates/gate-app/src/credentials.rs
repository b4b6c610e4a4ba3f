//! Tokens: making their secrets, and recognising them.

use gate_projection_installation::Token;
use gate_schema::{
    Actor, Error, ErrorCode, Hash, Proof, Result, Role, TokenId, events::TokenCreated,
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
        if secret.trim().is_empty() || self.installation(|found| Ok(found.reviewer_has_acted()?))? {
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
                match installation.reviewer_has_acted()? {
                    true => Ok(vec![]),
                    false => gate_domain::tokens::create(installation, actor, token),
                }
            })
        })
    }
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
