//! What a request must pass before a route sees it.

use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    http::{HeaderMap, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use gate_schema::{Actor, Error, ErrorCode, Result};

use crate::{body, envelope::Refusal, router::App};

/// A request whose token is good.
#[derive(Clone)]
pub struct Admitted {
    pub actor: Actor,
    pub token: String,
    /// A route judges it only once it knows that the actor may call.
    pub body: Result<Bytes>,
}

pub async fn check_host(State(app): State<App>, request: Request, next: Next) -> Response {
    match app.hosts.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(error) => refuse(request, error).await,
    }
}

pub async fn authenticate(State(app): State<App>, mut request: Request, next: Next) -> Response {
    let token = bearer(request.headers());
    let proved = app.blocking(move |engine| {
        let token = token?;
        Ok((engine.authenticate(&token)?, token))
    });
    match proved.await {
        Ok((actor, token)) => {
            let sent: Body = std::mem::take(request.body_mut());
            let body = body::read(sent, app.json_limit).await;
            request.extensions_mut().insert(Admitted { actor, token, body });
            next.run(request).await
        }
        Err(error) => refuse(request, error).await,
    }
}

fn bearer(headers: &HeaderMap) -> Result<String> {
    let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    match given.and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.to_owned()),
        _ => Err(Error::new(ErrorCode::Unauthenticated, "The request has no bearer token.")),
    }
}

async fn refuse(request: Request, error: Error) -> Response {
    body::discard(request.into_body().into_data_stream()).await;
    Refusal(error).into_response()
}
