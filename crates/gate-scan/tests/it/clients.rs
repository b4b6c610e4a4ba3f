//! Every location in the table of clients, and the shapes of their entries.

use gate_clients::{CLIENTS, Client, Format, Level, Location, Os};
use gate_scan::{Rule, Transport};
use serde_json::{Value, json};

use crate::support::{entry, finds, home, project, scan, write};

fn config(client: &Client, location: &Location, keys: &[&str], token: &str) -> String {
    let shape = &client.shape;
    let mut local = json!({ shape.env: { "API_TOKEN": token } });
    match shape.args {
        Some(args) => {
            (local[shape.command], local[args]) = (json!("uvx"), json!(["mcp-server-time"]))
        }
        None => local[shape.command] = json!(["uvx", "mcp-server-time"]),
    }
    let remote =
        json!({ shape.url[0]: "https://prod.example/mcp", shape.headers: { "X-Api-Key": token } });
    let servers = json!({ "local": local, "remote": remote });
    let whole: Value = keys.iter().rev().fold(servers, |inner, key| json!({ *key: inner }));
    match location.format {
        Format::Toml => toml::to_string(&whole).unwrap(),
        Format::Json | Format::Yaml => format!("{whole:#}"),
    }
}

#[test]
fn every_location_is_read_on_every_system_under_each_of_its_keys() {
    let all = CLIENTS.iter().flat_map(|client| client.locations.iter().map(move |it| (client, it)));
    for ((client, location), os) in all.flat_map(|it| Os::ALL.map(|os| (it, os))) {
        for keys in location.keys {
            let root = tempfile::tempdir().unwrap();
            let folder = match location.base.level() {
                Level::Project => Some(root.path().into()),
                Level::User => location.base.folder(os, root.path(), &|_| None),
                Level::System => None,
            };
            let Some(folder) = folder else { continue };
            write(
                &folder,
                &location.path.replace('*', "any"),
                config(client, location, keys, "FAKEtk29vb"),
            );
            let report = if location.base.level() == Level::User {
                home(root.path())
            } else {
                project(root.path())
            };

            let place = format!("{} {} {keys:?} {os:?}", client.id, location.path);
            let leaks = report.findings.iter().filter(|it| it.rule == Rule::LiteralCredential);
            assert_eq!(
                (report.summary.servers, report.summary.tools, leaks.count()),
                (2, 2, 2),
                "{place}"
            );
            assert!(
                report.servers.iter().all(|it| it.clients.contains(&client.id.into())),
                "{place}"
            );
            assert!(finds(&report, Rule::Production), "{place}");
        }
    }
}

#[test]
fn the_fix_that_is_given_mends_the_leak() {
    for client in CLIENTS.iter().filter(|it| !it.references.is_empty()) {
        let location = &client.locations[0];
        if location.base.level() != Level::Project
            || (location.path == ".mcp.json" && client.id != "claude-code")
        {
            continue;
        }
        let with = |token| scan(location.path, config(client, location, location.keys[0], token));
        let leaky = with("FAKEtk29vb");
        let mended = with(leaky.findings[0].fix.split('`').nth(1).unwrap());
        assert!(
            !finds(&mended, Rule::LiteralCredential) && !finds(&mended, Rule::UnusableCredential),
            "{}",
            client.id
        );
        assert!(mended.servers.iter().all(|it| it.credentials.len() == 1), "{}", client.id);
    }
}

#[test]
fn codex_is_told_to_name_its_variables() {
    let report = scan(
        ".codex/config.toml",
        "[mcp_servers.a]\nurl = 'https://a.example'\nbearer_token = 'FAKEaa11'\nhttp_headers = { X-Api-Key = 'FAKEbb22' }\n\
         [mcp_servers.b]\ncommand = 'b'\n[mcp_servers.b.env]\nB_TOKEN = 'FAKEcc33'\nC_TOKEN = '${C}'\n",
    );
    let fixes = report.findings.iter().filter_map(|it| Some((it.line, it.fix.split('`').nth(1)?)));
    let wanted = [
        (3, r#"bearer_token_env_var = "A_TOKEN""#),
        (4, r#"env_http_headers = { "X-Api-Key" = "A_KEY" }"#),
        (8, r#"env_vars = ["B_TOKEN"]"#),
        (9, r#"env_vars = ["C"]"#),
    ];
    assert_eq!(Vec::from_iter(fixes), wanted);
}

#[test]
fn transports_follow_the_client() {
    for (server, transport) in [
        (json!({ "command": "x" }), Transport::Stdio),
        (json!({ "url": "https://a.example/mcp" }), Transport::Http),
        (json!({ "type": "sse", "url": "https://a.example" }), Transport::Sse),
        (json!({ "type": "streamableHttp", "url": "https://a.example/sse" }), Transport::Http),
        (json!({ "url": "wss://a.example" }), Transport::Ws),
        (json!({ "timeout": 1 }), Transport::Unknown),
    ] {
        assert_eq!(entry(server.clone()).servers[0].transport, transport, "{server}");
    }
    let gemini =
        scan(".gemini/settings.json", r#"{"mcpServers": {"a": {"url": "https://a.example"}}}"#);
    assert_eq!(gemini.servers[0].transport, Transport::Sse);
}

#[test]
fn switches_and_tool_lists_come_before_the_count() {
    let git = r#""command": "uvx", "args": ["mcp-server-git"]"#;
    let local = r#"{"type": "local", "command": ["uvx", "mcp-server-git"]}"#;
    for (path, config, tools) in [
        (".mcp.json", format!(r#"{{"git": {{{git}, "tools": ["*"]}}}}"#), 12),
        (".github/mcp.json", format!(r#"{{"git": {{{git}, "tools": ["git_log"]}}}}"#), 1),
        (
            ".kiro/settings/mcp.json",
            format!(r#"{{"mcpServers": {{"git": {{{git}, "disabled": true}}}}}}"#),
            0,
        ),
        (
            ".kiro/settings/mcp.json",
            format!(r#"{{"mcpServers": {{"git": {{{git}, "disabledTools": ["git_add"]}}}}}}"#),
            11,
        ),
        (
            ".gemini/settings.json",
            format!(r#"{{"mcp": {{"excluded": ["git"]}}, "mcpServers": {{"git": {{{git}}}}}}}"#),
            0,
        ),
        (
            ".qwen/settings.json",
            format!(
                r#"{{"mcpServers": {{"git": {{{git}, "includeTools": ["git_log", "git_add"], "excludeTools": ["git_add"]}}}}}}"#
            ),
            1,
        ),
        (
            "opencode.json",
            format!(
                r#"{{"mcp": {{"git": {local}}}, "tools": {{"git_*": false, "git_git_log": true}}}}"#
            ),
            1,
        ),
        (
            "kilo.json",
            format!(r#"{{"mcp": {{"git": {local}, "elsewhere": {{"enabled": false}}}}}}"#),
            12,
        ),
    ] {
        let summary = scan(path, &config).summary;
        assert_eq!((summary.servers, summary.tools), (1, tools), "{config}");
    }
}

#[test]
fn some_clients_look_in_each_folder_up_to_the_root() {
    let root = tempfile::tempdir().unwrap();
    for path in [
        ".mcp.json",
        "repo/.mcp.json",
        "repo/.cursor/mcp.json",
        "repo/.git/HEAD",
        "repo/app/README",
    ] {
        write(root.path(), path, r#"{"mcpServers": {"a": {"command": "a"}}}"#);
    }
    assert_eq!(project(&root.path().join("repo/app")).files, ["../.mcp.json"]);
}
