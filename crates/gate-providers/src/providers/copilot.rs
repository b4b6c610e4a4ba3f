//! GitHub Copilot CLI.

use std::{collections::BTreeMap, fs::File, path::PathBuf};

use gate_schema::{EntryKind, Usage};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Cli;
use crate::{
    Exit, FailureKind, Host, McpServer, Model, ProviderError, Request, Session,
    home::{Home, read_json_settings, section},
    launch::{Setup, unicode},
    login::read_untrusted,
    probe::{Account, Prober},
    reader::{Decoder, Turn, parse},
};

const USAGE_FILE: &str = "usage.json";
/// `config.json` holds the login among much else. Its token is never refreshed, so a copy will do.
const SETTINGS: &[&str] = &["config.json", "*.md", "agents", "instructions", "skills"];
const STEP_SETTINGS: &[&str] =
    &["hooks", "installed-plugins", "lsp-config.json", "mcp-config.json"];
const OWN_LOGINS: &[&str] = &["COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL"];
const GITHUB_TOKENS: &[&str] = &["GH_TOKEN", "GITHUB_TOKEN"];

pub(super) struct Copilot;

fn user_folder(host: Host<'_>) -> PathBuf {
    host.folder("COPILOT_HOME", ".copilot")
}

/// Without these programs every command fails in its sandbox, yet is reported as a success.
fn can_sandbox(host: Host<'_>) -> bool {
    ["bwrap", "slirp4netns"].iter().all(|program| host.which(program).is_some())
}

impl Cli for Copilot {
    const KIND: &str = "copilot";
    const INSTALL: &str = "Install GitHub Copilot CLI: npm install -g @github/copilot";
    const SIGN_IN: &str =
        "Set COPILOT_GITHUB_TOKEN, or run `copilot login`. A confined run cannot use a keychain.";

    fn user_paths(host: Host<'_>) -> Vec<PathBuf> {
        vec![user_folder(host)]
    }

    fn account(prober: &Prober<'_>) -> Account {
        let env = prober.host.env;
        let config =
            read_json_settings(&user_folder(prober.host).join("config.json")).unwrap_or_default();
        let signed_in =
            ["lastLoggedInUser", "last_logged_in_user"].iter().any(|key| config.contains_key(*key));
        Account {
            // It can also borrow the login of the GitHub CLI, so finding none proves nothing.
            authenticated: (signed_in || env.has_any(OWN_LOGINS) || env.has_any(GITHUB_TOKENS))
                .then_some(true),
            models: vec![Model::new("auto", "Auto")],
            complete: false,
        }
    }

    fn prepare(request: &Request<'_>, setup: &mut Setup) -> Result<(), ProviderError> {
        let host = request.host();
        let home = Home::reset(request, setup, Self::KIND, user_folder(host), &["session-state"])?;
        home.seed(SETTINGS)?;
        let mut settings = read_json_settings(&home.user.join("settings.json"))?;
        if request.is_draft() {
            settings.insert("disableAllHooks".into(), json!(true));
        } else {
            home.seed(STEP_SETTINGS)?;
        }
        if request.confined || can_sandbox(host) {
            section(&mut settings, "sandbox")["enabled"] = json!(!request.confined);
        }
        home.write("settings.json", Value::from(settings).to_string())?;

        setup.set("COPILOT_HOME", &home.path).set("COPILOT_AUTO_UPDATE", "false");
        setup.pass(&[
            "COPILOT_GITHUB_TOKEN",
            "COPILOT_PROVIDER_*",
            "COPILOT_MODEL",
            "COPILOT_OFFLINE",
        ]);
        setup.pass(&["COPILOT_AUTO_TIER", "COPILOT_GH_HOST", "GH_HOST"]);
        // These can push to the user's repositories, so they are a last resort.
        if !host.env.has_any(OWN_LOGINS) {
            setup.pass(GITHUB_TOKENS);
        }
        Ok(())
    }

    fn command(
        request: &Request<'_>,
        setup: &mut Setup,
    ) -> Result<impl Decoder + 'static, ProviderError> {
        // Its built-in GitHub server could push and merge.
        setup.args(["--output-format=json", "--no-ask-user", "--disable-builtin-mcps"]);
        setup.arg("--secret-env-vars=COPILOT_GITHUB_TOKEN,GH_TOKEN,GITHUB_TOKEN");
        setup.arg(request.session_flag()?).model_flag(request)?;
        setup.arg("--usage-output-file").arg(request.scratch_dir.join(USAGE_FILE));
        match (request.is_draft(), request.confined) {
            (true, _) => setup.arg("--available-tools=view,grep,glob"),
            (false, true) => {
                setup.args(["--allow-all-tools", "--allow-all-paths", "--allow-all-urls"])
            }
            (false, false) => setup.arg("--allow-all-tools"),
        };
        if let Some(server) = request.step_mcp() {
            let servers = json!({"mcpServers": {McpServer::NAME: server.entry()?}});
            let file = request.scratch_file("mcp.json", &servers.to_string())?;
            setup.arg(format!("--additional-mcp-config=@{}", unicode(&file)?));
        }
        Ok(Events {
            chosen_id: match request.session {
                Session::New(id) => Some(id.to_string()),
                Session::Resume { id, .. } => Some(id.into()),
            },
            scratch: File::open(request.scratch_dir)
                .map_err(ProviderError::at(request.scratch_dir))?,
            earlier: Usage { cost_micros: None, ..request.earlier_usage() },
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    r#type: String,
    #[serde(default)]
    ephemeral: bool,
    /// Only on `result`.
    session_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "data", rename_all_fields = "camelCase")]
enum Event {
    #[serde(rename = "assistant.message")]
    Message { content: String, model: Option<String>, parent_tool_call_id: Option<String> },
    #[serde(rename = "assistant.reasoning")]
    Reasoning { content: String },
    #[serde(rename = "tool.execution_start")]
    ToolStart { tool_call_id: String, tool_name: String, arguments: Option<Value> },
    #[serde(rename = "tool.execution_complete")]
    ToolEnd {
        tool_call_id: String,
        success: bool,
        result: Option<Output>,
        error: Option<Problem>,
        shell_execution: Option<Shell>,
    },
    #[serde(rename = "session.info", alias = "session.warning")]
    Remark { info_type: Option<String>, message: String },
    #[serde(rename = "session.error")]
    Error { error_type: String, message: String, status_code: Option<u16> },
    #[serde(rename = "user.message", alias = "assistant.turn_start", alias = "assistant.turn_end")]
    Progress {},
}

#[derive(Deserialize)]
struct Output {
    content: String,
}

#[derive(Deserialize)]
struct Problem {
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shell {
    exit_code: Option<i64>,
}

/// Of the whole conversation.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UsageFile {
    model_metrics: BTreeMap<String, Metrics>,
}

#[derive(Deserialize)]
struct Metrics {
    usage: Tokens,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    input_tokens: u64,
    cache_read_tokens: u64,
    output_tokens: u64,
}

struct Events {
    /// The stream gives the id only in its last line, which an interrupted run never prints.
    chosen_id: Option<String>,
    scratch: File,
    earlier: Usage,
}

impl Decoder for Events {
    fn line(&mut self, line: &[u8], turn: &mut Turn) -> Option<()> {
        let envelope: Envelope = parse(line)?;
        turn.set_session(envelope.session_id.or(self.chosen_id.take()));
        if envelope.r#type == "result" {
            turn.completed = true;
            return Some(());
        }
        let Some(event) = parse(line) else { return envelope.ephemeral.then_some(()) };
        match event {
            Event::Message { content, model, parent_tool_call_id: None } => {
                // It recovers from some errors, as by switching to another model.
                turn.problem = None;
                turn.set_model(model);
                turn.say(content);
            }
            Event::Message { content, .. } => turn.add(EntryKind::Notice, content),
            Event::Reasoning { content } => turn.add(EntryKind::Thinking, content),
            Event::ToolStart { tool_call_id, tool_name, arguments } => {
                turn.call(&tool_call_id, &tool_name, &arguments.unwrap_or_default());
            }
            Event::ToolEnd { tool_call_id, success, result, error, shell_execution } => {
                let exit = shell_execution.and_then(|shell| shell.exit_code).unwrap_or(0);
                let text = error.map(|error| error.message).or(result.map(|result| result.content));
                turn.result(&tool_call_id, success && exit == 0, text.unwrap_or_default());
            }
            Event::Remark { info_type, message } => {
                if info_type.is_none_or(|kind| kind == "model_retry") {
                    turn.add(EntryKind::Notice, message);
                }
            }
            Event::Error { error_type, message, status_code } => {
                let kind = match error_type.as_str() {
                    "authentication" => FailureKind::Authentication,
                    "rate_limit" | "quota" => FailureKind::RateLimit,
                    _ => FailureKind::of(status_code, &message),
                };
                turn.fail(kind, &message);
            }
            Event::Progress {} => {}
        }
        Some(())
    }

    fn finish(&mut self, _: Exit, turn: &mut Turn) {
        let Some((file, _)) = read_untrusted::<UsageFile>(&self.scratch, USAGE_FILE) else {
            return;
        };
        let by_model = file.model_metrics.into_values().map(|Metrics { usage }| Usage {
            input_tokens: usage.input_tokens,
            cached_tokens: usage.cache_read_tokens,
            output_tokens: usage.output_tokens,
            cost_micros: None,
        });
        turn.outcome.usage = by_model.fold(Usage::default(), Usage::plus).minus(self.earlier);
    }
}
