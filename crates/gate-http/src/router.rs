//! Every path that the server answers.

use std::{ops::Deref, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    http::{Method, Uri},
    middleware::{from_fn, from_fn_with_state},
    routing::{any, get},
};
use gate_app::{Engine, Explain};
use gate_schema::{Error, ErrorCode, Result};
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use crate::{
    API_PREFIX, api,
    commits::Commits,
    envelope::{self, Refusal, success},
    guard,
    hosts::Hosts,
    mcp, openapi, socket, web,
};

pub struct Shared {
    pub engine: Engine,
    pub hosts: Hosts,
    pub json_limit: usize,
    pub commits: Commits,
    /// Turns true when the server stops, which then waits a moment for its receivers to go.
    pub stopping: watch::Sender<bool>,
}

#[derive(Clone)]
pub struct App(pub Arc<Shared>);

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl App {
    /// Each call has a thread of its own, so concurrent commands share a commit. It runs to its
    /// end even if the client leaves.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let app = self.clone();
        tokio::task::spawn_blocking(move || work(&app.engine)).await.map_err(Error::internal)?
    }
}

pub fn router(app: App) -> Router {
    let description = get(async || Json(openapi()));
    let guarded = api::routes()
        .merge(web::pages())
        .route("/openapi.json", description.clone())
        .route(&format!("{API_PREFIX}/openapi.json"), description)
        .route("/mcp", any(mcp::handle))
        .route("/ws", get(socket::handle))
        .fallback(no_route)
        .method_not_allowed_fallback(no_route)
        .layer(from_fn_with_state(app.clone(), guard::authenticate));
    Router::new()
        .route("/health", get(async || success(json!({ "process": "healthy" }), Map::new())))
        .route("/ready", get(ready))
        .merge(web::public())
        .method_not_allowed_fallback(no_route)
        .merge(guarded)
        .layer(from_fn_with_state(app.clone(), guard::check_host))
        .layer(from_fn(envelope::wrap))
        .with_state(app)
}

async fn ready(State(app): State<App>) -> Result<Json<Value>, Refusal> {
    app.blocking(|engine| engine.snapshot(|snapshot| snapshot.position().explain())).await?;
    Ok(success(json!({ "database": "ready" }), Map::new()))
}

async fn no_route(method: Method, uri: Uri) -> Refusal {
    let message = format!("There is no route {method} {:.200}.", uri.path());
    Error::new(ErrorCode::RouteNotFound, message).into()
}
