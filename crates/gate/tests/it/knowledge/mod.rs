//! Shared knowledge: its tools, its joins to the rest of Gate, and workspaces.

mod branches;
mod citations;
mod docs;
mod markdown;
mod meaning;
mod memories;
mod privacy;
mod proposals;
mod wording;
mod workspaces;

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use gate_git::testing::TestRepo;
use serde_json::{Value, json};

use crate::support::{Ran, World};

/// A tool's reply to an agent in the repository.
fn tool(world: &World, name: &str, input: Value) -> Value {
    world.call(name, input).ok().json()
}

/// Saves a claim as an agent, and gives its ref.
fn remember(world: &World, input: Value) -> String {
    let reply = tool(world, "remember", input);
    assert_eq!(reply["saved"], true, "{reply}");
    text(&reply["memory"]["ref"]).to_owned()
}

fn memory(world: &World, named: &str) -> Value {
    tool(world, "get_memory", json!({ "refs": [named] }))["memories"][0].take()
}

/// The texts that an agent recalls.
fn recalled(world: &World, input: Value) -> Vec<String> {
    each(&tool(world, "recall", input)["hits"], "text")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| text(&item[field]).to_owned()).collect()
}

/// One call through `gate mcp`, by a client of this name that was started in `folder`.
fn through(world: &World, (client, folder): (&str, &Path), name: &str, input: Value) -> Value {
    let mut command: Command = world.command(&["mcp"]);
    let mut server =
        command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": client, "version": "1" } });
    let mut requests = server.stdin.take().unwrap();
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": name, "arguments": input } }),
    ] {
        writeln!(requests, "{message}").unwrap();
    }
    let replies =
        serde_json::Deserializer::from_reader(server.stdout.take().unwrap()).into_iter::<Value>();
    let mut reply = replies.map(Result::unwrap).find(|reply| reply["id"] == 2).unwrap();
    drop(requests);
    server.wait().unwrap();
    reply["result"]["structuredContent"].take()
}

/// Makes it a second project.
fn connect(world: &World, other: &TestRepo) {
    let mut init =
        world.command(&["init", "--provider", "command", "--allow-unconfined", "--", "true"]);
    Ran::of(init.current_dir(other.path()).env("GATE_REVIEWER_TOKEN", crate::support::TOKEN)).ok();
}

/// `gate knowledge`, as the reviewer.
fn person(world: &World, args: &[&str]) -> Ran {
    world.gate(&[&["--json", "knowledge"], args].concat())
}

fn import(world: &World, markdown: &str) -> Ran {
    let file = world.repo.beside("import.md");
    std::fs::write(&file, markdown).unwrap();
    person(world, &["import", file.to_str().unwrap()])
}
