//! Guesses a repository's commands from the files at its root.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Detected {
    pub test_command: Option<String>,
    pub setup_command: Option<String>,
}

pub fn commands(root: &Path) -> Detected {
    let test_command = root.join("Cargo.toml").exists().then(|| "cargo test".to_owned());
    Detected { test_command, setup_command: None }
}
