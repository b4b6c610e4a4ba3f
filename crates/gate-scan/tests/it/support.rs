use std::{fs, path::Path};

use gate_scan::{Config, Content, Links, Report, Rule, Scan, Server, Status, format};
use serde_json::{Value, json};

/// One project config.
pub fn scan_of(path: &str, content: impl AsRef<[u8]>) -> Scan {
    let mut config = Config::at(path, || Content::of(content.as_ref().into())).unwrap();
    config.tracked = false;
    let (project, home) = (Some("/home/dana/src/shop".into()), Some("/home/dana".into()));
    Scan { configs: vec![config], suppressions: None, project, home }
}

pub fn scan(path: &str, content: impl AsRef<[u8]>) -> Report {
    scan_of(path, content).run()
}

/// A `.mcp.json` with this entry, named `one`.
pub fn entry(entry: Value) -> Report {
    scan(".mcp.json", format!("{:#}", json!({ "mcpServers": { "one": entry } })))
}

pub fn command(argv: &[&str]) -> Value {
    json!({ "command": argv[0], "args": argv[1..] })
}

pub fn project(root: &Path) -> Report {
    Scan::of_project(root, Links::Follow).run()
}

pub fn home(home: &Path) -> Report {
    Scan { configs: gate_scan::user_configs(home, false, None), ..Scan::default() }.run()
}

pub fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn holds(server: &Server, status: Status) -> bool {
    server.credentials.iter().any(|it| it.status == status)
}

pub fn finds(report: &Report, rule: Rule) -> bool {
    report.findings.iter().any(|it| it.rule == rule)
}

/// All that is ever made of a report.
pub fn outputs(report: &Report) -> String {
    let changes = gate_scan::changes(&Scan::default().run(), report);
    let lines = [format::report_lines(report), format::change_lines(&changes)].concat();
    let text: String = lines.concat().into_iter().map(|(_, text)| text + "\n").collect();
    format!("{text}{}{}{}", json!(report), json!(changes), format::sarif(report))
}
