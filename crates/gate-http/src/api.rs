//! A route for each operation of the catalogue that declares one.

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::{Query, RawPathParams, State},
    http::HeaderMap,
    response::{IntoResponse, Response},
    routing::{MethodFilter, on},
};
use gate_app::catalogue::{self, Effect, IDEMPOTENCY_KEY, Method, Operation, Route, parse_json};
use gate_schema::{Error, ErrorCode, Result};
use serde_json::{Map, Value};

use crate::{
    API_PREFIX,
    envelope::{Refusal, RequestId, status, success},
    guard::Admitted,
    parameters::Parameters,
    router::App,
};

pub const KEY_HEADER: &str = "Idempotency-Key";

struct Endpoint {
    operation: &'static Operation,
    route: Route,
    parameters: Parameters,
}

pub fn routes() -> Router<App> {
    catalogue::operations().iter().fold(Router::new(), |router, operation| {
        let Some(route) = operation.route else { return router };
        let method = match route.method {
            Method::Get => MethodFilter::GET,
            Method::Post => MethodFilter::POST,
            Method::Put => MethodFilter::PUT,
            Method::Patch => MethodFilter::PATCH,
        };
        let endpoint = Endpoint { operation, route, parameters: Parameters::of(operation, &route) };
        let handler = on(method, handle).route_layer(Extension(Arc::new(endpoint)));
        router.route(&format!("{API_PREFIX}{}", route.path), handler)
    })
}

async fn handle(
    State(app): State<App>,
    Extension(endpoint): Extension<Arc<Endpoint>>,
    Extension(admitted): Extension<Admitted>,
    Extension(RequestId(request_id)): Extension<RequestId>,
    path: RawPathParams,
    Query(query): Query<Vec<(String, String)>>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let Endpoint { operation, route, ref parameters } = *endpoint;
    operation.admit(&admitted.actor)?;
    let key = (operation.effect != Effect::Read).then(|| idempotency_key(&headers)).transpose()?;
    let query =
        parameters.read(query.iter().map(|(name, text)| (route.field_of(name), text.as_str())));
    let path = parameters.read(path.iter());
    let caller = admitted.caller().correlated(request_id);
    let response = app.blocking(move |engine| {
        let mut input = query;
        input.extend(body_fields(&route, &admitted.body?)?);
        input.extend(path);
        input.extend(key.map(|key| (IDEMPOTENCY_KEY.to_owned(), key.into())));
        Ok(answer(&route, engine.call(&caller, operation.name, input.into())?))
    });
    Ok(response.await?)
}

fn idempotency_key(headers: &HeaderMap) -> Result<String> {
    let key = headers.get(KEY_HEADER).map(|key| key.as_bytes()).unwrap_or_default();
    match str::from_utf8(key) {
        Ok("") => Err(Error::new(
            ErrorCode::IdempotencyRequired,
            format!("A change needs the {KEY_HEADER} header."),
        )),
        Ok(key) => Ok(key.to_owned()),
        Err(_) => Err(Error::invalid(IDEMPOTENCY_KEY, "must be UTF-8")),
    }
}

fn body_fields(route: &Route, body: &[u8]) -> Result<Map<String, Value>> {
    if route.method == Method::Get {
        return Ok(Map::new());
    }
    match (parse_json(body)?, route.body_field) {
        (body, Some(field)) => Ok(Map::from_iter([(field.to_owned(), body)])),
        (Value::Object(fields), None) => Ok(fields),
        _ => Err(Error::invalid("", "The body must be a JSON object.")),
    }
}

fn answer(route: &Route, output: Value) -> Response {
    let envelope = match (output, route.data_field) {
        (Value::Object(mut fields), Some(field)) => {
            success(fields.shift_remove(field).unwrap_or_default(), fields)
        }
        (output, _) => success(output, Map::new()),
    };
    (status(route.status), envelope).into_response()
}
