//! How a session begins and ends.

use std::{fs, sync::mpsc, thread, time::Duration};

use gate_app::DataDir;
use gate_log::EventQuery;
use gate_mcp::Backend;
use gate_runner::RunSocket;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use crate::support::{Client, Store, reviewer, timeline};

/// Longer than rmcp waits for replies once the input has ended.
const SLOW_CALL: Duration = Duration::from_secs(6);

fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": { "name": "modern", "version": "1" },
    });
    params
}

fn last_actor(store: &Store) -> Value {
    let all = EventQuery { chain: None, after: 0, limit: usize::MAX };
    let events = store.engine.log().read(|snapshot| snapshot.events(&all)).unwrap();
    json!(events.last().unwrap().stamp.actor)
}

#[tokio::test]
async fn every_version_initializes_after_a_discovery() {
    let store = Store::new();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::new(Backend::local(store.data.clone()));
        let found = client.request("server/discover", stateless(json!({}))).await;
        assert!(found["result"]["supportedVersions"].as_array().unwrap().contains(&version.into()));
        let begun = client.initialize(version).await;
        assert_eq!(begun["protocolVersion"], version);
        assert_eq!(begun["serverInfo"]["name"], "gate-mcp");
        client.call("timeline_replace_draft", timeline("")).await;
    }
    let actor = json!({ "type": "mcp", "id": "mcp:local", "client": "editor", "proof": "local" });
    assert_eq!(last_actor(&store), actor);
}

#[tokio::test]
async fn the_stateless_version_names_its_client_in_each_request() {
    let store = Store::new();
    let call = json!({ "name": "timeline_replace_draft", "arguments": timeline("") });
    Client::new(Backend::local(store.data.clone())).request("tools/call", stateless(call)).await;
    assert_eq!(last_actor(&store)["client"], "modern");
}

#[tokio::test]
async fn the_store_is_opened_by_the_first_call_that_can() {
    let folder = TempDir::new().unwrap();
    let data = DataDir::at(folder.path().join("data")).unwrap();
    let mut client = Client::initialized(Backend::local(data.clone())).await;
    client.tools().await;
    assert!(!data.root().exists());
    fs::write(data.root(), "in the way").unwrap();
    assert_eq!(client.refusal("project_list", json!({})).await["code"], "STORE_UNAVAILABLE");
    fs::remove_file(data.root()).unwrap();
    assert_eq!(client.call("project_list", json!({})).await["projects"], json!([]));
}

#[tokio::test]
async fn slow_calls_are_answered_after_the_input_ends() {
    let store = Store::new();
    let mut client = store.client().await;
    let (engine, (locked, is_locked)) = (store.engine.clone(), mpsc::channel());
    let writer = thread::spawn(move || {
        engine.write(&reviewer(), |_| {
            locked.send(()).unwrap();
            thread::sleep(SLOW_CALL);
            Ok(())
        })
    });
    is_locked.recv().unwrap();
    let call = json!({ "name": "timeline_replace_draft", "arguments": timeline("") });
    for id in [7, 8] {
        client.send(json!({ "id": id, "method": "tools/call", "params": call })).await;
    }
    client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": 7 } })).await;
    client.input.shutdown().await.unwrap();
    let reply = client.receive().await;
    assert_eq!(reply["id"], 8);
    assert_eq!(reply["result"]["structuredContent"]["nodes"][1]["id"], "s");
    client.server.await.unwrap().unwrap();
    writer.join().unwrap().unwrap();
}

#[tokio::test]
async fn input_that_ends_before_a_session_begins_is_no_failure() {
    let store = Store::new();
    let mut client = Client::new(Backend::local(store.data.clone()));
    client.input.write_all(b"not JSON\n").await.unwrap();
    client.input.shutdown().await.unwrap();
    assert_eq!(client.server.await.unwrap(), Ok(()));
}

#[tokio::test]
async fn inside_a_run_fewer_tools_go_to_the_supervisor() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("socket");
    let mut client = Client::initialized(Backend::supervisor(path.clone())).await;
    let tools = client.tools().await;
    let lists = |name| tools.iter().any(|tool| tool["name"] == name);
    assert!(lists("gate_submit_evidence") && !lists("step_start"));
    assert_eq!(client.refusal("project_list", json!({})).await["code"], "RUN_NOT_ACTIVE");
    let echo = |request: Vec<u8>| [&b"{\"Ok\":"[..], &request, b"}"].concat();
    let _socket = RunSocket::listen(&path, echo).unwrap();
    let forwarded = client.call("timeline_get", json!({ "projectId": 3, "maxBytes": 5_000 })).await;
    let expected =
        json!({ "client": "editor", "operation": "timeline_get", "input": { "projectId": 3 } });
    assert_eq!(forwarded, expected);
}
