//! The form of every answer, and the id of its request.

use axum::{
    Json,
    extract::Request,
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::{Html, IntoResponse, Response},
};
use gate_schema::{Error, ErrorCode};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::web;

pub const REQUEST_ID: &str = "x-request-id";
pub const API_VERSION: &str = "v1";
const LONGEST_REQUEST_ID: usize = 100;
const LONGEST_REJECTION: usize = 4096;
const DEFAULT_HEADERS: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("content-security-policy", gate_web::CONTENT_SECURITY_POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

#[derive(Clone)]
pub struct RequestId(pub String);

pub fn success(data: Value, more: Map<String, Value>) -> Json<Value> {
    let mut meta = Map::from_iter([("apiVersion".to_owned(), API_VERSION.into())]);
    meta.extend(more);
    Json(Value::from_iter([("data", data), ("meta", meta.into())]))
}

/// It travels in the response's extensions to [`wrap`], which knows the request's id.
#[derive(Clone)]
pub struct Refusal(pub Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (status(self.0.code.http_status()), axum::Extension(self)).into_response()
    }
}

pub fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// The body of every failed request.
#[derive(Serialize, JsonSchema)]
pub struct Failure {
    error: FailureDetail,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FailureDetail {
    code: ErrorCode,
    message: String,
    /// What to do next.
    hint: String,
    request_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Value>,
}

/// The outermost layer.
pub async fn wrap(mut request: Request, next: Next) -> Response {
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok());
    let id = given.filter(|id| is_plain(id)).map_or_else(|| Uuid::new_v4().to_string(), Into::into);
    request.extensions_mut().insert(RequestId(id.clone()));
    let as_page = web::wants_page(&request);
    let mut response = envelop_failure(next.run(request).await, &id, as_page).await;
    let headers = response.headers_mut();
    if let Ok(id) = HeaderValue::try_from(id) {
        headers.insert(REQUEST_ID, id);
    }
    for (name, value) in DEFAULT_HEADERS {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// The id is stored with the request's events, so it must not be a secret.
fn is_plain(id: &str) -> bool {
    (1..=LONGEST_REQUEST_ID).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        && gate_secrets::redact_prose(id) == id
}

async fn envelop_failure(response: Response, request_id: &str, as_page: bool) -> Response {
    let kind = response.headers().get(header::CONTENT_TYPE);
    // MCP's own errors are JSON-RPC, which its clients must be able to read.
    let is_json = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
    if is_json || response.status() < StatusCode::BAD_REQUEST {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let error = match parts.extensions.remove() {
        Some(Refusal(error)) => error,
        None => {
            let words = axum::body::to_bytes(body, LONGEST_REJECTION).await.unwrap_or_default();
            rejection(parts.status, &String::from_utf8_lossy(&words))
        }
    };
    if parts.status == StatusCode::INTERNAL_SERVER_ERROR {
        tracing::error!("request {request_id} failed: {error}");
    }
    if parts.status == StatusCode::UNAUTHORIZED {
        parts.headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    parts.headers.remove(header::CONTENT_TYPE);
    parts.headers.remove(header::CONTENT_LENGTH);
    // A foreign Host could load none of a page's styles.
    if as_page && error.code != ErrorCode::Forbidden {
        return (parts, Html(gate_web::error_page(&error).into_string())).into_response();
    }
    let problem = error.into_problem();
    let error = FailureDetail {
        code: problem.code,
        message: problem.message,
        hint: problem.hint,
        request_id: request_id.to_owned(),
        details: problem.details.map(|details| details.0),
    };
    (parts, Json(Failure { error })).into_response()
}

/// A library's refusal keeps its status, on which the clients of its protocol depend.
fn rejection(status: StatusCode, words: &str) -> Error {
    let message = if words.is_empty() { status.to_string() } else { words.to_owned() };
    match status {
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            Error::new(ErrorCode::RouteNotFound, message)
        }
        _ if status.is_server_error() => Error::internal(message),
        _ => Error::new(ErrorCode::ValidationFailed, message)
            .hint("Mend the request's headers or body, and send it again."),
    }
}
