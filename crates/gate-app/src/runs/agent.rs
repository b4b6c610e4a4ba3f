//! One turn of a provider's program.

use std::path::{Path, PathBuf};

use gate_providers::{
    Exit, Failure, FailureKind, McpServer, Outcome, Provider, ProviderConfig, ProviderError,
    Reader, Request, Session, Task,
};
use gate_runner::Lease;
use gate_schema::{Confinement, Error, ErrorCode, Result};
use serde_json::json;

use super::{
    confine::{Confiner, Program},
    process::{Running, Seen, Watch},
    recorder::shorten,
};
use crate::{
    data_dir::private_folder,
    errors::{At, sentence},
};

pub(super) struct Agent<'a> {
    pub confiner: &'a Confiner,
    pub provider: &'static dyn Provider,
    pub config: ProviderConfig,
    pub model: Option<&'a str>,
    pub title: &'a str,
    pub gate_program: &'a Path,
    pub cwd: &'a Path,
    /// Kept as long as the conversation.
    pub state: PathBuf,
    pub scratch: &'a Path,
    pub cache: PathBuf,
    /// None for a draft, which may not write.
    pub run: Option<InRun<'a>>,
}

pub(super) struct InRun<'a> {
    pub lease: &'a Lease,
    pub socket: &'a Path,
    /// The variables that name the run and its socket.
    pub env: Vec<(String, String)>,
}

/// A turn that has begun.
pub(super) struct Turn<'a> {
    running: Running<'a>,
    reader: Box<dyn Reader>,
}

/// A turn's outcome counts even if it was stopped, since it says what was used.
pub(super) struct Ended {
    pub outcome: Outcome,
    pub result: Result<()>,
}

impl<'a> Agent<'a> {
    pub fn begin(&self, task: Task, prompt: &str, session: Session) -> Result<Turn<'a>> {
        private_folder(self.scratch)?;
        private_folder(&self.state)?;
        let files = tempfile::tempdir_in(self.scratch).at(self.scratch)?.keep();
        let mcp = self.run.as_ref().map(|run| McpServer {
            command: self.gate_program.into(),
            args: vec!["mcp".to_owned()],
            env: run.env.clone(),
        });
        let machine = &self.confiner.machine;
        let request = Request {
            task,
            config: &self.config,
            model: self.model,
            cwd: self.cwd,
            prompt,
            title: self.title,
            session,
            mcp: mcp.as_ref(),
            confined: self.confiner.confines(),
            home: &machine.home,
            env: &machine.env,
            state_dir: &self.state,
            scratch_dir: &files,
            gate_program: self.gate_program,
        };
        let launch = self.provider.launch(&request).map_err(launch_failure)?;
        let mut program = Program {
            argv: launch.argv,
            cwd: self.cwd.into(),
            stdin: launch.stdin,
            tmp: self.scratch.join("tmp"),
            cache: self.cache.clone(),
            pass_env: launch.pass_env,
            env: launch.env,
            write: launch.write,
            read: launch.read,
            sockets: Vec::new(),
        };
        if let Some(InRun { socket, env, .. }) = &self.run {
            program.write.push(self.cwd.into());
            program.sockets.push(socket.into());
            program.env.extend(env.iter().map(|(name, value)| (name.into(), value.into())));
        }
        let running =
            Running::start(self.confiner, program, self.run.iter().map(|run| run.lease).collect())?;
        Ok(Turn { running, reader: launch.reader })
    }
}

impl Turn<'_> {
    pub fn confinement(&self) -> Confinement {
        self.running.confinement()
    }

    /// `progress` is shown the reader at every tick, and may end the turn.
    pub fn follow<W: Watch>(
        self,
        watch: &mut W,
        mut progress: impl FnMut(&mut W, &dyn Reader) -> Result<()>,
    ) -> Ended {
        let Self { running, mut reader } = self;
        let (exit, stopped) = running.follow(watch, |watch, seen| match seen {
            Seen::Line(stream, line) => {
                reader.line(stream, line).into_iter().try_for_each(|entry| watch.entry(entry))
            }
            Seen::Tick if reader.should_stop() => {
                Err(Error::new(ErrorCode::ProviderFailed, "Its login was refused."))
            }
            Seen::Tick => progress(watch, &*reader),
        });
        let gave_up = reader.should_stop();
        let mut outcome = reader.finish(Exit::new(exit.code, exit.signal));
        let flushed = outcome.entries.drain(..).try_for_each(|entry| watch.entry(entry));
        let own = outcome.failure.as_ref().map_or(Ok(()), |failure| Err(explain(failure, exit)));
        // Its own account of a refused login says more than that it was stopped.
        let result = if gave_up { own.and(stopped) } else { stopped.and(own) };
        Ended { outcome, result: result.and(flushed) }
    }
}

fn explain(failure: &Failure, exit: gate_runner::Exit) -> Error {
    let (reason, what) = match failure.kind {
        FailureKind::Authentication => ("authentication", "The provider's login failed"),
        FailureKind::RateLimit => ("rate_limit", "The provider hit a rate limit"),
        FailureKind::UnknownSession => ("unknown_session", "The provider lost the conversation"),
        FailureKind::Other => ("other", "The provider failed"),
    };
    let redactor = super::Machine::current().redactor();
    let words = shorten(&redactor.redact(&failure.message), 2000);
    let message =
        if words.starts_with("The provider ") { words } else { format!("{what}: {words}") };
    Error::new(ErrorCode::ProviderFailed, sentence(&message))
        .hint(&failure.remedy)
        .details(json!({ "reason": reason, "exitCode": exit.code, "signal": exit.signal }))
}

fn launch_failure(error: ProviderError) -> Error {
    let failure = Error::new(ErrorCode::ProviderLaunchFailed, sentence(&error));
    match error {
        ProviderError::NotInstalled { program, remedy } => {
            let message = sentence(&format!("`{program}` is not on PATH"));
            let remedy = remedy.trim_end_matches('.');
            Error::new(ErrorCode::ProviderLaunchFailed, message)
                .hint(format!("{remedy} (or choose another agent with `gate provider`)."))
        }
        ProviderError::Invalid(_) => {
            failure.hint("A reviewer configures the provider with `gate provider`.")
        }
        ProviderError::File { .. } => failure.hint(ErrorCode::StoreUnavailable.hint()),
    }
}
