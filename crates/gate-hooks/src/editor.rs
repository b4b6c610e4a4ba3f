//! Gate's entry in VS Code's list of MCP servers. Comments and other entries stay as they are.

use gate_connect::edit::{Cause, Document, Splice, apply};
use serde_json::{Value, json};

pub const FILE: &str = ".vscode/mcp.json";
const CLIENT: &str = "vscode";
const NAME: &str = "convention-gate";
const BOM: char = '\u{feff}';

fn server() -> Value {
    let env = json!({ "MCP_GATE_STORE_PATH": "${workspaceFolder}" });
    json!({ "type": "stdio", "command": "gate", "args": ["mcp"], "env": env })
}

pub fn entry() -> String {
    format!("\"{NAME}\": {}", server())
}

/// None if the file is not a list of servers that Gate can read.
pub fn with_entry(file: Option<&str>) -> Option<String> {
    let file = file.unwrap_or_default();
    // A second entry beside the usual one would offer each tool twice.
    if runs_gate(file, NAME) || runs_gate(file, gate_connect::NAME) && !is_listed(file, NAME) {
        return Some(file.to_owned());
    }
    let added = |file: &str| edited(file, |document| document.insert(&server()));
    if is_listed(file, NAME) { added(&removed(file)?) } else { added(file) }
}

pub fn without_entry(file: &str) -> Option<String> {
    removed(file).filter(|_| runs_gate(file, NAME))
}

fn removed(file: &str) -> Option<String> {
    edited(file, |document| document.remove(false))
}

fn edited(file: &str, edit: impl Fn(&Document) -> Result<Vec<Splice>, Cause>) -> Option<String> {
    let text = file.trim_start_matches(BOM);
    let after = apply(text, &edit(&document(file, NAME)?).ok()?)?;
    Some(format!("{}{after}", &file[..file.len() - text.len()]))
}

fn document<'a>(file: &'a str, name: &'static str) -> Option<Document<'a>> {
    let location = gate_clients::find(CLIENT)?.locations.iter().find(|it| it.path == FILE)?;
    Some(Document::parse(file.trim_start_matches(BOM), location).ok()?.of_server(name))
}

fn is_listed(file: &str, name: &'static str) -> bool {
    document(file, name).and_then(|document| document.entry()).is_some()
}

fn runs_gate(file: &str, name: &'static str) -> bool {
    let entry = document(file, name).and_then(|document| document.entry()).unwrap_or_default();
    entry["command"].as_str().is_some_and(|command| command.rsplit('/').next() == Some("gate"))
}
