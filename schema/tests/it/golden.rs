//! The files under `golden/`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

pub const HOW_TO_RECORD: &str = "run `GATE_RECORD_GOLDEN=1 cargo test -p gate-schema`";

#[derive(Serialize, Deserialize)]
struct Entry {
    json: Value,
    bytes: Option<String>,
}

pub struct Sample {
    pub json: Value,
    pub bytes: Vec<u8>,
}

pub fn is_recording() -> bool {
    std::env::var_os("GATE_RECORD_GOLDEN").is_some()
}

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name)
}

pub fn read<T: DeserializeOwned>(name: &str) -> T {
    let text = std::fs::read_to_string(path(name))
        .unwrap_or_else(|error| panic!("golden/{name}: {error}; see tests/it/main.rs to add it"));
    serde_json::from_str(&text).unwrap_or_else(|error| panic!("golden/{name}: {error}"))
}

pub fn write(name: &str, value: &impl Serialize) {
    std::fs::write(path(name), serde_json::to_string_pretty(value).unwrap() + "\n").unwrap();
}

/// When recording, `encode` gives bytes to the samples that have none yet.
pub fn samples(name: &str, encode: impl Fn(&Value) -> Vec<u8>) -> Vec<Sample> {
    let mut entries: Vec<Entry> = read(name);
    assert!(!entries.is_empty(), "golden/{name} has no sample");
    if entries.iter().any(|entry| entry.bytes.is_none()) {
        assert!(is_recording(), "golden/{name} has a sample without bytes: {HOW_TO_RECORD}");
        for entry in &mut entries {
            entry.bytes.get_or_insert_with(|| hex::encode(encode(&entry.json)));
        }
        write(name, &entries);
    }
    let sample =
        |Entry { json, bytes }| Sample { json, bytes: hex::decode(bytes.unwrap()).unwrap() };
    entries.into_iter().map(sample).collect()
}
