//! The log in plain words, whether it verifies, and a project as it was at any event.

mod entries;
mod moment;
mod past;
mod verification;

pub use entries::{HistoryEntry, HistoryPage, HistoryTone};
pub use moment::{Moment, PastAttempt};
pub use verification::{Verification, Verified};

use crate::catalogue::{Method, Operation};

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::read(
            "history_list",
            "Tell the log in plain words, newest first.",
            entries::list,
        )
        .route(Method::Get, "/projects/{projectId}/history", 200),
        Operation::read(
            "history_at",
            "Show the timeline, and a step's review, as they were just after an event.",
            moment::get,
        )
        .route(Method::Get, "/projects/{projectId}/history/{sequence}", 200),
        Operation::read(
            "history_verification",
            "Say what this process found when it last checked every hash, or check them now.",
            verification::get,
        )
        .route(Method::Get, "/projects/{projectId}/verification", 200),
    ]
}
