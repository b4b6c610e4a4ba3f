//! The operations, by subject. Each module declares its own, beside their inputs and outputs.

pub mod checks;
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

use crate::catalogue::{Area, Operation};

type Subject = (Area, fn() -> Vec<Operation>);

pub(crate) fn all() -> Vec<(Area, Operation)> {
    let subjects: &[Subject] = &[
        (Area::Projects, projects::operations),
        (Area::Projects, providers::operations),
        (Area::Timeline, timeline::operations),
        (Area::Runs, steps::operations),
        (Area::Runs, runs::operations),
        (Area::Runs, watching::operations),
        (Area::Review, review::operations),
        (Area::Review, checks::operations),
        (Area::Runs, worktrees::operations),
        (Area::Access, tokens::operations),
        (Area::Projects, crate::capabilities::operations),
        (Area::Memory, crate::memory::operations),
        (Area::Knowledge, crate::knowledge::operations),
        (Area::Issues, issues::operations),
        (Area::Planning, features::operations),
        (Area::Planning, inbox::operations),
        (Area::Planning, crate::planning::operations),
        (Area::Git, crate::remote::operations),
        (Area::Review, crate::changes::operations),
        (Area::Commits, crate::commits::operations),
        (Area::Access, sessions::operations),
        (Area::Projects, dashboard::operations),
        (Area::Provenance, crate::checkpoints::operations),
        (Area::Provenance, crate::provenance::operations),
        (Area::Access, crate::keys::operations),
        (Area::History, crate::redaction::operations),
        (Area::Scan, crate::scan::operations),
        (Area::History, history::operations),
    ];
    subjects.iter().flat_map(|(area, declare)| std::iter::repeat(*area).zip(declare())).collect()
}
