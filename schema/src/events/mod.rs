//! Every event that Gate stores, with its type name and version.
//!
//! To change a released event, keep its struct under a new name (`RunStartedV1`), write
//! `From<RunStartedV1> for RunStarted`, and list it: `v 2 [v 1 = RunStartedV1]`.

mod command;
mod context;
mod installation;
mod memory;
mod project;
mod review;
mod run;
mod scans;
mod timeline;

pub use command::*;
pub use context::*;
pub use installation::*;
pub use memory::*;
pub use project::*;
pub use review::*;
pub use run::*;
pub use scans::*;
pub use timeline::*;

/// Declares the events, and the JSON Schema of each.
macro_rules! gate_events {
    ($($event:ident = $name:literal v $version:literal $([$($earlier:tt)+])?,)+) => {
        gate_log_core::events! {
            /// In JSON an event is its payload alone: the envelope names its type.
            #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
            #[serde(untagged)]
            pub enum Event {
                $($event = $name v $version $([$($earlier)+])?,)+
            }
        }

        /// Reads the current version of the event type `name`. None if there is no such type.
        pub fn deserialize<'de, D: serde::Deserializer<'de>>(name: &str, from: D) -> Option<Result<Event, D::Error>> {
            match name {
                $($name => Some(serde::Deserialize::deserialize(from).map(Event::$event)),)+
                _ => None,
            }
        }

        /// The schema of each event's current version, by type name.
        pub fn schemas(
            generator: &mut schemars::SchemaGenerator,
        ) -> Vec<(&'static str, schemars::Schema)> {
            vec![$(($name, generator.subschema_for::<$event>()),)+]
        }
    };
}

gate_events! {
    TokenCreated = "token.created" v 1,
    TokenRevoked = "token.revoked" v 1,
    ProjectRegistered = "project.registered" v 1,
    PolicyConfirmed = "project.policy.confirmed" v 1,

    CommandClaimed = "command.claimed" v 1,
    CommandAnswered = "command.answered" v 1,
    CommandFailed = "command.failed" v 1,

    ProjectCreated = "project.created" v 1,
    PolicyUpdated = "project.policy.updated" v 1,
    ProviderUpdated = "project.provider.updated" v 1,
    StageUpdated = "project.stage.updated" v 1,

    DraftProposed = "timeline.draft.proposed" v 1,
    DraftFailed = "timeline.draft.failed" v 1,
    TimelineReplaced = "timeline.replaced" v 1,
    NodeTransitioned = "timeline.node.transitioned" v 1,
    NodeLocked = "timeline.node.locked" v 1,
    NodeUnlocked = "timeline.node.unlocked" v 1,
    NodeHeld = "timeline.node.held" v 1,
    EditsAccepted = "timeline.edits.accepted" v 1,

    RunStarted = "agent.run.started" v 1,
    RunLaunched = "agent.run.launched" v 1,
    RunOutput = "agent.run.output" v 1,
    RunProgressed = "agent.run.progressed" v 1,
    RunWarned = "agent.run.warned" v 1,
    RunCommitted = "agent.run.committed" v 1,
    RunCancelRequested = "agent.run.cancel.requested" v 1,
    RunReachedReview = "agent.run.review" v 1,
    RunFailed = "agent.run.failed" v 1,
    RunCancelled = "agent.run.cancelled" v 1,
    RunInterrupted = "agent.run.interrupted" v 1,
    WorktreeRemoved = "agent.worktree.removed" v 1,

    EvidenceSubmitted = "gate.evidence.submitted" v 1,
    GateDecided = "gate.approval.decided" v 1,

    IndexStarted = "memory.index.started" v 1,
    FilesRecorded = "memory.files.recorded" v 1,
    IndexCompleted = "memory.index.completed" v 1,
    IndexFailed = "memory.index.failed" v 1,
    ContextCompiled = "context.compiled" v 1,
    InstructionsUpdated = "project.instructions.updated" v 1,

    ScanRecorded = "scan.recorded" v 1,
}

/// Marks events that name no blob.
macro_rules! without_blobs {
    ($($event:ident),+) => {
        $(impl gate_log_core::Payload for $event {})+
    };
}

use without_blobs;
