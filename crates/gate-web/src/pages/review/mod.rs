//! The review page.

use gate_schema::Result;
use maud::html;

use crate::{
    Page, Place, Reply, Route, Section, Visit,
    ui::{self, Icon},
};

pub const SECTION: Section = Section {
    name: "review",
    label: "Review",
    icon: Icon::Review,
    key: 'r',
    place: Place::Work,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/review", render: show },
        Route { path: "/projects/{projectId}/steps/{nodeId}/review", render: show },
    ],
};

fn show(_visit: &Visit) -> Result<Reply> {
    let body = ui::empty(SECTION.icon, SECTION.label, "This page is not built yet.", html! {});
    Ok(Page::new(SECTION.label, body).into())
}
