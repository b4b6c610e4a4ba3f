//! The web workstation: its pages, its assets, and logging in.

use axum::{
    Extension, Router,
    body::Body,
    extract::{Path, Query, RawPathParams, Request, State},
    http::{HeaderMap, Method, StatusCode, Uri, header},
    response::{Html, IntoResponse, Redirect, Response},
    routing::get,
};
use gate_app::catalogue::{Input, parse_json};
use gate_schema::{Error, Text};
use gate_web::{Reply, Route, Section};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, json};

use crate::{
    API_PREFIX, body, credential,
    envelope::{Refusal, success},
    guard::{Admitted, BROWSER_CLIENT},
    router::App,
};

const LOGIN_BODY_BYTES: usize = 4096;
/// The server ends a session sooner, by its own clock.
const COOKIE_SECONDS: u32 = 365 * 24 * 60 * 60;
const KEEP_FOR_GOOD: &str = "max-age=31536000, immutable";
/// For a file that an agent may have written.
const INERT: &str = "default-src 'none'; sandbox; frame-ancestors 'none'";

/// What needs no credential. It is the same for every store.
pub fn public() -> Router<App> {
    Router::new()
        .route("/assets/{*name}", get(asset))
        .route("/login", get(async || Html(gate_web::login_page().into_string())).post(log_in))
}

pub fn pages() -> Router<App> {
    gate_web::routes().fold(Router::new(), |router, declared| {
        router.route(declared.1.path, get(page).route_layer(Extension(declared)))
    })
}

/// Whether a browser is asking, so that a failure should be a page too.
pub fn wants_page(request: &Request) -> bool {
    let accept = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    request.method() == Method::GET
        && !request.uri().path().starts_with(API_PREFIX)
        && accept.is_some_and(|accept| accept.contains("text/html"))
}

async fn page(
    State(app): State<App>,
    Extension((section, route)): Extension<(&'static Section, &'static Route)>,
    Extension(admitted): Extension<Admitted>,
    parameters: RawPathParams,
    Query(query): Query<Vec<(String, String)>>,
    uri: Uri,
) -> Result<Response, Refusal> {
    let request = gate_web::Request {
        caller: admitted.caller(),
        session: admitted.session,
        path: uri.path().to_owned(),
        parameters: parameters.iter().map(|(name, text)| (name.into(), text.into())).collect(),
        query,
    };
    Ok(match app.blocking(move |engine| route.answer(section, engine, request)).await? {
        Reply::Html(markup) => Html(markup.into_string()).into_response(),
        Reply::File { media_type, bytes } => {
            let headers =
                [(header::CONTENT_TYPE, media_type), (header::CONTENT_SECURITY_POLICY, INERT)];
            (headers, bytes).into_response()
        }
        Reply::Redirect(address) => Redirect::to(&address).into_response(),
        Reply::Page(_) => return Err(Error::internal("A page came without its shell.").into()),
    })
}

async fn asset(Path(name): Path<String>, headers: HeaderMap) -> Result<Response, Refusal> {
    let asset = gate_web::asset(&name).ok_or_else(|| Error::not_found("asset", &name))?;
    let etag = asset.etag();
    let held = headers.get(header::IF_NONE_MATCH).and_then(|value| value.to_str().ok());
    let keep = if asset.is_immutable { KEEP_FOR_GOOD } else { "no-cache" };
    let validation = [(header::ETAG, etag.as_str()), (header::CACHE_CONTROL, keep)];
    Ok(match held.is_some_and(|held| held.contains(&etag)) {
        true => (StatusCode::NOT_MODIFIED, validation).into_response(),
        false => {
            (validation, [(header::CONTENT_TYPE, asset.media_type)], asset.bytes).into_response()
        }
    })
}

#[derive(Deserialize, JsonSchema)]
struct Login {
    link: Text<1, 200>,
}

/// The only answer that ever holds a session's key.
async fn log_in(
    State(app): State<App>,
    headers: HeaderMap,
    sent: Body,
) -> Result<Response, Refusal> {
    let Login { link } = Login::parse(&parse_json(&body::read(sent, LOGIN_BODY_BYTES).await?)?)?;
    let old = credential::cookie(&headers);
    let opened =
        app.blocking(move |engine| engine.open_session(&link, old.as_deref(), BROWSER_CLIENT));
    let (cookie, key) = opened.await?;
    let is_https =
        headers.get(header::ORIGIN).is_some_and(|it| it.as_bytes().starts_with(b"https:"));
    let cookie = format!(
        "{}={cookie}; Path=/; HttpOnly; SameSite=Strict; Max-Age={COOKIE_SECONDS}{}",
        credential::cookie_name(&headers),
        if is_https { "; Secure" } else { "" },
    );
    Ok(([(header::SET_COOKIE, cookie)], success(json!({ "key": key }), Map::new())).into_response())
}
