//! Logging a browser in and out.

use gate_domain::sessions;
use gate_projection_sessions::Secrets;
use gate_schema::{Result, Role, SessionId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    catalogue::{Call, Method, NoInput, Operation, Reply, Scope},
    credentials,
};

pub(crate) fn operations() -> Vec<Operation> {
    let operations = [
        Operation::write("session_link", "Make a link that logs one browser in.", link).route(
            Method::Post,
            "/sessions/links",
            201,
        ),
        Operation::read("session_list", "List the browsers that are logged in.", list)
            .route(Method::Get, "/sessions", 200)
            .data_is("items"),
        Operation::write("session_close", "Log a browser out.", close).route(
            Method::Post,
            "/sessions/{sessionId}/close",
            200,
        ),
    ];
    let own = operations.into_iter().map(|operation| operation.scope(Scope::Installation));
    own.collect()
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoginLink {
    pub session_id: SessionId,
    /// The secret of the link `/login#TOKEN`. It is stored nowhere, so a retry gets null.
    pub token: Option<String>,
    pub expires_at: Timestamp,
}

fn link(call: &Call, _: NoInput) -> Result<Reply<LoginLink>> {
    let (session_id, now) = (SessionId(call.engine.world().new_id()), call.engine.world().now());
    let secret = credentials::new_secret(Role::Reviewer)?;
    let hash = credentials::hash(&secret);
    let mut reply = call.commit(|writer| {
        writer.decide_installation(|installation, actor| {
            sessions::issue_link(installation, actor, session_id, hash, now)
        })?;
        let issued = writer.installation(|it| sessions::behind_link(it, hash, now))?;
        Ok(LoginLink { session_id, token: None, expires_at: issued.expires_at })
    })?;
    reply.json["token"] = secret.into();
    Ok(reply)
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionView {
    pub id: SessionId,
    pub reviewer: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct OpenSessions {
    pub items: Vec<SessionView>,
}

fn list(call: &Call, _: NoInput) -> Result<OpenSessions> {
    let live = call.engine.installation(|it| sessions::live(it, call.engine.world().now()))?;
    let open = live.into_iter().filter(|session| matches!(session.secrets, Secrets::Open { .. }));
    let items = open.map(|session| SessionView {
        id: session.id,
        reviewer: session.reviewer,
        created_at: session.created_at,
        expires_at: session.expires_at,
    });
    Ok(OpenSessions { items: items.collect() })
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfSession {
    session_id: SessionId,
}

fn close(call: &Call, of: OfSession) -> Result<Reply<OfSession>> {
    call.commit(|writer| {
        writer.decide_installation(|it, actor| sessions::close(it, actor, of.session_id))?;
        Ok(of)
    })
}
