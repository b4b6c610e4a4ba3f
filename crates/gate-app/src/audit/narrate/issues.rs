//! Issues, notes and the inbox, in words.

use gate_schema::events::{InboxDismissed, IssueCreated, IssueStatusUpdated, NoteCreated};

use super::{Narrator, Words, quote};

impl Narrator<'_> {
    pub(super) fn issue_created(&self, issue: &IssueCreated) -> Words {
        self.did(format!("opened issue {}, {}", issue.issue_id, quote(&issue.title)))
    }

    pub(super) fn issue_status_updated(&self, issue: &IssueStatusUpdated) -> Words {
        self.did(format!("set issue {} to {}", issue.issue_id, issue.status))
    }

    pub(super) fn note_created(&self, note: &NoteCreated) -> Words {
        self.did(format!("left note {}, {}", note.note_id, quote(&note.body)))
    }

    pub(super) fn inbox_dismissed(&self, item: &InboxDismissed) -> Words {
        self.did(format!("dismissed {} from the inbox", item.item_key))
    }
}
