//! Issues, notes, and dismissing what the inbox shows.

use gate_schema::{
    Error, Event, IssueId, List, NoteId, Result, Text,
    events::{
        InboxDismissed, IssueCreated, IssueKind, IssueStatus, IssueStatusUpdated, NoteCreated,
    },
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::State;

const MAX_TITLE: usize = 500;
const MAX_BODY: usize = 20_000;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct NewIssue {
    pub title: Text<1, MAX_TITLE>,
    pub body: Option<Text<0, MAX_BODY>>,
    /// Naming a failed run's branch takes that run out of the inbox.
    pub branch: Option<Text<0, 250>>,
    pub kind: Option<IssueKind>,
}

pub fn create(state: State, new: NewIssue) -> Result<IssueCreated> {
    Ok(IssueCreated {
        issue_id: next_id(state)?,
        title: new.title.into_string(),
        body: new.body.unwrap_or_default().into_string(),
        branch: new.branch.and_then(Text::non_empty),
        kind: new.kind,
        remote_url: None,
    })
}

/// A remote issue as a local one, cut to its limits. GitHub's default labels give its kind.
pub fn copy(
    state: State,
    title: &str,
    body: &str,
    labels: &[String],
    url: String,
) -> Result<IssueCreated> {
    let kind = labels.iter().find_map(|label| match label.to_lowercase().as_str() {
        "enhancement" => Some(IssueKind::Feature),
        label => IssueKind::from_word(label),
    });
    let cut = |text: &str, limit| {
        text.trim().chars().filter(|it| !matches!(it, '\0' | '\r')).take(limit).collect()
    };
    let (title, body) = (cut(title, MAX_TITLE), cut(body, MAX_BODY));
    Ok(IssueCreated {
        issue_id: next_id(state)?,
        title,
        body,
        branch: None,
        kind,
        remote_url: Some(url),
    })
}

fn next_id(state: State) -> Result<IssueId> {
    Ok(IssueId(state.issues().counts()?.issues + 1))
}

/// Any status may follow any other.
pub fn set_status(state: State, issue_id: IssueId, status: IssueStatus) -> Result<Vec<Event>> {
    let changes = state.issue(issue_id)?.status != status;
    Ok(Vec::from_iter(changes.then(|| IssueStatusUpdated { issue_id, status }.into())))
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct NewNote {
    pub body: Text<1, 10_000>,
    #[serde(default)]
    pub tags: List<Text<1, 80>, 30>,
}

pub fn note(state: State, new: NewNote) -> Result<NoteCreated> {
    let mut tags = new.tags.to_strings();
    tags.sort();
    tags.dedup();
    let note_id = NoteId(state.issues().counts()?.notes + 1);
    Ok(NoteCreated { note_id, body: new.body.into_string(), tags })
}

/// The item need not exist. Only the first dismissal counts.
pub fn dismiss(state: State, item_key: String) -> Result<Vec<Event>> {
    let is_key = item_key.split_once(':').is_some_and(|(kind, id)| {
        !kind.is_empty()
            && kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
            && (1..=200).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    });
    if !is_key {
        return Err(Error::invalid("itemKey", "must be KIND:ID, such as run_failed:RUN")
            .hint("Use an item's `key`, as `gate inbox` or `inbox_list` shows it."));
    }
    let is_new = state.inbox().dismissal(&item_key)?.is_none();
    Ok(Vec::from_iter(is_new.then(|| InboxDismissed { item_key }.into())))
}
