//! The memories, the docs and what others share, with one search over each.

use gate_app::knowledge::{
    curate::MemoryProposals,
    read::{MemoriesFound, MemoriesListed},
    recall::Recalled,
    views::{MemoryHit, MemoryStanding, MemoryView},
    workspaces::Workspaces,
};
use gate_schema::{Result, events::MemoryKind};
use maud::{Markup, html};
use serde_json::json;

use super::{
    SECTION, author, citation_badge, docs, kind_badge, kind_name, memory, memory_href, proposals,
};
use crate::{
    Page, Reply, Visit,
    ui::{self, Icon, Tone},
};

const PAGE_ROWS: usize = 50;
/// As many as `get_memory` reads at once.
const HITS: usize = 20;
/// Each value of `?show=`, with its label.
const VIEWS: [(&str, &str); 6] = [
    ("", "Memories"),
    ("pinned", "Pinned"),
    ("global", "Global"),
    ("retired", "Retired"),
    ("docs", "Docs"),
    ("shared", "Shared"),
];

pub fn show(visit: &Visit) -> Result<Reply> {
    let view = visit
        .query("show")
        .filter(|name| VIEWS.iter().any(|view| view.0 == *name))
        .unwrap_or_default();
    let waiting: MemoryProposals = visit.call("knowledge_proposal_list", json!({}))?;
    let content = match (view, visit.query("q")) {
        ("shared", None) => workspaces(visit)?,
        ("docs", None) => docs::list(visit)?,
        (_, None) => memories(visit, view)?,
        (_, Some(question)) => found(visit, view, question)?,
    };
    let tab = |(name, label)| {
        (
            label,
            visit.href_with(&[("show", name), ("from", ""), ("cursor", ""), ("q", "")]),
            name == view,
        )
    };
    let body = html! {
        div.stack {
            @for proposal in &waiting.items { (proposals::card(visit, proposal)?) }
            div.filters {
                (ui::tabs("View", VIEWS.map(tab)))
                form data-swap role="search" {
                    input type="hidden" name="from";
                    @if !matches!(view, "docs" | "shared") { input type="hidden" name="show"; }
                    input type="search" name="q" value=[visit.query("q")] maxlength="2000" aria-label="Search"
                        placeholder="Ask as an agent would" data-key="/" autocomplete="off";
                    @if !matches!(view, "docs" | "shared") && visit.query("q").is_none() {
                        select name="kind" aria-label="Kind" {
                            option value="" { "All kinds" }
                            @for kind in MemoryKind::ALL {
                                option value=(kind) selected[visit.query("kind") == Some(kind.as_str())] { (kind_name(*kind)) }
                            }
                        }
                    }
                }
            }
            (content)
        }
        (ui::dialog("new-memory", "New memory", memory::form(visit.project_id()?, None)))
    };
    let add = html! {
        button.button.primary type="button" data-open="new-memory" data-key="c" data-command="Save a memory" { (Icon::Plus) "New memory" }
    };
    Ok(Page::new(SECTION.label, body).actions(add).into())
}

fn memories(visit: &Visit, view: &str) -> Result<Markup> {
    let from =
        visit.query_as::<u32>("from").filter(|from| *from < 1_000_000_000).unwrap_or(0) as usize;
    let asked = json!({
        "kind": visit.query("kind").and_then(MemoryKind::from_word), "pinned": view == "pinned", "global": view == "global",
        "status": (view == "retired").then_some(MemoryStanding::Superseded),
        "newest_first": true, "offset": from, "limit": PAGE_ROWS,
    });
    let listed: MemoriesListed = visit.call("list_memories", asked)?;
    let page = |from: usize| visit.href_with(&[("from", &from.to_string())]);
    let (title, text) = match view {
        "pinned" => {
            ("Nothing is pinned", "A pinned memory is in every brief, and no agent can change it.")
        }
        "global" => (
            "Nothing is saved for every project",
            "`gate knowledge add --global` saves a preference that holds everywhere.",
        ),
        "retired" => {
            ("Nothing was retired", "What is corrected or retired stays here, with its history.")
        }
        _ => (
            "No memories yet",
            "Agents save decisions and lessons as they work, and each recalls what the others saved. Connect yours with `gate agents add`.",
        ),
    };
    Ok(html! {
        @if listed.total == 0 { (ui::empty(SECTION.icon, title, text, html! {})) } @else { (rows(visit, &listed.memories)?) }
        @if listed.total > PAGE_ROWS {
            div.row {
                span.muted.grow { "Showing " (listed.memories.len()) " of " (ui::number(listed.total as u64)) "." }
                @if from > 0 { a.button href=(page(from.saturating_sub(PAGE_ROWS))) { "Previous" } }
                @if let Some(next) = listed.next_offset { a.button href=(page(next)) { "Next" } }
            }
        }
    })
}

fn found(visit: &Visit, view: &str, question: &str) -> Result<Markup> {
    let asked = json!({
        "query": question, "limit": HITS,
        "kind": (view == "docs").then_some("docs"), "scope": (view == "shared").then_some("workspaces"),
    });
    let recalled: Recalled = visit.call("recall", asked)?;
    let own: Vec<_> =
        recalled.hits.iter().filter(|hit| !hit.marks.shared).map(|hit| hit.r#ref).collect();
    let own: MemoriesFound = visit.call("get_memory", json!({ "refs": own }))?;
    Ok(html! {
        @for warning in &recalled.warnings { (ui::notice(Tone::Warning, warning, html! {})) }
        @if !own.memories.is_empty() {
            (rows(visit, &own.memories)?)
        } @else if !recalled.hits.is_empty() {
            div #memories .card.rows.listing { @for hit in &recalled.hits { (shared_row(visit, hit)) } }
        } @else if recalled.docs.is_empty() {
            (ui::empty(Icon::Search, "Nothing fits", "An agent that asked this would be told nothing. Try other words.", html! {}))
        }
        @if !recalled.docs.is_empty() { (docs::hits(visit, &recalled.docs)?) }
    })
}

fn rows(visit: &Visit, memories: &[MemoryView]) -> Result<Markup> {
    let project = visit.project_id()?;
    Ok(html! {
        div #memories .card.rows.listing {
            @for it in memories {
                div.memory-row id={ "memory-" (format!("{:08x}", it.r#ref.0)) } {
                    a.grow href=(memory_href(project, it.r#ref)) data-row {
                        b { (it.text) }
                        @if let Some(reason) = &it.reason { span.reason { (reason) } }
                        span.row.wrap.small {
                            (kind_badge(it.kind)) (citation_badge(it.citation))
                            span.muted {
                                (ui::ago(it.since, visit.now)) " by " (author(&it.by))
                                @if it.evidence.cited > 0 { " · used " (ui::count(it.evidence.cited, "time")) }
                                @if it.global { " · for every project" }
                            }
                        }
                    }
                    @if it.status == MemoryStanding::Active { (memory::pin_button(it, true)) }
                }
            }
        }
    })
}

fn shared_row(visit: &Visit, hit: &MemoryHit) -> Markup {
    html! {
        div.memory-row {
            div.grow {
                b { (hit.text) }
                @if let Some(reason) = &hit.reason { span.reason { (reason) } }
                span.row.wrap.small {
                    (kind_badge(hit.kind))
                    span.muted { (ui::ago(hit.since, visit.now)) " by " (author(&hit.by)) " · shared in " (hit.marks.workspace.as_deref().unwrap_or_default()) }
                }
            }
        }
    }
}

fn workspaces(visit: &Visit) -> Result<Markup> {
    let all: Workspaces = visit.call("workspace_list", json!({}))?;
    Ok(html! {
        @if all.items.is_empty() {
            (ui::empty(Icon::Folder, "No shared workspaces", "Add a folder or a git repository in which others have published knowledge.",
                ui::command("gate knowledge workspace add LOCATION")))
        }
        @for workspace in &all.items {
            (ui::card(&workspace.name, html! {
                button.button.quiet.small type="button" data-op="workspace_remove" data-input=(json!({ "name": workspace.name }))
                    data-confirm="Agents will no longer read this workspace. Its files stay where they are." { "Remove" }
            }, html! {
                div.rows.listing {
                    p.item.muted { span.truncate { (workspace.location) } }
                    @for it in &workspace.publications {
                        div.item.wrap {
                            b.grow.truncate { (it.name) }
                            span.count.truncate { (it.memories) @if it.memories == 1 { " memory" } @else { " memories" } ", " (ui::count(it.docs, "doc")) " · " (it.publisher) " · key " (it.key) }
                        }
                    }
                    @for problem in &workspace.problems { div.pad { (ui::notice(Tone::Warning, problem, html! {})) } }
                }
            }))
        }
    })
}
