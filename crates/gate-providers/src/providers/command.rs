//! Any program: the prompt on stdin, and its exit status as the verdict.

use std::path::PathBuf;

use super::Registered;
use crate::{
    Availability, Capabilities, Exit, FailureKind, Host, Launch, Probe, Provider, ProviderConfig,
    ProviderError, Request,
    launch::Setup,
    reader::{Decoder, Turn},
};

const CONFIGURE: &str =
    r#"Set providerConfig.argv to the program and its arguments, such as ["my-agent", "--yes"]."#;

pub(super) struct Command;

impl Registered for Command {}

impl Provider for Command {
    fn kind(&self) -> &'static str {
        "command"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { resumes: false, ..Capabilities::AGENT }
    }

    fn installed(&self, host: Host<'_>, config: &ProviderConfig) -> Option<PathBuf> {
        host.which(config.argv.as_ref()?.first()?)
    }

    fn probe(&self, host: Host<'_>, config: &ProviderConfig) -> Probe {
        probe_argv(host, config.argv.as_deref(), CONFIGURE)
    }

    fn private_paths(&self, _: Host<'_>) -> Vec<PathBuf> {
        Vec::new()
    }

    fn launch(&self, request: &Request<'_>) -> Result<Launch, ProviderError> {
        let for_drafts = request.config.draft_argv.as_deref().filter(|_| request.is_draft());
        let argv =
            checked_argv(request.host(), for_drafts.or(request.config.argv.as_deref()), CONFIGURE)?;
        let mut setup = Setup::default();
        setup.args(argv);
        if let Some(model) = request.chosen_model()? {
            setup.set("AGENT_MODEL", model);
        }
        setup.finish(request, Lines { draft: request.is_draft() }, CONFIGURE)
    }
}

/// A path such as `./agent.sh`, which is found only once there is a worktree.
fn is_in_worktree(program: &str) -> bool {
    program.contains('/') && !program.starts_with('/')
}

pub(super) fn checked_argv<'a>(
    host: Host<'_>,
    argv: Option<&'a [String]>,
    configure: &str,
) -> Result<&'a [String], ProviderError> {
    match argv {
        Some(argv @ [program, ..]) if is_in_worktree(program) || host.which(program).is_some() => {
            Ok(argv)
        }
        Some([program, ..]) => {
            Err(ProviderError::NotInstalled { program: program.clone(), remedy: configure.into() })
        }
        _ => {
            Err(ProviderError::Invalid(format!("The provider has no program to run. {configure}")))
        }
    }
}

/// Starts nothing, since there is no harmless way to call an unknown program.
pub(super) fn probe_argv(host: Host<'_>, argv: Option<&[String]>, configure: &str) -> Probe {
    match checked_argv(host, argv, configure) {
        Ok(_) => Probe::new(Availability::Ready, None),
        Err(error @ ProviderError::NotInstalled { .. }) => {
            Probe::new(Availability::Unreachable, Some(error.to_string()))
        }
        Err(_) => Probe::new(Availability::Unknown, Some(configure.into())),
    }
}

/// A draft's answer is all of stdout, and a step's is the last line.
struct Lines {
    draft: bool,
}

impl Decoder for Lines {
    fn line(&mut self, line: &[u8], turn: &mut Turn) -> Option<()> {
        if !line.trim_ascii().is_empty() {
            if !self.draft {
                turn.outcome.final_text.clear();
            } else if !turn.outcome.final_text.is_empty() {
                turn.extend_final_text("\n");
            }
            turn.extend_final_text(&String::from_utf8_lossy(line));
        }
        None
    }

    fn finish(&mut self, _: Exit, turn: &mut Turn) {
        turn.completed = true;
    }

    fn failure_kind(&self, _: Exit, _: &str) -> FailureKind {
        FailureKind::Other
    }
}
