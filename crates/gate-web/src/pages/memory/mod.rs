//! What Gate knows of the code: search, impact, questions, capsules and the graph.

mod capsules;
mod impact;
mod neighbourhood;
mod search;
mod structure;

use gate_app::memory::{
    status::MemoryStatus,
    views::{MemoryNode, Metadata},
};
use gate_schema::{CapsuleId, ProjectId, Result};
use maud::{Markup, html};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::{
    capsules::contents as capsule,
    impact::{render as impact, risk},
};
use crate::{
    Page, Place, Reply, Route, Section, Visit, href,
    ui::{self, Icon, Tone},
};

pub const SECTION: Section = Section {
    name: "memory",
    label: "Memory",
    icon: Icon::Memory,
    key: 'm',
    place: Place::Plan,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/memory", render: search::search },
        Route { path: "/projects/{projectId}/memory/ask", render: search::ask },
        Route { path: "/projects/{projectId}/memory/impact", render: impact::show },
        Route { path: "/projects/{projectId}/memory/explore", render: neighbourhood::show },
        Route { path: "/projects/{projectId}/memory/path", render: structure::path },
        Route { path: "/projects/{projectId}/memory/structure", render: structure::show },
        Route { path: "/projects/{projectId}/memory/capsules", render: capsules::list },
        Route { path: "/projects/{projectId}/memory/capsules/{capsuleId}", render: capsules::show },
    ],
};

const TABS: [(&str, &str); 7] = [
    ("Search", "memory"),
    ("Ask", "memory/ask"),
    ("Impact", "memory/impact"),
    ("Explore", "memory/explore"),
    ("Path", "memory/path"),
    ("Structure", "memory/structure"),
    ("Capsules", "memory/capsules"),
];

pub fn impact_href(project: ProjectId, subject: &str) -> String {
    format!("/projects/{project}/memory/impact?q={}", href::encode(subject))
}

/// `name` is a node's path or id. The root's path is empty.
pub fn node_href(project: ProjectId, name: &str) -> String {
    format!("/projects/{project}/memory/explore?node={}", href::encode(name))
}

pub fn capsule_href(project: ProjectId, capsule: CapsuleId) -> String {
    format!("/projects/{project}/memory/capsules/{capsule}")
}

/// The index's state and the tabs, around a `body` that is made only if there is an index.
fn frame(visit: &Visit, body: impl FnOnce(ProjectId) -> Markup) -> Result<Reply> {
    let project = visit.project_id()?;
    let status: MemoryStatus = visit.call("memory_status", json!({}))?;
    let tabs = TABS.map(|(label, name)| {
        let address = href::section(project, name);
        (label, address.clone(), address == visit.request.path)
    });
    let refresh = |label: &str| {
        html! {
            button.button.primary[status.stale] type="button" data-op="memory_refresh" disabled[status.refreshing]
                data-command="Refresh Memory" { (Icon::Retry) @if status.refreshing { "Indexing" } @else { (label) } }
        }
    };
    let is_indexed = status.indexed_sha.is_some();
    let body = html! {
        div.stack {
            @if let Some(error) = &status.last_error {
                (ui::notice(Tone::Bad, format!("The last refresh failed. {error}"), html! {}))
            }
            @if is_indexed {
                div.filters { (ui::tabs("View", tabs)) (summary(visit, &status)) }
                @if status.stale {
                    (ui::notice(Tone::Warning, match status.repository_sha {
                        Some(_) => "HEAD has moved. Until you refresh, the answers are about the indexed commit.",
                        None => "The repository cannot be read. The answers are about the indexed commit.",
                    }, html! {}))
                }
                (body(project))
            } @else {
                (ui::empty(SECTION.icon, "Nothing is indexed yet",
                    "Memory reads the commit at HEAD: its files, its symbols and what depends on what. It calls no model.",
                    refresh("Index the repository")))
            }
        }
    };
    let actions = html! { @if is_indexed { (refresh("Refresh")) } };
    Ok(Page::new(SECTION.label, body).actions(actions).into())
}

fn summary(visit: &Visit, status: &MemoryStatus) -> Markup {
    let counts = &status.counts.graph;
    let skipped = status.skipped.iter().map(|it| format!("{} {}", ui::number(it.files), it.reason));
    html! {
        p #index .muted.small {
            (ui::count(counts.files, "file")) ", " (ui::count(counts.symbols, "symbol")) " and "
            (ui::count(counts.edges, "edge"))
            @if let Some((commit, time)) = status.indexed_sha.zip(status.indexed_at) {
                " at " (ui::commit(commit)) ", " (ui::ago(time, visit.now))
            }
            @if !status.skipped.is_empty() { ". Skipped: " (skipped.collect::<Vec<_>>().join(", ")) }
        }
    }
}

/// What was typed may name nothing, so a refusal is shown in the answer's place.
fn answer<O: DeserializeOwned>(
    visit: &Visit,
    operation: &str,
    input: Value,
    show: impl FnOnce(O) -> Markup,
) -> Markup {
    visit.call(operation, input).map_or_else(|error| ui::problem(&error), show)
}

/// A form of one field, which loads this page with it in the query.
fn prompt(visit: &Visit, name: &str, placeholder: &str, verb: &str) -> Markup {
    html! {
        form.row role="search" {
            input name=(name) value=[visit.query(name)] placeholder=(placeholder) aria-label=(placeholder)
                data-key="/" data-command="Type a query" required maxlength="500" autocomplete="off" spellcheck="false";
            button.button { (verb) }
        }
    }
}

fn icon(node: &MemoryNode) -> Icon {
    match node.metadata {
        Metadata::Directory {} => Icon::Folder,
        Metadata::File { .. } => Icon::File,
        Metadata::Symbol { .. } => Icon("M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5"),
    }
}

/// A node's name and place, linked to its neighbourhood, with `end` at the right.
fn node_row(project: ProjectId, node: &MemoryNode, end: Markup) -> Markup {
    html! {
        a.item href=(node_href(project, &node.path)) data-row {
            span.muted { (icon(node)) }
            span.grow.truncate { (node.name) @if node.source_location != node.name { span.aside { (node.source_location) } } }
            (end)
        }
    }
}
