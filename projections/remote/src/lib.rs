//! The commits, pull requests and remote issues that Gate last saw.

mod history;
mod list;

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{
    Event,
    events::{PullRequest, PullRequestsObserved, RemoteIssue},
};

pub use history::{History, NumberedCommit};
pub use list::{Item, List, Place, Source, Summary};

const NAME: &str = "remote";
const HISTORY: Table<(), History> = Table::new(NAME, 0);
const BY_BRANCH: Table<(String, u64), u64> = Table::new(NAME, 1);
pub const PULL_REQUESTS: List<PullRequest> = List::from_tag(10);
pub const ISSUES: List<RemoteIssue> = List::from_tag(20);

/// None before the first sync.
pub fn history(rows: &dyn Rows) -> Result<Option<History>, RowError> {
    HISTORY.get(rows, &())
}

/// The newest pull request from a branch of this name. The repository's own comes before a fork's.
pub fn pull_request_from(rows: &dyn Rows, branch: &str) -> Result<Option<PullRequest>, RowError> {
    let mut found = Vec::new();
    for number in BY_BRANCH.last_in(rows, &branch.to_owned(), None, usize::MAX)? {
        found.extend(PULL_REQUESTS.get(rows, number)?);
    }
    Ok(found.into_iter().min_by_key(|pull| pull.from_fork))
}

pub struct RemoteProjection;

/// The two lists' events have the same fields.
macro_rules! summary {
    ($event:ident, $at:ident) => {
        Summary {
            source: Source {
                host: $event.host.clone(),
                owner: $event.owner.clone(),
                repo: $event.repo.clone(),
            },
            count: $event.count,
            truncated: $event.truncated,
            observed_at: $at.stamp.time,
        }
    };
}

impl Projection<Event> for RemoteProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        match at.event {
            Event::GitHistoryObserved(event) => {
                HISTORY.upsert(rows, &(), |history| history.observe(event))
            }
            Event::PullRequestsObserved(event) => {
                index_branches(rows, event)?;
                PULL_REQUESTS.describe(rows, &summary!(event, at), &event.pages)?;
                PULL_REQUESTS.change(rows, &event.changed, &event.removed)
            }
            Event::RemoteIssuesObserved(event) => {
                ISSUES.describe(rows, &summary!(event, at), &event.pages)?;
                ISSUES.change(rows, &event.changed, &event.removed)
            }
            _ => Ok(()),
        }
    }
}

fn index_branches(rows: &mut dyn RowsMut, event: &PullRequestsObserved) -> Result<(), RowError> {
    for number in event.changed.iter().map(Item::number).chain(event.removed.iter().copied()) {
        if let Some(old) = PULL_REQUESTS.get(rows, number)? {
            BY_BRANCH.delete(rows, &(old.head_ref, number))?;
        }
    }
    for pull in &event.changed {
        BY_BRANCH.put(rows, &(pull.head_ref.clone(), pull.number), &pull.number)?;
    }
    Ok(())
}
