//! What Gate has seen of a project's git history and of GitHub. Each event holds only what
//! differs from the one before it.

use gate_log_core::Payload;

use super::without_blobs;
use crate::{BlobHash, ObjectId, Timestamp, macros::record};

record! {
    pub struct GitCommit {
        pub hash: ObjectId,
        /// A name, without an address.
        pub author: String,
        pub subject: String,
        pub committed_at: Timestamp,
    }

    pub struct GitHistoryObserved {
        pub branch: String,
        pub count: u32,
        /// The branch's newest commits, from its tip.
        pub commits: Vec<ObjectId>,
        /// Those of them that the last observation lacked, in the same order.
        pub added: Vec<GitCommit>,
    }

    pub struct PullRequest {
        pub number: u64,
        pub title: String,
        pub draft: bool,
        pub head_ref: String,
        /// Whether `head_ref` is a branch of another repository.
        pub from_fork: bool,
        pub base_ref: String,
        pub author: Option<String>,
        pub body: Option<BlobHash>,
        pub html_url: String,
        pub updated_at: Timestamp,
    }

    pub struct RemoteIssue {
        pub number: u64,
        pub title: String,
        pub labels: Vec<String>,
        pub assignees: Vec<String>,
        pub author: Option<String>,
        pub body: Option<BlobHash>,
        pub html_url: String,
        pub updated_at: Timestamp,
    }

    /// What is needed to ask for a page of a list only if it has changed.
    pub struct RemotePage {
        /// With its query, and without the API's origin.
        pub path: String,
        pub etag: String,
        pub next: Option<String>,
        pub numbers: Vec<u64>,
    }

    pub struct PullRequestsObserved {
        pub host: String,
        pub owner: String,
        pub repo: String,
        /// How many Gate now holds.
        pub count: u32,
        /// Whether the list went on past Gate's limit.
        pub truncated: bool,
        /// New, or different.
        pub changed: Vec<PullRequest>,
        /// The numbers that have left the list.
        pub removed: Vec<u64>,
        pub pages: Vec<RemotePage>,
    }

    pub struct RemoteIssuesObserved {
        pub host: String,
        pub owner: String,
        pub repo: String,
        /// How many Gate now holds.
        pub count: u32,
        /// Whether the list went on past Gate's limit.
        pub truncated: bool,
        /// New, or different.
        pub changed: Vec<RemoteIssue>,
        /// The numbers that have left the list.
        pub removed: Vec<u64>,
        pub pages: Vec<RemotePage>,
    }
}

without_blobs!(GitHistoryObserved);

impl Payload for PullRequestsObserved {
    fn blobs(&self) -> Vec<BlobHash> {
        self.changed.iter().filter_map(|pull| pull.body).collect()
    }
}

impl Payload for RemoteIssuesObserved {
    fn blobs(&self) -> Vec<BlobHash> {
        self.changed.iter().filter_map(|issue| issue.body).collect()
    }
}
