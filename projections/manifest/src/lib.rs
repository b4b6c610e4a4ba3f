//! Which files Memory has recorded, and how its last refresh ended.

use std::collections::BTreeMap;

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{
    BlobHash, Event, ObjectId, Problem, Timestamp,
    events::{FilesRecorded, IndexMode, SkipCount, SkipReason},
};
use serde::{Deserialize, Serialize};

const NAME: &str = "manifest";
const STATUS: Table<(), Status> = Table::new(NAME, 0);
const ENTRIES: Table<String, Entry> = Table::new(NAME, 1);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub completed: Option<Completed>,
    /// A refresh with no outcome yet.
    pub under_way: Option<(IndexMode, ObjectId)>,
    /// Why the last refresh failed, until one completes.
    pub failure: Option<Problem>,
    /// Whether the entries have moved on from the completed refresh.
    pub has_unpublished: bool,
    /// Of the entries, published or not.
    pub files: u64,
    skipped: BTreeMap<SkipReason, u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Completed {
    /// Of the event, which a catch-up projection must have reached before it is read.
    pub sequence: u64,
    pub commit: ObjectId,
    pub extractor: u32,
    pub time: Timestamp,
    pub skipped: Vec<SkipCount>,
}

/// The last thing recorded of a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    pub git_blob: ObjectId,
    pub extractor: u32,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Indexed { text: BlobHash, facts: Option<BlobHash> },
    Skipped(SkipReason),
}

#[derive(Clone, Copy)]
pub struct Manifest<'a>(pub &'a dyn Rows);

impl Manifest<'_> {
    pub fn status(self) -> Result<Status, RowError> {
        Ok(STATUS.get(self.0, &())?.unwrap_or_default())
    }

    pub fn entry(self, path: &str) -> Result<Option<Entry>, RowError> {
        ENTRIES.get(self.0, &path.to_owned())
    }

    /// One for each file of a commit.
    pub fn entries(self) -> Result<Vec<Entry>, RowError> {
        ENTRIES.all(self.0)
    }
}

impl Status {
    /// Of the entries, published or not.
    pub fn skipped(&self) -> Vec<SkipCount> {
        let counts = self.skipped.iter().map(|(&reason, &files)| SkipCount { reason, files });
        counts.filter(|count| count.files > 0).collect()
    }

    fn count_of(&mut self, content: Content) -> &mut u64 {
        match content {
            Content::Indexed { .. } => &mut self.files,
            Content::Skipped(reason) => self.skipped.entry(reason).or_default(),
        }
    }
}

pub struct ManifestProjection;

impl Projection<Event> for ManifestProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        match at.event {
            Event::IndexStarted(started) => STATUS.upsert(rows, &(), |status| {
                status.under_way = Some((started.mode, started.repository_sha));
            }),
            Event::FilesRecorded(recorded) => record(rows, recorded),
            Event::IndexCompleted(completed) => STATUS.upsert(rows, &(), |status| {
                (status.under_way, status.failure, status.has_unpublished) = (None, None, false);
                status.completed = Some(Completed {
                    sequence: at.sequence,
                    commit: completed.repository_sha,
                    extractor: completed.extractor,
                    time: at.stamp.time,
                    skipped: completed.counts.skipped.clone(),
                });
            }),
            Event::IndexFailed(failed) => STATUS.upsert(rows, &(), |status| {
                (status.under_way, status.failure) = (None, Some(failed.problem.clone()));
            }),
            _ => Ok(()),
        }
    }
}

fn record(rows: &mut dyn RowsMut, recorded: &FilesRecorded) -> Result<(), RowError> {
    let mut status = Manifest(rows).status()?;
    status.has_unpublished = true;
    let indexed = recorded.files.iter().map(|file| {
        (&file.path, Some((file.git_blob, Content::Indexed { text: file.text, facts: file.facts })))
    });
    let skipped = (recorded.skipped.iter())
        .map(|file| (&file.path, Some((file.git_blob, Content::Skipped(file.reason)))));
    let removed = recorded.removed.iter().map(|path| (path, None));
    for (path, now) in indexed.chain(skipped).chain(removed) {
        if let Some(before) = ENTRIES.get(rows, path)? {
            *status.count_of(before.content) -= 1;
        }
        let Some((git_blob, content)) = now else {
            ENTRIES.delete(rows, path)?;
            continue;
        };
        *status.count_of(content) += 1;
        let entry = Entry { path: path.clone(), git_blob, extractor: recorded.extractor, content };
        ENTRIES.put(rows, path, &entry)?;
    }
    STATUS.put(rows, &(), &status)
}
