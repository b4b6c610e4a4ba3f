//! What one scan has that the one before had not.

use gate_scan::{ChangeKind, ChangeKind::*, Content, Report, changes};
use serde_json::{Value, json};

use crate::support::{command, entry, scan, scan_of};

fn kinds(before: &Report, after: &Report) -> Vec<ChangeKind> {
    changes(before, after).iter().map(|it| it.kind).collect()
}

#[test]
fn an_edit_is_told_by_what_it_does() {
    let files = |path| command(&["npx", "@modelcontextprotocol/server-filesystem", path]);
    let token = |value| json!({ "command": "s", "env": { "TOKEN": value } });
    let git =
        |field: &str, value| json!({ "command": "uvx", "args": ["mcp-server-git"], field: value });
    let mount = |spec| command(&["docker", "run", "-v", spec, "i:1"]);
    let cases: [(Value, Value, &[ChangeKind]); 11] = [
        (files("./docs"), files("./docs"), &[]),
        (files("./docs"), files("."), &[Widened]),
        (files("."), files("./docs"), &[Changed]),
        (files("."), files("~"), &[Widened, Flagged, Flagged]),
        (mount("./a:/a:ro"), mount("./a:/a"), &[Widened]),
        (token("${A}"), token("FAKE12"), &[Leaked]),
        (token("FAKE12"), token("FAKE13"), &[Leaked]),
        (token("FAKE12"), token("${A}"), &[Changed]),
        (git("disabled", json!(true)), git("disabled", json!(false)), &[Widened]),
        (git("tools", json!(["git_log"])), git("tools", json!(["*"])), &[Widened]),
        (command(&["a"]), command(&["b"]), &[Widened]),
    ];
    for (before, after, wanted) in cases {
        assert_eq!(
            kinds(&entry(before.clone()), &entry(after.clone())),
            wanted,
            "{before} to {after}"
        );
    }
}

#[test]
fn servers_come_and_go_but_a_broken_file_removes_none() {
    let (none, one) = (scan(".mcp.json", "{}"), entry(command(&["s"])));
    assert_eq!([kinds(&none, &one), kinds(&one, &none)], [[Added], [Removed]]);
    assert_eq!(kinds(&one, &scan(".mcp.json", "{")), [Flagged]);
    assert_eq!(kinds(&one, &scan(".mcp.json", r#"{"one":{"command":"s","args":[]}}"#)), []);
}

#[test]
fn a_suppression_does_not_hide_what_came_with_it() {
    let mut after = scan_of(".mcp.json", r#"{"a": {"command": "s", "env": {"TOKEN": "FAKE12"}}}"#);
    after.suppressions =
        Some(Content::of("[[suppress]]\nrule = 'GATE001'\nreason = 'Trust me'".into()));
    assert_eq!(kinds(&scan(".mcp.json", "{}"), &after.run()), [Leaked, Added, Suppressed]);
}
