//! What a provider is doing for a draft, where any process can see it, and clearing up after it.
//!
//! A draft is under way exactly while its lease is held. Its progress is a file beside its scratch
//! folder, and is not worth an event.

use std::{fs, path::PathBuf};

use gate_runner::Lease;
use gate_schema::{DraftId, EntryKind, ProjectId, Result, TranscriptEntry};

use super::{Machine, process::Watch, recorder::Recorder};
use crate::{
    data_dir::{DataDir, private_folder},
    errors::At,
    views::DraftProgress,
};

const RECENT_ENTRIES: usize = 4;
const ENTRY_BYTES: usize = 2000;

/// Publishes a draft's progress until it is dropped.
pub(super) struct Reporter<'a> {
    data: &'a DataDir,
    lease: Option<Lease>,
    recorder: Recorder,
    progress: DraftProgress,
    is_published: bool,
}

impl<'a> Reporter<'a> {
    pub fn begin(data: &'a DataDir, project: ProjectId, progress: DraftProgress) -> Result<Self> {
        clear_abandoned(data, project);
        let path = data.draft_leases(project).join(progress.id.to_string());
        let lease = Some(Lease::acquire(&path).at(&path)?);
        let recorder = Recorder::new(&Machine::current().redactor(), usize::MAX, 2 * ENTRY_BYTES);
        let mut reporter = Self { data, lease, recorder, progress, is_published: false };
        private_folder(&data.scratch(reporter.id().0))?;
        reporter.publish();
        Ok(reporter)
    }

    pub fn id(&self) -> DraftId {
        self.progress.id
    }

    /// A failure costs only the progress, so it does not end the draft.
    fn publish(&mut self) {
        let file = progress_file(self.data, self.id());
        let (next, json) = (file.with_extension("next"), serde_json::to_vec(&self.progress));
        let written = json.map_err(Into::into).and_then(|json| fs::write(&next, json));
        self.is_published = written.and_then(|()| fs::rename(next, file)).is_ok();
    }

    pub fn note(&mut self, entry: TranscriptEntry) {
        let DraftProgress { recent, tool_calls, .. } = &mut self.progress;
        *tool_calls += u64::from(entry.kind == EntryKind::ToolCall);
        // Even a blank line goes through the recorder, which follows a secret across lines.
        self.recorder.push(entry);
        recent.extend(self.recorder.take().into_iter().filter(|entry| {
            !matches!(entry.kind, EntryKind::ToolResult | EntryKind::ToolError)
                && !entry.text.trim().is_empty()
        }));
        recent.drain(..recent.len().saturating_sub(RECENT_ENTRIES));
        self.is_published = false;
    }
}

impl Watch for Reporter<'_> {
    fn entry(&mut self, entry: TranscriptEntry) -> Result<()> {
        self.note(entry);
        Ok(())
    }

    fn denied(&mut self, explanation: String) -> Result<()> {
        self.entry(TranscriptEntry::notice(explanation))
    }

    fn tick(&mut self) -> Result<()> {
        if !self.is_published {
            self.publish();
        }
        Ok(())
    }
}

impl Drop for Reporter<'_> {
    fn drop(&mut self) {
        if let Some(lease) = self.lease.take() {
            clear(self.data, self.id(), lease);
        }
    }
}

/// Newest first.
pub(crate) fn under_way(data: &DataDir, project: ProjectId) -> Vec<DraftProgress> {
    let held = leases(data, project).filter(|(_, path)| Lease::is_held(path).unwrap_or(false));
    let read = |(id, _)| serde_json::from_slice(&fs::read(progress_file(data, id)).ok()?).ok();
    let mut all: Vec<DraftProgress> = held.filter_map(read).collect();
    all.sort_by_key(|progress| std::cmp::Reverse(progress.started_at));
    all
}

/// Removes what is left of each draft whose process died.
pub(super) fn clear_abandoned(data: &DataDir, project: ProjectId) {
    for (id, path) in leases(data, project) {
        if let Ok(Some(lease)) = Lease::try_acquire(path) {
            clear(data, id, lease);
        }
    }
}

/// The lease's file stays for as long as the folder does, so that a failure is tried again.
fn clear(data: &DataDir, id: DraftId, lease: Lease) {
    let file = progress_file(data, id);
    let _ = (fs::remove_file(file.with_extension("next")), fs::remove_file(file));
    if gate_git::remove_tree(&data.scratch(id.0)).is_ok() {
        let _ = lease.remove();
    }
}

fn leases(data: &DataDir, project: ProjectId) -> impl Iterator<Item = (DraftId, PathBuf)> {
    let files = fs::read_dir(data.draft_leases(project)).into_iter().flatten().flatten();
    files.filter_map(|file| Some((file.file_name().to_str()?.parse().ok()?, file.path())))
}

fn progress_file(data: &DataDir, id: DraftId) -> PathBuf {
    data.scratch(id.0).with_extension("json")
}
