//! What has been erased from a project's log, and by whom.

use gate_log::Redaction;
use gate_schema::{Result, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    Explain,
    catalogue::{Access, Call, Method, Operation},
    views::{Cursor, Page, Paging},
};

pub(crate) fn operations() -> Vec<Operation> {
    let summary = "List the redactions in a project's log, oldest first.";
    let list = Operation::read("redaction_list", summary, list).open_to(Access::Agent);
    vec![list.route(Method::Get, "/projects/{projectId}/redactions", 200).data_is("items")]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RedactionView {
    sequence: u64,
    created_at: Timestamp,
    actor_id: String,
    /// The events whose payloads it masked.
    payloads: Vec<MaskedEvent>,
    /// The sequences of the events whose replies it masked.
    replies: Vec<u64>,
    /// How many blobs it masked.
    blobs: u64,
}

#[derive(Serialize, JsonSchema)]
struct MaskedEvent {
    sequence: u64,
    r#type: String,
}

fn list(call: &Call, paging: Paging<200>) -> Result<Page<RedactionView>> {
    let project = call.view(|view| Ok(view.project))?;
    let mut found = call.engine.log().redactions(project.chain()).explain()?;
    found.retain(|redaction| redaction.sequence > paging.place(0).unwrap_or(0));
    let next = Cursor::cut(&mut found, paging.limit_or(50), |redaction| redaction.sequence);
    let view = |Redaction { sequence, stamp, payloads, replies, blobs, .. }| RedactionView {
        sequence,
        created_at: stamp.time,
        actor_id: stamp.actor.id,
        payloads: payloads
            .into_iter()
            .map(|(sequence, r#type)| MaskedEvent { sequence, r#type })
            .collect(),
        replies,
        blobs,
    };
    Ok(Page { items: found.into_iter().map(view).collect(), next_cursor: Cursor::at(&[next]) })
}
