//! Features, and the plans for features, issues and milestones.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{
    Event, FeatureId, PlanId, Timestamp,
    events::{FeatureCreated, FeatureStatus, Proposal, SourceType},
    words,
};
use serde::{Deserialize, Serialize};

const NAME: &str = "planning";
const FEATURES: Table<FeatureId, Feature> = Table::new(NAME, 0);
const BY_UPDATE: Table<u64, FeatureId> = Table::new(NAME, 1);
const PLANS: Table<PlanId, Plan> = Table::new(NAME, 2);
const BY_SEQUENCE: Table<u64, PlanId> = Table::new(NAME, 3);
const BY_SOURCE: Table<(u32, String), Vec<PlanId>> = Table::new(NAME, 4);

words! {
    pub enum PlanStatus {
        Proposed = "proposed",
        Accepted = "accepted",
        Declined = "declined",
        /// Regrounded while it was still open.
        Superseded = "superseded",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feature {
    pub created: FeatureCreated,
    pub status: FeatureStatus,
    /// Of the event that last changed it.
    pub sequence: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub proposal: Proposal,
    /// Of the event that proposed it.
    pub sequence: u64,
    /// The first plan of the line of regroundings that led to it.
    pub origin: PlanId,
    pub status: PlanStatus,
    pub superseded_by: Option<PlanId>,
    pub decline_reason: Option<String>,
    pub created_at: Timestamp,
    pub accepted_at: Option<Timestamp>,
}

impl Plan {
    pub fn id(&self) -> PlanId {
        self.proposal.planning_request_id
    }
}

#[derive(Clone, Copy)]
pub struct Planning<'a>(pub &'a dyn Rows);

impl Planning<'_> {
    pub fn feature(self, id: FeatureId) -> Result<Option<Feature>, RowError> {
        FEATURES.get(self.0, &id)
    }

    /// Up to `limit` that last changed before the sequence `before`, latest first.
    pub fn features(self, before: Option<u64>, limit: usize) -> Result<Vec<Feature>, RowError> {
        BY_UPDATE
            .last(self.0, before.as_ref(), limit)?
            .iter()
            .map(|id| FEATURES.require(self.0, id))
            .collect()
    }

    pub fn plan(self, id: PlanId) -> Result<Option<Plan>, RowError> {
        PLANS.get(self.0, &id)
    }

    /// Up to `limit` proposed before the sequence `before`, newest first.
    pub fn plans(self, before: Option<u64>, limit: usize) -> Result<Vec<Plan>, RowError> {
        BY_SEQUENCE
            .last(self.0, before.as_ref(), limit)?
            .iter()
            .map(|id| PLANS.require(self.0, id))
            .collect()
    }

    /// Newest first.
    pub fn plans_for(self, source: SourceType, id: &str) -> Result<Vec<Plan>, RowError> {
        let ids = BY_SOURCE.get(self.0, &(source as u32, id.to_owned()))?.unwrap_or_default();
        ids.iter().rev().map(|id| PLANS.require(self.0, id)).collect()
    }
}

pub struct PlanningProjection;

impl Projection<Event> for PlanningProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        let (sequence, time) = (at.sequence, at.stamp.time);
        if let Some(proposal) = at.event.proposal() {
            return propose(rows, proposal, sequence, time);
        }
        match at.event {
            Event::FeatureCreated(created) => {
                let (id, created, status) =
                    (created.feature_id, created.clone(), FeatureStatus::Idea);
                BY_UPDATE.put(rows, &sequence, &id)?;
                FEATURES.put(
                    rows,
                    &id,
                    &Feature { created, status, sequence, created_at: time, updated_at: time },
                )
            }
            Event::FeatureStatusUpdated(moved) => {
                let before = FEATURES.update(rows, &moved.feature_id, |feature| {
                    (feature.status, feature.updated_at) = (moved.to, time);
                    std::mem::replace(&mut feature.sequence, sequence)
                })?;
                BY_UPDATE.delete(rows, &before)?;
                BY_UPDATE.put(rows, &sequence, &moved.feature_id)
            }
            Event::PlanAccepted(accepted) => {
                PLANS.update(rows, &accepted.planning_request_id, |plan| {
                    (plan.status, plan.accepted_at) = (PlanStatus::Accepted, Some(time));
                })
            }
            Event::PlanDeclined(declined) => {
                PLANS.update(rows, &declined.planning_request_id, |plan| {
                    (plan.status, plan.decline_reason) =
                        (PlanStatus::Declined, Some(declined.reason.clone()));
                })
            }
            Event::PlanRegrounded(new) => PLANS.update(rows, &new.supersedes_id, |old| {
                old.superseded_by = Some(new.planning_request_id);
                if old.status == PlanStatus::Proposed {
                    old.status = PlanStatus::Superseded;
                }
            }),
            _ => Ok(()),
        }
    }
}

fn propose(
    rows: &mut dyn RowsMut,
    proposal: &Proposal,
    sequence: u64,
    time: Timestamp,
) -> Result<(), RowError> {
    let id = proposal.planning_request_id;
    let superseded = proposal.supersedes_id.map(|old| PLANS.require(rows, &old)).transpose()?;
    let plan = Plan {
        proposal: proposal.clone(),
        sequence,
        origin: superseded.map_or(id, |old| old.origin),
        status: PlanStatus::Proposed,
        superseded_by: None,
        decline_reason: None,
        created_at: time,
        accepted_at: None,
    };
    let source = (proposal.source_type as u32, proposal.source_id.clone());
    BY_SOURCE.upsert(rows, &source, |ids| ids.push(id))?;
    BY_SEQUENCE.put(rows, &sequence, &id)?;
    PLANS.put(rows, &id, &plan)
}
