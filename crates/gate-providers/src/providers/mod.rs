//! The registry. A provider is one file here and one line in [`ALL`].

mod acp;
mod claude;
mod codex;
mod command;
mod copilot;
mod cursor;
mod gemini;
mod opencode;

use std::path::PathBuf;

use crate::{
    Availability, Capabilities, Host, Launch, Probe, Provider, ProviderConfig, ProviderError,
    Request,
    launch::Setup,
    probe::{Account, Prober},
    reader::Decoder,
};

const ALL: &[&dyn Registered] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &opencode::OpenCode,
    &copilot::Copilot,
    &cursor::Cursor,
    &acp::Acp,
    &command::Command,
];

pub fn all() -> &'static [&'static dyn Provider] {
    static PROVIDERS: std::sync::LazyLock<Vec<&dyn Provider>> = std::sync::LazyLock::new(|| {
        ALL.iter().map(|provider| *provider as &dyn Provider).collect()
    });
    &PROVIDERS
}

pub fn find(kind: &str) -> Option<&'static dyn Provider> {
    all().iter().copied().find(|provider| provider.kind() == kind)
}

/// What providers know of each other, and callers need not.
trait Registered: Provider {
    /// The set-up and the remedy for a failed login, if `program` is this provider's CLI or runs it.
    fn prepare_for(
        &self,
        _program: &str,
        _request: &Request<'_>,
    ) -> Option<Result<(Setup, &'static str), ProviderError>> {
        None
    }
}

/// An agent's own command-line program. Implementing this makes it a [`Provider`].
trait Cli: Sync {
    const KIND: &str;
    const PROGRAM: &str = Self::KIND;
    /// Packages and ACP adapters that run it, and so need the same home.
    const ALIASES: &[&str] = &[];
    const CAPABILITIES: Capabilities = Capabilities::AGENT;
    const INSTALL: &str;
    const SIGN_IN: &str;

    fn user_paths(host: Host<'_>) -> Vec<PathBuf>;

    fn account(prober: &Prober<'_>) -> Account;

    /// Makes its private home and sets its variables.
    fn prepare(request: &Request<'_>, setup: &mut Setup) -> Result<(), ProviderError>;

    /// Adds its arguments, and returns what reads its output.
    fn command(
        request: &Request<'_>,
        setup: &mut Setup,
    ) -> Result<impl Decoder + 'static, ProviderError>;
}

impl<C: Cli> Provider for C {
    fn kind(&self) -> &'static str {
        C::KIND
    }

    fn capabilities(&self) -> Capabilities {
        C::CAPABILITIES
    }

    fn installed(&self, host: Host<'_>, _: &ProviderConfig) -> Option<PathBuf> {
        host.which(C::PROGRAM)
    }

    fn probe(&self, host: Host<'_>, config: &ProviderConfig) -> Probe {
        match self.installed(host, config) {
            Some(program) => Prober::probe(host, &program, C::SIGN_IN, C::account),
            None => Probe::new(Availability::Unreachable, Some(C::INSTALL.into())),
        }
    }

    fn private_paths(&self, host: Host<'_>) -> Vec<PathBuf> {
        C::user_paths(host)
    }

    fn launch(&self, request: &Request<'_>) -> Result<Launch, ProviderError> {
        let program = self.installed(request.host(), request.config).ok_or_else(|| {
            ProviderError::NotInstalled { program: C::PROGRAM.into(), remedy: C::INSTALL.into() }
        })?;
        let mut setup = prepared::<C>(request)?;
        setup.arg(program);
        let decoder = C::command(request, &mut setup)?;
        setup.finish(request, decoder, C::SIGN_IN)
    }
}

impl<C: Cli> Registered for C {
    fn prepare_for(
        &self,
        program: &str,
        request: &Request<'_>,
    ) -> Option<Result<(Setup, &'static str), ProviderError>> {
        (C::PROGRAM == program || C::ALIASES.contains(&program))
            .then(|| Ok((prepared::<C>(request)?, C::SIGN_IN)))
    }
}

fn prepared<C: Cli>(request: &Request<'_>) -> Result<Setup, ProviderError> {
    let mut setup = Setup::default();
    setup.read.extend(C::user_paths(request.host()));
    C::prepare(request, &mut setup)?;
    Ok(setup)
}
