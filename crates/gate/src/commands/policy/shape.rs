//! The policy's keys and their types, read from the schema of the operation that changes it.

use gate_app::catalogue;
use gate_schema::{Error, ErrorCode, Result};
use jsonc_parser::ParseOptions;
use serde_json::{Map, Value, json};

#[derive(Clone)]
pub struct Shape {
    schema: Value,
    /// Dotted; empty for the whole policy.
    path: String,
}

impl Shape {
    pub fn of_policy() -> Result<Self> {
        let mut schema = catalogue::find("project_update_policy")?.input_schema();
        if let Some(fields) = schema["properties"].as_object_mut() {
            fields.retain(|name, _| {
                ![catalogue::PROJECT_ID, catalogue::IDEMPOTENCY_KEY, catalogue::SIGNATURE]
                    .contains(&name.as_str())
            });
        }
        Ok(Self { schema, path: String::new() })
    }

    /// The fixed keys of an object.
    pub fn keys(&self) -> Vec<&str> {
        self.schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .map(String::as_str)
            .collect()
    }

    pub fn child(&self, key: &str) -> Result<Self> {
        let path = format!("{}.{key}", self.path).trim_start_matches('.').to_owned();
        let any_key =
            Some(&self.schema["additionalProperties"]).filter(|schema| schema.is_object());
        match self.schema["properties"].get(key).or(any_key) {
            Some(schema) => Ok(Self { schema: schema.clone(), path }),
            None => Err(self.unknown(key, &path)),
        }
    }

    fn unknown(&self, key: &str, path: &str) -> Error {
        let known = self.keys();
        let likeness = |other: &&&str| {
            (strsim::jaro_winkler(&key.to_lowercase(), &other.to_lowercase()) * 100.0) as u8
        };
        let meant = known.iter().max_by_key(likeness).filter(|best| likeness(best) >= 85);
        let meant = meant.map(|best| format!("Did you mean `{best}`? ")).unwrap_or_default();
        Error::invalid(path, "the policy has no such key").hint(match &known[..] {
            [] => format!("`{}` has no keys inside it.", self.path),
            _ => format!("{meant}The keys there are {}.", known.join(", ")),
        })
    }

    /// The operation would pass over a misspelt key in silence.
    pub fn refuse_unknown_keys(&self, value: &Value) -> Result<()> {
        value
            .as_object()
            .into_iter()
            .flatten()
            .try_for_each(|(key, value)| self.child(key)?.refuse_unknown_keys(value))
    }

    fn is(&self, kind: &str) -> bool {
        let types = &self.schema["type"];
        types == kind || types.as_array().is_some_and(|types| types.iter().any(|each| each == kind))
    }

    /// Reads the words of a command line as this key's value. Text needs no JSON quotes.
    pub fn value(&self, words: &[String]) -> Result<Value> {
        match words {
            [word] if self.is("array") && word.trim_start().starts_with('[') => {
                parse(word, &self.path)
            }
            _ if self.is("array") => Ok(json!(words)),
            [word] if self.is("string") => Ok(json!(word)),
            // A check's command stands for the check.
            [word] if self.keys().contains(&"command") => Ok(parse(word, &self.path)
                .ok()
                .filter(Value::is_object)
                .unwrap_or_else(|| json!({ "command": word }))),
            [word] => Ok(parse(word, &self.path).unwrap_or_else(|_| json!(word))),
            _ => Err(Error::invalid(&self.path, "takes one value")
                .hint("Put quotes around a value that has spaces.")),
        }
    }
}

/// JSON, with comments and trailing commas.
pub fn parse(text: &str, name: &str) -> Result<Value> {
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_non_finite_numbers: false,
        ..ParseOptions::default()
    };
    jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| {
        Error::new(ErrorCode::InvalidJson, format!("{name} is not JSON: {error}."))
            .hint("`gate policy --json` prints a policy in the right form.")
    })
}
