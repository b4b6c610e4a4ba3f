//! Logging a browser in, and what its cookie and its key each allow.

use std::{
    net::TcpStream,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use gate_app::{DataDir, Engine, SystemWorld, World};
use gate_schema::{ErrorCode, Timestamp};
use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, Message};
use uuid::Uuid;

use crate::support::{Draft, Gate, PATIENCE, REVIEWER, reviewer};

const PAGE: &str = "/projects/1/timeline";

struct Browser {
    session: String,
    /// As `NAME=VALUE`.
    cookie: String,
    key: String,
}

impl Browser {
    fn logged_in(gate: &Gate, token: &str) -> Self {
        let link = gate.api("POST", "/sessions/links").token(token).send().expect(201);
        let answer = gate.request("POST", "/login").json(&json!({ "link": link["token"] }));
        let (cookie, terms) =
            answer.headers["set-cookie"].to_str().unwrap().split_once(';').unwrap();
        assert!(terms.contains("HttpOnly") && terms.contains("SameSite=Strict"), "{terms}");
        Self {
            session: text(&link["sessionId"]),
            cookie: cookie.to_owned(),
            key: text(&answer.expect(200)["key"]),
        }
    }

    fn with_cookie(&self, request: Draft) -> Draft {
        request.without("authorization").header("cookie", &format!("other=1; {}", self.cookie))
    }

    fn with_key(&self, request: Draft) -> Draft {
        self.with_cookie(request).header("gate-session-key", &self.key)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

#[test]
fn the_cookie_reads_and_only_with_its_own_key_changes() {
    let gate = Gate::new();
    let [browser, other] = [(); 2].map(|()| Browser::logged_in(&gate, REVIEWER));
    let page = browser.with_cookie(gate.request("GET", PAGE)).send();
    assert_eq!(page.status, 200);
    assert!(!page.body.to_string().contains(&browser.key));

    let (before, stage) = (gate.events(), json!({ "stage": "maintenance" }));
    let change = || gate.api("PATCH", "/projects/1/stage");
    for refused in [
        browser.with_cookie(change()),
        browser.with_cookie(change()).header("gate-session-key", &other.key),
        browser.with_key(change()).without("cookie"),
        browser.with_cookie(gate.request("POST", "/mcp")),
        change().token(&browser.key),
        change().token(browser.cookie.split_once('=').unwrap().1),
    ] {
        refused.json(&stage).refused(401, "UNAUTHENTICATED");
    }
    assert_eq!(gate.events(), before);

    browser.with_key(change()).json(&stage).expect(200);
    let actor = gate.events().pop().unwrap().stamp.actor;
    assert_eq!([actor.id, actor.proof, actor.client], ["reviewer:first", "browser", "web"]);
}

#[test]
fn a_link_works_once_and_no_secret_is_stored() {
    let gate = Gate::new();
    let make = || gate.api("POST", "/sessions/links").header("idempotency-key", "once").send();
    let link = text(&make().expect(201)["token"]);
    assert_eq!(make().expect(201)["token"], Value::Null);
    gate.api("GET", "/projects").token(&link).send().refused(401, "UNAUTHENTICATED");
    let (cookie, key) = gate.other.open_session(&link, None, "test").unwrap();
    gate.request("POST", "/login").json(&json!({ "link": link })).refused(401, "UNAUTHENTICATED");

    let read = |name| std::fs::read(gate.other.data().store().join(name)).unwrap();
    let stored =
        String::from_utf8_lossy(&[read("gate.db"), read("gate.db-wal")].concat()).into_owned();
    assert!(stored.contains("sessionId"), "receipts can be found in these files");
    for secret in [link, cookie, key] {
        assert!(!stored.contains(&secret[secret.len() - 32..]));
    }
}

#[test]
fn logging_out_or_revoking_the_token_ends_a_session_and_its_socket() {
    let gate = Gate::new();
    let token = gate.api("POST", "/tokens").json(&json!({ "role": "reviewer" })).expect(201);
    let [first, second] = [(); 2].map(|()| Browser::logged_in(&gate, &text(&token["token"])));
    let address = gate.server.url().trim_start_matches("http://");
    let request = ClientRequestBuilder::new(
        format!("ws://{address}/ws?projectId=1&after=9").parse().unwrap(),
    );
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut socket =
        tungstenite::client(request.with_header("Cookie", &first.cookie), stream).unwrap().0;
    assert!(socket.read().unwrap().to_text().unwrap().contains("hello"));

    first
        .with_key(gate.api("POST", &format!("/sessions/{}/close", first.session)))
        .send()
        .expect(200);
    first.with_cookie(gate.request("GET", PAGE)).send().refused(401, "UNAUTHENTICATED");
    let closed = std::iter::repeat_with(|| socket.read().unwrap()).take(4).find(Message::is_close);
    assert!(matches!(closed, Some(Message::Close(Some(frame))) if u16::from(frame.code) == 1008));

    assert_eq!(second.with_cookie(gate.request("GET", PAGE)).send().status, 200);
    gate.api("POST", &format!("/tokens/{}/revoke", text(&token["id"]))).send().expect(200);
    second.with_cookie(gate.request("GET", PAGE)).send().refused(401, "UNAUTHENTICATED");
}

struct Clock(AtomicI64);

impl World for Clock {
    fn now(&self) -> Timestamp {
        Timestamp(self.0.load(Ordering::Relaxed))
    }

    fn new_id(&self) -> Uuid {
        SystemWorld.new_id()
    }
}

#[test]
fn links_and_sessions_expire_and_the_oldest_gives_way() {
    let (folder, clock) = (tempfile::tempdir().unwrap(), Arc::new(Clock(AtomicI64::new(0))));
    let data = DataDir::at(folder.path()).unwrap();
    let engine = Engine::open_with(&data, clock.clone(), "gate".into(), |_| {}).unwrap();
    let wait = |minutes: i64| clock.0.fetch_add(minutes * 60_000, Ordering::Relaxed);
    let link = || {
        let keyed = json!({ "idempotencyKey": Uuid::new_v4() });
        text(&engine.call(&reviewer(), "session_link", keyed).unwrap()["token"])
    };
    let open = |link: &str| engine.open_session(link, None, "test").map_err(|error| error.code);

    let (late, timely) = (link(), link());
    wait(9);
    let (cookie, _) = open(&timely).unwrap();
    wait(1);
    assert_eq!(open(&late), Err(ErrorCode::Unauthenticated));
    wait(30 * 24 * 60 - 2);
    engine.authenticate_browser(&cookie, None).unwrap();
    wait(1);
    engine.authenticate_browser(&cookie, None).unwrap_err();

    let oldest = link();
    wait(1);
    let newer: Vec<_> = std::iter::repeat_with(link).take(100).collect();
    assert!(open(&oldest).is_err() && open(&newer[0]).is_ok());

    // A person has acted here, so nobody else can make themselves the first reviewer.
    engine.enrol_first_reviewer(REVIEWER, "test").unwrap();
    engine.authenticate(REVIEWER).unwrap_err();
}

#[test]
fn no_page_is_shown_to_a_stranger_an_agent_or_another_origin() {
    let gate = Gate::new();
    let (browser, agent) = (Browser::logged_in(&gate, REVIEWER), gate.agent_token().1);
    gate.api("POST", "/sessions/links").token(&agent).send().refused(403, "HUMAN_REVIEW_REQUIRED");
    for (_, route) in gate_web::routes() {
        let path = route.path.replace("{projectId}", "1").replace(['{', '}', '*'], "");
        let request = || gate.request("GET", &path);
        let stranger = request().header("accept", "text/html").send();
        assert_eq!(stranger.status, 401, "{path}");
        assert!(
            text(&stranger.body).contains("gate open") && !text(&stranger.body).contains("demo")
        );
        request().token(&agent).send().refused(403, "HUMAN_REVIEW_REQUIRED");
        for (name, value) in [("host", "rebound.test"), ("origin", "http://127.0.0.1:1")] {
            browser.with_cookie(request()).header(name, value).send().refused(403, "FORBIDDEN");
        }
    }
    for (method, path) in
        [("GET", "/ws?projectId=1"), ("POST", "/login"), ("GET", "/assets/app.js")]
    {
        let foreign =
            browser.with_cookie(gate.request(method, path)).header("origin", "http://127.0.0.1:1");
        foreign.send().refused(403, "FORBIDDEN");
    }
}

#[test]
fn an_asset_is_validated_by_its_tag_and_no_path_leaves_their_folder() {
    let gate = Gate::new();
    let first = gate.request("GET", "/assets/lib/api.js").send();
    assert_eq!((first.status, first.headers["cache-control"].to_str().unwrap()), (200, "no-cache"));
    let again = |name| {
        gate.request("GET", name).header("if-none-match", first.headers["etag"].to_str().unwrap())
    };
    assert_eq!(again("/assets/lib/api.js").send().status, 304);
    assert_eq!(again("/assets/app.js").send().status, 200);
    gate.request("GET", "/assets/..%2F..%2F..%2Fe2e%2Fharness.js").send().refused(404, "NOT_FOUND");
}

#[test]
fn a_browser_may_keep_an_asset_only_under_the_address_of_this_edition() {
    let gate = Gate::new();
    let page = gate.request("GET", "/login").send().body;
    let linked =
        page.as_str().unwrap().split('"').find(|word| word.ends_with("/login.js")).unwrap();
    let keeping = |address: &str| {
        let answer = gate.request("GET", address).send();
        assert_eq!(answer.status, 200, "{address}");
        answer.headers["cache-control"].to_str().unwrap().to_owned()
    };
    assert!(keeping(linked).contains("immutable"));
    assert!(keeping(&linked.replace("login.js", "lib/api.js")).contains("immutable"));
    assert_eq!(keeping("/assets/edition-0/login.js"), "no-cache");
}
