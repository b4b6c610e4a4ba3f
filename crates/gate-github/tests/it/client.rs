//! The client, against the fake.

use std::{
    net::TcpListener,
    time::{Duration, SystemTime},
};

use gate_github::{
    Client, GithubError, Limits, Listing, Result, Settings,
    testing::{FakeGithub, ORIGIN, Reply, TOKEN, issue, pull_request},
};
use gate_schema::{
    Timestamp,
    events::{RemoteIssue, RemotePage},
};
use serde_json::json;

type Listed = Result<Listing<RemoteIssue>>;

fn with_issues(count: u64) -> FakeGithub {
    let fake = FakeGithub::start();
    (1..=count).for_each(|number| fake.put(issue(number, "A bug")));
    fake
}

fn list_with(settings: &Settings, origin: &str, limits: Limits, known: &[RemotePage]) -> Listed {
    Client::new(settings, &origin.parse()?, limits)?.list(known)
}

fn list(fake: &FakeGithub, known: &[RemotePage]) -> Listed {
    list_with(&fake.settings(), ORIGIN, Limits::default(), known)
}

/// The failure when the first request gets this reply.
fn refusal(reply: Reply) -> GithubError {
    let fake = with_issues(1);
    fake.interrupt(0, reply);
    let error = list(&fake, &[]).expect_err("a refusal");
    assert_eq!(fake.take_requests().len(), 1, "after {error}");
    error
}

fn numbers(listing: &Listing<RemoteIssue>) -> Vec<u64> {
    listing.fetched.iter().map(|each| each.item.number).collect()
}

#[test]
fn three_pages_are_read_with_the_documented_headers() {
    let fake = with_issues(250);
    fake.put(pull_request(251, "No issue", "topic"));
    let listing = list(&fake, &[]).unwrap();
    assert_eq!(numbers(&listing), Vec::from_iter((1..=250).rev()));
    assert!(!listing.truncated);
    let requests = fake.take_requests();
    assert_eq!(requests.len(), 3);
    for (request, _) in requests {
        assert_eq!(request.method, "GET");
        assert_eq!(request.header("accept"), Some("application/vnd.github+json"));
        assert_eq!(request.header("x-github-api-version"), Some("2022-11-28"));
        assert!(request.header("user-agent").unwrap().starts_with("gate/"));
    }
}

#[test]
fn only_the_page_that_changed_is_sent_again() {
    let fake = with_issues(250);
    let first = list(&fake, &[]).unwrap();
    fake.put(issue(100, "Renamed"));
    let second = list(&fake, &first.pages).unwrap();
    assert_eq!(fake.take_statuses(), [200, 200, 200, 304, 200, 304]);
    assert_eq!(numbers(&second), Vec::from_iter((51..=150).rev()));
    assert_eq!(second.unchanged, Vec::from_iter((151..=250).rev().chain((1..=50).rev())));
}

#[test]
fn a_full_last_page_hides_no_item_that_is_reopened_behind_it() {
    let fake = with_issues(101);
    fake.close(1);
    let first = list(&fake, &[]).unwrap();
    fake.put(issue(1, "Reopened"));
    assert_eq!(numbers(&list(&fake, &first.pages).unwrap()).last(), Some(&1));
}

#[test]
fn a_renamed_repository_is_followed_with_the_token_and_the_condition() {
    let (fake, old) = (with_issues(2), "https://github.com/acme/old-shop");
    let first = list_with(&fake.settings(), old, Limits::default(), &[]).unwrap();
    let second = list_with(&fake.settings(), old, Limits::default(), &first.pages).unwrap();
    assert_eq!((numbers(&first), second.unchanged), (vec![2, 1], vec![2, 1]));
    assert_eq!(fake.take_statuses(), [301, 200, 301, 304]);
}

#[test]
fn no_link_or_redirect_takes_the_token_to_another_origin() {
    let other = with_issues(1);
    let url = format!("{}/repos/acme/shop/issues", other.url());
    for link in [&url[..], url.trim_start_matches("http:"), &url.replace("http://", "@")] {
        let next = Reply::new(200, "[]").with("link", format!("<{link}>; rel=\"next\""));
        for reply in [Reply::redirect(307, link), next] {
            assert!(matches!(refusal(reply), GithubError::ForeignLink(_)), "{link}");
        }
    }
    // An imported log may hold any path.
    let fake = with_issues(1);
    let mut known = list(&fake, &[]).unwrap().pages;
    known[0].next = Some(url);
    assert!(matches!(list(&fake, &known), Err(GithubError::ForeignLink(_))));
    assert!(other.take_requests().is_empty());
}

#[test]
fn refusals_name_their_causes() {
    let fake = with_issues(1);
    let wrong = Settings::new(&fake.url(), "another-token").unwrap();
    let failure = |settings, origin| list_with(settings, origin, Limits::default(), &[]).err();
    let bad = GithubError::Unauthorized { status: 401, message: "Bad credentials".into() };
    assert_eq!(failure(&wrong, ORIGIN), Some(bad));
    let missing = GithubError::NotFound("acme/gone".into());
    assert_eq!(failure(&fake.settings(), "github.com:acme/gone"), Some(missing));

    let forbidden = refusal(Reply::error(403, "Resource not accessible by integration"));
    assert!(matches!(forbidden, GithubError::Unauthorized { status: 403, .. }));
    assert!(matches!(refusal(Reply::new(502, "<html>")), GithubError::Failed { status: 502, .. }));
    assert!(matches!(refusal(Reply::new(304, "")), GithubError::Failed { status: 304, .. }));
    assert!(matches!(refusal(Reply::new(200, "<html>")), GithubError::BadReply(_)));
    let echo = refusal(Reply::error(500, &format!("Choked on {TOKEN}")));
    assert_eq!(echo.to_string(), "GitHub answered 500: Choked on [REDACTED]");
}

#[test]
fn a_rate_limit_ends_the_sync_and_says_until_when() {
    let reset = GithubError::RateLimited { until: Timestamp(1_900_000_000_000) };
    assert_eq!(refusal(Reply::primary_rate_limit(1_900_000_000)), reset);
    let last_request = Reply::new(200, "[]")
        .with("link", "</next>; rel=\"next\"")
        .with("x-ratelimit-remaining", 0)
        .with("x-ratelimit-reset", 1_900_000_000);
    assert_eq!(refusal(last_request), reset);

    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    for (reply, seconds) in [
        (Reply::secondary_rate_limit().with("retry-after", 900), 900),
        (Reply::secondary_rate_limit(), 60),
        (Reply::new(429, ""), 60),
    ] {
        let (before, error, after) = (now(), refusal(reply), now());
        let GithubError::RateLimited { until } = error else { panic!("{error}") };
        assert!((before..=after + 1000).contains(&(until.0 - seconds * 1000)), "{until}");
    }
}

#[test]
fn pages_bytes_time_and_redirects_have_limits() {
    let (fake, usual) = (with_issues(300), Limits::default());
    let within = |limits| list_with(&fake.settings(), ORIGIN, limits, &[]);
    let cut = within(Limits { pages: 2, ..usual }).unwrap();
    assert_eq!((cut.fetched.len(), cut.truncated), (200, true));
    assert!(!within(Limits { pages: 3, ..usual }).unwrap().truncated);
    for limits in [
        Limits { page_bytes: 1000, ..usual },
        Limits { total_bytes: 40_000, ..usual },
        Limits { total_time: Duration::ZERO, ..usual },
    ] {
        assert!(matches!(within(limits), Err(GithubError::PastLimit(_))), "{limits:?}");
    }
    (0..6).for_each(|_| fake.interrupt(0, Reply::redirect(302, "/again")));
    assert_eq!(within(usual).err(), Some(GithubError::PastLimit("5 redirects".into())));
    (0..2).for_each(|_| fake.interrupt(0, Reply::new(200, "[]").with("link", "</a>; rel=next")));
    assert!(matches!(within(usual), Err(GithubError::BadReply(_))));

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = Settings::new(&format!("http://{}", silent.local_addr().unwrap()), TOKEN);
    let hasty = Limits { request_time: Duration::from_millis(50), ..usual };
    let error = list_with(&settings.unwrap(), ORIGIN, hasty, &[]).unwrap_err();
    assert!(error.to_string().ends_with("no answer in 50ms."), "{error}");
}

#[test]
fn null_fields_long_bodies_and_odd_links_are_taken() {
    let fake = FakeGithub::start();
    fake.put(json!({
        "number": 1, "title": "Odd", "user": null, "body": "€".repeat(30_000), "assignees": null,
        "assignee": { "login": "grace" }, "labels": ["a", { "name": "b" }, {}],
        "html_url": "javascript:alert(1)",
    }));
    let found = list(&fake, &[]).unwrap().fetched.remove(0);
    assert_eq!(found.body.unwrap().len(), 65_535);
    assert_eq!((found.item.author, &*found.item.html_url), (None, ""));
    assert_eq!(found.item.labels, ["a", "b"]);
    assert_eq!(found.item.assignees, ["grace"]);
}
