//! A real server on a real store, with one project.

use std::time::Duration;

use gate_app::{Caller, DataDir, Engine};
use gate_git::testing::TestRepo;
use gate_http::{API_PREFIX, ServeOptions, Server, Settings};
use gate_log::{EventQuery, StoredEvent};
use gate_schema::{Actor, Event, Proof, Result};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};
use uuid::Uuid;

pub const REVIEWER: &str = "a-reviewer-token-for-tests";
/// Only a broken test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Gate {
    pub server: Server,
    /// Not the server's: it stands for another process.
    pub other: Engine,
    pub repo: TestRepo,
}

pub fn open(repo: &TestRepo) -> Engine {
    Engine::open(&DataDir::at(repo.beside("data")).unwrap(), |_| {}).unwrap()
}

pub fn start(engine: Engine, host: &str, port: u16, variables: &[(&str, &str)]) -> Result<Server> {
    let variable = |name: &str| {
        let set = variables.iter().chain(&[("GATE_REVIEWER_TOKEN", REVIEWER)]);
        set.filter(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned()).next()
    };
    Server::start(engine, &ServeOptions { host: host.to_owned(), port }, Settings::read(variable)?)
}

pub fn reviewer() -> Caller {
    Caller::new(Actor::Reviewer { name: "ada".to_owned(), proof: Proof::Terminal }, "test")
}

/// A milestone with this many steps.
pub fn graph(steps: usize) -> Value {
    let milestone = json!({ "id": "m", "key": "M", "kind": "milestone", "title": "Ship" });
    let steps = (0..steps).map(|n| {
        let id = format!("s{n}");
        json!({ "id": id, "key": id, "kind": "step", "title": "Step", "parentId": "m" })
    });
    json!({ "nodes": std::iter::once(milestone).chain(steps).collect::<Vec<_>>(), "edges": [] })
}

impl Gate {
    pub fn new() -> Self {
        Self::with(&[])
    }

    pub fn with(variables: &[(&str, &str)]) -> Self {
        let repo = TestRepo::with_files(&[("README.md", "Hello\n")]);
        let server = start(open(&repo), "127.0.0.1", 0, variables).unwrap();
        let gate = Self { server, other: open(&repo), repo };
        let project = json!({ "name": "demo", "repoPath": gate.repo.path() });
        assert_eq!(gate.api("POST", "/projects").json(&project).expect(201)["id"], 1);
        gate
    }

    /// With no credential.
    pub fn request(&self, method: &str, path: &str) -> Draft {
        let url = format!("{}{path}", self.server.url());
        Draft { method: method.to_owned(), url, headers: HeaderMap::new() }
    }

    /// As the reviewer, with a new idempotency key.
    pub fn api(&self, method: &str, path: &str) -> Draft {
        let request = self.request(method, &format!("{API_PREFIX}{path}")).token(REVIEWER);
        request.header("idempotency-key", &Uuid::new_v4().to_string())
    }

    /// The path that revokes it, and its secret.
    pub fn agent_token(&self) -> (String, String) {
        let made = self.api("POST", "/tokens").json(&json!({ "role": "agent" })).expect(201);
        let text = |field: &str| made[field].as_str().unwrap().to_owned();
        (format!("/tokens/{}/revoke", text("id")), text("token"))
    }

    pub fn events(&self) -> Vec<StoredEvent<Event>> {
        let all = EventQuery { chain: None, after: 0, limit: usize::MAX };
        self.other.log().read(|snapshot| snapshot.events(&all)).unwrap()
    }
}

pub struct Draft {
    method: String,
    url: String,
    headers: HeaderMap,
}

impl Draft {
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().unwrap());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.remove(name);
        self
    }

    pub fn token(self, token: &str) -> Self {
        self.header("authorization", &format!("Bearer {token}"))
    }

    pub fn send(self) -> Answer {
        self.body("")
    }

    pub fn json(self, body: &Value) -> Answer {
        self.header("content-type", "application/json").body(&body.to_string())
    }

    pub fn body(self, body: &str) -> Answer {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
        let mut request = Request::builder().method(&*self.method).uri(&self.url);
        *request.headers_mut().unwrap() = self.headers;
        let (parts, mut body) = agent.run(request.body(body).unwrap()).unwrap().into_parts();
        let text = body.read_to_string().unwrap();
        let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
        Answer { status: parts.status.as_u16(), headers: parts.headers, body }
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Answer {
    /// The `data` of a success.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        assert_eq!(self.body["meta"]["apiVersion"], "v1");
        self.body["data"].clone()
    }

    /// The `error` of a failure, which must be in the whole envelope.
    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> Value {
        let error = &self.body["error"];
        assert_eq!((self.status, &error["code"]), (status, &json!(code)), "{}", self.body);
        assert_eq!(self.headers["content-type"], "application/json");
        assert_eq!(error["requestId"], self.headers["x-request-id"].to_str().unwrap());
        for field in ["message", "hint"] {
            assert_ne!(error[field].as_str().unwrap(), "");
        }
        error.clone()
    }
}
