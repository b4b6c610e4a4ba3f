//! What Gate has seen of a project's git history and of GitHub.

use gate_schema::events::{GitHistoryObserved, PullRequestsObserved, RemoteIssuesObserved};

use super::{Narrator, Words};

impl Narrator<'_> {
    pub(super) fn git_history_observed(&self, _event: &GitHistoryObserved) -> Words {
        self.did("TODO".into())
    }

    pub(super) fn pull_requests_observed(&self, _event: &PullRequestsObserved) -> Words {
        self.did("TODO".into())
    }

    pub(super) fn remote_issues_observed(&self, _event: &RemoteIssuesObserved) -> Words {
        self.did("TODO".into())
    }
}
