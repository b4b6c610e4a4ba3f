//! Who may make and revoke credentials.

use gate_projection_installation::Installation;
use gate_schema::{
    Actor, Error, Event, Result, TokenId,
    events::{TokenCreated, TokenRevoked},
};

use crate::require_reviewer;

pub fn create(
    installation: Installation,
    actor: &Actor,
    token: TokenCreated,
) -> Result<Vec<Event>> {
    require_reviewer(actor, "make a token")?;
    let tokens = installation.tokens()?;
    if tokens.iter().any(|each| each.name == token.name) {
        return Err(Error::invalid("name", format!("there has been a token named {}", token.name))
            .hint("Choose another name: decisions are recorded under it, so none is used twice."));
    }
    Ok(vec![token.into()])
}

pub fn revoke(installation: Installation, actor: &Actor, token_id: TokenId) -> Result<Vec<Event>> {
    require_reviewer(actor, "revoke a token")?;
    let token = installation.token(token_id)?.ok_or_else(|| Error::not_found("token", token_id))?;
    Ok(token.revoked_at.is_none().then(|| TokenRevoked { token_id }.into()).into_iter().collect())
}
