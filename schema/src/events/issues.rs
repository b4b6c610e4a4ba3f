//! Issues, notes and the inbox.

use super::without_blobs;
use crate::{IssueId, NoteId, macros::record, words};

words! {
    pub enum IssueKind {
        Bug = "bug",
        Feature = "feature",
        Task = "task",
    }

    pub enum IssueStatus {
        Open = "open",
        InProgress = "in_progress",
        Closed = "closed",
    }
}

record! {
    pub struct IssueCreated {
        pub issue_id: IssueId,
        pub title: String,
        pub body: String,
        /// Naming a failed run's branch makes the issue that run's follow-up.
        pub branch: Option<String>,
        pub kind: Option<IssueKind>,
        /// The page of the remote issue that it was copied from.
        pub remote_url: Option<String>,
    }

    pub struct IssueStatusUpdated {
        pub issue_id: IssueId,
        pub status: IssueStatus,
    }

    pub struct NoteCreated {
        pub note_id: NoteId,
        pub body: String,
        /// Sorted, each once.
        pub tags: Vec<String>,
    }

    pub struct InboxDismissed {
        pub item_key: String,
    }
}

without_blobs!(IssueCreated, IssueStatusUpdated, NoteCreated, InboxDismissed);
