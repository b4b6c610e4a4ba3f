//! Whose each operation and page is.

use gate_schema::words;

use super::{AreaCoverage, ToolCoverage};
use crate::catalogue::{self, Access, Area, Effect, Operation};

words! {
    #[schemars(rename = "CoverageKind")]
    pub enum Kind {
        /// The agent does it.
        Agent = "agent",
        /// A person decides it.
        Person = "person",
        /// Only in the app.
        App = "app",
    }

    /// Who must agree before a tool's call takes effect.
    #[schemars(rename = "ApprovalPolicy")]
    pub enum Approval {
        None = "none",
        /// The agent asks its user first. Gate has only its word for that.
        User = "user",
        /// The project's policy may refuse it, or hold it for a reviewer.
        Policy = "policy",
        /// It makes a proposal or a claim, on which a reviewer decides.
        Reviewer = "reviewer",
    }
}

/// A tool that is not here takes effect at once.
const APPROVALS: &[(&str, Approval)] = &[
    ("create_doc", Approval::User),
    ("propose_memory_change", Approval::Reviewer),
    ("timeline_accept_draft", Approval::Policy),
    ("timeline_replace_draft", Approval::Policy),
    ("step_start", Approval::Policy),
    ("step_schedule", Approval::Policy),
    ("step_retry", Approval::Policy),
    ("gate_submit_evidence", Approval::Reviewer),
    ("feature_plan", Approval::Reviewer),
    ("issue_plan", Approval::Reviewer),
    ("milestone_expand", Approval::Reviewer),
    ("planning_reground", Approval::Reviewer),
];

/// A page is the agent's if tools do what it does. A test compares these with the sections served.
const PAGES: &[(&str, Area, Kind)] = &[
    ("overview", Area::Projects, Kind::App),
    ("settings", Area::Projects, Kind::Person),
    ("connect", Area::Projects, Kind::Person),
    ("knowledge", Area::Knowledge, Kind::Person),
    ("memory", Area::Memory, Kind::Agent),
    ("timeline", Area::Timeline, Kind::Agent),
    ("inbox", Area::Planning, Kind::Person),
    ("features", Area::Planning, Kind::Person),
    ("issues", Area::Issues, Kind::Agent),
    ("runs", Area::Runs, Kind::Agent),
    ("review", Area::Review, Kind::Person),
    ("commits", Area::Commits, Kind::Agent),
    ("git", Area::Git, Kind::App),
    ("provenance", Area::Provenance, Kind::Agent),
    ("scan", Area::Scan, Kind::Agent),
    ("history", Area::History, Kind::App),
];

pub(super) fn of(area: Area) -> AreaCoverage {
    let own = catalogue::with_areas().filter_map(|(its, it)| (its == area).then_some(it));
    let (tools, others): (Vec<_>, Vec<_>) = own.partition(|operation| operation.tool);
    let pages = PAGES.iter().filter(|page| page.1 == area);
    AreaCoverage {
        name: area,
        purpose: area.purpose(),
        tools: tools.into_iter().map(tool).collect(),
        operations: others.into_iter().map(|it| (it.name, kind(area, it))).collect(),
        pages: pages.map(|(name, _, kind)| (*name, *kind)).collect(),
    }
}

fn tool(&Operation { name, access, effect, .. }: &Operation) -> ToolCoverage {
    let approval = APPROVALS.iter().find(|row| row.0 == name).map_or(Approval::None, |row| row.1);
    ToolCoverage { name, access, effect, approval }
}

fn kind(area: Area, operation: &Operation) -> Kind {
    match (operation.access, operation.effect, area) {
        (Access::Run | Access::Agent, ..) => Kind::Agent,
        (Access::Reviewer, Effect::Read, _) | (Access::Reviewer, _, Area::Access) => Kind::App,
        (Access::Reviewer, Effect::Write | Effect::Destructive, _) => Kind::Person,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tools_that_change_something_need_approval() {
        for (name, _) in APPROVALS {
            let operation = catalogue::find(name).unwrap();
            assert!(operation.tool && operation.effect != Effect::Read, "{name}");
        }
    }
}
