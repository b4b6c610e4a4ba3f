//! The base branch's newest commits.

use gate_schema::{
    ObjectId,
    events::{GitCommit, GitHistoryObserved},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    pub branch: String,
    /// From the tip.
    pub commits: Vec<NumberedCommit>,
    last_id: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NumberedCommit {
    /// Counted per project, in the order in which Gate saw them.
    pub id: u64,
    pub commit: GitCommit,
}

impl History {
    pub fn hashes(&self) -> impl Iterator<Item = ObjectId> {
        self.commits.iter().map(|each| each.commit.hash)
    }

    pub(crate) fn observe(&mut self, event: &GitHistoryObserved) {
        let mut known = std::mem::take(&mut self.commits);
        for commit in event.added.iter().rev().cloned() {
            self.last_id += 1;
            known.push(NumberedCommit { id: self.last_id, commit });
        }
        let find = |hash: &ObjectId| known.iter().find(|each| each.commit.hash == *hash).cloned();
        self.commits = event.commits.iter().filter_map(find).collect();
        self.branch.clone_from(&event.branch);
    }
}
