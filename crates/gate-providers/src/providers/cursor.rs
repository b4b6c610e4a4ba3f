//! Cursor's agent. Written from its documentation, and never run.

use std::path::PathBuf;

use gate_schema::{EntryKind, Usage};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Cli;
use crate::{
    FailureKind, Host, McpServer, Model, ProviderError, Request,
    home::{Home, read_json_settings, section},
    launch::Setup,
    login::{Login, Sharing},
    probe::{Account, Prober},
    reader::{Decoder, Turn, parse, text_of},
};

const LOGIN: &str = "auth.json";
const KEEP: &[&str] = &[".cursor/chats", ".config/cursor/chats", ".config/cursor/auth.json"];

pub(super) struct Cursor;

fn config_home(host: Host<'_>) -> PathBuf {
    host.folder("XDG_CONFIG_HOME", ".config")
}

impl Cli for Cursor {
    const KIND: &str = "cursor";
    /// It also installs as `agent`, a name that other programs use too.
    const PROGRAM: &str = "cursor-agent";
    const INSTALL: &str =
        "Install the Cursor CLI, which provides `cursor-agent`: https://cursor.com/cli";
    const SIGN_IN: &str = "Run `cursor-agent login`, or set CURSOR_API_KEY.";

    fn user_paths(host: Host<'_>) -> Vec<PathBuf> {
        vec![host.home.join(".cursor"), config_home(host).join("cursor")]
    }

    fn account(prober: &Prober<'_>) -> Account {
        let Some(answer) = prober.ask(&["models"]) else { return Account::default() };
        let rows = answer.stdout.lines().filter_map(|line| line.trim().split_once(" - "));
        let models = rows.filter(|(id, _)| !id.contains(' ')).map(|(id, label)| {
            Model::new(
                id,
                label.trim_end_matches("(current)").trim_end().trim_end_matches("(default)").trim(),
            )
        });
        Account {
            authenticated: Some(answer.succeeded),
            models: models.collect(),
            complete: answer.succeeded,
        }
    }

    /// No variable moves its `mcp.json`, so it gets a whole home folder of links to the user's.
    fn prepare(request: &Request<'_>, setup: &mut Setup) -> Result<(), ProviderError> {
        let host = request.host();
        let root = Home::reset(request, setup, Self::KIND, host.home.into(), KEEP)?;
        let home = root.folder(".cursor", host.home.join(".cursor"))?;
        let shared = root.folder(".config", config_home(host))?;
        let config = shared.folder("cursor", shared.user.join("cursor"))?;
        root.link_all_but(&[])?;
        shared.link_all_but(&[])?;
        home.seed(&["cli-config.json", "agents", "commands", "rules", "skills"])?;
        config.seed(&["cli-config.json"])?;
        Login::share(&config, LOGIN, Sharing::Link, setup)?;

        if !request.is_draft() {
            home.seed(&["hooks", "hooks.json"])?;
            let mut settings = read_json_settings(&home.user.join("mcp.json"))?;
            if let Some(server) = request.step_mcp() {
                section(&mut settings, "mcpServers")[McpServer::NAME] = server.entry()?;
            }
            home.write("mcp.json", Value::from(settings).to_string())?;
        }
        setup.set("HOME", &root.path).set("XDG_CONFIG_HOME", &shared.path);
        setup.pass(&["CURSOR_API_*", "CURSOR_AUTH_TOKEN"]);
        Ok(())
    }

    fn command(
        request: &Request<'_>,
        setup: &mut Setup,
    ) -> Result<impl Decoder + 'static, ProviderError> {
        setup
            .args(["--print", "--output-format=stream-json", "--trust", "--workspace"])
            .arg(request.cwd);
        setup.arg(if request.confined { "--sandbox=disabled" } else { "--sandbox=enabled" });
        setup.args(request.resumed_id()?.map(|id| format!("--resume={id}"))).model_flag(request)?;
        if request.is_draft() {
            setup.arg("--mode=ask");
        } else {
            setup.args(["--force", "--approve-mcps"]);
        }
        Ok(Events)
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    System { session_id: String, model: Option<String> },
    User {},
    Assistant { message: Message },
    Thinking { text: Option<String> },
    ToolCall { subtype: Phase, call_id: String, tool_call: Map<String, Value> },
    Result { is_error: bool, result: Option<String>, usage: Option<Tokens> },
}

#[derive(Deserialize)]
struct Message {
    content: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Started,
    Completed,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tokens {
    input_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
    output_tokens: u64,
}

struct Events;

impl Decoder for Events {
    fn line(&mut self, line: &[u8], turn: &mut Turn) -> Option<()> {
        match parse(line)? {
            Event::System { session_id, model } => {
                turn.set_session(Some(session_id));
                turn.set_model(model);
            }
            Event::User {} => {}
            Event::Assistant { message } => turn.say(text_of(message.content)),
            Event::Thinking { text } => turn.piece(EntryKind::Thinking, &text.unwrap_or_default()),
            Event::ToolCall { subtype, call_id, tool_call } => {
                let (key, call) = tool_call
                    .iter()
                    .find(|(key, _)| key.ends_with("ToolCall") || *key == "function")?;
                match (subtype, call["name"].as_str()) {
                    (Phase::Started, Some(function)) => {
                        turn.call(&call_id, function, &call["arguments"])
                    }
                    (Phase::Started, None) => {
                        turn.call(&call_id, key.trim_end_matches("ToolCall"), &call["args"])
                    }
                    (Phase::Completed, _) => {
                        let success = call["result"].get("success");
                        let succeeded = success
                            .is_some_and(|success| success["exitCode"].as_i64().unwrap_or(0) == 0);
                        turn.result(
                            &call_id,
                            succeeded,
                            text_of(success.unwrap_or(&call["result"]).clone()),
                        );
                    }
                }
            }
            // Its `result` joins every message, so it is not the final text.
            Event::Result { is_error, result, usage } => {
                let Tokens { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens } =
                    usage.unwrap_or_default();
                let input_tokens = input_tokens
                    .saturating_add(cache_read_tokens)
                    .saturating_add(cache_write_tokens);
                turn.outcome.usage = Usage {
                    input_tokens,
                    cached_tokens: cache_read_tokens,
                    output_tokens,
                    cost_micros: None,
                };
                turn.completed = true;
                if is_error {
                    let message = result.unwrap_or_else(|| "Cursor reported an error.".into());
                    turn.fail(FailureKind::of(None, &message), &message);
                }
            }
        }
        Some(())
    }
}
