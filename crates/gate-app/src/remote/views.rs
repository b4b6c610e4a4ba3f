//! What callers are shown of commits, pull requests and remote issues.

use gate_projection_remote::{ISSUES, NumberedCommit, PULL_REQUESTS, history};
use gate_schema::{
    Error, ObjectId, ProjectId, Result, Timestamp,
    events::{PullRequest, RemoteIssue},
    words,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::views::{View, text};

words! {
    /// Gate holds nothing that is closed.
    pub enum RemoteState {
        Open = "open",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CommitView {
    pub id: u64,
    pub project_id: ProjectId,
    pub commit_hash: ObjectId,
    pub author: String,
    /// The subject.
    pub message: String,
    pub branch: String,
    pub committed_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PullRequestView {
    pub number: u64,
    pub title: String,
    pub state: RemoteState,
    pub draft: bool,
    pub head_ref: String,
    /// Whether `headRef` is a branch of another repository.
    pub from_fork: bool,
    pub base_ref: String,
    pub author: Option<String>,
    pub body: String,
    pub html_url: String,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RemoteIssueView {
    pub number: u64,
    pub title: String,
    pub state: RemoteState,
    pub labels: Vec<String>,
    /// The first, if there are several.
    pub assignee: Option<String>,
    pub author: Option<String>,
    pub html_url: String,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RemoteIssueDetail {
    #[serde(flatten)]
    pub issue: RemoteIssueView,
    pub body: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RemoteStatus {
    /// Whether the process that answers has a token.
    pub configured: bool,
    pub pr_count: u32,
    pub issue_count: u32,
    /// `HOST/OWNER/REPO`. Null before the first sync.
    pub repository: Option<String>,
    /// The last sync that found a difference.
    pub observed_at: Option<Timestamp>,
    /// Whether a list went on past Gate's limit, so that its oldest items are left out.
    pub truncated: bool,
}

impl From<RemoteIssue> for RemoteIssueView {
    fn from(issue: RemoteIssue) -> Self {
        Self {
            number: issue.number,
            title: issue.title,
            state: RemoteState::Open,
            labels: issue.labels,
            assignee: issue.assignees.into_iter().next(),
            author: issue.author,
            html_url: issue.html_url,
            updated_at: issue.updated_at,
        }
    }
}

impl View<'_> {
    /// What the last sync found of the base branch, from its tip.
    pub fn commits(self) -> Result<Vec<CommitView>> {
        let history = history(&self.snapshot.rows(self.project.chain()))?.unwrap_or_default();
        let show = |NumberedCommit { id, commit }| CommitView {
            id,
            project_id: self.project,
            commit_hash: commit.hash,
            author: commit.author,
            message: commit.subject,
            branch: history.branch.clone(),
            committed_at: commit.committed_at,
        };
        Ok(history.commits.into_iter().map(show).collect())
    }

    /// `NOT_FOUND` unless it was open at the last sync.
    pub fn remote_issue(self, number: u64) -> Result<RemoteIssueDetail> {
        let found = ISSUES.get(&self.snapshot.rows(self.project.chain()), number)?;
        let issue = found.ok_or_else(|| {
            Error::not_found("open GitHub issue", format!("#{number}"))
                .hint("`gate sync` reads the open ones, and `gate remote` lists them.")
        })?;
        Ok(RemoteIssueDetail { body: text(self.snapshot, issue.body)?, issue: issue.into() })
    }

    pub fn remote_status(self) -> Result<RemoteStatus> {
        let rows = &self.snapshot.rows(self.project.chain());
        let lists = [PULL_REQUESTS.summary(rows)?, ISSUES.summary(rows)?];
        let [pr_count, issue_count] =
            lists.each_ref().map(|list| list.as_ref().map_or(0, |list| list.count));
        let latest = lists.iter().flatten().max_by_key(|list| list.observed_at);
        Ok(RemoteStatus {
            configured: gate_github::has_token(),
            pr_count,
            issue_count,
            repository: latest.map(|list| list.source.to_string()),
            observed_at: latest.map(|list| list.observed_at),
            truncated: lists.iter().flatten().any(|list| list.truncated),
        })
    }

    pub(super) fn pull_request_view(self, pull: PullRequest) -> Result<PullRequestView> {
        Ok(PullRequestView {
            number: pull.number,
            title: pull.title,
            state: RemoteState::Open,
            draft: pull.draft,
            head_ref: pull.head_ref,
            from_fork: pull.from_fork,
            base_ref: pull.base_ref,
            author: pull.author,
            body: text(self.snapshot, pull.body)?,
            html_url: pull.html_url,
            updated_at: pull.updated_at,
        })
    }
}
