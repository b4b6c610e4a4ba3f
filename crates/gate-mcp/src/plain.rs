//! The part of JSON Schema that every model service reads.

use serde_json::{Map, Value, json};

/// Gemini's API refuses a whole request over one keyword that it does not know.
const KEPT: &[&str] = &[
    "description",
    "default",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "pattern",
    "minItems",
    "maxItems",
];

/// Gives each value of a schema without references one `type`. A field that may be null is
/// described as what it otherwise is, and a choice of constants as an `enum`.
pub fn plain_schema(schema: &Value) -> Map<String, Value> {
    let mut plain = Map::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let value = match keyword.as_str() {
            "anyOf" | "oneOf" => {
                for (keyword, value) in choice(value) {
                    plain.entry(keyword).or_insert(value);
                }
                continue;
            }
            "const" => {
                plain.insert("enum".to_owned(), json!([value]));
                continue;
            }
            "type" if value.is_array() => items(value).find(|name| *name != "null").cloned().into(),
            "enum" | "required" => items(value).filter(|item| !item.is_null()).cloned().collect(),
            "items" => plain_schema(value).into(),
            "additionalProperties" if value.is_object() => plain_schema(value).into(),
            "properties" => {
                let fields = value.as_object().into_iter().flatten();
                fields.map(|(name, field)| (name.clone(), plain_schema(field))).collect()
            }
            "format" if value == "uuid" => {
                plain.entry("description").or_insert("A UUID.".into());
                continue;
            }
            other if other == "type" || KEPT.contains(&other) => value.clone(),
            _ => continue,
        };
        if !value.is_null() && value != "" && value != json!([]) {
            plain.insert(keyword.clone(), value);
        }
    }
    plain
}

fn choice(alternatives: &Value) -> Map<String, Value> {
    let mut all: Vec<_> = items(alternatives)
        .filter(|alternative| alternative["type"] != "null")
        .map(plain_schema)
        .collect();
    if all.len() == 1 {
        return all.remove(0);
    }
    let words: Option<Vec<_>> = all.iter().map(|alternative| alternative.get("enum")).collect();
    match words {
        Some(words) => {
            let words = words.into_iter().flat_map(items).cloned().collect();
            Map::from_iter([("type".to_owned(), "string".into()), ("enum".to_owned(), words)])
        }
        None => Map::from_iter([("anyOf".to_owned(), all.into())]),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_gets_one_type() {
        let schema = json!({ "type": "object", "additionalProperties": false, "properties": {
            "const": { "type": ["integer", "null"], "format": "uint32", "minimum": 1, "default": null },
            "kind": { "description": "Which.", "anyOf": [
                { "oneOf": [{ "type": "string", "enum": ["a", "b"] }, { "type": "string", "const": "c" }] },
                { "type": "null" },
            ] },
        }, "required": [] });
        let expected = json!({ "type": "object", "properties": {
            "const": { "type": "integer", "minimum": 1 },
            "kind": { "description": "Which.", "type": "string", "enum": ["a", "b", "c"] },
        } });
        assert_eq!(Value::from(plain_schema(&schema)), expected);
    }
}
