//! Gemini CLI.

use std::path::PathBuf;

use gate_schema::{EntryKind, Usage};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Cli;
use crate::{
    Exit, FailureKind, Host, McpServer, Model, ProviderError, Request,
    home::{Home, read_json_settings, section},
    launch::Setup,
    login::{Login, Sharing},
    probe::{Account, Prober},
    reader::{Decoder, Turn, parse},
};

const LOGIN: &str = "oauth_creds.json";
const SETTINGS: &[&str] = &[
    "*.md",
    ".env",
    "gemini-credentials.json",
    "google_accounts.json",
    "installation_id",
    "skills",
];
/// These can run programs or allow tools, so a draft does without them.
const STEP_SETTINGS: &[&str] = &[
    "agents",
    "commands",
    "extension_integrity.json",
    "extensions",
    "policies",
    "trusted_hooks.json",
];

/// No approval mode is read-only: a model can leave plan mode by itself.
const READ_ONLY_POLICY: &str = r#"[[rule]]
toolName = ["glob", "grep_search", "list_directory", "read_file", "read_many_files"]
decision = "allow"
priority = 999

[[rule]]
toolName = "*"
decision = "deny"
priority = 998
"#;

pub(super) struct Gemini;

fn user_folder(host: Host<'_>) -> PathBuf {
    host.folder("GEMINI_CLI_HOME", "").join(".gemini")
}

fn auth_type(settings: &Value) -> Option<&str> {
    settings["security"]["auth"]["selectedType"].as_str()
}

impl Cli for Gemini {
    const KIND: &str = "gemini";
    const ALIASES: &[&str] = &["gemini-cli"];
    const INSTALL: &str = "Install Gemini CLI: npm install -g @google/gemini-cli";
    const SIGN_IN: &str = "Run `gemini` and sign in, or set GEMINI_API_KEY.";

    fn user_paths(host: Host<'_>) -> Vec<PathBuf> {
        vec![user_folder(host)]
    }

    fn account(prober: &Prober<'_>) -> Account {
        let env = prober.host.env;
        let user = user_folder(prober.host);
        let settings =
            Value::from(read_json_settings(&user.join("settings.json")).unwrap_or_default());
        let authenticated =
            if env.has_any(&["GEMINI_API_KEY", "GOOGLE_API_KEY"]) || user.join(LOGIN).is_file() {
                Some(true)
            } else {
                // A key may also be in a keychain or a `.env` file, or come from Google Cloud.
                (auth_type(&settings).is_none() && !env.has_any(&["GOOGLE_GENAI_USE_VERTEXAI"]))
                    .then_some(false)
            };
        // Its own list takes seconds and a login, so these are its aliases.
        let aliases =
            [("auto", "Auto"), ("pro", "Pro"), ("flash", "Flash"), ("flash-lite", "Flash-Lite")];
        Account {
            authenticated,
            models: aliases.map(|(id, label)| Model::new(id, label)).into(),
            complete: false,
        }
    }

    fn prepare(request: &Request<'_>, setup: &mut Setup) -> Result<(), ProviderError> {
        let host = request.host();
        let keep = [".gemini/tmp", ".gemini/projects.json", ".gemini/oauth_creds.json"];
        let root =
            Home::reset(request, setup, Self::KIND, host.folder("GEMINI_CLI_HOME", ""), &keep)?;
        root.seed(&[".agents", ".env"])?;
        let home = root.folder(".gemini", user_folder(host))?;
        home.discard("tmp/bin")?;
        home.seed(SETTINGS)?;
        Login::share(&home, LOGIN, Sharing::Link, setup)?;

        let mut settings = read_json_settings(&home.user.join("settings.json"))?;
        section(&mut settings, "general")["enableAutoUpdate"] = json!(false);
        // Its default is to delete conversations after some weeks.
        section(&mut settings, "general")["sessionRetention"] = json!({"enabled": false});
        if request.is_draft() {
            settings.retain(|key, _| {
                !matches!(key.as_str(), "mcpServers" | "mcp" | "hooks" | "tools" | "policyPaths")
            });
            home.folder("policies", PathBuf::new())?.write("gate.toml", READ_ONLY_POLICY)?;
        } else {
            home.seed(STEP_SETTINGS)?;
            // Under ACP it would run commands on a terminal, which a confined run cannot open.
            if let Some(tools) = section(&mut settings, "tools").as_object_mut() {
                section(tools, "shell")["enableInteractiveShell"] = json!(false);
            }
            setup.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
            if let Some(servers) = settings.get_mut("mcpServers").and_then(Value::as_object_mut) {
                servers.remove(McpServer::NAME);
            }
        }
        if let Some(server) = request.step_mcp() {
            section(&mut settings, "mcpServers")[McpServer::NAME] = server.entry()?;
        }
        let settings = Value::from(settings);
        home.write("settings.json", settings.to_string())?;

        setup.set("GEMINI_CLI_HOME", &root.path);
        if request.confined {
            setup.set("GEMINI_SANDBOX", "false");
        }
        setup.pass(&[
            "GEMINI_API_*",
            "GEMINI_MODEL",
            "GEMINI_SANDBOX",
            "GEMINI_CLI_CUSTOM_HEADERS",
            "GOOGLE_API_KEY",
        ]);
        setup.pass(&["GOOGLE_CLOUD_*", "GOOGLE_GEMINI_*", "GOOGLE_GENAI_*"]);
        if auth_type(&settings) == Some("vertex-ai")
            || host.env.has_any(&["GOOGLE_GENAI_USE_VERTEXAI"])
        {
            setup.allow_google_cloud(host);
        }
        Ok(())
    }

    fn command(
        request: &Request<'_>,
        setup: &mut Setup,
    ) -> Result<impl Decoder + 'static, ProviderError> {
        setup
            .arg("--output-format=stream-json")
            .arg(request.session_flag()?)
            .model_flag(request)?;
        if request.is_draft() {
            setup.args(["--skip-trust", "--approval-mode=default"]);
        } else {
            setup.arg("--approval-mode=yolo");
        }
        // It would take each `@word` for a file to pull into the prompt.
        if request.prompt.contains('@') {
            let escaped = request.prompt.replace('@', r"\@");
            setup.stdin = Some(format!(
                "{escaped}\n\n(Every at sign above has an added backslash before it. Ignore that backslash.)"
            ));
        }
        Ok(Events)
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    Init { session_id: Option<String>, model: Option<String> },
    Message { role: String, content: String },
    ToolUse { tool_name: String, tool_id: String, parameters: Value },
    ToolResult { tool_id: String, status: String, output: Option<String>, error: Option<Problem> },
    Error { message: String },
    Result { status: String, error: Option<Problem>, stats: Option<Stats> },
}

#[derive(Deserialize)]
struct Problem {
    message: String,
}

#[derive(Deserialize)]
struct Stats {
    input_tokens: u64,
    cached: u64,
    output_tokens: u64,
    /// The only count that includes thinking.
    total_tokens: u64,
}

struct Events;

impl Decoder for Events {
    fn line(&mut self, line: &[u8], turn: &mut Turn) -> Option<()> {
        match parse(line)? {
            Event::Init { session_id, model } => {
                turn.set_session(session_id);
                turn.set_model(model);
            }
            Event::Message { role, content } if role == "assistant" => {
                turn.piece(EntryKind::Text, &content)
            }
            Event::Message { .. } => {}
            Event::ToolUse { tool_name, tool_id, parameters } => {
                turn.call(&tool_id, &tool_name, &parameters)
            }
            Event::ToolResult { tool_id, status, output, error } => {
                let text = error.map(|error| error.message).or(output).unwrap_or_default();
                turn.result(&tool_id, status == "success", text);
            }
            Event::Error { message } => turn.add(EntryKind::Notice, message),
            Event::Result { status, error, stats } => {
                if let Some(Stats { input_tokens, cached, output_tokens, total_tokens }) = stats {
                    let output_tokens =
                        output_tokens.max(total_tokens.saturating_sub(input_tokens));
                    turn.outcome.usage = Usage {
                        input_tokens,
                        cached_tokens: cached,
                        output_tokens,
                        cost_micros: None,
                    };
                }
                turn.completed = true;
                if status != "success" {
                    let message = error.map_or(status, |error| error.message);
                    turn.fail(FailureKind::of(None, &message), &message);
                }
            }
        }
        Some(())
    }

    fn finish(&mut self, exit: Exit, turn: &mut Turn) {
        if let Some((kind, message)) = &mut turn.problem {
            *kind = self.failure_kind(exit, message);
        }
    }

    /// It exits with the HTTP status modulo 256, and with 41 when it has no key.
    fn failure_kind(&self, exit: Exit, message: &str) -> FailureKind {
        match exit {
            Exit::Code(41 | 145) => FailureKind::Authentication,
            Exit::Code(173) => FailureKind::RateLimit,
            _ => FailureKind::of(None, message),
        }
    }
}
