//! OpenAI Codex.

use std::path::PathBuf;

use gate_schema::{EntryKind, Usage};
use serde::Deserialize;
use serde_json::{Value, json};
use toml::Table;

use super::Cli;
use crate::{
    Capabilities, FailureKind, Host, McpServer, Model, ProviderError, Request, Task,
    home::{Home, read_settings, unreadable},
    launch::Setup,
    login::{Login, Sharing},
    probe::{Account, Prober},
    reader::{Decoder, Turn, parse, text_of},
};

const LOGIN: &str = "auth.json";

pub(super) struct Codex;

fn user_folder(host: Host<'_>) -> PathBuf {
    host.folder("CODEX_HOME", ".codex")
}

fn user_config(host: Host<'_>) -> Result<Table, ProviderError> {
    let path = user_folder(host).join("config.toml");
    // The error's full text quotes the line, which may hold a key.
    read_settings(&path)?
        .parse()
        .map_err(|error: toml::de::Error| unreadable(&path, error.message()))
}

/// The settings of the model service that the user chose, if it is one of their own.
fn model_service(config: &Table) -> Option<&toml::Value> {
    config.get("model_providers")?.get(config.get("model_provider")?.as_str()?)
}

fn key_variable(service: &toml::Value) -> Option<&str> {
    service.get("env_key")?.as_str()
}

/// Its own sandbox cannot start inside Gate's.
fn sandbox_mode(request: &Request<'_>) -> &'static str {
    match request.task {
        _ if request.confined => "danger-full-access",
        Task::Step => "workspace-write",
        Task::Draft { .. } => "read-only",
    }
}

impl Cli for Codex {
    const KIND: &str = "codex";
    const ALIASES: &[&str] = &["codex-acp"];
    const CAPABILITIES: Capabilities =
        Capabilities { structured_drafts: true, ..Capabilities::AGENT };
    const INSTALL: &str = "Install Codex: npm install -g @openai/codex";
    const SIGN_IN: &str = "Run `codex login`, or set CODEX_API_KEY.";

    fn user_paths(host: Host<'_>) -> Vec<PathBuf> {
        vec![user_folder(host)]
    }

    fn account(prober: &Prober<'_>) -> Account {
        #[derive(Deserialize)]
        struct Catalogue {
            models: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            slug: String,
            display_name: String,
            visibility: String,
        }

        let env = prober.host.env;
        let config = user_config(prober.host).unwrap_or_default();
        let own_login =
            |service: &&toml::Value| service.get("requires_openai_auth") != Some(&true.into());
        let authenticated = match model_service(&config).filter(own_login) {
            Some(service) => key_variable(service).map(|name| env.has_any(&[name])),
            None if env.has_any(&["CODEX_API_KEY"]) => Some(true),
            None => prober.ask(&["login", "status"]).map(|answer| answer.succeeded),
        };
        let catalogue = prober
            .output(&["debug", "models"])
            .and_then(|json| parse::<Catalogue>(json.as_bytes()));
        let listed = catalogue
            .into_iter()
            .flat_map(|all| all.models)
            .filter(|entry| entry.visibility == "list");
        let models =
            listed.map(|entry| Model { id: entry.slug, label: entry.display_name }).collect();
        Account { authenticated, models, complete: false }
    }

    fn prepare(request: &Request<'_>, setup: &mut Setup) -> Result<(), ProviderError> {
        let host = request.host();
        let home =
            Home::reset(request, setup, Self::KIND, user_folder(host), &["sessions", LOGIN])?;
        home.seed(&["*.md", "*.toml", ".env", "agents", "prompts"])?;
        // Codex unpacks its own skills beside the user's.
        home.folder("skills", home.user.join("skills"))?.link_all_but(&[".system"])?;
        Login::share(&home, LOGIN, Sharing::Link, setup)?;
        setup.set("CODEX_HOME", &home.path).set("CODEX_SQLITE_HOME", &home.path);
        setup.pass(&["OPENAI_*", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_CA_CERTIFICATE"]);

        let mut config = user_config(host)?;
        if let Some(service) = model_service(&config) {
            let headers = service
                .get("env_http_headers")
                .and_then(toml::Value::as_table)
                .into_iter()
                .flatten();
            let names = headers.filter_map(|(_, name)| name.as_str()).chain(key_variable(service));
            setup.pass(&names.collect::<Vec<_>>());
        }
        if config.get("model_provider").and_then(toml::Value::as_str) == Some("amazon-bedrock") {
            setup.allow_aws(host);
        }

        config.retain(|key, _| !matches!(key, "log_dir" | "sqlite_home" | "default_permissions"));
        config.insert("sandbox_mode".into(), sandbox_mode(request).into());
        config.insert("approval_policy".into(), "never".into());
        if request.is_draft() {
            // All these run outside its sandbox, and so do the settings of a trusted project.
            config.retain(|key, _| !matches!(key, "mcp_servers" | "notify" | "projects"));
            for feature in ["apps", "hooks", "plugins"] {
                set_in(&mut config, "features", feature, false.into());
            }
        } else {
            home.seed(&["hooks.json", "plugins", "rules"])?;
            if let Some(servers) = config.get_mut("mcp_servers").and_then(toml::Value::as_table_mut)
            {
                servers.remove(McpServer::NAME);
            }
        }
        if let Some(server) = request.step_mcp() {
            let mut entry = server.entry()?;
            entry["default_tools_approval_mode"] = json!("approve");
            let entry = toml::Value::try_from(entry)
                .map_err(|error| ProviderError::Invalid(error.to_string()))?;
            set_in(&mut config, "mcp_servers", McpServer::NAME, entry);
        }
        home.write("config.toml", config.to_string())
    }

    fn command(
        request: &Request<'_>,
        setup: &mut Setup,
    ) -> Result<impl Decoder + 'static, ProviderError> {
        // As flags too, since those outrank the settings that an agent can leave in the worktree.
        setup.args(["exec", "--json", "--skip-git-repo-check", "-s", sandbox_mode(request)]);
        setup.args(["-c", "approval_policy=never"]).model_flag(request)?;
        if let Task::Draft { schema } = request.task {
            setup.arg("--output-schema").arg(request.scratch_file("schema.json", schema)?);
        }
        if let Some(id) = request.resumed_id()? {
            setup.args(["resume", id]);
        }
        setup.arg("-");
        Ok(Events { earlier: Usage { cost_micros: None, ..request.earlier_usage() } })
    }
}

fn set_in(config: &mut Table, section: &str, key: &str, value: toml::Value) {
    if let Some(section) =
        config.entry(section).or_insert_with(|| Table::new().into()).as_table_mut()
    {
        section.insert(key.into(), value);
    }
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "thread.started")]
    ThreadStarted { thread_id: String },
    #[serde(rename = "turn.started", alias = "item.updated")]
    Progress {},
    #[serde(rename = "item.started")]
    ItemStarted { item: Item },
    #[serde(rename = "item.completed")]
    ItemCompleted { item: Item },
    #[serde(rename = "turn.completed")]
    TurnCompleted { usage: Tokens },
    #[serde(rename = "turn.failed")]
    TurnFailed { error: Problem },
    /// May be only a retry.
    #[serde(rename = "error")]
    Warning { message: String },
}

#[derive(Deserialize)]
struct Item {
    id: String,
    status: Option<String>,
    #[serde(flatten)]
    detail: Detail,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Detail {
    AgentMessage {
        text: String,
    },
    Reasoning {
        text: String,
    },
    CommandExecution {
        command: String,
        aggregated_output: String,
    },
    FileChange {
        changes: Value,
    },
    McpToolCall {
        server: String,
        tool: String,
        arguments: Value,
        result: Option<McpResult>,
        error: Option<Problem>,
    },
    WebSearch {
        query: String,
    },
    Error {
        message: String,
    },
}

#[derive(Deserialize)]
struct McpResult {
    content: Value,
}

#[derive(Deserialize)]
struct Problem {
    message: String,
}

/// Of the whole conversation.
#[derive(Deserialize)]
struct Tokens {
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
}

struct Events {
    earlier: Usage,
}

impl Decoder for Events {
    fn line(&mut self, line: &[u8], turn: &mut Turn) -> Option<()> {
        match parse(line)? {
            Event::ThreadStarted { thread_id } => turn.set_session(Some(thread_id)),
            Event::Progress {} => {}
            Event::ItemStarted { item } => started(item, turn),
            Event::ItemCompleted { item } => completed(item, turn),
            Event::TurnCompleted {
                usage: Tokens { input_tokens, cached_input_tokens, output_tokens },
            } => {
                let total = Usage {
                    input_tokens,
                    cached_tokens: cached_input_tokens,
                    output_tokens,
                    cost_micros: None,
                };
                turn.outcome.usage = total.minus(self.earlier);
                turn.completed = true;
            }
            Event::TurnFailed { error: Problem { message } } => {
                turn.fail(FailureKind::of(None, &message), &message)
            }
            Event::Warning { message } => turn.add(EntryKind::Notice, message),
        }
        Some(())
    }
}

fn started(Item { id, detail, .. }: Item, turn: &mut Turn) {
    match detail {
        Detail::CommandExecution { command, .. } => {
            turn.call(&id, "shell", &json!({"command": command}))
        }
        Detail::FileChange { changes } => {
            turn.call(&id, "apply_patch", &json!({"changes": changes}))
        }
        Detail::McpToolCall { server, tool, arguments, .. } => {
            turn.call(&id, &format!("{server}.{tool}"), &arguments)
        }
        // A search has no query until it completes.
        Detail::WebSearch { .. }
        | Detail::AgentMessage { .. }
        | Detail::Reasoning { .. }
        | Detail::Error { .. } => {}
    }
}

fn completed(Item { id, status, detail }: Item, turn: &mut Turn) {
    let succeeded = status.as_deref() == Some("completed");
    match detail {
        Detail::AgentMessage { text } => turn.say(text),
        Detail::Reasoning { text } => turn.add(EntryKind::Thinking, text),
        Detail::CommandExecution { aggregated_output, .. } => {
            turn.result(&id, succeeded, aggregated_output)
        }
        Detail::FileChange { .. } => turn.result(&id, succeeded, String::new()),
        Detail::McpToolCall { result, error, .. } => {
            let text = error.map(|error| error.message).or_else(|| Some(text_of(result?.content)));
            turn.result(&id, succeeded, text.unwrap_or_default());
        }
        Detail::WebSearch { query } => {
            turn.call(&id, "web_search", &json!({"query": query}));
            turn.result(&id, true, String::new());
        }
        Detail::Error { message } => turn.add(EntryKind::Notice, message),
    }
}
