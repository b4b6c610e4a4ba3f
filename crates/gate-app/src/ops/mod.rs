//! The operations, by subject. Each module declares its own, beside their inputs and outputs.

pub mod dashboard;
pub mod features;
pub mod history;
pub mod inbox;
pub mod issues;
pub mod projects;
pub mod providers;
pub mod review;
pub mod runs;
pub mod sessions;
pub mod steps;
pub mod timeline;
pub mod tokens;
pub mod watching;
pub mod worktrees;

use crate::catalogue::Operation;

pub(crate) fn all() -> Vec<Operation> {
    let subjects: &[fn() -> Vec<Operation>] = &[
        projects::operations,
        providers::operations,
        timeline::operations,
        steps::operations,
        runs::operations,
        watching::operations,
        review::operations,
        worktrees::operations,
        tokens::operations,
        crate::memory::operations,
        issues::operations,
        features::operations,
        inbox::operations,
        crate::planning::operations,
        crate::remote::operations,
        crate::changes::operations,
        sessions::operations,
        dashboard::operations,
        crate::checkpoints::operations,
        crate::provenance::operations,
        crate::keys::operations,
        crate::redaction::operations,
        crate::scan::operations,
        history::operations,
    ];
    subjects.iter().flat_map(|declare| declare()).collect()
}
