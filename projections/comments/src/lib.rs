//! Line comments that have not been sent yet, and the artifacts of evidence.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{
    Event, NodeId, RunId, Timestamp,
    events::{ArtifactStored, CommentDrafted},
};
use serde::{Deserialize, Serialize};

const NAME: &str = "comments";
const DRAFTS: Table<NodeId, Vec<Draft>> = Table::new(NAME, 0);
const DECISIONS: Table<RunId, Vec<u64>> = Table::new(NAME, 1);
const ARTIFACTS: Table<(RunId, u64), Artifact> = Table::new(NAME, 2);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draft {
    pub drafted: CommentDrafted,
    pub actor_id: String,
    pub time: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Artifact {
    pub sequence: u64,
    pub stored: ArtifactStored,
}

pub struct CommentsProjection;

impl Projection<Event> for CommentsProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        match at.event {
            Event::CommentDrafted(drafted) => DRAFTS.upsert(rows, &drafted.node_id, |drafts| {
                let (actor_id, time) = (at.stamp.actor.id.clone(), at.stamp.time);
                let draft = Draft { drafted: drafted.clone(), actor_id, time };
                match drafts.iter_mut().find(|each| each.drafted.id == drafted.id) {
                    Some(earlier) => *earlier = draft,
                    None => drafts.push(draft),
                }
            }),
            Event::CommentDiscarded(discarded) => {
                drop_drafts(rows, &discarded.node_id, |draft| draft.id == discarded.id)
            }
            Event::GateDecided(decided) => {
                if let Some(run) = &decided.run_id {
                    DECISIONS.upsert(rows, run, |sequences| sequences.push(at.sequence))?;
                }
                drop_drafts(rows, &decided.node_id, |it| decided.comments.contains(&it.comment))
            }
            Event::ArtifactStored(stored) => {
                let artifact = Artifact { sequence: at.sequence, stored: stored.clone() };
                ARTIFACTS.put(rows, &(stored.run_id, at.sequence), &artifact)
            }
            _ => Ok(()),
        }
    }
}

fn drop_drafts(
    rows: &mut dyn RowsMut,
    step: &NodeId,
    is_gone: impl Fn(&CommentDrafted) -> bool,
) -> Result<(), RowError> {
    let Some(mut drafts) = DRAFTS.get(rows, step)? else { return Ok(()) };
    drafts.retain(|draft| !is_gone(&draft.drafted));
    if drafts.is_empty() { DRAFTS.delete(rows, step) } else { DRAFTS.put(rows, step, &drafts) }
}

/// Reads a project's drafts and artifacts.
#[derive(Clone, Copy)]
pub struct Comments<'a>(pub &'a dyn Rows);

impl Comments<'_> {
    /// Oldest first.
    pub fn drafts(self, step: &NodeId) -> Result<Vec<Draft>, RowError> {
        Ok(DRAFTS.get(self.0, step)?.unwrap_or_default())
    }

    /// The sequence of every decision on a run, oldest first.
    pub fn decisions(self, run: RunId) -> Result<Vec<u64>, RowError> {
        Ok(DECISIONS.get(self.0, &run)?.unwrap_or_default())
    }

    /// Oldest first. The rules limit how many a run has.
    pub fn artifacts(self, run: RunId) -> Result<Vec<Artifact>, RowError> {
        ARTIFACTS.first_in(self.0, &run, 0, usize::MAX)
    }

    pub fn artifact(self, run: RunId, sequence: u64) -> Result<Option<Artifact>, RowError> {
        ARTIFACTS.get(self.0, &(run, sequence))
    }
}
