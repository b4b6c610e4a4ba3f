//! What Gate has seen of a project's git history and of GitHub.

use super::without_blobs;
use crate::macros::record;

record! {
    pub struct GitHistoryObserved {}

    pub struct PullRequestsObserved {}

    pub struct RemoteIssuesObserved {}
}

without_blobs!(GitHistoryObserved, PullRequestsObserved, RemoteIssuesObserved);
