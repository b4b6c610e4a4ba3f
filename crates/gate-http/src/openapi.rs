//! The routes, as an OpenAPI 3.1 document.

use gate_app::catalogue::{self, Effect, IDEMPOTENCY_KEY, Method, Operation, Route};
use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{
    API_PREFIX,
    api::KEY_HEADER,
    envelope::{API_VERSION, Failure},
};

pub fn openapi() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .for_serialize()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let mut paths = json!({
        "/health": probe("health", "Tell whether the process is up.", "process", "healthy"),
        "/ready": probe("ready", "Tell whether the store can be read.", "database", "ready"),
    });
    for operation in catalogue::operations() {
        let Some(route) = operation.route else { continue };
        let method = route.method.to_string().to_lowercase();
        paths[format!("{API_PREFIX}{}", route.path)][method] =
            describe(operation, &route, &mut generator);
    }
    let failure = generator.subschema_for::<Failure>().to_value();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Gate",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "`x-access` is the least trusted actor that may call an operation.",
        },
        "servers": [{ "url": "/" }],
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "responses": {
                "Failure": { "description": "A refusal or a failure.", "content": as_json(failure) },
            },
            "schemas": generator.take_definitions(true),
        },
    })
}

fn probe(id: &str, summary: &str, field: &str, word: &str) -> Value {
    let data = object(Map::from_iter([(field.to_owned(), json!({ "const": word }))]));
    let responses = responses(200, data, Map::new());
    json!({ "get": { "operationId": id, "summary": summary, "security": [], "responses": responses } })
}

fn describe(operation: &Operation, route: &Route, generator: &mut SchemaGenerator) -> Value {
    let input = operation.input_schema();
    let required = input["required"].as_array().cloned().unwrap_or_default();
    let (mut parameters, mut fields, mut body) = (Vec::new(), Map::new(), None);
    for (name, schema) in input["properties"].as_object().cloned().unwrap_or_default() {
        let is_required = required.contains(&name.as_str().into());
        if route.path.contains(&format!("{{{name}}}")) {
            parameters.push(parameter(&name, "path", true, &schema));
        } else if name == IDEMPOTENCY_KEY && operation.effect != Effect::Read {
            parameters.push(parameter(KEY_HEADER, "header", true, &schema));
        } else if route.body_field == Some(&name) {
            body = Some(json!({ "required": true, "content": as_json(schema) }));
        } else if route.method == Method::Get || route.body_field.is_some() {
            parameters.push(parameter(route.parameter_of(&name), "query", is_required, &schema));
        } else {
            fields.insert(name, schema);
        }
    }
    if !fields.is_empty() {
        let in_body = |name: &&Value| name.as_str().is_some_and(|name| fields.contains_key(name));
        let required: Vec<_> = required.iter().filter(in_body).collect();
        let schema = json!({ "type": "object", "properties": fields, "required": required });
        body = Some(json!({ "required": !required.is_empty(), "content": as_json(schema) }));
    }
    let (data, meta) = output(operation, route, generator);
    let mut described = json!({
        "operationId": operation.name,
        "summary": operation.summary,
        "x-access": operation.access,
        "parameters": parameters,
        "responses": responses(route.status, data, meta),
    });
    if let Some(body) = body {
        described["requestBody"] = body;
    }
    described
}

fn parameter(name: &str, place: &str, required: bool, schema: &Value) -> Value {
    let schema = Value::from(gate_mcp::plain_schema(schema));
    let mut parameter =
        json!({ "name": name, "in": place, "required": required, "schema": schema });
    if schema["type"] == "array" {
        parameter["explode"] = false.into();
    }
    parameter
}

/// The schemas of `data`, and of the fields that go in `meta`.
fn output(
    operation: &Operation,
    route: &Route,
    generator: &mut SchemaGenerator,
) -> (Value, Map<String, Value>) {
    let whole = operation.output_schema(generator).to_value();
    let Some(field) = route.data_field else { return (whole, Map::new()) };
    let name = whole["$ref"].as_str().and_then(|path| path.rsplit('/').next());
    let definition = name.and_then(|name| generator.definitions().get(name)).unwrap_or(&whole);
    let mut fields = definition["properties"].as_object().cloned().unwrap_or_default();
    (fields.shift_remove(field).unwrap_or_default(), fields)
}

fn responses(status: u16, data: Value, more: Map<String, Value>) -> Value {
    let mut meta = Map::from_iter([("apiVersion".to_owned(), json!({ "const": API_VERSION }))]);
    meta.extend(more);
    let envelope = Map::from_iter([("data".to_owned(), data), ("meta".to_owned(), object(meta))]);
    json!({
        status.to_string(): { "description": "Success.", "content": as_json(object(envelope)) },
        "default": { "$ref": "#/components/responses/Failure" },
    })
}

/// Every field is required.
fn object(fields: Map<String, Value>) -> Value {
    json!({ "type": "object", "properties": fields, "required": fields.keys().collect::<Vec<_>>() })
}

fn as_json(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}
