//! A project at a glance.

use std::collections::BTreeMap;

use gate_domain::{gates, schedule};
use gate_schema::{NodeStatus, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::issues::{issue_page, note_page};
use crate::{
    catalogue::{Access, Call, Method, Operation},
    remote::git::GitOverview,
    views::{ActivityView, Cursor, IssueView, NoteView, Paging},
};

const ACTIVITY_ROWS: usize = 100;

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::read(
            "project_dashboard",
            "Count a project's steps, and show its newest issues, notes, commits and output.",
            get,
        )
        .open_to(Access::Agent)
        .route(Method::Get, "/projects/{projectId}/dashboard", 200),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dashboard {
    pub metrics: Metrics,
    /// The number of steps with each status that any has.
    pub timeline_counts: BTreeMap<NodeStatus, usize>,
    pub issues: Vec<IssueView>,
    pub notes: Vec<NoteView>,
    #[serde(flatten)]
    pub git: GitOverview,
    pub activity: Vec<ActivityView>,
    /// For more issues and notes.
    pub next_cursor: Option<Cursor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    pub active_runs: usize,
    /// The steps' blocking gates that have been neither passed nor waived.
    pub blocked_gates: usize,
    /// The steps in review.
    pub review_queue: usize,
    /// Those that are not closed.
    pub open_issues: u64,
}

fn get(call: &Call, paging: Paging<10_000>) -> Result<Dashboard> {
    let (git, limit) = (call.engine.git_overview(call.project()?)?, paging.limit_or(1000));
    call.view(|view| {
        let (state, mut timeline_counts, mut blocked_gates) = (view.state, BTreeMap::new(), 0);
        for step in schedule::steps(state)? {
            *timeline_counts.entry(state.status(&step)?).or_default() += 1;
            for gate in state.timeline().gates_of(&step)?.iter().filter(|gate| gate.blocking) {
                blocked_gates += usize::from(!gates::status(state, gate)?.is_satisfied());
            }
        }
        let (issues, next_issue) = issue_page(view, None, paging.place(0), limit)?;
        let (notes, next_note) = note_page(view, None, paging.place(1), limit)?;
        let (counts, output) =
            (state.issues().counts()?, state.runs().activity(None, ACTIVITY_ROWS)?);
        Ok(Dashboard {
            metrics: Metrics {
                active_runs: state.runs().active_ids()?.len(),
                blocked_gates,
                review_queue: timeline_counts.get(&NodeStatus::Review).copied().unwrap_or(0),
                open_issues: counts.issues - counts.closed,
            },
            timeline_counts,
            issues,
            notes,
            git,
            activity: output
                .into_iter()
                .map(|piece| view.activity(piece))
                .collect::<Result<_>>()?,
            next_cursor: Cursor::at(&[next_issue, next_note]),
        })
    })
}
