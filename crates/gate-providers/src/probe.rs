//! Asks an installed program about itself.

use std::{
    io::{Read, Seek},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use crate::{Host, reader::without_colours};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const MAX_OUTPUT_BYTES: u64 = 8 << 20;

gate_schema::words! {
    pub enum Availability {
        Ready = "ready",
        /// Not installed, not working or not signed in.
        Unreachable = "unreachable",
        /// It did not answer in time, or does not say whether it is signed in.
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub id: String,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    pub availability: Availability,
    /// Whether a login or key is present. The model service is not asked if it is still good.
    pub authenticated: Option<bool>,
    pub version: Option<String>,
    pub models: Vec<Model>,
    /// Whether `models` is every model that can be used, and not only suggestions.
    pub complete: bool,
    /// Given unless it is ready.
    pub remedy: Option<String>,
}

impl Model {
    pub(crate) fn new(id: &str, label: &str) -> Self {
        Self { id: id.into(), label: label.into() }
    }
}

impl Probe {
    pub(crate) fn new(availability: Availability, remedy: Option<String>) -> Self {
        Self {
            availability,
            authenticated: None,
            version: None,
            models: Vec::new(),
            complete: false,
            remedy,
        }
    }
}

/// What a provider learns beyond the version.
#[derive(Default)]
pub(crate) struct Account {
    pub authenticated: Option<bool>,
    pub models: Vec<Model>,
    pub complete: bool,
}

pub(crate) struct Answer {
    pub succeeded: bool,
    pub stdout: String,
}

/// Runs one program any number of times, all within the time limit.
pub(crate) struct Prober<'a> {
    pub host: Host<'a>,
    program: PathBuf,
    deadline: Instant,
}

impl<'a> Prober<'a> {
    pub fn probe(
        host: Host<'a>,
        program: &Path,
        sign_in: &str,
        account: impl FnOnce(&Self) -> Account,
    ) -> Probe {
        let prober = Self { host, program: program.into(), deadline: Instant::now() + TIME_LIMIT };
        let (version, account) = thread::scope(|scope| {
            let version = scope.spawn(|| prober.ask(&["--version"]));
            let account = account(&prober);
            (version.join().ok().flatten(), account)
        });
        let try_it = |problem: &str| {
            Some(format!("`{} --version` {problem}: run it to see why.", program.display()))
        };
        let (availability, remedy) = match (&version, account.authenticated) {
            (Some(Answer { succeeded: false, .. }), _) => {
                (Availability::Unreachable, try_it("fails"))
            }
            (_, Some(false)) => (Availability::Unreachable, Some(sign_in.into())),
            (None, _) => (Availability::Unknown, try_it("gave no answer in five seconds")),
            (_, None) => (
                Availability::Unknown,
                Some(format!("Gate cannot tell whether it is signed in. {sign_in}")),
            ),
            (_, Some(true)) => (Availability::Ready, None),
        };
        let version = version.filter(|answer| answer.succeeded).and_then(|answer| {
            let word = answer
                .stdout
                .split_whitespace()
                .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))?;
            Some(word.trim_end_matches('.').to_owned())
        });
        let Account { authenticated, models, complete } = account;
        Probe { availability, authenticated, version, models, complete, remedy }
    }

    /// None if the time ran out.
    pub fn ask(&self, arguments: &[&str]) -> Option<Answer> {
        // A file, unlike a pipe, never blocks the program, and nothing that it leaves can hold it open.
        let mut output = tempfile::tempfile().ok()?;
        let spawned = Command::new(&self.program)
            .args(arguments)
            .env_clear()
            .envs(
                self.host
                    .env
                    .iter()
                    .filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"GATE_")),
            )
            .env("HOME", self.host.home)
            // Not a repository, whose settings the program would load.
            .current_dir("/")
            .env("PWD", "/")
            .stdin(Stdio::null())
            .stdout(output.try_clone().ok()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        let Ok(mut child) = spawned else {
            return Some(Answer { succeeded: false, stdout: String::new() });
        };

        // It is reaped only after the kill, so that its group's id cannot have been reused.
        let pid = Pid::from_child(&child);
        let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let running = || matches!(rustix::process::waitid(WaitId::Pid(pid), unreaped), Ok(None));
        while running() && Instant::now() < self.deadline {
            thread::sleep(Duration::from_millis(10));
        }
        let timed_out = running();
        rustix::process::kill_process_group(pid, Signal::KILL).ok();
        let status = child.wait().ok().filter(|_| !timed_out)?;

        let mut stdout = Vec::new();
        output
            .rewind()
            .and_then(|()| output.take(MAX_OUTPUT_BYTES).read_to_end(&mut stdout))
            .ok()?;
        Some(Answer {
            succeeded: status.success(),
            stdout: without_colours(&String::from_utf8_lossy(&stdout)),
        })
    }

    /// The output of a command that succeeded.
    pub fn output(&self, arguments: &[&str]) -> Option<String> {
        self.ask(arguments).filter(|answer| answer.succeeded).map(|answer| answer.stdout)
    }
}
