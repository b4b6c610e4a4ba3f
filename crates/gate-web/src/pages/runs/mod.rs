//! The runs page.

use gate_schema::Result;
use maud::html;

use crate::{
    Page, Place, Reply, Route, Section, Visit,
    ui::{self, Icon},
};

pub const SECTION: Section = Section {
    name: "runs",
    label: "Runs",
    icon: Icon::Terminal,
    key: 'u',
    place: Place::Work,
    count: None,
    routes: &[Route { path: "/projects/{projectId}/runs", render: show }],
};

fn show(_visit: &Visit) -> Result<Reply> {
    let body = ui::empty(SECTION.icon, SECTION.label, "This page is not built yet.", html! {});
    Ok(Page::new(SECTION.label, body).into())
}
