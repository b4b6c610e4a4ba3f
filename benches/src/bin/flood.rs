//! Four providers each print 200 MB, with a 20 MB line and invalid UTF-8, while commands are timed.
//!
//! It takes the path of a release build of `gate`, and needs Linux for the memory figures.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use gate_benches::{Outcome, Row, Target, Unit, peak_memory, percentile, time};
use gate_git::testing::TestRepo;
use serde_json::{Value, json};

const PROVIDERS: [&str; 4] = ["command", "claude", "codex", "gemini"];
const IDLE_COMMANDS: usize = 100;

/// Stands in for each provider's program. Its lines are events of Claude's, which the other
/// providers parse and keep as unknown.
const FLOOD: &str = r#"#!/bin/sh
head -c 20000000 /dev/zero | tr '\0' x; printf '\nnot \377\376 UTF-8\n'
words=$(yes 'some words' | head -n 80 | tr '\n' ' ')
yes "{\"type\":\"assistant\",\"message\":{\"content\":[{\"type\":\"text\",\"text\":\"$words\"}]}}" | head -c 180000000
printf '\nthe end\n'
"#;

struct Bench {
    program: PathBuf,
    repo: TestRepo,
}

fn main() -> Outcome {
    let program = std::env::args_os().nth(1).ok_or("usage: flood PATH_OF_GATE")?;
    let bench = Bench::new(Path::new(&program).canonicalize()?)?;
    let idle = (0..IDLE_COMMANDS).map(|_| bench.timed_write()).collect::<Outcome<_>>()?;

    let attempts = PROVIDERS.map(|kind| json!({ "providerKind": kind }));
    let ended = AtomicBool::new(false);
    let (busy, memory) = std::thread::scope(|threads| {
        let memory = threads.spawn(|| greatest_memory(&bench.program, &ended));
        let busy = bench.call("step_start", json!({ "nodeId": "step", "attempts": attempts }));
        let busy = busy.and_then(|_| bench.write_until_runs_end());
        ended.store(true, Ordering::Relaxed);
        (busy, memory.join().unwrap_or(f64::NAN))
    });
    for run in bench.runs()? {
        let run = bench.call("run_get", json!({ "runId": run["id"] }))?;
        if !run["output"].as_str().is_some_and(|output| output.contains("the end\n")) {
            return Err(format!(
                "the output of {} lacks its end: {}",
                run["providerKind"], run["summary"]
            )
            .into());
        }
    }

    println!("{}", Row::HEADER);
    let what = "The largest Gate process, while four providers print 200 MB each".to_owned();
    println!(
        "{}",
        Row {
            what,
            unit: Unit::Mebibytes,
            gate: memory,
            baseline: None,
            target: Target::AtMost(100.0)
        }
    );
    let what = "A write from the CLI meanwhile, 95th percentile".to_owned();
    let baseline = Some(("when idle", percentile(idle, 95)));
    println!(
        "{}",
        Row {
            what,
            unit: Unit::Seconds,
            gate: percentile(busy?, 95),
            baseline,
            target: Target::None
        }
    );
    Ok(())
}

impl Bench {
    fn new(program: PathBuf) -> Outcome<Self> {
        let bench = Self { program, repo: TestRepo::with_files(&[("README.md", "Flood\n")]) };
        let programs = bench.repo.beside("programs");
        fs::create_dir_all(&programs)?;
        for kind in PROVIDERS {
            fs::write(programs.join(kind), FLOOD)?;
            fs::set_permissions(programs.join(kind), fs::Permissions::from_mode(0o755))?;
        }
        let command = programs.join("command").display().to_string();
        bench.gate(&["init", "--provider", "command", "--allow-unconfined", "--", &command])?;
        let graph = json!({
            "nodes": [
                { "id": "all", "key": "M", "kind": "milestone", "title": "All" },
                { "id": "step", "key": "S", "kind": "step", "title": "Print", "parentId": "all" },
            ],
            "edges": [],
        });
        bench.call("timeline_replace_draft", json!({ "graph": graph }))?;
        Ok(bench)
    }

    fn write_until_runs_end(&self) -> Outcome<Vec<f64>> {
        let mut seconds = Vec::new();
        while self.runs()?.iter().any(|run| run["finishedAt"].is_null()) {
            seconds.push(self.timed_write()?);
        }
        Ok(seconds)
    }

    fn timed_write(&self) -> Outcome<f64> {
        let claim = json!({ "gateId": "step:approval", "kind": "note", "headSha": "none" });
        Ok(time(|| self.call("gate_submit_evidence", claim))?.as_secs_f64())
    }

    fn runs(&self) -> Outcome<Vec<Value>> {
        Ok(serde_json::from_value(self.call("run_list", json!({}))?["items"].take())?)
    }

    fn call(&self, operation: &str, input: Value) -> Outcome<Value> {
        Ok(serde_json::from_slice(&self.gate(&["call", operation, &input.to_string()])?)?)
    }

    fn gate(&self, arguments: &[&str]) -> Outcome<Vec<u8>> {
        let path = format!("{}:{}", self.repo.beside("programs").display(), std::env::var("PATH")?);
        let output = Command::new(&self.program)
            .args(arguments)
            .current_dir(self.repo.path())
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.repo.beside("home"))
            .env("GATE_DATA_DIR", self.repo.beside("data"))
            .env("GATE_REVIEWER_TOKEN", "a-token-for-this-benchmark")
            .output()?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()),
        }
    }
}

/// The highest peak among the processes that run `program`, until `ended`.
fn greatest_memory(program: &Path, ended: &AtomicBool) -> f64 {
    let mut greatest = f64::NAN;
    while !ended.load(Ordering::Relaxed) {
        for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let pid = process.file_name().to_str().and_then(|name| name.parse().ok());
            if let Some(pid) = pid.filter(|_| {
                fs::read_link(process.path().join("exe")).is_ok_and(|exe| exe == program)
            }) {
                greatest = greatest.max(peak_memory(pid));
            }
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    greatest
}
