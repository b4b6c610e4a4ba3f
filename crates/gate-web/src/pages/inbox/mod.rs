//! The inbox page.

use gate_schema::Result;
use maud::html;

use crate::{
    Page, Place, Reply, Route, Section, Visit,
    ui::{self, Icon},
};

pub const SECTION: Section = Section {
    name: "inbox",
    label: "Inbox",
    icon: Icon::Inbox,
    key: 'i',
    place: Place::Top,
    count: None,
    routes: &[Route { path: "/", render: show }],
};

fn show(visit: &Visit) -> Result<Reply> {
    if visit.projects.is_empty() {
        return Ok(Reply::Redirect("/connect".to_owned()));
    }
    let body = ui::empty(SECTION.icon, SECTION.label, "This page is not built yet.", html! {});
    Ok(Page::new(SECTION.label, body).into())
}
