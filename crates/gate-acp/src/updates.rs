//! Turns what an agent reports into events, and answers its requests for permission.

use std::collections::VecDeque;

use agent_client_protocol::UntypedMessage;
use agent_client_protocol::v1::schema::{
    ContentBlock, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest,
    SelectedPermissionOutcome, SessionNotification, SessionUpdate, ToolCallContent, ToolCallStatus,
    ToolCallUpdate, ToolKind,
};
use gate_providers::bridge::Event;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Emit;

/// Older calls that never ended are forgotten.
const MAX_OPEN_CALLS: usize = 256;

pub(crate) struct Updates {
    emit: Emit,
    read_only: bool,
    /// Until the prompt is sent, updates replay a loaded history. They are only counted.
    pub replayed: Option<u64>,
    open: VecDeque<Call>,
}

/// Agents fill in a call over several updates.
#[derive(Default)]
struct Call {
    id: String,
    title: String,
    name: Option<String>,
    kind: ToolKind,
    input: Option<Value>,
    output: String,
    announced: bool,
}

impl Updates {
    pub fn new(emit: Emit, read_only: bool) -> Self {
        Self { emit, read_only, replayed: Some(0), open: VecDeque::new() }
    }

    pub fn notified(&mut self, notification: UntypedMessage) {
        if let Some(count) = &mut self.replayed {
            *count += 1;
            return;
        }
        match SessionNotification::deserialize(&notification.params) {
            Ok(SessionNotification { update, .. }) if notification.method == "session/update" => {
                self.update(update)
            }
            _ => (self.emit)(Event::Raw {
                text: format!("{} {}", notification.method, notification.params),
            }),
        }
    }

    fn update(&mut self, update: SessionUpdate) {
        let event = match update {
            SessionUpdate::AgentMessageChunk(chunk) => Event::Text { text: text_of(chunk.content) },
            SessionUpdate::AgentThoughtChunk(chunk) => {
                Event::Thought { text: text_of(chunk.content) }
            }
            SessionUpdate::ToolCall(call) => return self.tool(call.into()),
            SessionUpdate::ToolCallUpdate(update) => return self.tool(update),
            SessionUpdate::Plan(plan) => {
                let steps = plan
                    .entries
                    .iter()
                    .map(|entry| format!("\n- {} ({:?})", entry.content, entry.status));
                Event::Notice { text: format!("The agent's plan:{}", steps.collect::<String>()) }
            }
            SessionUpdate::UsageUpdate(usage) => match usage.cost {
                Some(cost) if cost.currency == "USD" => Event::Cost { dollars: cost.amount },
                _ => return,
            },
            SessionUpdate::UserMessageChunk(_)
            | SessionUpdate::AvailableCommandsUpdate(_)
            | SessionUpdate::CurrentModeUpdate(_)
            | SessionUpdate::ConfigOptionUpdate(_)
            | SessionUpdate::SessionInfoUpdate(_) => return,
            other => Event::Raw { text: json!(other).to_string() },
        };
        (self.emit)(event);
    }

    /// Allows once only: an agent may save "always" in its settings.
    pub fn permit(&mut self, request: RequestPermissionRequest) -> RequestPermissionOutcome {
        use PermissionOptionKind::{AllowAlways, AllowOnce, RejectAlways, RejectOnce};

        let mut call = self.merged(request.tool_call);
        self.announce(&mut call);
        let allowed = !self.read_only
            || matches!(call.kind, ToolKind::Read | ToolKind::Search | ToolKind::Think);
        if !allowed {
            (self.emit)(Event::Notice {
                text: format!("Refused, since a draft may only read: {}", call.title),
            });
        }
        self.keep_open(call);
        let kinds = if allowed { [AllowOnce, AllowAlways] } else { [RejectOnce, RejectAlways] };
        let option = kinds
            .iter()
            .find_map(|kind| request.options.iter().find(|option| option.kind == *kind));
        option.map_or(RequestPermissionOutcome::Cancelled, |option| {
            RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(
                option.option_id.clone(),
            ))
        })
    }

    fn tool(&mut self, update: ToolCallUpdate) {
        let status = update.fields.status.unwrap_or_default();
        let mut call = self.merged(update);
        if status != ToolCallStatus::Pending {
            self.announce(&mut call);
        }
        if matches!(status, ToolCallStatus::Completed | ToolCallStatus::Failed) {
            let succeeded = status == ToolCallStatus::Completed;
            (self.emit)(Event::ToolResult { id: call.id, succeeded, text: call.output });
        } else {
            self.keep_open(call);
        }
    }

    /// Takes the call out of the open ones, with the update applied.
    fn merged(&mut self, ToolCallUpdate { tool_call_id, fields, .. }: ToolCallUpdate) -> Call {
        let id = tool_call_id.to_string();
        let known = self
            .open
            .iter()
            .position(|call| call.id == id)
            .and_then(|index| self.open.remove(index));
        let call = known.unwrap_or_else(|| Call { id, ..Call::default() });
        let content = fields
            .content
            .map(|all| all.into_iter().filter_map(output_of).collect::<Vec<_>>().join("\n"));
        let output = content
            .filter(|text| !text.is_empty())
            .or(fields.raw_output.map(|raw| raw.to_string()));
        Call {
            title: fields.title.unwrap_or(call.title),
            name: fields.name.or(call.name),
            kind: fields.kind.unwrap_or(call.kind),
            input: fields.raw_input.or(call.input),
            output: output.unwrap_or(call.output),
            ..call
        }
    }

    fn announce(&self, call: &mut Call) {
        if !std::mem::replace(&mut call.announced, true) {
            // A title is for people, and may be a whole command line.
            let kind =
                (call.kind != ToolKind::Other).then(|| format!("{:?}", call.kind).to_lowercase());
            let tool = call.name.take().or(kind).unwrap_or_else(|| call.title.clone());
            let input = call.input.take().unwrap_or_else(|| json!({"title": call.title}));
            (self.emit)(Event::ToolCall { id: call.id.clone(), tool, input });
        }
    }

    fn keep_open(&mut self, call: Call) {
        self.open.truncate(MAX_OPEN_CALLS - 1);
        self.open.push_front(call);
    }
}

fn output_of(content: ToolCallContent) -> Option<String> {
    match content {
        ToolCallContent::Content(content) => Some(text_of(content.content)),
        ToolCallContent::Diff(diff) => Some(diff.path.display().to_string()),
        _ => None,
    }
}

fn text_of(block: ContentBlock) -> String {
    match block {
        ContentBlock::Text(text) => text.text,
        ContentBlock::ResourceLink(link) => link.uri,
        ContentBlock::Image(_) => "[image]".into(),
        ContentBlock::Audio(_) => "[audio]".into(),
        other => json!(other).to_string(),
    }
}
