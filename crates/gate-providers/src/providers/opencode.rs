//! OpenCode.

use std::path::PathBuf;

use gate_schema::{EntryKind, Usage};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Cli;
use crate::{
    FailureKind, Host, McpServer, Model, ProviderError, Request,
    home::{Home, parse_json_settings, read_settings, section},
    launch::{Setup, unicode},
    login::{Login, Sharing, Tokens},
    probe::{Account, Prober},
    reader::{Decoder, Turn, micros, parse},
};

const LOGIN: &str = "auth.json";
const CONFIG_FILES: &[&str] = &["config.json", "opencode.json", "opencode.jsonc"];
const KEEP: &[&str] = &[
    "data/opencode/auth.json",
    "data/opencode/opencode.db",
    "data/opencode/opencode.db-wal",
    "data/opencode/storage",
];
const MAX_TITLE_BYTES: usize = 200;

/// The keys of its commonest model services. Others are named in its settings, or by the policy.
const KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "AZURE_API_KEY",
    "AZURE_RESOURCE_NAME",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "XAI_API_KEY",
];

pub(super) struct OpenCode;

fn data_home(host: Host<'_>) -> PathBuf {
    host.folder("XDG_DATA_HOME", ".local/share")
}

fn config_home(host: Host<'_>) -> PathBuf {
    host.folder("XDG_CONFIG_HOME", ".config")
}

fn state_home(host: Host<'_>) -> PathBuf {
    host.folder("XDG_STATE_HOME", ".local/state")
}

/// An entry of its login file can name a server to load settings from, so only renewed OAuth
/// tokens go back to the user's.
fn take_renewed_tokens(user: &mut Tokens, private: &Tokens) {
    for (service, old) in user.iter_mut().filter(|(_, old)| old["type"] == "oauth") {
        if let Some(new) =
            private.get(service).filter(|new| new["expires"].as_f64() > old["expires"].as_f64())
        {
            for key in ["access", "refresh", "expires"] {
                old[key] = new[key].clone();
            }
        }
    }
}

impl Cli for OpenCode {
    const KIND: &str = "opencode";
    const ALIASES: &[&str] = &["opencode-ai"];
    const INSTALL: &str = "Install OpenCode: npm install -g opencode-ai";
    const SIGN_IN: &str = "Run `opencode auth login`, or set the model service's key.";

    fn user_paths(host: Host<'_>) -> Vec<PathBuf> {
        [data_home, config_home, state_home].map(|home| home(host).join("opencode")).into()
    }

    /// It lists only the models of services that it has a login for.
    fn account(prober: &Prober<'_>) -> Account {
        let Some(listing) = prober.output(&["models"]) else { return Account::default() };
        let ids =
            listing.lines().map(str::trim).filter(|line| line.contains('/') && !line.contains(' '));
        let models: Vec<_> = ids.map(|id| Model::new(id, id)).collect();
        Account { authenticated: Some(!models.is_empty()), models, complete: true }
    }

    fn prepare(request: &Request<'_>, setup: &mut Setup) -> Result<(), ProviderError> {
        let host = request.host();
        let root = Home::reset(request, setup, Self::KIND, PathBuf::new(), KEEP)?;
        // It has no variables of its own for these, and the agent's commands inherit them.
        let mut mirror = |name: &str, variable: &str, user: PathBuf| {
            let shared = root.folder(name, user)?;
            shared.link_all_but(&["opencode"])?;
            setup.set(variable, &shared.path);
            shared.folder("opencode", shared.user.join("opencode"))
        };
        let data = mirror("data", "XDG_DATA_HOME", data_home(host))?;
        let config = mirror("config", "XDG_CONFIG_HOME", config_home(host))?;
        mirror("state", "XDG_STATE_HOME", state_home(host))?.seed(&["model.json"])?;
        config.seed(&["*"])?;
        data.seed(&["mcp-auth.json"])?;
        Login::share(&data, LOGIN, Sharing::Copy(take_renewed_tokens), setup)?;

        setup.pass(KEYS).pass(&[
            "OPENCODE_API_KEY",
            "OPENCODE_CONFIG",
            "OPENCODE_DISABLE_*",
            "OPENCODE_ENABLE_*",
        ]);
        setup.pass(&["OPENCODE_EXPERIMENTAL_*", "OPENCODE_MODELS_*"]);
        let inline = host.env.get("OPENCODE_CONFIG_CONTENT").unwrap_or_default().to_string_lossy();
        let files = CONFIG_FILES
            .iter()
            .map(|name| config.user.join(name))
            .chain(host.path("OPENCODE_CONFIG"));
        let mut texts = files.map(|path| read_settings(&path)).collect::<Result<Vec<_>, _>>()?;
        texts.extend([inline.to_string(), request.chosen_model()?.unwrap_or_default().into()]);
        allow_what_is_named(&texts.join("\n"), host, setup);

        let mut overrides = parse_json_settings(&inline, "OPENCODE_CONFIG_CONTENT".as_ref())?;
        // Gate keeps the history, and its snapshots would be a git directory that the agent can write.
        overrides.insert("snapshot".into(), json!(false));
        if request.is_draft() {
            // An agent's own rules outrank the global ones, so a draft has an agent of its own.
            let rules = json!({"*": "deny", "read": "allow", "glob": "allow", "grep": "allow", "list": "allow"});
            section(&mut overrides, "agent")["gate-draft"] =
                json!({"mode": "primary", "permission": rules});
            overrides.insert("default_agent".into(), json!("gate-draft"));
        }
        if let Some(server) = request.step_mcp() {
            let command: Vec<_> = [unicode(&server.command)?]
                .into_iter()
                .chain(server.args.iter().map(String::as_str))
                .collect();
            section(&mut overrides, "mcp")[McpServer::NAME] = json!({"type": "local", "command": command, "environment": server.entry()?["env"], "enabled": true});
        }
        setup.set("OPENCODE_CONFIG_CONTENT", Value::from(overrides).to_string());
        setup.set("OPENCODE_DB", "opencode.db").set("OPENCODE_DISABLE_AUTOUPDATE", "1");
        // It believes this over its real working directory.
        setup.set("PWD", request.cwd);
        Ok(())
    }

    fn command(
        request: &Request<'_>,
        setup: &mut Setup,
    ) -> Result<impl Decoder + 'static, ProviderError> {
        setup.args(["run", "--format=json", "--dir"]).arg(request.cwd).model_flag(request)?;
        match request.resumed_id()? {
            Some(id) => setup.arg(format!("--session={id}")),
            // With a title, it spends no model call on making one up.
            None => {
                let title = &request.title[..request.title.floor_char_boundary(MAX_TITLE_BYTES)];
                setup.arg(format!("--title=gate: {}", title.replace(char::is_control, " ")))
            }
        };
        if !request.is_draft() && request.config.permission_mode.as_deref() != Some("deny") {
            setup.arg("--auto");
        }
        Ok(Events)
    }
}

/// Passes the variables that the settings use as `{env:NAME}`, and the credentials of a cloud
/// that they mention.
fn allow_what_is_named(settings: &str, host: Host<'_>, setup: &mut Setup) {
    let names = settings.split("{env:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    setup.pass(&names.collect::<Vec<_>>());
    if settings.contains("amazon-bedrock") {
        setup.allow_aws(host);
    }
    if settings.contains("google-vertex") {
        setup.allow_google_cloud(host);
    }
}

#[derive(Deserialize)]
struct Line {
    #[serde(rename = "sessionID")]
    session_id: Option<String>,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    StepStart {},
    Text { part: Words },
    Reasoning { part: Words },
    ToolUse { part: Tool },
    StepFinish { part: Step },
    Error { error: Problem },
}

#[derive(Deserialize)]
struct Words {
    text: String,
}

#[derive(Deserialize)]
struct Tool {
    tool: String,
    #[serde(rename = "callID")]
    call_id: String,
    state: ToolState,
}

#[derive(Deserialize)]
struct ToolState {
    input: Value,
    output: Option<String>,
    error: Option<String>,
    metadata: Option<ToolMetadata>,
}

#[derive(Deserialize)]
struct ToolMetadata {
    exit: Option<i64>,
}

#[derive(Deserialize)]
struct Step {
    reason: String,
    cost: Option<f64>,
    tokens: StepTokens,
}

#[derive(Deserialize)]
struct StepTokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: Cache,
}

#[derive(Deserialize)]
struct Cache {
    read: u64,
    write: u64,
}

#[derive(Deserialize)]
struct Problem {
    name: String,
    #[serde(default)]
    data: ProblemData,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProblemData {
    message: Option<String>,
    status_code: Option<u16>,
}

struct Events;

impl Decoder for Events {
    fn line(&mut self, line: &[u8], turn: &mut Turn) -> Option<()> {
        let Line { session_id, event } = parse(line)?;
        turn.set_session(session_id);
        match event {
            Event::StepStart {} => turn.completed = false,
            Event::Text { part } => turn.say(part.text),
            Event::Reasoning { part } => turn.add(EntryKind::Thinking, part.text),
            Event::ToolUse { part: Tool { tool, call_id, state } } => {
                let exit = state.metadata.and_then(|metadata| metadata.exit).unwrap_or(0);
                turn.call(&call_id, &tool, &state.input);
                let succeeded = state.error.is_none() && exit == 0;
                turn.result(&call_id, succeeded, state.error.or(state.output).unwrap_or_default());
            }
            Event::StepFinish { part: Step { reason, cost, tokens } } => {
                turn.outcome.usage = turn.outcome.usage.plus(Usage {
                    input_tokens: tokens
                        .input
                        .saturating_add(tokens.cache.read)
                        .saturating_add(tokens.cache.write),
                    cached_tokens: tokens.cache.read,
                    output_tokens: tokens.output.saturating_add(tokens.reasoning),
                    cost_micros: cost.map(micros),
                });
                // After a refused tool it stops short, and still exits 0.
                turn.completed = reason == "stop";
                // It recovers from some errors, such as a full context.
                turn.problem.take_if(|_| turn.completed);
            }
            Event::Error { error: Problem { name, data } } => {
                let status = data.status_code.or((name == "ProviderAuthError").then_some(401));
                let message = data.message.unwrap_or(name);
                turn.fail(FailureKind::of(status, &message), &message);
            }
        }
        Some(())
    }
}
