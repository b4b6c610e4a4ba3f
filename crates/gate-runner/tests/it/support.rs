use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use gate_runner::{Environment, Exit, Job, Launcher, Output, Process, Sandbox, landlock_abi};
use gate_schema::Stream;
use tempfile::TempDir;

pub const FIXTURE: &str = env!("CARGO_BIN_EXE_gate-runner-fixture");
/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(300);

pub struct Scratch(TempDir);

#[derive(Debug)]
pub struct Finished {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new_in(env::temp_dir().canonicalize().unwrap()).unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.path(name)).unwrap();
        self.path(name)
    }

    pub fn file(&self, name: &str, content: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Written by another process, because a file that a fork of this one holds open cannot be executed.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let source = self.file(&format!("{name}.sh"), &format!("#!/bin/sh\n{script}\n"));
        assert!(Command::new("cp").arg(source).arg(self.path(name)).status().unwrap().success());
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Waits for a script to write a line to this file.
    pub fn line(&self, name: &str) -> String {
        eventually(name, || {
            fs::read_to_string(self.path(name)).is_ok_and(|text| text.ends_with('\n'))
        });
        self.read(name).trim().to_owned()
    }
}

pub fn launcher() -> Launcher {
    Launcher::new(FIXTURE, ["guard"])
}

pub fn shell(script: &str, cwd: &Path) -> Job<'static> {
    let env = Environment::new(env::vars_os()).set("FIXTURE", FIXTURE).set("LC_ALL", "C").build();
    Job { env, ..Job::new(["sh", "-c", script], cwd) }
}

pub fn confined(script: &str, cwd: &Path, sandbox: &Sandbox) -> Finished {
    run(Job { sandbox: Some(sandbox.clone()), ..shell(script, cwd) })
}

pub fn run(job: Job<'_>) -> Finished {
    finish(&mut launcher().spawn(job).unwrap())
}

pub fn finish(process: &mut Process) -> Finished {
    let (mut stdout, mut stderr) = (String::new(), String::new());
    loop {
        match process.next(PATIENCE) {
            Output::Line { stream, bytes, .. } => {
                let text = if stream == Stream::Stdout { &mut stdout } else { &mut stderr };
                text.push_str(&String::from_utf8_lossy(&bytes));
                text.push('\n');
            }
            Output::Idle => panic!("the command hung after printing {stdout}{stderr}"),
            Output::Exited(exit) => return Finished { exit, stdout, stderr },
        }
    }
}

pub fn eventually(what: &str, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

pub fn is_running(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn signal(name: &str, pid: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", "kill -s \"$0\" \"$1\"", name, pid])
            .status()
            .unwrap()
            .success()
    );
}

/// Whether a test can run here. With `GATE_TEST_ALL` set, one that cannot fails.
fn is_available(what: &str, present: bool) -> bool {
    assert!(
        present || env::var_os("GATE_TEST_ALL").is_none(),
        "GATE_TEST_ALL is set, but {what} is missing"
    );
    present
}

pub fn has_landlock(abi: u32) -> bool {
    is_available(&format!("Landlock ABI {abi}"), landlock_abi() >= Some(abi))
}

pub fn has_tool(probe: &str) -> bool {
    is_available(probe, Command::new("sh").args(["-c", probe]).output().unwrap().status.success())
}
