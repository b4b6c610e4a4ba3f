//! `gate redact`.

mod erasing;
mod refusals;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::support::{Ran, TOKEN, World};

/// Of no known shape, and a name in every language.
const SECRET: &str = "PlumOrchardsQuivering7741";

/// Gives the secret on standard input, as the reviewer.
pub fn redact(world: &World, secret: &str, options: &[&str]) -> Ran {
    let file = world.repo.beside("secret");
    fs::write(&file, format!("{secret}\n")).unwrap();
    let mut command = world.command(&[&["redact"], options].concat());
    Ran::of(command.env("GATE_REVIEWER_TOKEN", TOKEN).stdin(File::open(file).unwrap()))
}

/// Each place as `TYPE HOLDER`.
fn places(list: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let place = |it: &Value| format!("{} {}", text(&it["eventType"]), text(&it["holder"]));
    list.as_array().unwrap().iter().map(place).collect()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let entries = entries.filter(|path| !path.is_symlink());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn holds(content: &[u8], bytes: &[u8]) -> bool {
    content.windows(bytes.len()).any(|each| each == bytes)
}

fn files_holding(world: &World, bytes: &[u8]) -> Vec<PathBuf> {
    let mut files = files_under(&world.data);
    files.retain(|file| fs::read(file).is_ok_and(|content| holds(&content, bytes)));
    files
}

/// Every payload, reply and blob of the first project, uncompressed.
fn exported_content(world: &World) -> Vec<u8> {
    let file = world.repo.beside(&uuid::Uuid::new_v4().to_string());
    world.gate(&["export", file.to_str().unwrap()]).ok();
    let mut content = Vec::new();
    for line in fs::read_to_string(file).unwrap().lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        let event = &line["event"];
        for text in [&line["blob"]["content"], &event["payload"], &event["receipt"]["reply"]] {
            let text = text.as_str().unwrap_or_default();
            content
                .extend(base64::Engine::decode(&base64::prelude::BASE64_STANDARD, text).unwrap());
        }
    }
    content
}

fn claim(world: &World, key: &str, command: &str) -> Value {
    let head = world.repo.head();
    let claim = json!({
        "gateId": "A-test", "kind": "test", "headSha": head, "command": command, "idempotencyKey": key,
    });
    world.call("gate_submit_evidence", claim).ok().json()
}
