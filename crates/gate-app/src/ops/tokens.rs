//! Tokens for reviewers' scripts, and for agents that come over HTTP.

use gate_projection_installation::{Installation, Token};
use gate_schema::{Error, Result, Role, Text, Timestamp, TokenId, events::TokenCreated};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    catalogue::{Call, Method, NoInput, Operation, Reply, Scope},
    credentials,
};

pub(super) fn operations() -> Vec<Operation> {
    let operations = [
        Operation::read("token_list", "List the tokens, without their secrets.", list)
            .route(Method::Get, "/tokens", 200)
            .data_is("items"),
        Operation::write("token_create", "Make a token. Its secret is shown only once.", create)
            .route(Method::Post, "/tokens", 201),
        Operation::write("token_revoke", "Revoke a token.", revoke).route(
            Method::Post,
            "/tokens/{tokenId}/revoke",
            200,
        ),
    ];
    operations.into_iter().map(|operation| operation.scope(Scope::Installation)).collect()
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenView {
    pub id: TokenId,
    pub role: Role,
    pub name: String,
    /// The secret, in the first reply to its making. It is stored nowhere, so a retry gets null.
    pub token: Option<String>,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

impl From<Token> for TokenView {
    fn from(Token { id, role, name, created_at, revoked_at }: Token) -> Self {
        Self { id, role, name, token: None, created_at, revoked_at }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub items: Vec<TokenView>,
}

fn list(call: &Call, _: NoInput) -> Result<Tokens> {
    let mut tokens = call.engine.installation(|installation| Ok(installation.tokens()?))?;
    tokens.sort_by_key(|token| token.created_at);
    Ok(Tokens { items: tokens.into_iter().map(TokenView::from).collect() })
}

#[derive(Deserialize, JsonSchema)]
struct NewToken {
    role: Role,
    /// A reviewer's decisions are recorded under this name.
    name: Option<Text<1, 80>>,
}

fn create(call: &Call, NewToken { role, name }: NewToken) -> Result<Reply<TokenView>> {
    let (token_id, secret) =
        (TokenId(call.engine.world().new_id()), credentials::new_secret(role)?);
    let name =
        name.map_or_else(|| format!("{role}-{:.8}", token_id.to_string()), Text::into_string);
    let token = TokenCreated { token_id, role, name, secret_hash: credentials::hash(&secret) };
    let mut reply = call.commit(|writer| {
        writer.decide_installation(|installation, actor| {
            gate_domain::tokens::create(installation, actor, token)
        })?;
        writer.installation(|installation| view(installation, token_id))
    })?;
    reply.json["token"] = secret.into();
    Ok(reply)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfToken {
    token_id: TokenId,
}

fn revoke(call: &Call, OfToken { token_id }: OfToken) -> Result<Reply<TokenView>> {
    call.commit(|writer| {
        writer.decide_installation(|installation, actor| {
            gate_domain::tokens::revoke(installation, actor, token_id)
        })?;
        writer.installation(|installation| view(installation, token_id))
    })
}

fn view(installation: Installation, id: TokenId) -> Result<TokenView> {
    installation.token(id)?.map(TokenView::from).ok_or_else(|| Error::not_found("token", id))
}
