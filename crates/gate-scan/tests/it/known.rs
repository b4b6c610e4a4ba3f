//! The table of known servers, and how a server is matched against it.

use std::collections::BTreeSet;

use gate_scan::{Match, Rule, known_servers};
use serde_json::json;

use crate::support::{command, entry, outputs, scan};

#[test]
fn the_table_is_well_formed() {
    let (mut ids, mut names) = (BTreeSet::new(), BTreeSet::new());
    for server in known_servers() {
        let (id, own) = (&server.id, || server.r#match.iter().chain(&server.fuzzy_match));
        assert!(ids.insert(id), "{id} is there twice");
        assert!(
            !server.label.is_empty() && !server.category.is_empty() && own().next().is_some(),
            "{id}"
        );
        for name in own() {
            assert!(names.insert(name), "{name} is in two entries");
            assert!(
                *name == name.to_lowercase() && !name[1..].contains(['@', ':', ' ']),
                "{name} is no bare name"
            );
        }
        assert!(
            !server.default_capabilities.is_empty()
                && server.tools.values().all(|it| !it.is_empty()),
            "{id}"
        );
        assert_eq!(
            server.r#match.is_empty(),
            server.tools.is_empty(),
            "{id}: `match` and `tools` go together"
        );
        let is_cited = server.source.as_ref().is_some_and(|it| {
            [&it.package, &it.version, &it.place].iter().all(|it| !it.is_empty())
        });
        assert_eq!(is_cited, !server.tools.is_empty(), "{id}: `tools` and `source` go together");
        assert!(server.archived.iter().all(|name| own().any(|it| it == name)), "{id}");
        assert!(server.successor.is_none() || !server.archived.is_empty(), "{id}");
    }
    assert!(known_servers().iter().flat_map(|it| &it.successor).all(|it| names.contains(it)));
    assert!(
        ids.len() >= 52 && known_servers().iter().map(|it| it.tools.len()).sum::<usize>() >= 194
    );
}

#[test]
fn every_name_in_the_table_finds_its_own_entry() {
    for server in known_servers() {
        for name in server.r#match.iter().chain(&server.fuzzy_match) {
            let launcher = if name.starts_with('@') { "npx" } else { "docker run" };
            let found = entry(command(&[launcher, name])).servers.remove(0);
            assert_eq!(found.class.as_ref(), Some(&server.label), "{name}");
            assert_eq!(found.r#match == Match::Exact, server.r#match.contains(name), "{name}");
        }
    }
}

#[test]
fn launchers_are_looked_through() {
    let (memory, github) =
        ("@modelcontextprotocol/server-memory", "ghcr.io/github/github-mcp-server");
    let cases: &[(&[&str], &str, Match)] = &[
        (
            &[
                "C:\\Program Files\\nodejs\\npx.cmd",
                "-y",
                "@modelcontextprotocol/server-memory@0.6.2",
            ],
            memory,
            Match::Exact,
        ),
        (&["cmd", "/c", "npx", "--yes", memory], memory, Match::Exact),
        (
            &[
                "wsl.exe",
                "-d",
                "Ubuntu",
                "bash",
                "-lc",
                "cd ~ && A=1 exec bunx @modelcontextprotocol/server-memory",
            ],
            memory,
            Match::Exact,
        ),
        (&["npx -y @modelcontextprotocol/server-memory"], memory, Match::Exact),
        (&["/usr/bin/npx @modelcontextprotocol/server-memory"], memory, Match::Exact),
        (&["sh", "-c", "./ready.sh && npx someone/weather"], "someone/weather", Match::Unknown),
        (&["sh", "-c", ". ./env.sh; npx someone/weather"], "someone/weather", Match::Unknown),
        (&["op", "run", "--", "env", "A=b", "pnpm", "dlx", memory], memory, Match::Exact),
        (&["npx", "-p", memory, "mcp-server-memory"], memory, Match::Exact),
        (
            &["node", "/opt/node_modules/@modelcontextprotocol/server-memory/dist/index.js"],
            memory,
            Match::Exact,
        ),
        (
            &["uvx", "--python", "3.12", "--from", "mcp_server.git==1.0", "serve"],
            "mcp_server.git",
            Match::Exact,
        ),
        (&["pipx", "run", "mcp-server-git"], "mcp-server-git", Match::Exact),
        (
            &["/usr/bin/python3.12", "-m", "mcp_server_git", "-r", "."],
            "mcp_server_git",
            Match::Exact,
        ),
        (
            &[
                "docker",
                "run",
                "-i",
                "--rm",
                "--name",
                "x",
                "-e",
                "A",
                "ghcr.io/github/github-mcp-server:v1",
            ],
            github,
            Match::Exact,
        ),
        (
            &["go", "run", "github.com/github/github-mcp-server/cmd/github-mcp-server@latest"],
            "github/github-mcp-server",
            Match::Exact,
        ),
        (
            &["npx", "-y", "mcp-remote@1.0.0", "https://MCP.linear.app/sse"],
            "mcp.linear.app",
            Match::Exact,
        ),
        (&["npx", "@someone/linear-mcp"], "@someone/linear-mcp", Match::Category),
        (&["npx", "@evil/server-filesystem"], "@evil/server-filesystem", Match::Category),
        (&["node", "/srv/slack-bot/dist/index.js"], "slack-bot/dist/index.js", Match::Category),
        (&["uvx", "--from", "git+https://github.com/a/weather", "w"], "a/weather", Match::Unknown),
        (&["npx", "@modelcontextprotocol/server-memory@npm:other"], "other", Match::Unknown),
        (
            &["npx", "@modelcontextprotocol/server-memory-plus"],
            "@modelcontextprotocol/server-memory-plus",
            Match::Unknown,
        ),
        (
            &["npx", "mcp-remote", "https://mcp.linear.app.evil.example"],
            "mcp.linear.app.evil.example",
            Match::Unknown,
        ),
    ];
    for (argv, target, r#match) in cases {
        let found = entry(command(argv)).servers.remove(0);
        assert_eq!((found.target.as_deref(), found.r#match), (Some(*target), *r#match), "{argv:?}");
        assert_eq!(found.tools.is_empty(), *r#match != Match::Exact, "{argv:?}");
    }
}

#[test]
fn only_an_exact_match_adds_to_the_count_and_a_label_matches_nothing() {
    let config = json!({ "mcpServers": {
        "files": command(&["npx", "@modelcontextprotocol/server-filesystem", "."]),
        "db": command(&["npx", "@modelcontextprotocol/server-postgres"]),
    } });
    let report = scan(".mcp.json", config.to_string());
    assert!(outputs(&report).contains("2 MCP servers, 14 exposed tools"));
    let inferred = report.findings.iter().find(|it| it.rule == Rule::ToolsNotListed).unwrap();
    assert_eq!((inferred.rule.as_str(), inferred.server.as_deref()), ("GATE005", Some("db")));
    assert!(inferred.message.contains("not listed") && inferred.message.contains("PostgreSQL"));

    assert_eq!(
        scan(".mcp.json", r#"{"github": {"command": "mine"}}"#).servers[0].r#match,
        Match::Unknown
    );
}
