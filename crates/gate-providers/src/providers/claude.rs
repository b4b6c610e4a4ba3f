//! Claude Code.

use std::{collections::VecDeque, path::PathBuf};

use gate_schema::{EntryKind, Usage};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Cli;
use crate::{
    Capabilities, FailureKind, Host, McpServer, Model, ProviderError, Request, Task,
    home::{Home, read_json_settings},
    launch::{Setup, plain_word},
    login::{Login, Sharing},
    probe::{Account, Prober},
    reader::{Decoder, Turn, parse, text_of},
};

const LOGIN: &str = ".credentials.json";
const SETTINGS: &[&str] = &[
    "settings.json",
    "*.md",
    "agents",
    "commands",
    "hooks",
    "output-styles",
    "plugins",
    "rules",
    "skills",
];
/// Not all of `CLAUDE_CODE_*`: when Claude Code started Gate, those describe that conversation.
const VARIABLES: &[&str] = &[
    "ANTHROPIC_*",
    "API_TIMEOUT_MS",
    "BASH_DEFAULT_TIMEOUT_MS",
    "BASH_MAX_*",
    "CLAUDE_CODE_CLIENT_*",
    "CLAUDE_CODE_DISABLE_*",
    "CLAUDE_CODE_EFFORT_LEVEL",
    "CLAUDE_CODE_MAX_*",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_SKIP_*",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    "CLAUDE_CODE_USE_*",
    "DISABLE_*",
    "MAX_MCP_OUTPUT_TOKENS",
    "MAX_THINKING_TOKENS",
    "MCP_TIMEOUT",
    "MCP_TOOL_TIMEOUT",
];
/// The first refusal may only be an expired token, which the CLI then refreshes.
const HOPELESS_LOGIN_ATTEMPTS: u32 = 3;
/// How many messages can be under way at once, counting those of subagents.
const RECENT_MESSAGES: usize = 64;

pub(super) struct Claude;

fn user_folder(host: Host<'_>) -> PathBuf {
    host.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// Holds the account, an API key from `/login`, and MCP servers.
fn user_state_file(host: Host<'_>) -> PathBuf {
    host.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")
}

impl Cli for Claude {
    const KIND: &str = "claude";
    const ALIASES: &[&str] = &["claude-agent-acp", "claude-code-acp"];
    const CAPABILITIES: Capabilities =
        Capabilities { structured_drafts: true, ..Capabilities::AGENT };
    const INSTALL: &str = "Install Claude Code: npm install -g @anthropic-ai/claude-code";
    const SIGN_IN: &str = "Run `claude auth login`, or set ANTHROPIC_API_KEY.";

    fn user_paths(host: Host<'_>) -> Vec<PathBuf> {
        vec![user_folder(host), user_state_file(host)]
    }

    fn account(prober: &Prober<'_>) -> Account {
        let status = prober
            .ask(&["auth", "status"])
            .and_then(|answer| parse::<Value>(answer.stdout.as_bytes()));
        let aliases =
            [("fable", "Fable"), ("opus", "Opus"), ("sonnet", "Sonnet"), ("haiku", "Haiku")];
        Account {
            authenticated: status.and_then(|status| status["loggedIn"].as_bool()),
            models: aliases.map(|(id, label)| Model::new(id, label)).into(),
            complete: false,
        }
    }

    fn prepare(request: &Request<'_>, setup: &mut Setup) -> Result<(), ProviderError> {
        let host = request.host();
        let home = Home::reset(
            request,
            setup,
            Self::KIND,
            user_folder(host),
            &["projects", "tasks", LOGIN],
        )?;
        home.seed(SETTINGS)?;
        home.write(
            ".claude.json",
            Value::from(read_json_settings(&user_state_file(host))?).to_string(),
        )?;
        Login::share(&home, LOGIN, Sharing::Link, setup)?;
        if !request.confined {
            // A login in the macOS keychain is filed under the name of the user's folder.
            setup.set(
                "CLAUDE_SECURESTORAGE_CONFIG_DIR",
                host.path("CLAUDE_CONFIG_DIR").unwrap_or_default(),
            );
        }
        setup.set("CLAUDE_CONFIG_DIR", &home.path).set("CLAUDE_CODE_TMPDIR", request.scratch_dir);
        setup.set("DISABLE_AUTOUPDATER", "1");
        setup.pass(VARIABLES);

        let settings = Value::from(read_json_settings(&home.user.join("settings.json"))?);
        let uses = |switch: &str| {
            let value = settings["env"][switch].as_str().or_else(|| host.env.get(switch)?.to_str());
            value.is_some_and(|value| !matches!(value, "" | "0" | "false"))
        };
        if uses("CLAUDE_CODE_USE_BEDROCK") {
            setup.allow_aws(host);
        }
        if uses("CLAUDE_CODE_USE_VERTEX") {
            setup.allow_google_cloud(host);
        }
        if uses("CLAUDE_CODE_USE_FOUNDRY") {
            setup.pass(&["AZURE_*"]);
        }
        Ok(())
    }

    fn command(
        request: &Request<'_>,
        setup: &mut Setup,
    ) -> Result<impl Decoder + 'static, ProviderError> {
        setup.args(["--print", "--output-format=stream-json", "--verbose", "--strict-mcp-config"]);
        setup.arg(request.session_flag()?).model_flag(request)?;
        let settings = if let Task::Draft { schema } = request.task {
            setup.args([
                "--permission-mode=dontAsk",
                "--tools=Read,Grep,Glob",
                "--json-schema",
                schema,
            ]);
            json!({"sandbox": {"enabled": false}, "disableAllHooks": true})
        } else {
            let (mode, tools) =
                match request.config.permission_mode.as_deref().unwrap_or("acceptEdits") {
                    "deny" => ("dontAsk", ""),
                    "plan" => ("plan", ""),
                    mode if request.confined => (mode, "Bash,Read,WebFetch,WebSearch,"),
                    mode => (mode, "Bash,"),
                };
            setup.arg(format!("--permission-mode={}", plain_word("the permission mode", mode)?));
            setup.arg(format!("--allowedTools={tools}mcp__{}", McpServer::NAME));
            json!({"sandbox": {"enabled": !request.confined}})
        };
        setup.arg("--settings").arg(settings.to_string());
        if let Some(server) = request.step_mcp() {
            let servers = json!({"mcpServers": {McpServer::NAME: server.entry()?}});
            setup.arg("--mcp-config").arg(request.scratch_file("mcp.json", &servers.to_string())?);
        }
        Ok(Events { earlier: request.earlier_usage(), ..Events::default() })
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    System(System),
    Assistant {
        message: Message,
        /// Set when the CLI itself wrote the message, to report a failure.
        error: Option<String>,
        parent_tool_use_id: Option<String>,
    },
    User {
        message: Message,
    },
    Result(Ending),
    #[serde(rename = "rate_limit_event")]
    Allowance {},
    ToolProgress {},
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
enum System {
    Init {
        session_id: Option<String>,
        model: Option<String>,
        #[serde(default)]
        mcp_servers: Vec<Server>,
    },
    ApiRetry {
        attempt: u32,
        error: String,
        error_status: Option<u16>,
    },
    /// The tool's result says the same.
    PermissionDenied {},
    CompactBoundary {},
    UiInvalidate {},
}

#[derive(Deserialize)]
struct Server {
    name: String,
    status: String,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    content: Vec<Block>,
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    Thinking {
        thinking: String,
    },
    RedactedThinking {},
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        #[serde(default)]
        content: Value,
        is_error: Option<bool>,
    },
}

#[derive(Deserialize)]
struct Ending {
    subtype: String,
    is_error: bool,
    result: Option<String>,
    structured_output: Option<Value>,
    #[serde(default)]
    errors: Vec<String>,
    api_error_status: Option<u16>,
    usage: Option<Tokens>,
    /// Of the whole conversation.
    total_cost_usd: Option<f64>,
}

#[derive(Deserialize)]
struct Tokens {
    input_tokens: u64,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: u64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let cached_tokens = tokens.cache_read_input_tokens.unwrap_or(0);
        let fresh =
            tokens.input_tokens.saturating_add(tokens.cache_creation_input_tokens.unwrap_or(0));
        let input_tokens = fresh.saturating_add(cached_tokens);
        Self { input_tokens, cached_tokens, output_tokens: tokens.output_tokens, cost_micros: None }
    }
}

#[derive(Default)]
struct Events {
    earlier: Usage,
    /// The sum over `result` events, of which background work can cause several.
    settled: Usage,
    /// Each block of a message repeats that message's provisional usage.
    counted: VecDeque<String>,
}

impl Decoder for Events {
    fn line(&mut self, line: &[u8], turn: &mut Turn) -> Option<()> {
        match parse(line)? {
            Event::System(event) => system(event, turn),
            Event::Assistant { error: Some(error), message, .. } => {
                // The `result` that follows repeats the text.
                let kind = FailureKind::of(None, &error.replace('_', " "));
                if let Some(Block::Text { text }) = message.content.into_iter().next() {
                    turn.problem = Some((kind, text));
                }
            }
            Event::Assistant { mut message, parent_tool_use_id, .. } => {
                (turn.problem, turn.hopeless, turn.completed) = (None, false, false);
                self.count(&mut message, turn);
                blocks(message, parent_tool_use_id.is_none(), turn);
            }
            Event::User { message } => blocks(message, false, turn),
            Event::Result(ending) => self.end(ending, turn),
            Event::Allowance {} | Event::ToolProgress {} => {}
        }
        Some(())
    }
}

impl Events {
    fn count(&mut self, message: &mut Message, turn: &mut Turn) {
        if let (Some(id), Some(tokens)) = (message.id.take(), message.usage.take())
            && plain_word("", &id).is_ok()
            && !self.counted.contains(&id)
        {
            self.counted.truncate(RECENT_MESSAGES);
            self.counted.push_front(id);
            turn.outcome.usage = turn.outcome.usage.plus(tokens.into());
        }
    }

    fn end(&mut self, ending: Ending, turn: &mut Turn) {
        self.settled = self.settled.plus(ending.usage.map(Usage::from).unwrap_or_default());
        turn.outcome.usage = self.settled;
        if let Some(dollars) = ending.total_cost_usd {
            turn.set_conversation_cost(dollars, self.earlier);
        }
        turn.completed = true;
        let said =
            turn.problem.take().map(|(kind, _)| kind).filter(|kind| *kind != FailureKind::Other);
        if ending.is_error {
            let told =
                ending.result.into_iter().chain(ending.errors).collect::<Vec<_>>().join("\n");
            let message = if told.is_empty() { ending.subtype } else { told };
            turn.fail(
                said.unwrap_or_else(|| FailureKind::of(ending.api_error_status, &message)),
                &message,
            );
        } else {
            turn.outcome.final_text = ending.result.unwrap_or_default();
            turn.outcome.structured = ending.structured_output;
        }
    }
}

fn system(event: System, turn: &mut Turn) {
    match event {
        System::Init { session_id, model, mcp_servers } => {
            turn.set_session(session_id);
            turn.set_model(model);
            for Server { name, .. } in mcp_servers.iter().filter(|server| server.status == "failed")
            {
                turn.add(EntryKind::Notice, format!("The MCP server `{name}` did not start."));
            }
        }
        System::ApiRetry { attempt, error, error_status } => {
            let cause = error.replace('_', " ");
            let kind = FailureKind::of(error_status, &cause);
            turn.add(
                EntryKind::Notice,
                format!("The model request failed ({cause}); retry {attempt}."),
            );
            if kind == FailureKind::Authentication && attempt >= HOPELESS_LOGIN_ATTEMPTS {
                turn.problem =
                    Some((kind, format!("The model service refused the login {attempt} times.")));
                turn.hopeless = true;
            }
        }
        System::PermissionDenied {} | System::UiInvalidate {} => {}
        System::CompactBoundary {} => {
            turn.add(EntryKind::Notice, "The conversation was compacted.")
        }
    }
}

fn blocks(message: Message, from_main_agent: bool, turn: &mut Turn) {
    for block in message.content {
        match block {
            Block::Text { text } if from_main_agent => turn.say(text),
            Block::Text { text } => turn.add(EntryKind::Notice, text),
            Block::Thinking { thinking } => turn.add(EntryKind::Thinking, thinking),
            Block::RedactedThinking {} => {}
            Block::ToolUse { id, name, input } => turn.call(&id, &name, &input),
            Block::ToolResult { tool_use_id, content, is_error } => {
                turn.result(&tool_use_id, is_error != Some(true), text_of(content));
            }
        }
    }
}
