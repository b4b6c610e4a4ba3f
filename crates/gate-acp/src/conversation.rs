//! The client's side of one prompt: initialize, open a session, choose its model, ask.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use agent_client_protocol::{
    Agent, Client, Error, ErrorCode, UntypedMessage, on_receive_notification, on_receive_request,
    schema::ProtocolVersion,
    v1::{
        ConnectionTo,
        schema::{
            AgentCapabilities, EnvVariable, InitializeRequest, LoadSessionRequest, McpServer,
            McpServerStdio, NewSessionRequest, PromptRequest, PromptResponse,
            RequestPermissionRequest, RequestPermissionResponse, ResumeSessionRequest,
            SessionConfigKind, SessionConfigOption, SessionConfigOptionCategory, SessionId,
            SessionModeState, SetSessionConfigOptionRequest, SetSessionModeRequest, StopReason,
        },
    },
};
use gate_providers::{
    FailureKind,
    bridge::{Event, Job},
};
use gate_schema::Usage;
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::{sleep, timeout},
};

use crate::{Emit, transport, updates::Updates};

/// Long enough for `npx` to fetch the agent.
const INITIALIZE_LIMIT: Duration = Duration::from_secs(120);
/// Some agents go on replaying after they have answered `session/load`.
const REPLAY_QUIET: Duration = Duration::from_millis(300);
const MAX_REPLAY_WAITS: u32 = 100;
/// Usual names for modes that never write without asking, the strictest first.
const ASKING_MODES: &[&str] = &["read-only", "ask", "default"];

struct Failed(FailureKind, String);

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let status = match error.code {
            ErrorCode::AUTH_REQUIRED => Some(401),
            // Some agents put the model service's HTTP status here.
            code => u16::try_from(code.value()).ok(),
        };
        Self(FailureKind::of(status, &message), message)
    }
}

/// Runs the job's prompt over an agent's pipes, and returns [`Event::Done`] or [`Event::Failed`].
pub async fn converse(
    job: &Job,
    cwd: PathBuf,
    prompt: String,
    from_agent: impl AsyncRead + Send + Unpin + 'static,
    to_agent: impl AsyncWrite + Send + Unpin + 'static,
    emit: Emit,
) -> Event {
    let updates = Shared(Arc::new(Mutex::new(Updates::new(emit.clone(), job.read_only))));
    let (for_updates, for_permissions) = (updates.clone(), updates.clone());
    let ending = Client
        .v1()
        .on_receive_notification(
            // Untyped, so that a notification that is newer than the library is kept.
            async move |notification: UntypedMessage, _| {
                for_updates.lock().notified(notification);
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, _| {
                responder
                    .respond(RequestPermissionResponse::new(for_permissions.lock().permit(request)))
            },
            on_receive_request!(),
        )
        .connect_with(
            transport::lines(from_agent, to_agent, emit.clone()),
            async |agent: ConnectionTo<Agent>| {
                Ok(Conversation { agent, job, cwd, updates, emit }.run(prompt).await)
            },
        )
        .await;
    match ending.unwrap_or_else(|error| Err(error.into())) {
        Ok(()) => Event::Done,
        Err(Failed(kind, message)) => Event::Failed { kind, message },
    }
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Updates>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Updates> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Conversation<'a> {
    agent: ConnectionTo<Agent>,
    job: &'a Job,
    cwd: PathBuf,
    updates: Shared,
    emit: Emit,
}

struct Session {
    id: SessionId,
    modes: Option<SessionModeState>,
    options: Option<Vec<SessionConfigOption>>,
}

impl Conversation<'_> {
    async fn run(self, prompt: String) -> Result<(), Failed> {
        let capabilities = self.initialize().await?;
        let session = match &self.job.resume {
            Some(id) => self.resume(id.clone().into(), &capabilities).await?,
            None => self.start().await?,
        };
        let model = self.choose_model(&session).await?;
        if self.job.read_only {
            self.choose_asking_mode(&session).await?;
        }
        (self.emit)(Event::Session { id: session.id.to_string(), model });

        self.updates.lock().replayed = None;
        let answer = self
            .agent
            .send_request(PromptRequest::new(session.id, vec![prompt.into()]))
            .block_task()
            .await?;
        if let Some(usage) = tokens(&answer) {
            (self.emit)(Event::Tokens { usage });
        }
        match answer.stop_reason {
            StopReason::EndTurn => Ok(()),
            reason => Err(Failed(
                FailureKind::Other,
                format!("The agent stopped early: {}.", json!(reason)),
            )),
        }
    }

    async fn initialize(&self) -> Result<AgentCapabilities, Failed> {
        let refuse = |problem: String| {
            Failed(
                FailureKind::Other,
                format!("{problem}. Check that acpArgv starts an agent in ACP mode."),
            )
        };
        let request =
            self.agent.send_request(InitializeRequest::new(ProtocolVersion::V1)).block_task();
        match timeout(INITIALIZE_LIMIT, request).await {
            Ok(Ok(answer)) if answer.protocol_version == ProtocolVersion::V1 => {
                Ok(answer.agent_capabilities)
            }
            Ok(Ok(answer)) => {
                Err(refuse(format!("The agent speaks ACP {}, not 1", answer.protocol_version)))
            }
            Ok(Err(error)) => {
                Err(refuse(format!("The agent did not answer `initialize`: {error}")))
            }
            Err(_) => Err(refuse("The agent did not answer `initialize` in two minutes".into())),
        }
    }

    fn mcp_servers(&self) -> Vec<McpServer> {
        let servers = self.job.mcp.iter().map(|server| {
            let env =
                server.env.iter().map(|(name, value)| EnvVariable::new(name, value)).collect();
            McpServerStdio::new(gate_providers::McpServer::NAME, &server.command)
                .args(server.args.clone())
                .env(env)
        });
        servers.map(McpServer::Stdio).collect()
    }

    async fn start(&self) -> Result<Session, Failed> {
        let request = NewSessionRequest::new(&self.cwd).mcp_servers(self.mcp_servers());
        let answer = self.agent.send_request(request).block_task().await?;
        Ok(Session { id: answer.session_id, modes: answer.modes, options: answer.config_options })
    }

    async fn resume(
        &self,
        id: SessionId,
        capabilities: &AgentCapabilities,
    ) -> Result<Session, Failed> {
        let opened = if capabilities.session_capabilities.resume.is_some() {
            let request =
                ResumeSessionRequest::new(id.clone(), &self.cwd).mcp_servers(self.mcp_servers());
            self.agent
                .send_request(request)
                .block_task()
                .await
                .map(|answer| (answer.modes, answer.config_options))
        } else if capabilities.load_session {
            let request =
                LoadSessionRequest::new(id.clone(), &self.cwd).mcp_servers(self.mcp_servers());
            let answer = self.agent.send_request(request).block_task().await;
            self.await_end_of_replay().await;
            answer.map(|answer| (answer.modes, answer.config_options))
        } else {
            return Err(Failed(
                FailureKind::UnknownSession,
                "The agent cannot load a conversation.".into(),
            ));
        };
        match opened.map_err(Failed::from) {
            Ok((modes, options)) => Ok(Session { id, modes, options }),
            Err(Failed(FailureKind::Other, message)) => {
                Err(Failed(FailureKind::UnknownSession, message))
            }
            Err(failed) => Err(failed),
        }
    }

    async fn await_end_of_replay(&self) {
        for _ in 0..MAX_REPLAY_WAITS {
            let seen = self.updates.lock().replayed;
            sleep(REPLAY_QUIET).await;
            if self.updates.lock().replayed == seen {
                break;
            }
        }
    }

    /// Returns the model in use, if that is known.
    async fn choose_model(&self, session: &Session) -> Result<Option<String>, Failed> {
        let option = (session.options.iter().flatten())
            .find(|option| option.category == Some(SessionConfigOptionCategory::Model));
        let Some(model) = &self.job.model else {
            return Ok(match option.map(|option| &option.kind) {
                Some(SessionConfigKind::Select(choice)) => Some(choice.current_value.to_string()),
                _ => None,
            });
        };
        let chosen = if let Some(option) = option {
            let request = SetSessionConfigOptionRequest::new(
                session.id.clone(),
                option.id.clone(),
                model.as_str(),
            );
            self.agent.send_request(request).block_task().await.map(drop)
        } else {
            // What agents offered before the protocol had options.
            let request = UntypedMessage::new(
                "session/set_model",
                json!({"sessionId": session.id, "modelId": model}),
            )?;
            self.agent.send_request(request).block_task().await.map(drop)
        };
        chosen.map(|()| Some(model.clone())).map_err(|error| {
            let remedy =
                "Name one that it has, or remove the setting and choose the model in acpArgv.";
            Failed(
                FailureKind::Other,
                format!("The agent refused the model `{model}`: {error}. {remedy}"),
            )
        })
    }

    async fn choose_asking_mode(&self, session: &Session) -> Result<(), Failed> {
        let Some(modes) = &session.modes else { return Ok(()) };
        let offered = |name: &&str| modes.available_modes.iter().find(|mode| &*mode.id.0 == *name);
        if let Some(mode) =
            ASKING_MODES.iter().find_map(offered).filter(|mode| mode.id != modes.current_mode_id)
        {
            self.agent
                .send_request(SetSessionModeRequest::new(session.id.clone(), mode.id.clone()))
                .block_task()
                .await?;
        }
        Ok(())
    }
}

fn tokens(answer: &PromptResponse) -> Option<Usage> {
    let usage = answer.usage.as_ref()?;
    // Agents differ on whether input includes cached tokens, and output thinking; the total has each once.
    let spare =
        usage.total_tokens.saturating_sub(usage.input_tokens.saturating_add(usage.output_tokens));
    let cached_tokens = usage.cached_read_tokens.unwrap_or(0);
    let thinking = usage.thought_tokens.unwrap_or(0).min(spare);
    Some(Usage {
        input_tokens: usage.input_tokens + (spare - thinking),
        cached_tokens,
        output_tokens: usage.output_tokens + thinking,
        cost_micros: None,
    })
}
