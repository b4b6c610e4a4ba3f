//! Who acts, and how they proved it.

use gate_log_core::Attribution;

use crate::{RunId, words};

words! {
    /// What a token lets its holder do.
    pub enum Role {
        Reviewer = "reviewer",
        Agent = "agent",
    }

    pub enum ActorKind {
        Human = "human",
        Mcp = "mcp",
        Provider = "provider",
        System = "system",
    }

    pub enum Proof {
        /// A confirmation typed on a terminal.
        Terminal = "terminal",
        Token = "token",
        /// A process of this user that could open the store.
        Local = "local",
        /// The private socket of a run's supervisor.
        RunSocket = "run-socket",
        /// A browser that a reviewer logged in.
        Browser = "browser",
    }

    /// The parts of Gate that act by themselves.
    pub enum Component {
        Scheduler = "scheduler",
        Supervisor = "supervisor",
        Recovery = "recovery",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    Reviewer { name: String, proof: Proof },
    Agent { proof: Proof },
    Run(RunId),
    System(Component),
}

impl Actor {
    pub fn is_reviewer(&self) -> bool {
        matches!(self, Self::Reviewer { .. })
    }

    /// Each kind has its own prefix, so no name can share another actor's idempotency keys.
    pub fn id(&self) -> String {
        match self {
            Self::Reviewer { name, .. } => format!("reviewer:{name}"),
            Self::Agent { .. } => "mcp:local".to_owned(),
            Self::Run(run) => format!("run:{run}"),
            Self::System(component) => component.to_string(),
        }
    }

    /// The reviewer's name in an actor's id, or the id if it is no reviewer's.
    pub fn name_in(id: &str) -> &str {
        id.strip_prefix("reviewer:").unwrap_or(id)
    }

    pub fn attribution(&self, client: &str) -> Attribution {
        let (kind, proof) = match self {
            Self::Reviewer { proof, .. } => (ActorKind::Human, *proof),
            Self::Agent { proof } => (ActorKind::Mcp, *proof),
            Self::Run(_) => (ActorKind::Provider, Proof::RunSocket),
            Self::System(_) => (ActorKind::System, Proof::Local),
        };
        Attribution {
            kind: kind.to_string(),
            id: self.id(),
            client: client.to_owned(),
            proof: proof.to_string(),
        }
    }
}

impl ActorKind {
    pub fn of(attribution: &Attribution) -> Option<Self> {
        Self::from_word(&attribution.kind)
    }
}
