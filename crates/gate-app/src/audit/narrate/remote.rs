//! What Gate has seen of a project's git history and of GitHub.

use gate_schema::events::{GitHistoryObserved, PullRequestsObserved, RemoteIssuesObserved};

use super::{Narrator, Words, count};

impl Narrator<'_> {
    pub(super) fn git_history_observed(&self, event: &GitHistoryObserved) -> Words {
        let tip = event.commits.first().map(|tip| format!(" at {}", tip.short()));
        let added = count(event.added.len(), "new commit");
        self.noted(format!("saw {}{}, with {added}", event.branch, tip.unwrap_or_default()))
    }

    pub(super) fn pull_requests_observed(&self, event: &PullRequestsObserved) -> Words {
        let PullRequestsObserved { owner, repo, changed, removed, .. } = event;
        let open = count(event.count, "open pull request");
        self.noted(format!("saw {open} in {owner}/{repo}{}", news(changed.len(), removed.len())))
    }

    pub(super) fn remote_issues_observed(&self, event: &RemoteIssuesObserved) -> Words {
        let RemoteIssuesObserved { owner, repo, changed, removed, .. } = event;
        let open = count(event.count, "open issue");
        self.noted(format!("saw {open} in {owner}/{repo}{}", news(changed.len(), removed.len())))
    }
}

fn news(changed: usize, removed: usize) -> String {
    match changed + removed {
        0 => String::new(),
        _ => format!(": {changed} new or changed, {removed} gone"),
    }
}
