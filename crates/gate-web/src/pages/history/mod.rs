//! The log in plain words, the project as it was at any event, and what each step cost.

mod costs;
mod log;
mod moment;
mod review;
mod verification;

use gate_schema::ProjectId;
use maud::Markup;

use crate::{
    Place, Route, Section, href,
    ui::{self, Icon},
};

pub const SECTION: Section = Section {
    name: "history",
    label: "History",
    icon: Icon::History,
    key: 'h',
    place: Place::Record,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/history", render: log::show },
        Route { path: "/projects/{projectId}/history/at", render: moment::show },
        Route { path: "/projects/{projectId}/history/costs", render: costs::show },
    ],
};

fn tabs(project: ProjectId, current: &str) -> Markup {
    let views =
        [("Log", "history"), ("Go back in time", "history/at"), ("Cost and time", "history/costs")];
    ui::tabs(
        "View",
        views.map(|(label, name)| (label, href::section(project, name), name == current)),
    )
}

fn moment_href(project: ProjectId, sequence: u64) -> String {
    format!("/projects/{project}/history/at?event={sequence}")
}
