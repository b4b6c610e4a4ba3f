//! What only the real program shows: how soon it answers, and how soon it passes an event on.

use std::{
    process::Command,
    thread,
    time::{Duration, Instant},
};

use gate_app::DataDir;
use gate_benches::{Outcome, Row, Target, Unit, medians, peak_memory, percentile};
use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;

use crate::{
    Options,
    program::{Backlog, Running},
    store::Store,
    worker::reviewer,
};

const COMMITS: u64 = 500;

pub fn rows(options: &Options) -> Outcome<Vec<Row>> {
    if !options.gate.is_file() {
        eprintln!("For the rows on `gate mcp` and `gate serve`: cargo build --release -p gate");
        return Ok(Vec::new());
    }
    let store = Store::new(&options.folder)?;
    let gate = |arguments: &[&str]| {
        let mut command = Command::new(&options.gate);
        command.args(arguments).env(DataDir::VARIABLE, store.engine.data().root());
        command
    };
    let mut rows = start_up(options, &mut gate(&["mcp"]))?;
    let serve = &mut gate(&["serve", "--host", "127.0.0.1", "--port", "0", "--json"]);
    rows.push(Row {
        what: "From a commit in another process to a WebSocket client, 99th percentile".into(),
        unit: Unit::Seconds,
        gate: percentile(delivery_times(&store, serve)?, 99),
        baseline: None,
        target: Target::AtMost(0.05),
    });
    Ok(rows)
}

fn start_up(options: &Options, gate: &mut Command) -> Outcome<Vec<Row>> {
    let backlog = options.backlog.as_deref().map(Backlog::new).transpose()?;
    let mut memory = f64::NAN;
    let [ours, theirs] = medians(
        options.rounds * 3,
        [
            &mut || {
                let (seconds, peak) = initialize(gate)?;
                memory = memory.max(peak);
                Ok(seconds)
            },
            &mut || {
                backlog.as_ref().map_or(Ok(f64::NAN), |it| {
                    Ok(initialize(&mut it.command(&["mcp", "start"]))?.0)
                })
            },
        ],
    )?;
    Ok(vec![
        Row {
            what: "`gate mcp`, from start to its `initialize` reply".into(),
            unit: Unit::Seconds,
            gate: ours,
            baseline: Some(("Backlog.md", theirs)),
            target: Target::AtMost(1.0 / 15.0),
        },
        Row {
            what: "Its peak memory by then".into(),
            unit: Unit::Mebibytes,
            gate: memory,
            baseline: None,
            target: Target::AtMost(30.0),
        },
    ])
}

/// Seconds, and MiB.
fn initialize(server: &mut Command) -> Outcome<(f64, f64)> {
    let client = json!({ "name": "speed", "version": "1" });
    let params =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
    let began = Instant::now();
    let mut server = Running::start(server)?;
    let reply = server.answer(&format!("{request}\n"))?;
    let took = began.elapsed();
    if reply["result"]["serverInfo"].is_null() {
        return Err(format!("initialize was answered with {reply}").into());
    }
    Ok((took.as_secs_f64(), peak_memory(server.0.id())))
}

/// Each counts from before the command, so it includes the commit.
fn delivery_times(store: &Store, serve: &mut Command) -> Outcome<Vec<f64>> {
    let call = |operation, mut input: Value| {
        input["idempotencyKey"] = json!(store.engine.world().new_id());
        store.engine.call(&reviewer(), operation, input)
    };
    let token = call("token_create", json!({ "role": "agent" }))?;
    let mut server = Running::start(serve)?;
    let listening = server.answer("")?;
    let (url, token) = listening["url"].as_str().zip(token["token"].as_str()).ok_or("no URL")?;
    let url = format!("{}/ws?projectId=1", url.trim_end_matches('/').replacen("http", "ws", 1));
    let mut request = url.into_client_request()?;
    request.headers_mut().insert("authorization", format!("Bearer {token}").parse()?);
    let (mut socket, _) = tungstenite::connect(request)?;
    let once = |number: u64| {
        // Uneven pauses, so that commits do not fall in step with the server's polling.
        thread::sleep(Duration::from_micros(number * 7919 % 20_000));
        let began = Instant::now();
        let project = call("project_update_stage", json!({ "projectId": 1, "stage": "active" }))?;
        loop {
            let message: Value = serde_json::from_slice(&socket.read()?.into_data())?;
            if message["type"] == "event" && message["sequence"] == project["lastSequence"] {
                return Ok(began.elapsed().as_secs_f64());
            }
        }
    };
    (0..COMMITS).map(once).collect()
}
