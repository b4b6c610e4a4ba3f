//! A throwaway home, data folder, repository and agent, and ways to drive the binary in them.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use gate_git::testing::TestRepo;
use serde_json::{Value, json};

pub const TOKEN: &str = "a-reviewer-token-for-tests";
/// Passes once the agent has written `done.txt`.
pub const CHECK: &str = "test -f done.txt";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct World {
    pub repo: TestRepo,
    pub home: PathBuf,
    pub data: PathBuf,
}

impl World {
    /// A repository with one commit, not yet connected. Its agent writes `done.txt`.
    pub fn new() -> Self {
        Self::around(TestRepo::with_files(&[("README.md", "# Sample\n")]))
    }

    pub fn around(repo: TestRepo) -> Self {
        let world = Self { home: repo.beside("home"), data: repo.beside("data"), repo };
        fs::create_dir(&world.home).unwrap();
        fs::create_dir(world.repo.beside("scripts")).unwrap();
        world.agent("echo done > done.txt; echo 'Wrote done.txt'");
        world.drafts(&graph(&["A"], &[]));
        world
    }

    /// Connected, with the `command` provider and [`CHECK`] as check `test`.
    pub fn connected() -> Self {
        let world = Self::new();
        world.connect();
        world
    }

    /// Connected, with an accepted [`graph`].
    pub fn planned(steps: &[&str], edges: &[(&str, &str)]) -> Self {
        let world = Self::connected();
        world.drafts(&graph(steps, edges));
        world.gate(&["plan", "Get it done"]).ok();
        world.gate(&["accept"]).ok();
        world
    }

    pub fn connect(&self) {
        let [agent, drafter] =
            ["agent", "drafter"].map(|name| self.script_path(name).display().to_string());
        let drafter = format!("sh {}", shlex::try_quote(&drafter).unwrap());
        let options = ["--check", CHECK, "--allow-unconfined", "--draft-command", &drafter];
        self.gate(
            &[&["init", "--provider", "command"], &options[..], &["--", "sh", &agent]].concat(),
        )
        .ok();
    }

    /// Sets the shell script that runs steps: in the worktree, with the prompt on stdin.
    pub fn agent(&self, script: &str) {
        fs::write(self.script_path("agent"), script).unwrap();
    }

    /// Sets the shell script that answers a goal.
    pub fn drafter(&self, script: &str) {
        fs::write(self.script_path("drafter"), script).unwrap();
    }

    pub fn drafts(&self, graph: &Value) {
        self.drafter(&format!("cat <<'END'\n{graph}\nEND\n"));
    }

    fn script_path(&self, name: &str) -> PathBuf {
        self.repo.beside("scripts").join(name)
    }

    /// The binary in the repository, with a scrubbed environment, no credential and no terminal.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gate"));
        command.args(args).current_dir(self.repo.path()).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("HOME", &self.home).env("GATE_DATA_DIR", &self.data).env("USER", "ada");
        command
    }

    /// Runs a command with the reviewer's token.
    pub fn gate(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(args).env("GATE_REVIEWER_TOKEN", TOKEN))
    }

    /// Runs a command with no credential.
    pub fn anonymous(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Runs a command as the reviewer with `--json`. It must succeed.
    pub fn json(&self, args: &[&str]) -> Value {
        self.gate(&[&["--json"], args].concat()).ok().json()
    }

    /// `gate call`, which is always an agent. It supplies the project and a key if they are missing.
    pub fn call(&self, operation: &str, input: Value) -> Ran {
        self.anonymous(&["call", operation, &input.to_string()])
    }

    /// A step as `gate status` shows it.
    pub fn step(&self, key: &str) -> Value {
        let status = self.json(&["status"]);
        status["steps"].as_array().unwrap().iter().find(|step| step["key"] == key).unwrap().clone()
    }

    /// Waits until a run has ended, and gives it.
    pub fn wait_for_run(&self, id: &str) -> Value {
        wait_until(&format!("run {id} ends"), || {
            let run = self.call("run_get", json!({ "runId": id })).ok().json();
            (run["status"] != "starting" && run["status"] != "running").then_some(run)
        })
    }

    /// The number of events in the first project's chain.
    pub fn events(&self) -> u64 {
        self.call("project_get", json!({ "projectId": 1 })).ok().json()["lastSequence"]
            .as_u64()
            .unwrap()
    }

    /// Starts `gate serve` on a free loopback port.
    pub fn serve(&self) -> Server {
        self.serve_with(&[])
    }

    pub fn serve_with(&self, variables: &[(&str, &str)]) -> Server {
        let mut command = self.command(&["serve", "--port", "0", "--json"]);
        command.envs(variables.iter().copied());
        command.env("GATE_REVIEWER_TOKEN", TOKEN).env("LOG_LEVEL", "warn").stdout(Stdio::piped());
        let mut server = Server { process: command.spawn().unwrap(), url: String::new() };
        let mut first = String::new();
        BufReader::new(server.process.stdout.as_mut().unwrap()).read_line(&mut first).unwrap();
        server.url =
            serde_json::from_str::<Value>(&first).unwrap()["url"].as_str().unwrap().to_owned();
        server
    }
}

/// Milestone `M` with these steps, whose ids are their keys. Each has a test gate, `KEY-test`.
pub fn graph(steps: &[&str], edges: &[(&str, &str)]) -> Value {
    let step = |key| json!({ "id": key, "key": key, "kind": "step", "title": format!("Do {key}"), "parentId": "M" });
    let gate = |key| json!({ "id": format!("{key}-test"), "nodeId": key, "type": "test", "title": "Tests pass" });
    let milestone = json!({ "id": "M", "key": "M", "kind": "milestone", "title": "The work" });
    json!({
        "nodes": std::iter::once(milestone).chain(steps.iter().map(step)).collect::<Value>(),
        "edges": edges.iter().map(|(from, to)| json!({ "fromNodeId": from, "toNodeId": to })).collect::<Value>(),
        "gates": steps.iter().map(gate).collect::<Value>(),
    })
}

pub fn wait_until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn path_text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Exit 1, with this error code.
    #[track_caller]
    pub fn refused(self, code: &str) -> Self {
        self.exits(1).says(code)
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "no {text:?} in:\n{said}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Killed when dropped.
pub struct Server {
    process: Child,
    pub url: String,
}

impl Server {
    /// Gives the status and the body. `path` is under `/api/v1`, and each request has a new key.
    pub fn request(
        &self,
        token: Option<&str>,
        method: &str,
        path: &str,
        body: Value,
    ) -> (u16, Value) {
        static KEYS: AtomicU64 = AtomicU64::new(0);
        let mut request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}/api/v1{path}", self.url))
            .header("Content-Type", "application/json")
            .header("Idempotency-Key", format!("key-{}", KEYS.fetch_add(1, Ordering::Relaxed)));
        if let Some(token) = token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let client = config.timeout_global(Some(PATIENCE)).build().new_agent();
        let mut response = match body {
            Value::Null => client.run(request.body(()).unwrap()),
            body => client.run(request.body(body.to_string()).unwrap()),
        }
        .unwrap();
        (
            response.status().as_u16(),
            serde_json::from_reader(response.body_mut().as_reader()).unwrap(),
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
