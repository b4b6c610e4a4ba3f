//! An event, as the WebSocket and `gate log` show it.

use gate_log::StoredEvent;
use gate_log_core::Attribution;
use gate_schema::{Event, Hash, ProjectId, Timestamp};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EventView<'a> {
    /// Its position in this store.
    pub id: u64,
    /// Null in the installation's chain.
    pub project_id: Option<ProjectId>,
    pub sequence: u64,
    pub r#type: &'static str,
    /// Of the payload as shown, which may have been upcast.
    pub schema_version: u16,
    pub actor: &'a Attribution,
    pub correlation_id: &'a str,
    pub causation_id: Option<u64>,
    pub payload: &'a Event,
    pub created_at: Timestamp,
    pub hash: Hash,
}

impl<'a> EventView<'a> {
    pub fn new(stored: &'a StoredEvent<Event>) -> Self {
        let kind = gate_log_core::Event::kind(&stored.event);
        Self {
            id: stored.position,
            project_id: ProjectId::of(stored.chain),
            sequence: stored.sequence,
            r#type: kind.name,
            schema_version: kind.version,
            actor: &stored.stamp.actor,
            correlation_id: &stored.stamp.correlation,
            causation_id: stored.stamp.causation,
            payload: &stored.event,
            created_at: stored.stamp.time,
            hash: stored.hash,
        }
    }
}
