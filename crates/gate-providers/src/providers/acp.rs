//! Any agent that speaks the Agent Client Protocol, through the bridge in `gate-acp`.

use std::path::PathBuf;

use gate_schema::{EntryKind, Usage};

use super::{
    ALL, Registered,
    command::{checked_argv, probe_argv},
};
use crate::{
    Capabilities, Host, Launch, Probe, Provider, ProviderConfig, ProviderError, Request,
    bridge::{Event, Job, SUBCOMMAND},
    reader::{Decoder, Turn, parse},
};

const CONFIGURE: &str = r#"Set providerConfig.acpArgv to the command that starts the agent, such as ["opencode", "acp"]."#;
const SIGN_IN: &str = "Sign in with the agent's own program, or let the policy pass its key.";
/// Programs whose first operand is the package to run.
const RUNNERS: &[&str] = &["bunx", "npx", "pnpx"];

pub(super) struct Acp;

fn agent_argv(config: &ProviderConfig) -> Option<&[String]> {
    config.acp_argv.as_deref().or(config.argv.as_deref())
}

/// `gemini` for `/opt/bin/gemini --acp`, and `codex-acp` for `npx -y @scope/codex-acp@1`.
fn agent_name(argv: &[String]) -> Option<&str> {
    let words = argv.iter().filter(|word| !word.starts_with('-'));
    words
        .filter_map(|word| word.rsplit('/').next()?.split('@').next())
        .find(|name| !RUNNERS.contains(name))
}

impl Registered for Acp {}

impl Provider for Acp {
    fn kind(&self) -> &'static str {
        "acp"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::AGENT
    }

    fn installed(&self, host: Host<'_>, config: &ProviderConfig) -> Option<PathBuf> {
        host.which(agent_argv(config)?.first()?)
    }

    fn probe(&self, host: Host<'_>, config: &ProviderConfig) -> Probe {
        probe_argv(host, agent_argv(config), CONFIGURE)
    }

    fn private_paths(&self, _: Host<'_>) -> Vec<PathBuf> {
        Vec::new()
    }

    fn launch(&self, request: &Request<'_>) -> Result<Launch, ProviderError> {
        let argv = checked_argv(request.host(), agent_argv(request.config), CONFIGURE)?;
        let job = Job {
            argv: argv.into(),
            read_only: request.is_draft(),
            model: request.chosen_model()?.map(Into::into),
            resume: request.resumed_id()?.map(Into::into),
            mcp: request.step_mcp().cloned(),
        };
        let job = serde_json::to_string(&job)
            .map_err(|error| ProviderError::Invalid(error.to_string()))?;

        // The protocol carries the MCP server, so the agent's settings must not.
        let plain = Request { mcp: None, ..*request };
        let known = agent_name(argv)
            .and_then(|name| ALL.iter().find_map(|cli| cli.prepare_for(name, &plain)));
        let (mut setup, sign_in) =
            known.transpose()?.unwrap_or_else(|| (Default::default(), SIGN_IN));
        setup
            .arg(request.gate_program)
            .arg(SUBCOMMAND)
            .arg(request.scratch_file("acp.json", &job)?);
        setup.read.push(request.gate_program.into());
        setup.finish(request, Events { earlier: request.earlier_usage() }, sign_in)
    }
}

struct Events {
    earlier: Usage,
}

impl Decoder for Events {
    fn line(&mut self, line: &[u8], turn: &mut Turn) -> Option<()> {
        match parse(line)? {
            Event::Session { id, model } => {
                turn.set_session(Some(id));
                turn.set_model(model);
            }
            Event::Text { text } => turn.piece(EntryKind::Text, &text),
            Event::Thought { text } => turn.piece(EntryKind::Thinking, &text),
            Event::ToolCall { id, tool, input } => turn.call(&id, &tool, &input),
            Event::ToolResult { id, succeeded, text } => turn.result(&id, succeeded, text),
            Event::Notice { text } => turn.add(EntryKind::Notice, text),
            Event::Raw { text } => turn.add(EntryKind::Raw, text),
            Event::Cost { dollars } => turn.set_conversation_cost(dollars, self.earlier),
            Event::Tokens { usage } => {
                turn.outcome.usage = Usage { cost_micros: turn.outcome.usage.cost_micros, ..usage }
            }
            Event::Done => turn.completed = true,
            Event::Failed { kind, message } => turn.fail(kind, &message),
        }
        Some(())
    }
}
