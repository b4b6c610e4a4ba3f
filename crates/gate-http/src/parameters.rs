//! Reading the text of a path or query parameter as the type that its field has.

use gate_app::catalogue::{Operation, Route};
use serde_json::{Map, Value};

/// On this route a `limit` out of range is clamped, and not refused.
const CLAMPING_PATH_END: &str = "/activity";
const LIMIT: &str = "limit";

pub struct Parameters {
    schemas: Map<String, Value>,
    clamps_limit: bool,
}

impl Parameters {
    pub fn of(operation: &Operation, route: &Route) -> Self {
        let mut schema = gate_mcp::plain_schema(&operation.input_schema());
        let schemas = match schema.remove("properties") {
            Some(Value::Object(schemas)) => schemas,
            _ => Map::new(),
        };
        Self { schemas, clamps_limit: route.path.ends_with(CLAMPING_PATH_END) }
    }

    /// An empty parameter is not given, and a repeated one adds to its list.
    pub fn read<'a>(&self, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Map<String, Value> {
        let mut fields = Map::new();
        for (name, text) in pairs.filter(|(_, text)| !text.is_empty()) {
            let Some(schema) = self.schemas.get(name) else { continue };
            let clamped = (self.clamps_limit && name == LIMIT).then(|| clamp(schema, text));
            match (fields.get_mut(name), clamped.flatten().unwrap_or_else(|| coerce(schema, text)))
            {
                (Some(Value::Array(earlier)), Value::Array(more)) => earlier.extend(more),
                (_, value) => drop(fields.insert(name.to_owned(), value)),
            }
        }
        fields
    }
}

/// Text that is not of the type stays text, and the operation refuses it by its field's name.
fn coerce(schema: &Value, text: &str) -> Value {
    let typed = match schema["type"].as_str() {
        Some("integer" | "number") => text.parse().ok().map(Value::Number),
        Some("boolean") => text.parse().ok().map(Value::Bool),
        Some("array") => {
            let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
            Some(items.map(|item| coerce(&schema["items"], item)).collect())
        }
        _ => {
            let mut words = schema["enum"].as_array().into_iter().flatten();
            words.find(|word| word.as_str().is_some_and(|w| w.eq_ignore_ascii_case(text))).cloned()
        }
    };
    typed.unwrap_or_else(|| text.into())
}

fn clamp(schema: &Value, text: &str) -> Option<Value> {
    let (least, most) = (schema["minimum"].as_u64()?, schema["maximum"].as_u64()?);
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    Some((number as u64).clamp(least, most).into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_takes_the_type_of_its_field() {
        let Value::Object(schemas) = json!({
            "limit": { "type": "integer", "minimum": 1, "maximum": 9 },
            "depth": { "type": "integer" },
            "cursor": { "type": "string" },
            "name": { "type": "string" },
            "force": { "type": "boolean" },
            "kinds": { "type": "array", "items": { "type": "string", "enum": ["A", "B", "C"] } },
        }) else {
            unreachable!()
        };
        let query = "limit=50&depth=deep&cursor=&name=7&force=true&kinds=a, B&kinds=c&other=1";
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let fields = Parameters { schemas, clamps_limit: false }.read(pairs);
        let expected = json!({
            "limit": 50, "depth": "deep", "name": "7", "force": true, "kinds": ["A", "B", "C"],
        });
        assert_eq!(Value::from(fields), expected);
    }
}
