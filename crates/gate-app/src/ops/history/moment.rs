//! The timeline, and a step's review, just after one event.

use gate_domain::{State, evidence::Observed};
use gate_git::Repository;
use gate_log::StoredEvent;
use gate_projection_runs::Run;
use gate_projection_timeline::Linked;
use gate_schema::{Error, Event, FileChange, NodeId, Result, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    HistoryEntry,
    entries::{entry, events},
    past,
};
use crate::{
    catalogue::Call,
    ops::issues::Number,
    views::{ApprovalView, ReviewGateView, RunView, Shown, StatusView, TimelineView, View},
};

const PAYLOAD_BYTES: usize = 20_000;
const PATCH_BYTES: usize = 200_000;
/// How far to look, each way, for an event that is more than bookkeeping.
const NEARBY: u64 = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct When {
    sequence: Number,
    /// The step whose review to give. By default, the one that the event is about.
    node_id: Option<Text<1, 200>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    pub event: HistoryEntry,
    /// The event as indented JSON, cut after 20,000 bytes.
    pub payload: String,
    /// The nearest event before it that is not bookkeeping, within 500; else the furthest of those.
    pub previous: Option<u64>,
    /// Likewise, after it.
    pub next: Option<u64>,
    pub status: StatusView,
    pub timeline: TimelineView,
    /// The step that `attempts` are of. Null if there was no such step then.
    pub node_id: Option<NodeId>,
    pub attempts: Vec<PastAttempt>,
}

/// The log does not say where a branch or a worktree stood, so evidence is set against the run's
/// recorded commit.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PastAttempt {
    /// Without its output.
    pub run: RunView,
    pub gates: Vec<ReviewGateView>,
    /// The latest on each gate.
    pub decisions: Vec<ApprovalView>,
    /// Null if the repository no longer has the run's commits.
    pub files: Option<Vec<FileChange>>,
    /// Cut after 200,000 bytes.
    pub patch: String,
    pub patch_truncated: bool,
}

pub(super) fn get(call: &Call, when: When) -> Result<Moment> {
    let (project, sequence) = (call.project()?, when.sequence.get());
    let head = call.view(|view| view.chain())?.head_sequence;
    let missing = || Error::not_found("event", sequence).hint(format!("The last is {head}."));
    if sequence > head {
        return Err(missing());
    }
    let rows = past::rows_at(call.engine, project, sequence)?;
    let mut moment = call.view(|now| {
        let (earlier, later) = (sequence.saturating_sub(NEARBY + 1), head.min(sequence + NEARBY));
        let mut before = events(now, earlier, sequence)?;
        let stored = before.pop().ok_or_else(missing)?;
        let then = View { state: State(&*rows), ..now };
        let (event, mut status) = (entry(now, &stored), then.status()?);
        status.project.last_sequence = sequence;
        let mut steps = status.steps.iter().map(|step| &step.step.node);
        let chosen = match when.node_id.as_deref() {
            Some(id) => steps.find(|node| node.id.0 == id),
            None => {
                let about = entry(then, &stored).step;
                steps.find(|node| Some(&node.key) == about.as_ref())
            }
        };
        let node_id = chosen.map(|node| node.id.clone());
        let mut payload = serde_json::to_string_pretty(&stored.event).map_err(Error::internal)?;
        if payload.len() > PAYLOAD_BYTES {
            payload.replace_range(
                payload.floor_char_boundary(PAYLOAD_BYTES)..,
                "\n[the rest left out]",
            );
        }
        Ok(Moment {
            event,
            payload,
            previous: nearest_story(now, before.iter().rev()),
            next: nearest_story(now, events(now, sequence, later)?.iter()),
            timeline: then.timeline()?,
            attempts: node_id
                .as_ref()
                .map(|id| attempts(then, id))
                .transpose()?
                .unwrap_or_default(),
            node_id,
            status,
        })
    })?;
    if let Ok(repository) = call.engine.repository(project) {
        moment.attempts.iter_mut().for_each(|attempt| attempt.read_diff(&repository));
    }
    Ok(moment)
}

fn nearest_story<'a>(
    view: View,
    events: impl Iterator<Item = &'a StoredEvent<Event>>,
) -> Option<u64> {
    let mut reached = None;
    for stored in events {
        reached = Some(stored.sequence);
        if !entry(view, stored).detail {
            break;
        }
    }
    reached
}

fn attempts(then: View, id: &NodeId) -> Result<Vec<PastAttempt>> {
    let (step, runs) = (then.state.step(id)?, then.state.runs().current(id)?);
    runs.into_iter().map(|run| PastAttempt::recorded(then, &step, run)).collect()
}

impl PastAttempt {
    fn recorded(then: View, step: &Linked, run: Run) -> Result<Self> {
        let (policy, observed) = (then.state.policy()?, Observed::as_recorded(&run));
        let seen = Some((&run, &observed));
        let (mut gates, mut decisions) = (Vec::new(), Vec::new());
        for gate in then.state.timeline().gates_of(step)? {
            let decided = then.state.review().decision(&gate.id, Some(run.id()))?;
            decisions.extend(decided.map(|entry| then.approval(entry, seen)));
            gates.push(then.review_gate(&policy, step, gate, seen, Shown::End)?);
        }
        let run = then.run(run, Shown::Nothing)?;
        Ok(Self {
            run,
            gates,
            decisions,
            files: None,
            patch: String::new(),
            patch_truncated: false,
        })
    }

    fn read_diff(&mut self, repository: &Repository) {
        let (from, to) = (self.run.base_sha, self.run.head_sha);
        self.files = repository.changes(from, to).ok();
        if let Ok(patch) = repository.patch(from, to, PATCH_BYTES) {
            (self.patch, self.patch_truncated) = (patch.text, patch.truncated);
        }
    }
}
