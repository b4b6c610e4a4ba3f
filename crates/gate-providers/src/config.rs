//! A project's `providerConfig`.

use serde::Deserialize;

use crate::{ProviderError, launch::plain_word};

/// The keys that providers use. Others are ignored, and `null` is the same as absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProviderConfig {
    pub model: Option<String>,
    pub permission_mode: Option<String>,
    pub argv: Option<Vec<String>>,
    pub draft_argv: Option<Vec<String>>,
    pub acp_argv: Option<Vec<String>>,
}

impl ProviderConfig {
    pub fn from_json(json: &str) -> Result<Self, ProviderError> {
        let invalid = |problem: String| ProviderError::Invalid(format!("providerConfig {problem}"));
        let value: serde_json::Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| invalid(format!("is not JSON: {error}")))?;
        if !value.is_object() {
            return Err(invalid(r#"must be an object, such as {"model": "opus"}"#.into()));
        }
        let mut config: Self = serde_path_to_error::deserialize(value).map_err(|error| {
            let key = error.path().to_string();
            let shape = match key.as_str() {
                "model" | "permissionMode" => "a string",
                _ => r#"a list of strings, such as ["my-agent", "--yes"]; no shell reads it"#,
            };
            invalid(format!("has a bad `{key}` ({}): give {shape}", error.inner()))
        })?;

        for (key, word) in
            [("model", &mut config.model), ("permissionMode", &mut config.permission_mode)]
        {
            word.take_if(|word| word.trim().is_empty());
            word.as_deref()
                .map(|word| plain_word(&format!("providerConfig.{key}"), word))
                .transpose()?;
        }
        for (key, argv) in [
            ("argv", &config.argv),
            ("draftArgv", &config.draft_argv),
            ("acpArgv", &config.acp_argv),
        ] {
            let Some(argv) = argv else { continue };
            if argv.first().is_none_or(String::is_empty) {
                return Err(invalid(format!(
                    "has a bad `{key}`: its first item must name a program"
                )));
            }
            if argv.iter().any(|argument| argument.contains('\0')) {
                return Err(invalid(format!(
                    "has a bad `{key}`: remove the NUL character from it"
                )));
            }
        }
        Ok(config)
    }
}
