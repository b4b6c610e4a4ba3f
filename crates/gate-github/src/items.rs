//! GitHub's JSON for a pull request or an issue, and what Gate keeps of it.

use gate_schema::{
    BlobHash, Timestamp,
    events::{PullRequest, RemoteIssue},
};
use serde::{Deserialize, de::IgnoredAny};

use crate::Settings;

const MAX_LINE_BYTES: usize = 1024;
const MAX_BODY_BYTES: usize = 64 * 1024;
const MAX_LABELS: usize = 100;

/// An item, and the text of the blob that its `body` names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fetched<T> {
    pub item: T,
    pub body: Option<String>,
}

/// What [`crate::Client::list`] can list.
pub trait Resource: Sized {
    const PATH: &str;
    /// None for an entry that does not belong in the list.
    fn read(entry: Entry, settings: &Settings) -> Option<Fetched<Self>>;
}

/// The two lists' entries share most of their fields.
#[derive(Deserialize)]
pub struct Entry {
    pub(crate) number: u64,
    title: String,
    state: Option<String>,
    body: Option<String>,
    user: Option<User>,
    html_url: Option<String>,
    updated_at: Option<Timestamp>,
    draft: Option<bool>,
    head: Option<End>,
    base: Option<End>,
    labels: Option<Vec<Label>>,
    assignees: Option<Vec<User>>,
    /// Later versions of the API have only `assignees`.
    assignee: Option<User>,
    /// GitHub lists pull requests among the issues, with this field.
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

#[derive(Default, Deserialize)]
struct End {
    #[serde(rename = "ref")]
    branch: String,
    /// Null once a fork is deleted.
    repo: Option<Repository>,
}

#[derive(PartialEq, Deserialize)]
struct Repository {
    id: Option<u64>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Name(String),
    Object { name: Option<String> },
}

impl Entry {
    fn is_open(&self) -> bool {
        self.state.as_deref().is_none_or(|state| state == "open")
    }

    fn body(&self, settings: &Settings) -> Option<String> {
        let body = self.body.as_deref().filter(|body| !body.is_empty());
        body.map(|body| settings.clean(body, MAX_BODY_BYTES))
    }

    /// Pages make a link of it, so it may be no other kind of URL.
    fn html_url(&self, settings: &Settings) -> String {
        let is_web = |url: &&str| url.starts_with("https://") || url.starts_with("http://");
        settings.clean(self.html_url.as_deref().filter(is_web).unwrap_or_default(), MAX_LINE_BYTES)
    }
}

fn hash(body: Option<&str>) -> Option<BlobHash> {
    body.map(|body| BlobHash::of(body.as_bytes()))
}

impl Resource for PullRequest {
    const PATH: &str = "pulls";

    fn read(entry: Entry, settings: &Settings) -> Option<Fetched<Self>> {
        if !entry.is_open() {
            return None;
        }
        let line = |text: &str| settings.clean(text, MAX_LINE_BYTES);
        let (body, html_url) = (entry.body(settings), entry.html_url(settings));
        let (head, base) = (entry.head.unwrap_or_default(), entry.base.unwrap_or_default());
        let item = Self {
            number: entry.number,
            title: line(&entry.title),
            draft: entry.draft.unwrap_or(false),
            head_ref: line(&head.branch),
            from_fork: head.repo != base.repo,
            base_ref: line(&base.branch),
            author: entry.user.map(|user| line(&user.login)),
            body: hash(body.as_deref()),
            html_url,
            updated_at: entry.updated_at.unwrap_or_default(),
        };
        Some(Fetched { item, body })
    }
}

impl Resource for RemoteIssue {
    const PATH: &str = "issues";

    fn read(entry: Entry, settings: &Settings) -> Option<Fetched<Self>> {
        if !entry.is_open() || entry.pull_request.is_some() {
            return None;
        }
        let line = |text: &str| settings.clean(text, MAX_LINE_BYTES);
        let (body, html_url) = (entry.body(settings), entry.html_url(settings));
        let labels = entry.labels.into_iter().flatten().filter_map(|label| match label {
            Label::Name(name) => Some(name),
            Label::Object { name } => name,
        });
        let assignees = entry.assignees.unwrap_or_else(|| entry.assignee.into_iter().collect());
        let item = Self {
            number: entry.number,
            title: line(&entry.title),
            labels: labels.take(MAX_LABELS).map(|name| line(&name)).collect(),
            assignees: assignees.iter().take(MAX_LABELS).map(|user| line(&user.login)).collect(),
            author: entry.user.map(|user| line(&user.login)),
            body: hash(body.as_deref()),
            html_url,
            updated_at: entry.updated_at.unwrap_or_default(),
        };
        Some(Fetched { item, body })
    }
}
