//! Syncing with a GitHub on loopback.

use std::{fs, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use gate_github::testing::{self, FakeGithub, ORIGIN, Reply, issue, pull_request};
use serde_json::{Value, json};

use crate::support::{Ran, TOKEN, World, path_text};

struct Linked {
    world: World,
    fake: FakeGithub,
}

impl Linked {
    /// With issues numbered from 1.
    fn with_issues(count: u64) -> Self {
        let (world, fake) = (World::connected(), FakeGithub::start());
        world.repo.git(["remote", "add", "origin", ORIGIN]);
        (1..=count).for_each(|number| fake.put(issue(number, "A bug")));
        Self { world, fake }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.world.command(args);
        command.env("GATE_GITHUB_TOKEN", testing::TOKEN);
        command.env("GATE_GITHUB_API_URL", self.fake.url());
        command
    }

    fn sync(&self) -> Ran {
        Ran::of(&mut self.command(&["sync"]))
    }

    fn move_origin(&self, url: &str) {
        self.world.repo.git(["remote", "set-url", "origin", url]);
    }

    fn cached(&self) -> Value {
        self.world.json(&["remote", "--limit", "1000"])
    }

    /// The project's export, and after it each of its encoded parts.
    fn stored(&self) -> (usize, String) {
        let path = self.world.repo.beside("export.jsonl");
        self.world.gate(&["export", path_text(&path)]).ok();
        let export = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        let parts = export.split('"').flat_map(|part| BASE64_STANDARD.decode(part));
        let decoded = parts.map(|part| String::from_utf8_lossy(&part).into_owned());
        (export.len(), decoded.chain([export.clone()]).collect())
    }
}

#[test]
fn the_routes_give_every_page_with_the_documented_fields() {
    let linked = Linked::with_issues(250);
    linked.fake.put(pull_request(251, "A mend", "work/mend"));
    let input = r#"{"idempotencyKey": "once"}"#;
    let sync = || Ran::of(&mut linked.command(&["call", "remote_sync", input])).ok().json();
    let synced = sync();
    assert_eq!(sync(), synced);
    assert_eq!(linked.fake.take_statuses(), [200; 4], "a retry asks nothing");

    let server = linked.world.serve();
    let request = |method, path: &str| {
        server.request(Some(TOKEN), method, &format!("/projects/1/remote/{path}"), Value::Null)
    };
    let prs = json!([{
        "number": 251, "title": "A mend", "state": "open", "draft": false, "headRef": "work/mend",
        "fromFork": false, "baseRef": "main", "author": "ada", "body": "About 251.",
        "htmlUrl": "https://github.com/acme/shop/pull/251", "updatedAt": "2025-06-15T15:10:51.000Z",
    }]);
    assert_eq!((&request("GET", "prs").1["data"], &synced["prs"]), (&prs, &prs));
    let newest = json!({
        "number": 250, "title": "A bug", "state": "open", "labels": ["bug"], "assignee": "grace",
        "author": "ada", "htmlUrl": "https://github.com/acme/shop/issues/250",
        "updatedAt": "2025-06-15T15:10:50.000Z",
    });
    let first = request("GET", "issues?limit=200").1;
    assert_eq!((&first["data"][0], &synced["issues"][0]), (&newest, &newest));
    let cursor = first["meta"]["nextCursor"].as_str().unwrap();
    let rest = request("GET", &format!("issues?cursor={cursor}")).1;
    let rest = rest["data"].as_array().unwrap();
    assert_eq!((rest.len(), &rest[0]["number"]), (50, &json!(50)));
    assert_eq!(request("GET", "issues/7").1["data"]["body"], "About 7.");
    assert_eq!(request("GET", "issues/251").0, 404);

    let status = request("GET", "status").1;
    let counts = ["configured", "prCount", "issueCount"].map(|field| &status["data"][field]);
    assert_eq!(json!(counts), json!([false, 1, 250]));
    let (code, refusal) = request("POST", "sync");
    assert_eq!((code, &refusal["error"]["code"]), (503, &json!("REMOTE_NOT_CONFIGURED")));
}

#[test]
fn the_cache_follows_edits_and_closures_down_to_an_empty_list() {
    let linked = Linked::with_issues(2);
    linked.fake.put(pull_request(3, "A mend", "topic"));
    linked.sync().ok().says("github.com/acme/shop: 1 open pull request and 2 open issues");
    let mut edited = issue(1, "Worse than thought");
    edited["updated_at"] = json!("2026-01-01T00:00:00Z");
    linked.fake.put(edited);
    linked.fake.close(3);
    linked.sync().ok().says("1 new or changed, 1 gone");
    let cached = linked.cached();
    assert_eq!(cached["prs"], json!([]));
    assert_eq!(cached["issues"][0]["title"], "Worse than thought");
    assert_eq!(cached["issues"].as_array().unwrap().len(), 2);

    linked.fake.close(1);
    linked.fake.close(2);
    linked.sync().ok().says("0 open pull requests and 0 open issues");
    assert_eq!(linked.cached()["issues"], json!([]));
    linked.world.gate(&["verify"]).ok();
}

#[test]
fn an_unchanged_sync_stores_only_its_receipts() {
    let linked = Linked::with_issues(250);
    linked.sync().ok();
    let (cached, (before, _)) = (linked.cached(), linked.stored());
    linked.fake.take_requests();
    linked.sync().ok().says("Nothing has changed");
    assert_eq!(linked.fake.take_statuses(), [304; 4]);
    assert_eq!(linked.cached(), cached);
    let added = linked.stored().0 - before;
    assert!(added < 2500, "{added} bytes");
}

#[test]
fn a_sync_that_fails_on_its_last_page_keeps_the_whole_cache() {
    let linked = Linked::with_issues(250);
    linked.sync().ok();
    let cached = linked.cached();
    linked.fake.put(pull_request(251, "A mend", "topic"));
    for (reply, code, words) in [
        (Reply::error(401, "Bad credentials"), "REMOTE_UNAUTHORIZED", "Bad credentials"),
        (Reply::error(404, "Not Found"), "REMOTE_NOT_FOUND", "acme/shop"),
        (Reply::primary_rate_limit(1_900_000_000), "REMOTE_ERROR", "until 2030-03-17T17:46:40"),
        (Reply::secondary_rate_limit().with("retry-after", 30), "REMOTE_ERROR", "rate limit"),
        (Reply::error(500, "Server Error"), "REMOTE_ERROR", "500"),
    ] {
        linked.fake.interrupt(3, reply);
        linked.sync().refused(code).says(words);
        assert_eq!(linked.cached(), cached, "after {code}");
    }
}

#[test]
fn an_origin_that_names_no_repository_is_refused_before_any_request() {
    let linked = Linked::with_issues(1);
    linked.move_origin("/srv/git/shop.git");
    linked.sync().refused("REMOTE_UNKNOWN");
    linked.world.repo.git(["remote", "remove", "origin"]);
    linked.sync().refused("REMOTE_UNKNOWN").says("git remote add origin");
    assert!(linked.fake.take_requests().is_empty());
}

#[test]
fn no_token_password_or_pasted_secret_is_stored() {
    let linked = Linked::with_issues(0);
    linked.move_origin("https://ada:hunter2hunter2@github.com/acme/old-shop.git");
    let pasted = format!("ghp_{}", "a1B2c3".repeat(6));
    let mut leaky = pull_request(1, &format!("Stop using {}", testing::TOKEN), "topic");
    leaky["body"] = json!(format!("It printed {pasted} twice."));
    linked.fake.put(leaky);
    linked.sync().ok();
    let (_, stored) = linked.stored();
    assert!(stored.contains("It printed [REDACTED] twice."));
    assert!(stored.contains("Stop using [REDACTED]"));
    for secret in [testing::TOKEN, &pasted, "hunter2"] {
        assert!(!stored.contains(secret), "{secret}");
    }
}

#[test]
fn terminal_escapes_stay_plain_text() {
    let (linked, loud) = (Linked::with_issues(0), "Red\x1b[31m\x1b]0;title\x07\r\u{202e} alert");
    let mut item = issue(1, loud);
    (item["body"], item["labels"]) = (json!(loud), json!([loud]));
    linked.fake.put(item);
    linked.fake.put(pull_request(2, loud, loud));
    linked.sync().ok();
    linked.fake.interrupt(0, Reply::error(500, loud));
    for args in [&["remote"][..], &["remote", "1"], &["sync"]] {
        // Without forced colour, a pipe would strip the escapes whatever Gate did.
        let ran = Ran::of(linked.command(args).env("CLICOLOR_FORCE", "1")).says("Red alert");
        let said = ran.stdout + &ran.stderr;
        assert!(!said.contains(['\x07', '\r', '\u{202e}']), "{said:?}");
    }
}

#[test]
fn a_run_shows_its_pull_request_and_a_remote_issue_is_copied_once_and_planned() {
    let linked = Linked::with_issues(0);
    let world = &linked.world;
    world
        .call("timeline_replace_draft", json!({ "graph": crate::support::graph(&["A"], &[]) }))
        .ok();
    let run = world.json(&["run", "A"]);
    let mut remote = issue(7, "Totals are off");
    (remote["body"], remote["labels"]) =
        (json!("By a cent.\r\nAlways."), json!([{ "name": "Enhancement" }]));
    linked.fake.put(remote);
    linked.fake.put(pull_request(8, "A mend", run["branch"].as_str().unwrap()));
    world.anonymous(&["issue", "import", "7"]).refused("NOT_FOUND").says("gate sync");
    linked.sync().ok();
    world.anonymous(&["logs", "A"]).ok().says("pull request #8");

    let copy = world.json(&["issue", "import", "7"]);
    assert_eq!((&copy["id"], &copy["kind"]), (&json!(1), &json!("feature")));
    assert_eq!(world.json(&["issue", "import", "#7"]), copy);
    assert_eq!(
        world.json(&["issue", "plan", "1"])["goal"],
        "Totals are off\n\nBy a cent.\nAlways."
    );
}
