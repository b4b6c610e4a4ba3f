//! Features, and plans that are grounded in Memory.

use gate_log_core::Payload;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::without_blobs;
use crate::{
    BlobHash, CapsuleId, DraftId, FeatureId, NodeId, ObjectId, PlanId, macros::record, words,
};

words! {
    pub enum FeatureStatus {
        Idea = "idea",
        Planning = "planning",
        Approved = "approved",
        InProgress = "in_progress",
        Blocked = "blocked",
        Review = "review",
        Complete = "complete",
        Cancelled = "cancelled",
    }

    /// What a plan is for.
    pub enum SourceType {
        Feature = "feature",
        Issue = "issue",
        Milestone = "milestone",
    }

    pub enum Risk {
        Low = "low",
        Medium = "medium",
        High = "high",
    }

    /// How far the repository has moved from a plan.
    pub enum Drift {
        Current = "CURRENT",
        PossiblyStale = "POSSIBLY_STALE",
        Stale = "STALE",
    }
}

record! {
    pub struct FeatureCreated {
        pub feature_id: FeatureId,
        pub title: String,
        pub intent: String,
    }

    pub struct FeatureStatusUpdated {
        pub feature_id: FeatureId,
        pub from: FeatureStatus,
        pub to: FeatureStatus,
    }

    /// Its draft is the next event.
    pub struct Proposal {
        pub planning_request_id: PlanId,
        pub source_type: SourceType,
        pub source_id: String,
        pub draft_id: DraftId,
        pub risk: Risk,
        pub capsule_id: CapsuleId,
        /// The commit that Memory had indexed.
        pub repository_sha: ObjectId,
        /// The files whose change makes it stale, sorted.
        pub grounding_files: Vec<String>,
        /// What Memory said the goal would affect, in JSON, as it was handed out.
        pub impact: BlobHash,
        /// The nodes of the draft that are new.
        pub produced_node_ids: Vec<NodeId>,
        pub supersedes_id: Option<PlanId>,
    }

    /// It follows the event that changed the timeline.
    pub struct PlanAccepted {
        pub planning_request_id: PlanId,
        pub source_type: SourceType,
        pub source_id: String,
        pub produced_node_ids: Vec<NodeId>,
    }

    pub struct PlanDeclined {
        pub planning_request_id: PlanId,
        pub reason: String,
    }

    pub struct PlanRegrounded {
        /// The new plan.
        pub planning_request_id: PlanId,
        pub source_type: SourceType,
        pub source_id: String,
        pub supersedes_id: PlanId,
        /// Of the old plan, at the time.
        pub staleness: Drift,
    }

    /// A step was started from a plan that the repository had moved on from.
    pub struct StalenessWarned {
        pub node_id: NodeId,
        pub planning_request_id: PlanId,
        pub status: Drift,
        pub reason: String,
        pub changed_grounding_files: Vec<String>,
    }
}

/// For a feature or an issue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PlanProposed(pub Proposal);

/// For a milestone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ExpansionProposed(pub Proposal);

impl super::Event {
    /// The plan that this proposes, of whichever kind.
    pub fn proposal(&self) -> Option<&Proposal> {
        match self {
            Self::PlanProposed(PlanProposed(proposal))
            | Self::ExpansionProposed(ExpansionProposed(proposal)) => Some(proposal),
            _ => None,
        }
    }
}

impl Payload for PlanProposed {
    fn blobs(&self) -> Vec<BlobHash> {
        vec![self.0.impact]
    }
}

impl Payload for ExpansionProposed {
    fn blobs(&self) -> Vec<BlobHash> {
        vec![self.0.impact]
    }
}

without_blobs!(
    FeatureCreated,
    FeatureStatusUpdated,
    PlanAccepted,
    PlanDeclined,
    PlanRegrounded,
    StalenessWarned
);
