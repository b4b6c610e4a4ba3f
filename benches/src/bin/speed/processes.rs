//! What only the real program shows: how soon it answers, and how soon it passes an event on.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use gate_app::DataDir;
use gate_benches::{Outcome, Row, Target, Unit, medians, peak_memory, percentile};
use gate_git::testing::TestRepo;
use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;

use crate::{Options, store::Store, worker::reviewer};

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
    let mut backlog = options.backlog.as_deref().map(backlog_server).transpose()?;
    let mut memory = f64::NAN;
    let [ours, theirs] = medians(
        options.rounds * 3,
        [
            &mut || {
                let (seconds, peak) = initialize(gate)?;
                memory = memory.max(peak);
                Ok(seconds)
            },
            &mut || backlog.as_mut().map_or(Ok(f64::NAN), |(_, server)| Ok(initialize(server)?.0)),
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

fn backlog_server(program: &Path) -> Outcome<(TestRepo, Command)> {
    let repository = TestRepo::with_files(&[("README.md", "# Shop\n")]);
    let backlog = |arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(repository.path());
        command
    };
    let made = backlog(&["init", "shop", "--defaults", "--integration-mode", "none"]).output()?;
    if !made.status.success() {
        return Err(format!("backlog init: {}", String::from_utf8_lossy(&made.stderr)).into());
    }
    let server = backlog(&["mcp", "start"]);
    Ok((repository, server))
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

/// Ends when dropped.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Outcome<Self> {
        Ok(Self(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?,
        ))
    }

    /// The first line that it prints, after being given `input`.
    fn answer(&mut self, input: &str) -> Outcome<Value> {
        self.0.stdin.as_mut().ok_or("no input")?.write_all(input.as_bytes())?;
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().ok_or("no output")?).read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
