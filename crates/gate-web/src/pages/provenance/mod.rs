//! Why a commit is there, and the keys that sign decisions.

mod keys;
mod why;

use gate_schema::Result;
use maud::html;

use crate::{
    Page, Place, Reply, Route, Section, Visit, href,
    ui::{self, Icon},
};

pub const SECTION: Section = Section {
    name: "provenance",
    label: "Provenance",
    icon: Icon::Seal,
    key: 'p',
    place: Place::Record,
    count: None,
    routes: &[Route { path: "/projects/{projectId}/provenance", render: show }],
};

fn show(visit: &Visit) -> Result<Reply> {
    let (here, is_keys) =
        (href::section(visit.project_id()?, SECTION.name), visit.query("tab") == Some("keys"));
    let tabs =
        [("Why", here.clone(), !is_keys), ("Signing keys", format!("{here}?tab=keys"), is_keys)];
    let body = html! {
        div.provenance.narrow.stack.loose {
            div.row { (ui::tabs(SECTION.label, tabs)) }
            @if is_keys { div #signing-keys .stack.loose { (keys::render(visit)?) } } @else { div #why .stack.loose { (why::render(visit)?) } }
        }
    };
    Ok(Page::new(SECTION.label, body).into())
}
