//! What a request must pass before a route sees it.

use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    middleware::Next,
    response::{IntoResponse, Response},
};
use gate_app::Caller;
use gate_schema::{Actor, Error, Result, SessionId};

use crate::{body, credential::Credential, envelope::Refusal, router::App};

/// What events record as the program through which their actor spoke.
pub const SCRIPT_CLIENT: &str = "http";
pub const BROWSER_CLIENT: &str = "web";

/// A request whose credential is good.
#[derive(Clone)]
pub struct Admitted {
    pub actor: Actor,
    pub credential: Credential,
    pub session: Option<SessionId>,
    /// A route judges it only once it knows that the actor may call.
    pub body: Result<Bytes>,
}

impl Admitted {
    pub fn caller(&self) -> Caller {
        Caller::new(self.actor.clone(), self.session.map_or(SCRIPT_CLIENT, |_| BROWSER_CLIENT))
    }
}

pub async fn check_host(State(app): State<App>, request: Request, next: Next) -> Response {
    match app.hosts.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(error) => refuse(request, error).await,
    }
}

pub async fn authenticate(State(app): State<App>, mut request: Request, next: Next) -> Response {
    let credential = Credential::of(request.method(), request.headers());
    let proved = app.blocking(move |engine| {
        let credential = credential?;
        Ok((credential.prove(engine)?, credential))
    });
    match proved.await {
        Ok(((actor, session), credential)) => {
            let sent: Body = std::mem::take(request.body_mut());
            let body = body::read(sent, app.json_limit).await;
            request.extensions_mut().insert(Admitted { actor, credential, session, body });
            next.run(request).await
        }
        Err(error) => refuse(request, error).await,
    }
}

async fn refuse(request: Request, error: Error) -> Response {
    body::discard(request.into_body().into_data_stream()).await;
    Refusal(error).into_response()
}
