//! The board of issues, each issue, and the notes.

mod board;
mod issue;
mod notes;

use gate_app::views::IssueView;
use gate_schema::{
    ProjectId,
    events::{IssueKind, IssueStatus},
};
use maud::{Markup, html};

pub use self::notes::row as note_row;
use crate::{
    Place, Route, Section, Visit, href,
    ui::{self, Icon, Shape, Status, Tone},
};

pub const SECTION: Section = Section {
    name: "issues",
    label: "Issues",
    icon: Icon::Issue,
    key: 'n',
    place: Place::Plan,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/issues", render: board::show },
        Route { path: "/projects/{projectId}/issues/{issueId}", render: issue::show },
        Route { path: "/projects/{projectId}/notes", render: notes::show },
    ],
};

impl From<IssueStatus> for Status {
    fn from(status: IssueStatus) -> Self {
        let (label, tone, shape) = match status {
            IssueStatus::Open => ("Open", Tone::Neutral, Shape::Empty),
            IssueStatus::InProgress => ("In progress", Tone::Active, Shape::Dot),
            IssueStatus::Closed => ("Closed", Tone::Good, Shape::Filled),
        };
        Self { label, tone, shape }
    }
}

pub fn issue_href(project: ProjectId, id: impl std::fmt::Display) -> String {
    format!("/projects/{project}/issues/{id}")
}

pub fn row(visit: &Visit, issue: &IssueView) -> Markup {
    html! {
        a.item id={ "issue-" (issue.id) } href=(issue_href(issue.project_id, issue.id)) {
            (ui::status_icon(issue.status)) span.key { "#" (issue.id) }
            span.grow.truncate { (issue.title) }
            span.count { (ui::ago(issue.created_at, visit.now)) }
        }
    }
}

fn kind_name(kind: IssueKind) -> &'static str {
    match kind {
        IssueKind::Bug => "Bug",
        IssueKind::Feature => "Feature",
        IssueKind::Task => "Task",
    }
}

fn kind_badge(kind: IssueKind) -> Markup {
    let tone = match kind {
        IssueKind::Bug => Tone::Bad,
        IssueKind::Feature => Tone::Accent,
        IssueKind::Task => Tone::Neutral,
    };
    ui::badge(tone, kind_name(kind))
}

fn tabs(project: ProjectId, current: &str) -> Markup {
    let tab = |(label, name)| (label, href::section(project, name), name == current);
    ui::tabs("View", [("Board", "issues"), ("Notes", "notes")].map(tab))
}
