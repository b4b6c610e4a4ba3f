//! Programs that a benchmark starts.

use std::{
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use gate_benches::Outcome;
use gate_git::testing::TestRepo;
use serde_json::Value;

/// A new project of Backlog.md's.
pub struct Backlog {
    program: PathBuf,
    pub repository: TestRepo,
}

impl Backlog {
    pub fn new(program: &Path) -> Outcome<Self> {
        let backlog = Self {
            program: program.to_owned(),
            repository: TestRepo::with_files(&[("README.md", "# Shop\n")]),
        };
        output(&mut backlog.command(&[
            "init",
            "shop",
            "--defaults",
            "--integration-mode",
            "none",
        ]))?;
        Ok(backlog)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(self.repository.path());
        command
    }
}

/// What a command printed. It must succeed.
pub fn output(command: &mut Command) -> Outcome<String> {
    let ended = command.stdin(Stdio::null()).output()?;
    match ended.status.success() {
        true => Ok(String::from_utf8(ended.stdout)?),
        false => Err(format!("{command:?}: {}", String::from_utf8_lossy(&ended.stderr)).into()),
    }
}

/// Ends when dropped.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Outcome<Self> {
        Ok(Self(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?,
        ))
    }

    /// The first line that it prints, after being given `input`.
    pub fn answer(&mut self, input: &str) -> Outcome<Value> {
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
