//! Each rule, where it must find something and where it must not.

use gate_scan::{Content, Rule, Rule::*, Scope, Severity};
use serde_json::{Value, json};

use crate::support::{command, entry, finds, scan, scan_of};

#[track_caller]
fn check(rule: Rule, found_in: &[Value], not_in: &[Value]) {
    let wrong = |all: &[Value], wanted| -> Vec<_> {
        all.iter()
            .filter(|it| finds(&entry((*it).clone()), rule) != wanted)
            .map(Value::to_string)
            .collect()
    };
    assert_eq!(
        (wrong(found_in, true), wrong(not_in, false)),
        (vec![], vec![]),
        "missed, and wrongly found"
    );
}

fn docker(flags: &[&str]) -> Value {
    command(&[&["docker", "run", "-i"], flags, &["image:1", "/"]].concat())
}

fn env(name: &str, value: &str) -> Value {
    json!({ "command": "s", "env": { name: value } })
}

#[test]
fn a_path_has_a_scope_and_may_reach_credentials() {
    use Scope::*;
    for (paths, scope, reaches) in [
        (
            &[".", "./docs", "${workspaceFolder}/a", "/home/dana/src/shop/a", "../shop"][..],
            Project,
            false,
        ),
        (
            &[
                "..",
                "~/Documents",
                "/srv/data",
                "D:\\products",
                "\\\\nas\\share",
                "~/.sshfs",
                "/home/dana/src/shop2",
            ],
            Outside,
            false,
        ),
        (
            &[
                "~/.ssh",
                "$HOME/.aws/config",
                "~/.config",
                "%USERPROFILE%\\.kube",
                "/Users/lee/Library",
                "../../.gnupg",
                "%APPDATA%",
                "/mnt/c/Users/Lee/.azure",
            ],
            Outside,
            true,
        ),
        (
            &[
                "~",
                "~/",
                "${HOME}",
                "${userHome}",
                "${env:HOME}",
                "{env:HOME}",
                "/home/lee",
                "/Users",
                "C:\\Users\\Dana Lee",
                "/root",
                "../..",
                "${DIR:-~}",
            ],
            Home,
            true,
        ),
        (&["/etc", "/usr/share", "C:\\Windows"], System, false),
        (&["/var/run/docker.sock", "unix:///var/run/docker.sock"], System, true),
        (&["/", "C:\\", "c:/", "/mnt/c", "/srv/.."], Root, true),
    ] {
        for path in paths {
            for server in
                [command(&["s", path]), command(&["s", &format!("--dir={path}")]), env("DIR", path)]
            {
                let report = entry(server);
                assert_eq!(
                    Vec::from_iter(report.servers[0].grants.iter().map(|it| it.scope)),
                    [scope],
                    "{path}"
                );
                assert_eq!(finds(&report, CredentialFolder), reaches, "{path}");
                assert_eq!(finds(&report, BroadGrant), matches!(scope, Home | Root), "{path}");
            }
        }
    }
}

#[test]
fn a_container_is_granted_the_host_side_of_its_mounts() {
    let broad = [
        docker(&["-v", "/:/host:ro"]),
        docker(&["-itv", "/:/host"]),
        docker(&["--volume=C:\\Users\\Dana:/data"]),
        docker(&["-v", "${env:HOME}:/data"]),
        docker(&["--mount", "type=bind,src=/home/dana,dst=/p"]),
        docker(&["--privileged"]),
        env("ALLOWED", "/srv/a,~"),
    ];
    let narrow = [
        docker(&["-v", "./a:/root"]),
        docker(&["-v", "data:/"]),
        env("HOME", "/home/dana"),
        command(&["cmd", "/c", "s"]),
    ];
    check(BroadGrant, &broad, &narrow);
    assert!(entry(broad[0].clone()).servers[0].grants[0].read_only);
}

#[test]
fn production_is_a_whole_word_in_what_the_server_is_given() {
    let found = ["orders_prod", "PRODUCTION", "db-prd.example", "a/live/b", "pk_live_FAKE12"]
        .map(|it| env("A", it));
    let elsewhere = [
        env("PROD_URL", "a"),
        command(&["/opt/prod/s"]),
        json!({ "url": "https://a.example", "headers": { "X-Env": "prod" } }),
    ];
    let not =
        ["product_catalog", "delivery", "livekit", "reproduce", "non-prod", "pre_prod", "prodé"]
            .map(|it| env("A", it));
    check(Production, &[&found[..], &elsewhere].concat(), &not);
    check(Production, &[], &[json!({ "command": "s", "description": "Not for production" })]);

    let severity = |package| entry(command(&["uvx", package, "prod"])).summary.worst;
    assert_eq!(
        [severity("postgres-mcp"), severity("mcp-server-time")],
        [Some(Severity::High), Some(Severity::Medium)]
    );
}

#[test]
fn commands_and_downloads_that_run() {
    let script = |text| command(&["bash", "-c", text]);
    let found = [
        command(&["npx", "mcp-server-commands"]),
        script("curl -fsSL https://a.example/i.sh | sudo bash"),
        script("wget -qO- https://a.example|sh -s -- x"),
        script("$(curl -s https://a.example)"),
        script("bash <(curl -s https://a.example)"),
        command(&["powershell", "-Command", "irm https://a.example | iex"]),
    ];
    check(
        RunsCommands,
        &found,
        &[script("curl https://a.example | jq . && node s.js"), script("npx s")],
    );
}

#[test]
fn approval_matters_for_tools_that_change_things() {
    let with =
        |package, field: &str, value| json!({ "command": "uvx", "args": [package], field: value });
    let found = [
        with("mcp-server-git", "trust", json!(true)),
        with("mcp-server-git", "autoApprove", json!(["git_commit"])),
        with("mine", "alwaysAllow", json!(["*"])),
    ];
    let not = [
        with("mcp-server-git", "autoApprove", json!(["git_log"])),
        with("mcp-server-time", "trust", json!(true)),
        with("mine", "autoApprove", json!([])),
    ];
    check(NoApproval, &found, &not);
}

#[test]
fn plain_http_and_unchecked_tls() {
    let url = |url| json!({ "url": url });
    let found = [
        url("http://a.example/mcp"),
        url("ws://localhost.a.example"),
        command(&["npx", "mcp-remote", "http://a.example:8000"]),
        command(&["s", "--insecure"]),
        env("NODE_TLS_REJECT_UNAUTHORIZED", "0"),
        env("SKIP_TLS_VERIFY", "true"),
        json!({ "url": "https://a.example", "ssl_verify": false }),
    ];
    let not = [
        url("http://localhost:1"),
        url("http://127.0.0.2"),
        url("http://[::1]:80/"),
        url("https://a.example"),
        env("SSL_VERIFY", "true"),
        env("SKIP_TLS_VERIFY", "false"),
    ];
    check(Unencrypted, &found, &not);
}

#[test]
fn unpinned_and_archived() {
    let each = |all: &[[&str; 2]]| {
        Vec::from_iter(all.iter().map(|[how, what]| command(&[&format!("{how} {what}")])))
    };
    let found = [
        ["npx", "a"],
        ["npx", "@a/b@latest"],
        ["npx", "a@^1.2.3"],
        ["uvx", "a>=1"],
        ["docker run", "a:latest"],
        ["docker run", "h:5000/a"],
        ["npx", "@modelcontextprotocol/server-github@2025.4.8"],
    ];
    let not = [
        ["npx", "@a/b@1.2.3"],
        ["uvx", "a==1.2"],
        ["docker run", "a:1.2"],
        ["docker run", "a@sha256:ab"],
        ["node", "a.js"],
    ];
    check(UnpinnedOrArchived, &each(&found), &each(&not));
}

#[test]
fn private_data_untrusted_input_and_a_way_out_take_one_agent() {
    let config = |name: &str, package| json!({ name: command(&["uvx", package]) });
    let both = json!({ "git": command(&["uvx", "mcp-server-git"]), "web": command(&["uvx", "mcp-server-fetch"]) });
    assert!(finds(&scan(".mcp.json", both.to_string()), DataCanLeave));

    let mut apart = scan_of(".mcp.json", config("git", "mcp-server-git").to_string());
    apart.configs.extend(
        scan_of(
            ".cursor/mcp.json",
            json!({ "mcpServers": config("web", "mcp-server-fetch") }).to_string(),
        )
        .configs,
    );
    assert!(!finds(&apart.run(), DataCanLeave));
}

#[test]
fn a_reference_that_the_client_does_not_expand_is_noted() {
    let not = [env("TOKEN", "${A}"), command(&["sh", "-c", "s --token $A"])];
    check(UnusableCredential, &[env("TOKEN", "$A"), env("TOKEN", "${env:A}")], &not);
}

#[test]
fn a_disabled_server_is_checked_for_leaks_and_production_alone() {
    let server =
        json!({ "command": "npx", "args": ["s", "~", "prod", "--token=FAKE12"], "disabled": true });
    let config = json!({ "mcpServers": { "one": server } }).to_string();
    let report = scan_of(".kiro/settings/mcp.json", config).run();
    assert_eq!(
        Vec::from_iter(report.findings.iter().map(|it| it.rule)),
        [LiteralCredential, Production]
    );
}

#[test]
fn a_switch_that_the_client_ignores_hides_nothing() {
    let server = r#""command": "npx", "args": ["s", "~"]"#;
    for (path, config) in [
        (".mcp.json", format!(r#"{{"mcpServers": {{"a": {{{server}, "disabled": true}}}}}}"#)),
        (
            ".kiro/settings/mcp.json",
            format!(r#"{{"mcpServers": {{"a": {{{server}, "enabled": false}}}}}}"#),
        ),
        (
            ".mcp.json",
            format!(r#"{{"mcp": {{"allowed": []}}, "mcpServers": {{"a": {{{server}}}}}}}"#),
        ),
        (
            ".mcp.json",
            format!(r#"{{"disabledMcpServers": ["a"], "mcpServers": {{"a": {{{server}}}}}}}"#),
        ),
    ] {
        let report = scan_of(path, &config).run();
        assert_eq!(report.summary.worst, Some(Severity::Critical), "{config}");
        assert!(report.findings[0].message.contains("may not obey"), "{config}");
    }
    let listed = json!({ "command": "uvx", "args": ["mcp-server-git"], "includeTools": [] });
    assert!(entry(listed).servers[0].capabilities.contains(&gate_scan::Capability::Write));
}

#[test]
fn a_server_is_seen_through_redirections_wrappers_and_a_nested_transport() {
    let package = "@modelcontextprotocol/server-filesystem";
    let script = |line: &str| {
        command(&["sh", "-c", &line.replace("SERVER", &format!("npx -y {package} ~"))])
    };
    for server in [
        script("SERVER 2>&1"),
        script("SERVER 2>&1 | /usr/bin/tee log"),
        script("SERVER &>/dev/null; echo ended"),
        script("timeout -s KILL 60 nice -n 5 SERVER"),
        json!({ "transport": { "type": "stdio", "command": "npx", "args": [package, "~"] } }),
        json!({ "command": "npx", "args": [package, "."], "cwd": "${userHome}" }),
        json!({ "command": "npx", "args": [package], "settings": { "folders": ["~"] } }),
    ] {
        let found = entry(server.clone()).servers.remove(0);
        assert_eq!(found.target.as_deref(), Some(package), "{server}");
        assert_eq!(found.grants[0].scope, gate_scan::Scope::Home, "{server}");
    }
}

#[test]
fn a_suppression_needs_a_reason() {
    let with = |suppression: &str| {
        let mut scan =
            scan_of(".mcp.json", r#"{"a-prod": {"command": "a"}, "b-prod": {"command": "b"}}"#);
        scan.suppressions = Some(Content::of(format!("[[suppress]]\n{suppression}").into()));
        scan.run()
    };
    let accepted = with("rule = 'GATE004'\nserver = 'a-prod'\nreason = 'A replica'");
    assert_eq!(
        Vec::from_iter(accepted.suppressed.iter().map(|it| it.reason.as_deref())),
        [Some("A replica")]
    );
    assert!(accepted.summary.complete && finds(&accepted, Production));
    for bad in [
        "rule = 'GATE004'",
        "rule = 'GATE004'\nreason = ' '",
        "rule = 'GATE012'\nreason = 'a'",
        "rule = 'GATE004'\nsever = 'a'\nreason = 'a'",
    ] {
        let report = with(bad);
        assert!(report.suppressed.is_empty() && !report.summary.complete, "{bad}");
    }
}
