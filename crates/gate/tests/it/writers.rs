//! Several processes writing to one store.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
    sync::Barrier,
    thread,
};

use serde_json::{Value, json};

use crate::{
    audit::logged,
    support::{World, wait_until},
};

const WRITERS: usize = 8;
const WRITES_EACH: usize = 25;

/// A `gate mcp` process, killed with SIGKILL when dropped.
struct Writer {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Writer {
    fn start(world: &World) -> Self {
        let mut process =
            world.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut writer = Self { replies: BufReader::new(process.stdout.take().unwrap()), process };
        let client = json!({ "name": "writer", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        writer.send(json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello }));
        writer.result();
        writer.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        writer
    }

    fn send(&mut self, message: Value) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn result(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    /// The evidence has its key as its command, so that the log shows which write it was.
    fn ask(&mut self, key: &str) {
        let arguments = json!({
            "projectId": 1, "idempotencyKey": key, "command": key,
            "gateId": "A-test", "kind": "test", "headSha": "0123abc",
            "output": format!("output of {key}"),
        });
        let params = json!({ "name": "gate_submit_evidence", "arguments": arguments });
        self.send(json!({ "jsonrpc": "2.0", "id": key, "method": "tools/call", "params": params }));
    }

    /// Gives the id of the evidence.
    fn submit(&mut self, key: &str) -> Value {
        self.ask(key);
        let mut result = self.result();
        assert!(
            result["isError"] != true && result["structuredContent"]["id"].is_string(),
            "{result}"
        );
        result["structuredContent"]["id"].take()
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn stored_evidence(world: &World) -> Vec<(String, Value)> {
    let events = logged(world, &["--type", "gate.evidence"]);
    let entry =
        |payload: &Value| (payload["command"].as_str().unwrap().to_owned(), payload["id"].clone());
    events.iter().map(|event| entry(&event["payload"])).collect()
}

#[test]
fn eight_writers_with_one_killed_lose_nothing_and_apply_nothing_twice() {
    let world = &World::planned(&["A"], &[]);
    let writers: Vec<_> = (0..WRITERS).map(|_| Writer::start(world)).collect();
    let together = &Barrier::new(WRITERS);
    let work = |number: usize, mut writer: Writer| {
        together.wait();
        let shared = ("shared".to_owned(), writer.submit("shared"));
        let own = (0..WRITES_EACH).map(|turn| {
            let key = format!("writer-{number}-{turn}");
            if number == 0 && turn % 4 == 1 {
                // It dies with its reply unread: at once, or when the write is known to be stored.
                writer.ask(&key);
                if turn % 8 == 1 {
                    wait_until("it is stored", || {
                        stored_evidence(world).into_iter().find(|each| each.0 == key)
                    });
                }
                writer.process.kill().unwrap();
                writer = Writer::start(world);
            }
            let id = writer.submit(&key);
            (key, id)
        });
        own.chain([shared]).collect::<Vec<_>>()
    };
    let acknowledged: Vec<_> = thread::scope(|scope| {
        let spawn = |(number, writer)| scope.spawn(move || work(number, writer));
        let threads: Vec<_> = writers.into_iter().enumerate().map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });

    let stored = stored_evidence(world);
    assert_eq!(stored.len(), WRITERS * WRITES_EACH + 1);
    let stored: BTreeMap<_, _> = stored.into_iter().collect();
    for (key, id) in &acknowledged {
        assert_eq!(stored.get(key), Some(id), "{key}");
    }
    world.gate(&["replay"]).ok();
}
