//! A project's issues and notes, and their tags.

use gate_log_core::Stamp;
use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{
    Event, IssueId, NoteId, TagId, Timestamp,
    events::{IssueCreated, IssueStatus, IssueStatusUpdated, NoteCreated},
};
use serde::{Deserialize, Serialize};

const NAME: &str = "issues";
const COUNTS: Table<(), Counts> = Table::new(NAME, 0);
const TAGS: Table<String, TagId> = Table::new(NAME, 1);
const BY_BRANCH: Table<String, IssueId> = Table::new(NAME, 2);
const BY_REMOTE_URL: Table<String, IssueId> = Table::new(NAME, 3);
const BY_STATUS: Table<(u32, u64), IssueId> = Table::new(NAME, 4);
const ISSUES: Table<IssueId, Issue> = Table::new(NAME, 5);
const BY_TAG: Table<(TagId, u64), NoteId> = Table::new(NAME, 6);
const NOTES: Table<NoteId, Note> = Table::new(NAME, 7);

/// Nothing is ever deleted, so each total is also the newest id.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    pub issues: u64,
    pub closed: u64,
    pub notes: u64,
    tags: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Issue {
    pub created: IssueCreated,
    pub status: IssueStatus,
    /// Its kind, if it has one.
    pub tag: Option<Tag>,
    pub author: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub id: NoteId,
    pub body: String,
    pub tags: Vec<Tag>,
    pub author: String,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tag {
    pub id: TagId,
    pub name: String,
}

#[derive(Clone, Copy)]
pub struct Issues<'a>(pub &'a dyn Rows);

impl Issues<'_> {
    pub fn counts(self) -> Result<Counts, RowError> {
        Ok(COUNTS.get(self.0, &())?.unwrap_or_default())
    }

    pub fn get(self, id: IssueId) -> Result<Option<Issue>, RowError> {
        ISSUES.get(self.0, &id)
    }

    /// Up to `limit` with ids below `before`, newest first.
    pub fn newest(
        self,
        status: Option<IssueStatus>,
        before: Option<u64>,
        limit: usize,
    ) -> Result<Vec<Issue>, RowError> {
        let Some(status) = status else {
            return ISSUES.last(self.0, before.map(IssueId).as_ref(), limit);
        };
        let ids = BY_STATUS.last_in(self.0, &(status as u32), before, limit)?;
        ids.iter().map(|id| ISSUES.require(self.0, id)).collect()
    }

    /// The newest that names the branch.
    pub fn about_branch(self, branch: &String) -> Result<Option<IssueId>, RowError> {
        BY_BRANCH.get(self.0, branch)
    }

    pub fn copied_from(self, remote_url: &String) -> Result<Option<IssueId>, RowError> {
        BY_REMOTE_URL.get(self.0, remote_url)
    }

    pub fn note(self, id: NoteId) -> Result<Option<Note>, RowError> {
        NOTES.get(self.0, &id)
    }

    /// Up to `limit` with ids below `before`, newest first.
    pub fn notes(
        self,
        tag: Option<&String>,
        before: Option<u64>,
        limit: usize,
    ) -> Result<Vec<Note>, RowError> {
        let Some(tag) = tag else { return NOTES.last(self.0, before.map(NoteId).as_ref(), limit) };
        let Some(tag) = TAGS.get(self.0, tag)? else { return Ok(Vec::new()) };
        let ids = BY_TAG.last_in(self.0, &tag, before, limit)?;
        ids.iter().map(|id| NOTES.require(self.0, id)).collect()
    }
}

pub struct IssuesProjection;

impl Projection<Event> for IssuesProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        match at.event {
            Event::IssueCreated(created) => open(rows, created, at.stamp),
            Event::IssueStatusUpdated(updated) => set_status(rows, updated, at.stamp.time),
            Event::NoteCreated(created) => add_note(rows, created, at.stamp),
            _ => Ok(()),
        }
    }
}

fn open(rows: &mut dyn RowsMut, created: &IssueCreated, stamp: &Stamp) -> Result<(), RowError> {
    let (id, status) = (created.issue_id, IssueStatus::Open);
    let issue = Issue {
        created: created.clone(),
        status,
        tag: created.kind.map(|kind| tag(rows, kind.to_string())).transpose()?,
        author: stamp.actor.id.clone(),
        created_at: stamp.time,
        updated_at: stamp.time,
    };
    created.branch.iter().try_for_each(|branch| BY_BRANCH.put(rows, branch, &id))?;
    created.remote_url.iter().try_for_each(|url| BY_REMOTE_URL.put(rows, url, &id))?;
    COUNTS.upsert(rows, &(), |counts| counts.issues = id.0)?;
    BY_STATUS.put(rows, &(status as u32, id.0), &id)?;
    ISSUES.put(rows, &id, &issue)
}

fn set_status(
    rows: &mut dyn RowsMut,
    updated: &IssueStatusUpdated,
    time: Timestamp,
) -> Result<(), RowError> {
    let (id, to) = (updated.issue_id, updated.status);
    let from = ISSUES.update(rows, &id, |issue| {
        issue.updated_at = time;
        std::mem::replace(&mut issue.status, to)
    })?;
    let closed = |status| u64::from(status == IssueStatus::Closed);
    COUNTS.update(rows, &(), |counts| counts.closed = counts.closed + closed(to) - closed(from))?;
    BY_STATUS.delete(rows, &(from as u32, id.0))?;
    BY_STATUS.put(rows, &(to as u32, id.0), &id)
}

fn add_note(rows: &mut dyn RowsMut, created: &NoteCreated, stamp: &Stamp) -> Result<(), RowError> {
    let id = created.note_id;
    let tags: Vec<_> =
        created.tags.iter().map(|name| tag(rows, name.clone())).collect::<Result<_, _>>()?;
    tags.iter().try_for_each(|tag| BY_TAG.put(rows, &(tag.id, id.0), &id))?;
    COUNTS.upsert(rows, &(), |counts| counts.notes = id.0)?;
    let (body, author) = (created.body.clone(), stamp.actor.id.clone());
    NOTES.put(rows, &id, &Note { id, body, tags, author, created_at: stamp.time })
}

/// Numbers a tag at its first use.
fn tag(rows: &mut dyn RowsMut, name: String) -> Result<Tag, RowError> {
    if let Some(id) = TAGS.get(rows, &name)? {
        return Ok(Tag { id, name });
    }
    let id = COUNTS.upsert(rows, &(), |counts| {
        counts.tags += 1;
        TagId(counts.tags)
    })?;
    TAGS.put(rows, &name, &id)?;
    Ok(Tag { id, name })
}
