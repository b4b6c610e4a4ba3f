//! What the `acp` provider and the bridge in `gate-acp` say to each other.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{FailureKind, McpServer};

/// The `gate` subcommand that runs the bridge. Its one argument is a file that holds a [`Job`].
pub const SUBCOMMAND: &str = "__acp";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub argv: Vec<String>,
    pub read_only: bool,
    pub model: Option<String>,
    pub resume: Option<String>,
    pub mcp: Option<McpServer>,
}

/// One line of the bridge's output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "acp", rename_all = "snake_case")]
pub enum Event {
    Session {
        id: String,
        model: Option<String>,
    },
    /// A piece of a message.
    Text {
        text: String,
    },
    /// A piece of a thought.
    Thought {
        text: String,
    },
    ToolCall {
        id: String,
        tool: String,
        input: Value,
    },
    ToolResult {
        id: String,
        succeeded: bool,
        text: String,
    },
    Notice {
        text: String,
    },
    /// A line from the agent that is not part of the protocol.
    Raw {
        text: String,
    },
    /// Of the whole conversation.
    Cost {
        dollars: f64,
    },
    /// Of this prompt.
    Tokens {
        usage: gate_schema::Usage,
    },
    Done,
    Failed {
        kind: FailureKind,
        message: String,
    },
}
