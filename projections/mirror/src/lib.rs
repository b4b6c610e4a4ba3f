//! When each part of the `.gate/` mirror last changed.
//!
//! The exporter draws the files from the other read models. This tells it which it need not draw again.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{Event, Timestamp};
use serde::{Deserialize, Serialize};

const NAME: &str = "mirror";
const REVISIONS: Table<u32, Revision> = Table::new(NAME, 0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Project,
    Timeline,
    Issues,
    Notes,
    Features,
}

/// The event that last changed a part. All zero if none has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision {
    pub sequence: u64,
    pub time: Timestamp,
}

impl Part {
    pub fn revision(self, rows: &dyn Rows) -> Result<Revision, RowError> {
        Ok(REVISIONS.get(rows, &(self as u32))?.unwrap_or_default())
    }

    fn changed_by(event: &Event) -> &'static [Self] {
        use Event::*;
        match event {
            ProjectCreated(_) => &[Self::Project, Self::Timeline],
            PolicyUpdated(_) | ProviderUpdated(_) => &[Self::Project],
            // A gate's status is that of its step's newest runs.
            TimelineReplaced(_) | NodeTransitioned(_) | NodeLocked(_) | NodeUnlocked(_)
            | GateDecided(_) | RunStarted(_) | RunReachedReview(_) | RunFailed(_)
            | RunCancelled(_) | RunInterrupted(_) => &[Self::Timeline],
            IssueCreated(_) | IssueStatusUpdated(_) => &[Self::Issues],
            NoteCreated(_) => &[Self::Notes],
            FeatureCreated(_)
            | FeatureStatusUpdated(_)
            | PlanProposed(_)
            | PlanAccepted(_)
            | PlanDeclined(_)
            | PlanRegrounded(_) => &[Self::Features],
            _ => &[],
        }
    }
}

pub struct MirrorProjection;

impl Projection<Event> for MirrorProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        let revision = Revision { sequence: at.sequence, time: at.stamp.time };
        Part::changed_by(at.event)
            .iter()
            .try_for_each(|part| REVISIONS.put(rows, &(*part as u32), &revision))
    }
}
