//! The web workstation, without a browser.

mod timeline;

use std::{fs, os::unix::fs::PermissionsExt};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Ran, Server, TOKEN, World, graph, path_text, wait_until};

const MARKUP: &str = r#""'><script>alert(1)</script><img src=x onerror=alert(1)>"#;

fn client() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent()
}

/// As a script reads it, with a token.
fn page(server: &Server, path: &str) -> String {
    let request = client().get(format!("{}{path}", server.url)).header("Accept", "text/html");
    let mut answer = request.header("Authorization", format!("Bearer {TOKEN}")).call().unwrap();
    let policy = answer.headers()["content-security-policy"].to_str().unwrap();
    assert!(policy.contains("script-src 'self';") && !policy.contains("unsafe"), "{policy}");
    let html = answer.body_mut().read_to_string().unwrap();
    assert_eq!(answer.status(), 200, "{path}: {html}");
    html
}

/// The status with which the server answers a link's secret.
fn use_link(link: &str) -> u16 {
    let (address, secret) = link.split_once('#').unwrap();
    client().post(address).send(json!({ "link": secret }).to_string()).unwrap().status().as_u16()
}

/// Stops a server that `gate open` started.
struct Started(Pid);

impl Drop for Started {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = kill_process(self.0, Signal::TERM);
    }
}

#[test]
fn open_needs_a_reviewer_and_starts_a_server_only_if_none_runs() {
    let world = World::connected();
    world.anonymous(&["open", "--port", "0"]).refused("UNAUTHENTICATED");

    let first = world.json(&["open", "--port", "0"]);
    let _server = Started(Pid::from_raw(first["serverPid"].as_i64().unwrap() as i32).unwrap());
    let second = world.json(&["open"]);
    assert_eq!(second["serverPid"], Value::Null);
    let [first, second] = [first, second].map(|opened| opened["url"].as_str().unwrap().to_owned());
    assert!(
        first.starts_with("http://localhost:")
            && first.contains("/login?next=/projects/1/timeline#")
    );
    assert_eq!(first.split('#').next(), second.split('#').next());
    assert_eq!([use_link(&first), use_link(&first), use_link(&second)], [200, 401, 200]);
}

#[test]
fn open_says_when_its_port_is_taken() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    World::new().gate(&["open", "--port", &port]).refused("already in use");
}

#[test]
fn the_browser_is_given_a_private_file_and_never_the_secret() {
    let world = World::new();
    let _server = world.serve();
    let told = world.repo.beside("told");
    let browser =
        format!(r#"sh -c 'echo "$1" "$GATE_REVIEWER_TOKEN" > "$0"' '{}'"#, path_text(&told));
    let mut open = world.command(&["open"]);
    let ran = Ran::of(open.env("GATE_REVIEWER_TOKEN", TOKEN).env("BROWSER", browser)).ok();
    let file = wait_until("the browser runs", || {
        fs::read_to_string(&told).ok().filter(|it| it.ends_with('\n'))
    });
    let link = ran.stdout.lines().last().unwrap();
    assert!(fs::read_to_string(file.trim()).unwrap().contains(link));
    assert_eq!(fs::metadata(file.trim()).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(use_link(link), 200);
}

#[test]
fn a_milestone_too_tangled_to_draw_opens_as_a_list() {
    let keys: Vec<_> = (0..30).map(|number| format!("S{number}")).collect();
    let keys: Vec<_> = keys.iter().map(String::as_str).collect();
    let mut edges: Vec<_> = keys.windows(2).map(|pair| (pair[0], pair[1])).collect();
    let world = World::planned(&keys, &edges);
    let server = world.serve();
    assert_eq!(page(&server, "/projects/1/timeline").matches("<foreignObject").count(), 30);

    edges.extend(keys[2..].iter().map(|key| (keys[0], *key)));
    let replaced = server.request(Some(TOKEN), "PUT", "/projects/1/timeline", graph(&keys, &edges));
    assert_eq!(replaced.0, 200);
    let html = page(&server, "/projects/1/timeline");
    assert!(html.contains("Folded 1 milestone with 30 steps") && !html.contains("<foreignObject"));
    assert!(html.contains("timeline?milestone=M&amp;view=list"));
}

#[test]
fn markup_from_people_and_agents_stays_text() {
    let world = World::connected();
    let server = world.serve();
    let change = |method, path: &str, body| {
        let (status, reply) =
            server.request(Some(TOKEN), method, &format!("/projects/1{path}"), body);
        assert!(status < 300, "{reply}");
        reply["data"].clone()
    };
    let links = "[a](javascript:alert(1)) ![b](http://127.0.0.1:1/b.png) <javascript:alert(1)>";
    let mut plan = graph(&["A", MARKUP], &[("A", MARKUP)]);
    for node in plan["nodes"].as_array_mut().unwrap() {
        node["title"] = MARKUP.into();
        node["description"] = format!("{MARKUP}\n\n<div onclick=alert(1)>\n\n{links}").into();
    }
    plan["gates"][0]["title"] = MARKUP.into();
    world.drafts(&plan);
    world.agent(&format!("cat <<'END'\n\u{1b}[31m{MARKUP}\nEND\n"));
    change(
        "PATCH",
        "/policy",
        json!({ "checks": { MARKUP: { "command": MARKUP } }, "setup": format!("# {MARKUP}") }),
    );
    let draft = change("POST", "/timeline/drafts", json!({ "goal": MARKUP }))["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let mut pages = vec![page(&server, &format!("/projects/1/drafts/{draft}"))];
    change("POST", &format!("/timeline/drafts/{draft}/accept"), json!({}));
    let run = change("POST", "/runs", json!({ "nodeId": "A" }))["id"].as_str().unwrap().to_owned();
    world.wait_for_run(&run);

    let run = format!("runs/{run}");
    let paths = [
        "timeline?node=A",
        "timeline?view=list&q=%22%3E%3Cscript%3Ealert&node=M",
        "drafts",
        "runs",
        &run,
        "settings?tab=checks",
    ];
    pages.extend(paths.map(|path| page(&server, &format!("/projects/1/{path}"))));
    for html in pages {
        assert!(html.contains("&lt;script&gt;alert(1)"), "{html}");
        for live in ["<script>", "<img", "<div onclick", "=\"javascript:", " style=", "\u{1b}"] {
            assert!(!html.contains(live), "{live} in {html}");
        }
    }
}
