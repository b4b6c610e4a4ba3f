//! What callers are shown. These shapes are joined from read models, and never stored as events.

mod event;
mod issue;
mod page;
mod project;
mod review;
mod run;
mod status;
mod timeline;

use gate_domain::State;
use gate_log::{Chain, Snapshot};
use gate_schema::{BlobHash, Error, ErrorCode, Event, ProjectId, Result, TranscriptEntry};

pub use event::EventView;
pub use issue::{FeatureView, IssueView, NoteView, TagView};
pub use page::{Cursor, Page, Paging};
pub use project::ProjectView;
pub use review::{ApprovalView, EvidenceView, ReviewGateView};
pub use run::{ActivityView, PullRequestLink, RunView, Shown};
pub use status::{ProviderUsage, StatusView, StepStatus};
pub(crate) use timeline::version_of;
pub use timeline::{
    DraftProgress, DraftRow, DraftStatus, DraftView, EdgeView, GateView, NodeView, TimelineView,
};

use crate::Explain;

/// One project at one moment.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub project: ProjectId,
    pub state: State<'a>,
    /// For blobs, and for what the installation knows of the project.
    pub snapshot: &'a Snapshot<'a, Event>,
}

impl View<'_> {
    pub(crate) fn chain(self) -> Result<Chain> {
        let found = self.snapshot.chain(self.project.chain()).explain()?;
        found.ok_or_else(|| Error::not_found("project", self.project))
    }
}

pub fn blob(snapshot: &Snapshot<Event>, hash: BlobHash) -> Result<Vec<u8>> {
    let missing = || Error::new(ErrorCode::StoreDamaged, format!("Blob {hash} is missing."));
    snapshot.blob(hash).explain()?.ok_or_else(missing)
}

pub fn text(snapshot: &Snapshot<Event>, hash: Option<BlobHash>) -> Result<String> {
    let bytes = hash.map(|hash| blob(snapshot, hash)).transpose()?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The entries of one output event.
pub fn transcript(snapshot: &Snapshot<Event>, hash: BlobHash) -> Result<Vec<TranscriptEntry>> {
    gate_log_core::decode(&blob(snapshot, hash)?)
        .map_err(|error| Error::new(ErrorCode::StoreDamaged, format!("Blob {hash}: {error}.")))
}

/// The last `bytes` of a text, marked if there was more.
pub fn tail(text: &str, bytes: usize) -> String {
    match text.len().checked_sub(bytes) {
        None | Some(0) => text.to_owned(),
        Some(start) => {
            format!("[earlier output left out]\n{}", &text[text.ceil_char_boundary(start)..])
        }
    }
}
