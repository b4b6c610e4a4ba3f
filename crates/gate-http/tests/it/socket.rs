//! The WebSocket.

use std::{net::TcpStream, time::Instant};

use gate_log::Blob;
use gate_schema::{
    EntryKind, Event, NodeId, ProjectId, RunId, RunReason, Stream, TranscriptEntry,
    events::{CommandAnswered, RunOutput, RunStarted},
};
use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, Message, WebSocket};
use uuid::Uuid;

use crate::support::{Gate, PATIENCE, REVIEWER, graph, reviewer};

struct Socket(WebSocket<TcpStream>);

impl Socket {
    fn connect(gate: &Gate, token: &str, query: &str) -> Self {
        let address = gate.server.url().trim_start_matches("http://");
        let request =
            ClientRequestBuilder::new(format!("ws://{address}/ws?{query}").parse().unwrap())
                .with_header("Authorization", format!("Bearer {token}"));
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(tungstenite::client(request, stream).unwrap().0)
    }

    /// The next message that is no heartbeat. A close is given as JSON too.
    fn next(&mut self) -> Value {
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            let message = match self.0.read().unwrap() {
                Message::Close(Some(frame)) => {
                    json!({ "closed": u16::from(frame.code), "reason": *frame.reason })
                }
                message => serde_json::from_str(message.to_text().unwrap()).unwrap(),
            };
            if message["type"] != "heartbeat" {
                return message;
            }
        }
        panic!("only heartbeats came");
    }

    fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.next()).find(wanted).unwrap()
    }
}

fn project() -> ProjectId {
    "1".parse().unwrap()
}

fn append(gate: &Gate, blobs: &[Blob], events: Vec<Event>) {
    let written = gate.other.write(&reviewer(), |writer| {
        blobs.iter().try_for_each(|blob| writer.put_blob(blob))?;
        writer.decide(project(), |_, _| Ok(events))
    });
    written.unwrap();
}

fn filler(count: usize) -> Vec<Event> {
    vec![CommandAnswered { operation: "x".repeat(2_000) }.into(); count]
}

#[test]
fn a_slow_client_gets_every_missed_event_and_then_another_processs_writes() {
    let gate = Gate::new();
    // More than the kernel's buffers hold, so the server has to wait for the client.
    append(&gate, &[], filler(5_000));
    let mut socket = Socket::connect(&gate, REVIEWER, "projectId=1&after=1");
    append(&gate, &[], filler(10));
    let hello =
        json!({ "type": "hello", "protocolVersion": 1, "projectId": 1, "afterSequence": 1 });
    assert_eq!(socket.next(), hello);
    socket.0.send(Message::text("ignored")).unwrap();
    // After the first 5,000 come the installation's key and a checkpoint.
    for sequence in 2..=5_013 {
        assert_eq!(socket.next()["sequence"], sequence);
    }
    let input = json!({ "projectId": 1, "stage": "maintenance", "idempotencyKey": "k" });
    gate.other.call(&reviewer(), "project_update_stage", input).unwrap();
    let live = socket.next();
    assert_eq!((&live["type"], &live["sequence"]), (&json!("event"), &json!(5_014)));
    assert_eq!(live["event"]["payload"]["stage"], "maintenance");
}

/// A run that has no supervisor.
fn record_run(gate: &Gate) -> RunId {
    gate.api("PUT", "/projects/1/timeline").json(&graph(1)).expect(200);
    let run_id = RunId(Uuid::new_v4());
    let started = RunStarted {
        run_id,
        node_id: NodeId("s0".to_owned()),
        branch: "work/gate-test".to_owned(),
        base_sha: gate.repo.head().to_string().parse().unwrap(),
        worktree_path: gate.repo.beside("worktree").as_path().into(),
        provider_kind: "command".to_owned(),
        model: None,
        reason: RunReason::Start,
        follows: None,
        attempt: 0,
        builds_on: vec![],
    };
    append(gate, &[], vec![started.into()]);
    run_id
}

#[test]
fn the_server_settles_a_dead_run_unasked() {
    let gate = Gate::new();
    let run_id = record_run(&gate);
    let mut socket = Socket::connect(&gate, REVIEWER, "projectId=1");
    let settled = socket.until(|message| message["event"]["type"] == "agent.run.interrupted");
    assert_eq!(settled["event"]["payload"]["runId"], json!(run_id));
}

#[test]
fn output_is_activity_only_while_it_is_live() {
    let gate = Gate::new();
    let run_id = record_run(&gate);
    let say = |text| {
        let entries = vec![TranscriptEntry::new(EntryKind::Raw, Stream::Stderr, text)];
        let blob = Blob::new(&gate_log_core::encode(&entries).unwrap());
        let output = RunOutput { run_id, entries: blob.hash() };
        append(&gate, &[blob], vec![output.into()]);
    };
    say("missed");
    let mut socket = Socket::connect(&gate, REVIEWER, "projectId=1");
    say("live");
    let mut activity = socket.until(|message| message["type"] == "activity")["activity"].take();
    assert!(activity["timestamp"].take().as_str().unwrap().ends_with('Z'));
    let expected = json!({
        "kind": "agent.output", "runId": run_id, "chunk": "live\n", "stream": "stderr",
        "timestamp": null,
    });
    assert_eq!(activity, expected);
}

#[test]
fn bad_parameters_close_with_1008() {
    let gate = Gate::new();
    for (query, cause) in [
        ("", "projectId"),
        ("projectId=0", "projectId"),
        ("projectId=2", "NOT_FOUND"),
        ("projectId=1&after=-1", "after"),
    ] {
        let close = Socket::connect(&gate, REVIEWER, query).next();
        assert_eq!(close["closed"], 1008, "{query}");
        assert!(close["reason"].as_str().unwrap().contains(cause), "{close}");
    }
}

#[test]
fn a_socket_ends_when_its_token_is_revoked_or_the_server_stops() {
    let gate = Gate::new();
    let (revoke, agent) = gate.agent_token();
    let [mut revoked, mut kept] = [&agent, REVIEWER].map(|token| {
        let mut socket = Socket::connect(&gate, token, "projectId=1");
        socket.until(|message| message["sequence"] == 1);
        socket
    });
    gate.api("POST", &revoke).send().expect(200);
    append(&gate, &[], filler(1));
    assert_eq!(revoked.next()["closed"], 1008);
    assert_eq!(kept.next()["sequence"], 2);
    gate.server.stop();
    assert_eq!(kept.next()["closed"], 1001);
}
