//! Running the git program: a scrubbed environment, no prompts, no hooks, and a deadline.

use std::{
    env,
    ffi::{OsStr, OsString},
    fmt,
    fs::File,
    io::{self, Read, Seek, Write},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use gate_schema::ObjectId;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{GitError, Result, error::At, parse};

const QUICK: Duration = Duration::from_secs(30);
/// For whatever walks a whole tree or may fetch.
pub(crate) const SLOW: Duration = Duration::from_secs(30 * 60);
const MAX_OUTPUT: usize = 512 << 20;
const MAX_STDERR: u64 = 2000;

/// The inherited `GIT_*` variables that survive, by prefix: who the user is and how they connect.
const KEPT: &[&str] = &[
    "GIT_ALLOW_PROTOCOL",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_NAME",
    "GIT_CEILING_DIRECTORIES",
    "GIT_COMMITTER_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_EXEC_PATH",
    "GIT_PROXY_",
    "GIT_SSH",
    "GIT_SSL_",
];

const ENVIRONMENT: &[(&str, &str)] = &[
    ("GCM_INTERACTIVE", "never"),
    ("GIT_ASKPASS", ""),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];

const CONFIG: &[(&str, &str)] = &[
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("fetch.recurseSubmodules", "false"),
    ("gc.auto", "0"),
    ("i18n.logOutputEncoding", "UTF-8"),
    ("maintenance.auto", "false"),
    ("submodule.recurse", "false"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GitVersion {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl GitVersion {
    pub const MINIMUM: Self = Self { major: 2, minor: 39, patch: 0 };
}

impl fmt::Display for GitVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// The version of the git on `PATH`.
pub fn git_version() -> Result<GitVersion> {
    GitProgram::default().version()
}

/// Which git to run. The default is the one on `PATH`, with the user's configuration.
#[derive(Clone, Debug)]
pub struct GitProgram {
    pub path: PathBuf,
    /// Set after the inherited environment is scrubbed.
    pub env: Vec<(OsString, OsString)>,
}

impl Default for GitProgram {
    fn default() -> Self {
        Self { path: "git".into(), env: Vec::new() }
    }
}

impl GitProgram {
    pub fn version(&self) -> Result<GitVersion> {
        let text = Git::new(self, Path::new("/")).call(["version"]).text()?;
        let number = text.split(' ').nth(2).unwrap_or_default();
        let mut parts = number.split('.').map(|part| part.parse().ok());
        match (parts.next().flatten(), parts.next().flatten(), parts.next().flatten()) {
            (Some(major), Some(minor), patch) => {
                Ok(GitVersion { major, minor, patch: patch.unwrap_or(0) })
            }
            _ => Err(GitError::GitUnavailable(format!("it gives its version as {text:?}"))),
        }
    }
}

/// Where and how git runs.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    pub program: GitProgram,
    cwd: PathBuf,
    env: Vec<(&'static str, OsString)>,
    config: Vec<(OsString, OsString)>,
}

impl Git {
    pub fn new(program: &GitProgram, cwd: &Path) -> Self {
        Self { program: program.clone(), cwd: cwd.into(), env: Vec::new(), config: Vec::new() }
    }

    /// Names both directories, so that git never reads the work tree's `.git`.
    pub fn at(program: &GitProgram, git_dir: &Path, work_tree: &Path) -> Self {
        Self::new(program, work_tree).env("GIT_DIR", git_dir).env("GIT_WORK_TREE", work_tree)
    }

    pub fn env(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name, value.as_ref().into()));
        self
    }

    pub fn config(mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.config.push((key.as_ref().into(), value.as_ref().into()));
        self
    }

    pub fn call(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call {
        let mut command = Command::new(&self.program.path);
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("GIT_") && !KEPT.iter().any(|kept| text.starts_with(kept)) {
                command.env_remove(&name);
            }
        }
        command.envs(ENVIRONMENT.iter().copied()).envs(self.program.env.iter().cloned());
        command.envs(self.env.iter().cloned());
        drop_relative_search_paths(&mut command);

        // Through the environment, because `-c` cannot express a key that holds `=`.
        let fixed = CONFIG.iter().map(|(key, value)| (key.into(), value.into()));
        for (index, (key, value)) in fixed.chain(self.config.iter().cloned()).enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (CONFIG.len() + self.config.len()).to_string());
        command.current_dir(&self.cwd).process_group(0).args(args);
        Call { command, input: Vec::new(), timeout: QUICK }
    }

    /// For `git config`, which must show the user's settings and not the ones that Gate imposes.
    pub fn call_as_configured(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call {
        let mut call = self.call(args);
        call.command.env("GIT_CONFIG_COUNT", "0");
        call
    }

    /// The settings whose keys match `pattern`, weakest first.
    pub fn settings(&self, pattern: &str) -> Result<Vec<parse::Setting>> {
        let found = self.call(["config", "-z", "--get-regexp", pattern]).optional()?;
        Ok(parse::settings(&found.unwrap_or_default()))
    }

    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        Ok(self.call(["config", "--get", key]).optional()?.map(|value| parse::text(&value)))
    }

    pub fn resolve(&self, revision: &str) -> Result<Option<ObjectId>> {
        let found = self.call(["rev-parse", "--verify", "--quiet", revision]).optional()?;
        found.map(|id| parse::id(&id)).transpose()
    }
}

/// A relative entry, such as `.` or `node_modules/.bin`, would be looked up in the worktree.
fn drop_relative_search_paths(command: &mut Command) {
    for name in ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"] {
        let set = command.get_envs().find(|(key, _)| *key == name).and_then(|(_, value)| value);
        let Some(list) = set.map(OsString::from).or_else(|| env::var_os(name)) else { continue };
        match env::join_paths(env::split_paths(&list).filter(|dir| dir.is_absolute())) {
            Ok(list) if !list.is_empty() => command.env(name, list),
            _ => command.env_remove(name),
        };
    }
}

/// One invocation of git.
pub(crate) struct Call {
    command: Command,
    input: Vec<u8>,
    timeout: Duration,
}

impl Call {
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn slow(self) -> Self {
        Self { timeout: SLOW, ..self }
    }

    pub fn run(self) -> Result<Vec<u8>> {
        self.finish()?.success()
    }

    pub fn text(self) -> Result<String> {
        Ok(parse::text(&self.run()?))
    }

    pub fn id(self) -> Result<ObjectId> {
        parse::id(&self.run()?)
    }

    /// For commands that say "no" by exiting with 1.
    pub fn optional(self) -> Result<Option<Vec<u8>>> {
        let output = self.finish()?;
        if output.code == Some(1) { Ok(None) } else { output.success().map(Some) }
    }

    /// The first `length` bytes of the output. Git is stopped once it has printed them.
    pub fn prefix(self, length: usize) -> Result<Vec<u8>> {
        let output = self.read_up_to(length)?;
        if output.stdout.len() == length { Ok(output.stdout) } else { output.success() }
    }

    pub fn finish(self) -> Result<Output> {
        let output = self.read_up_to(MAX_OUTPUT)?;
        if output.stdout.len() == MAX_OUTPUT {
            let what = "git's output, in bytes,";
            return Err(GitError::TooLarge { what, limit: MAX_OUTPUT as u64 });
        }
        Ok(output)
    }

    /// Starts a command that answers requests on its standard input.
    pub fn converse(mut self) -> Result<Running> {
        self.command.stdin(Stdio::piped());
        self.spawn()
    }

    // Input and errors go through files, so that no pipe can fill up or be held open by a daemon.
    fn spawn(mut self) -> Result<Running> {
        let stderr = tempfile::tempfile().at(&env::temp_dir())?;
        self.command.stdout(Stdio::piped()).stderr(stderr.try_clone().at(&env::temp_dir())?);
        let words = self.command.get_args().take(12).map(OsStr::to_string_lossy);
        let command = words.fold("git".to_owned(), |line, word| line + " " + &word);
        match (self.command.spawn(), self.command.get_current_dir()) {
            (Ok(child), _) => Ok(Running { child, command, stderr }),
            (Err(source), Some(cwd)) if !cwd.is_dir() => Err(source).at(cwd),
            (Err(error), _) => Err(GitError::GitUnavailable(error.to_string())),
        }
    }

    fn read_up_to(mut self, limit: usize) -> Result<Output> {
        self.command.stdin(file_holding(&self.input).at(&env::temp_dir())?);
        let (timeout, started) = (self.timeout, Instant::now());
        let mut running = self.spawn()?;
        let (send, receive) = mpsc::channel();
        if let Some(pipe) = running.child.stdout.take() {
            thread::spawn(move || {
                let mut bytes = Vec::new();
                send.send(pipe.take(limit as u64).read_to_end(&mut bytes).map(|_| bytes))
            });
        }
        let stdout = receive.recv_timeout(timeout).map_err(|_| running.timed_out(timeout))?;
        let stdout = stdout.map_err(|error| running.failed(&error))?;
        let mut pause = Duration::from_micros(50);
        let code = loop {
            match running.child.try_wait().map_err(|error| running.failed(&error))? {
                Some(status) => break status.code(),
                None if stdout.len() == limit => break None,
                None if started.elapsed() > timeout => return Err(running.timed_out(timeout)),
                None => thread::sleep(pause),
            }
            pause = (pause * 2).min(Duration::from_millis(20));
        };
        Ok(Output { code, stdout, stderr: running.stderr(), command: running.command.clone() })
    }
}

fn file_holding(input: &[u8]) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok(file.into())
}

/// A git process. Dropping it ends it, with whatever it started.
pub(crate) struct Running {
    pub child: Child,
    command: String,
    stderr: File,
}

impl Running {
    pub fn timed_out(&self, timeout: Duration) -> GitError {
        GitError::TimedOut { command: self.command.clone(), seconds: timeout.as_secs() }
    }

    pub fn failed(&self, error: &io::Error) -> GitError {
        let stderr = format!("{} ({error})", self.stderr());
        GitError::CommandFailed { command: self.command.clone(), stderr }
    }

    /// The end of it, which is where git says why it gave up.
    fn stderr(&self) -> String {
        let (mut file, mut bytes) = (&self.stderr, Vec::new());
        let read = file.metadata().and_then(|metadata| {
            file.seek(io::SeekFrom::Start(metadata.len().saturating_sub(MAX_STDERR)))?;
            file.take(MAX_STDERR).read_to_end(&mut bytes)
        });
        read.map_or_else(|error| error.to_string(), |_| parse::text(bytes.trim_ascii()))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // SIGTERM first, on which git removes its lock files.
        for signal in [Signal::TERM, Signal::KILL] {
            for attempt in 0..500 {
                if !matches!(self.child.try_wait(), Ok(None)) {
                    return;
                }
                if attempt == 0 {
                    kill_process_group(Pid::from_child(&self.child), signal).ok();
                }
                thread::sleep(Duration::from_millis(2));
            }
        }
    }
}

pub(crate) struct Output {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
    command: String,
}

impl Output {
    pub fn success(self) -> Result<Vec<u8>> {
        if self.code == Some(0) {
            return Ok(self.stdout);
        }
        let hide = |text: &str| -> String {
            text.split_inclusive(char::is_whitespace).map(parse::without_credentials).collect()
        };
        Err(GitError::CommandFailed { command: hide(&self.command), stderr: hide(&self.stderr) })
    }
}
