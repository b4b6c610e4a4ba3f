//! Plans, designs and reports.

use gate_app::{
    knowledge::{
        recall::DocHit,
        views::{DocSummary, DocView},
    },
    views,
};
use gate_schema::{Result, events::DocId};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, author, citation_badge, doc_href};
use crate::{
    Page, Reply, Visit, href,
    ui::{self, Icon, Tone, records::pager},
};

pub fn list(visit: &Visit) -> Result<Markup> {
    let project = visit.project_id()?;
    let docs: views::Page<DocSummary> =
        visit.call("doc_list", json!({ "cursor": visit.query("cursor") }))?;
    Ok(html! {
        @if docs.items.is_empty() {
            (ui::empty(Icon::File, "No docs yet", "Agents offer to save plans, designs, reviews and reports, and do so once you agree.", html! {}))
        } @else {
            div #docs .card.rows.listing {
                @for doc in &docs.items {
                    a.item href=(doc_href(project, doc.id)) {
                        span.muted { (Icon::File) } span.grow.truncate { (doc.title) }
                        (ui::badge(Tone::Neutral, ui::capitalized(doc.doc_type.as_str()))) span.count { (ui::ago(doc.updated_at, visit.now)) }
                    }
                }
            }
        }
        (pager(visit, "cursor", docs.next_cursor.as_ref()))
    })
}

pub fn hits(visit: &Visit, hits: &[DocHit]) -> Result<Markup> {
    let project = visit.project_id()?;
    Ok(ui::card(
        "In the docs",
        html! {},
        html! {
            div #docs .rows.listing {
                @for hit in hits {
                    div.memory-row {
                        a.grow href=(doc_href(project, hit.id)) data-row {
                            b { (hit.title) @if !hit.heading.is_empty() { span.aside { (hit.heading) } } }
                            @if let Some(excerpt) = &hit.excerpt { span.reason { (excerpt) } }
                        }
                    }
                }
            }
        },
    ))
}

pub fn show(visit: &Visit) -> Result<Reply> {
    let (project, id) = (visit.project_id()?, visit.parameter::<DocId>("docId")?);
    let DocView { summary: doc, markdown } = visit.call("get_doc", json!({ "id": id }))?;
    let body = html! {
        div.split {
            div.stack {
                @if doc.archived { (ui::notice(Tone::Warning, "This is archived, and no search finds it.", html! {})) }
                article.card.pad { (ui::markdown(&markdown)) }
            }
            dl.facts {
                dt { "Type" } dd { (ui::badge(Tone::Neutral, ui::capitalized(doc.doc_type.as_str()))) }
                dt { "Changed" } dd { (ui::ago(doc.updated_at, visit.now)) }
                dt { "By" } dd.claim { (author(&doc.by)) @for other in &doc.appended_by { ", " (author(other)) } }
                @if let Some(branch) = &doc.branch { dt { "Branch" } dd.claim { (branch) } }
                @if let Some(parent) = doc.parent_id { dt { "Part of" } dd { a href=(doc_href(project, parent)) { (parent) } } }
                @if let Some(code) = &doc.source_ref { dt { "Rests on" } dd.claim { (code) " " (citation_badge(doc.citation)) } }
                @if let Some(name) = &doc.workspace { dt { "Shared in" } dd { (name) } }
            }
        }
    };
    let actions = html! {
        @if !doc.archived && !doc.shared {
            button.button.danger type="button" data-op="doc_archive" data-input=(json!({ "id": id })) data-done="Archived"
                data-confirm="No search will find this doc, and no agent can add to it." { "Archive" }
        }
    };
    let docs = href::section(project, SECTION.name) + "?show=docs";
    Ok(Page::new(&doc.title, body).under(SECTION.label, docs).actions(actions).into())
}
