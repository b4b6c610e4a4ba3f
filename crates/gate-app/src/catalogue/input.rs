//! Reading an operation's JSON into its typed input.

use gate_schema::{Error, ErrorCode, Result};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

pub trait Input: Sized {
    /// Unknown fields are ignored. An error names the field's path.
    fn parse(input: &Value) -> Result<Self>;
    /// Adds its properties to the schema of an object.
    fn describe(properties: &mut Map<String, Value>, required: &mut Vec<Value>);
}

impl<T: DeserializeOwned + JsonSchema> Input for T {
    fn parse(input: &Value) -> Result<Self> {
        // Tracking the path costs time, so only a second reading, of bad input, does it.
        T::deserialize(input).or_else(|_| serde_path_to_error::deserialize(input)).map_err(
            |error| {
                let (path, message) = (error.path().to_string(), error.into_inner().to_string());
                let path = path.replace('[', ".").replace(']', "");
                match message
                    .strip_prefix("missing field `")
                    .and_then(|rest| rest.strip_suffix('`'))
                {
                    Some(field) => Error::invalid(
                        format!("{path}.{field}").trim_start_matches('.'),
                        "is required",
                    ),
                    None => Error::invalid(path.trim_start_matches('.'), message),
                }
            },
        )
    }

    fn describe(properties: &mut Map<String, Value>, required: &mut Vec<Value>) {
        // Some MCP clients follow no `$ref`.
        let settings =
            SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let mut schema = settings.into_generator().into_root_schema_for::<T>();
        if let Some(Value::Object(own)) = schema.remove("properties") {
            properties.extend(own);
        }
        if let Some(Value::Array(own)) = schema.remove("required") {
            required.extend(own);
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NoInput {}

/// Two inputs read from one object. Unlike `serde(flatten)`, it keeps the paths in errors.
pub struct Both<A, B>(pub A, pub B);

impl<A: Input, B: Input> Input for Both<A, B> {
    fn parse(input: &Value) -> Result<Self> {
        Ok(Self(A::parse(input)?, B::parse(input)?))
    }

    fn describe(properties: &mut Map<String, Value>, required: &mut Vec<Value>) {
        A::describe(properties, required);
        B::describe(properties, required);
    }
}

/// Reads JSON as a program sends it or an editor saves it. Nothing at all is an empty object.
pub fn parse_json(bytes: &[u8]) -> Result<Value> {
    match bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii() {
        [] => Ok(Value::Object(Map::new())),
        json => serde_json::from_slice(json).map_err(|error| {
            Error::new(ErrorCode::InvalidJson, format!("The input is not JSON: {error}."))
        }),
    }
}
