//! What agents and people have saved: to search, pin, correct and retire.

mod docs;
mod list;
mod memory;
mod proposals;

use gate_app::knowledge::{
    Author, Origin,
    views::{Citation, MemoryHit},
};
use gate_schema::{
    ProjectId,
    events::{DocId, MemoryKind, MemoryRef},
};
use maud::{Markup, html};

use crate::{
    Place, Route, Section, href,
    ui::{self, Icon, Tone},
};

pub const SECTION: Section = Section {
    name: "knowledge",
    label: "Knowledge",
    icon: Icon::Book,
    key: 'w',
    place: Place::Plan,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/knowledge", render: list::show },
        Route { path: "/projects/{projectId}/knowledge/memories/{memoryId}", render: memory::show },
        Route { path: "/projects/{projectId}/knowledge/docs/{docId}", render: docs::show },
    ],
};

/// One row of another section's list.
pub fn mention(project: ProjectId, hit: &MemoryHit) -> Markup {
    let words = html! {
        span.grow.keep-lines { (hit.text) @if let Some(reason) = &hit.reason { " " span.muted { (reason) } } }
        (kind_badge(hit.kind))
    };
    html! {
        // What a workspace shares has no page here.
        @if hit.marks.workspace.is_some() { div.item { (words) } }
        @else { a.item href=(memory_href(project, hit.r#ref)) { (words) } }
    }
}

fn memory_href(project: ProjectId, named: MemoryRef) -> String {
    format!("{}/memories/{}", href::section(project, SECTION.name), href::encode(named))
}

fn doc_href(project: ProjectId, id: DocId) -> String {
    format!("{}/docs/{}", href::section(project, SECTION.name), href::encode(id))
}

fn author(by: &Author) -> Markup {
    html! { @if by.origin == Origin::Agent { "an agent (" (by.author) ")" } @else { (by.author) } }
}

fn kind_name(kind: MemoryKind) -> &'static str {
    match kind {
        MemoryKind::Decision => "Decision",
        MemoryKind::Preference => "Preference",
        MemoryKind::State => "State",
        MemoryKind::Fact => "Fact",
        MemoryKind::Lesson => "Lesson",
    }
}

fn kind_badge(kind: MemoryKind) -> Markup {
    let tone = match kind {
        MemoryKind::Decision => Tone::Accent,
        MemoryKind::Lesson => Tone::Active,
        MemoryKind::Preference | MemoryKind::State | MemoryKind::Fact => Tone::Neutral,
    };
    ui::badge(tone, kind_name(kind))
}

fn citation_badge(citation: Citation) -> Markup {
    match citation {
        Citation::Same => ui::badge(Tone::Good, "Code unchanged"),
        Citation::Changed => ui::badge(Tone::Warning, "Code changed"),
        Citation::Gone => ui::badge(Tone::Bad, "Code gone"),
        Citation::Unchecked => html! {},
    }
}
