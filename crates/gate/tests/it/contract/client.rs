//! Makes the calls of the surface, through `gate mcp` or `gate serve`.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use gate_git::testing::TestRepo;
use gate_github::testing::{self, FakeGithub};
use serde_json::{Value, json};

use super::{Call, assert_shape};
use crate::support::{Server, TOKEN, World};

#[derive(Clone, Copy, PartialEq)]
pub enum Front {
    /// HTTP makes the calls that are no tool.
    Mcp,
    Http,
}

pub struct Client {
    front: Front,
    mcp: (Child, BufReader<ChildStdout>),
    pub server: Server,
    pub github: FakeGithub,
    pub world: World,
    /// The last input with which each call succeeded.
    pub inputs: BTreeMap<&'static str, Value>,
    messages: u64,
}

impl Client {
    pub fn start(front: Front) -> Self {
        let world = World::around(TestRepo::with_files(&[
            ("cart.js", "export function total(prices) {\n  return prices.length;\n}\n"),
            (
                "till.js",
                "import { total } from './cart.js';\nexport const ring = () => total([]);\n",
            ),
        ]));
        world.connect();
        world.repo.git(["remote", "add", "origin", testing::ORIGIN]);
        let github = FakeGithub::start();
        let server = world.serve_with(&[
            ("GATE_GITHUB_TOKEN", testing::TOKEN),
            ("GATE_GITHUB_API_URL", &github.url()),
        ]);
        let mut process =
            world.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut client = Self {
            front,
            mcp: (process, replies),
            server,
            github,
            world,
            inputs: BTreeMap::new(),
            messages: 0,
        };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "contract", "version": "1" } });
        assert_eq!(client.exchange("initialize", hello)["serverInfo"]["name"], "gate-mcp");
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    /// It must succeed, and its reply must have its shape. A list comes bare.
    #[track_caller]
    pub fn call(&mut self, name: &str, input: Value) -> Value {
        let call = Call::named(name);
        let reply = self
            .attempt(name, input.clone())
            .unwrap_or_else(|error| panic!("{name} {input}: {error}"));
        assert_shape(&reply, call.shape, name);
        self.inputs.insert(call.name, input);
        reply
    }

    /// It must be refused with this code, and over HTTP this status.
    #[track_caller]
    pub fn refused(&mut self, name: &str, input: Value, status: u16, code: &str) {
        let error = self.attempt(name, input.clone()).expect_err(name);
        assert_eq!(error["code"], code, "{name} {input}: {error}");
        assert!(error["hint"].as_str().is_some_and(|hint| !hint.is_empty()), "{error}");
        assert!(self.is_mcp(&Call::named(name)) || error["status"] == status, "{name}: {error}");
    }

    pub fn attempt(&mut self, name: &str, input: Value) -> Result<Value, Value> {
        let call = Call::named(name);
        if self.is_mcp(&call) { self.by_tool(&call, input) } else { self.by_route(&call, input) }
    }

    pub fn sends_in_url(&self, call: &Call, field: &str) -> bool {
        !self.is_mcp(call) && (call.method == "GET" || call.path.contains(&format!("{{{field}}}")))
    }

    fn is_mcp(&self, call: &Call) -> bool {
        call.is_tool && self.front == Front::Mcp
    }

    fn by_tool(&mut self, call: &Call, mut input: Value) -> Result<Value, Value> {
        let fields = input.as_object_mut().unwrap();
        if call.path.starts_with('P') {
            fields.entry("projectId").or_insert(json!(1));
        }
        if call.method != "GET" {
            fields.entry("idempotencyKey").or_insert(json!(format!("key-{}", self.messages)));
        }
        let mut result =
            self.exchange("tools/call", json!({ "name": call.name, "arguments": input }));
        let (text, mut value) =
            (result["content"][0]["text"].take(), result["structuredContent"].take());
        let text = text.as_str().unwrap();
        if result["isError"] == true {
            assert!(
                text.starts_with(&format!("{}: ", value["error"]["code"].as_str().unwrap())),
                "{text}"
            );
            return Err(value["error"].take());
        }
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), value);
        Ok(call.list.map_or_else(|| value.clone(), |list| value[list].clone()))
    }

    fn by_route(&self, call: &Call, input: Value) -> Result<Value, Value> {
        let Value::Object(mut fields) = input else { panic!("{input}") };
        let project = fields.remove("projectId").unwrap_or(json!(1));
        let mut path = call
            .path
            .strip_prefix('P')
            .map_or(call.path.to_owned(), |rest| format!("/projects/{project}{rest}"));
        fields.retain(|field, value| {
            let before = path.clone();
            path = path.replace(&format!("{{{field}}}"), &encoded(value));
            path == before
        });
        let body = if call.method == "GET" {
            let name = |field: &str| {
                call.renames.split('&').find_map(|pair| pair.strip_prefix(field)?.strip_prefix('='))
            };
            let pairs = fields.iter().map(|(field, value)| {
                format!("{}={}&", name(field).unwrap_or(field), encoded(value))
            });
            path += &format!("?{}", pairs.collect::<String>());
            Value::Null
        } else {
            fields.remove("graph").unwrap_or(fields.into())
        };
        let (status, mut reply) = self.server.request(Some(TOKEN), call.method, &path, body);
        if let Some(error) = reply.get_mut("error") {
            assert!(error["requestId"].is_string(), "{error}");
            error["status"] = status.into();
            return Err(error.take());
        }
        assert_eq!(
            (status, &reply["meta"]["apiVersion"]),
            (call.status, &json!("v1")),
            "{}",
            call.name
        );
        assert_eq!(reply["data"].is_array(), call.list.is_some(), "{}", call.name);
        Ok(reply["data"].take())
    }

    fn exchange(&mut self, method: &str, params: Value) -> Value {
        self.messages += 1;
        self.send(
            &json!({ "jsonrpc": "2.0", "id": self.messages, "method": method, "params": params }),
        );
        let mut line = String::new();
        self.mcp.1.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap().get_mut("result").expect(&line).take()
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.mcp.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.mcp.0.kill();
        let _ = self.mcp.0.wait();
    }
}

fn encoded(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.bytes()
        .map(|byte| {
            if byte.is_ascii_alphanumeric() {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}
