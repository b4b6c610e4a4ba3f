//! Searching, and asking a question.

use gate_app::memory::{
    query::Answer,
    search::{SearchItem, SearchResults},
};
use gate_schema::{ProjectId, Result};
use maud::{Markup, html};
use serde_json::json;

use super::{answer, frame, icon, impact_href, node_href, prompt};
use crate::{
    Reply, Visit,
    ui::{
        self, Icon,
        records::{pager, rows},
    },
};

const KINDS: [(&str, &str); 3] =
    [("file", "Files"), ("symbol", "Symbols"), ("directory", "Folders")];

pub fn search(visit: &Visit) -> Result<Reply> {
    let query = visit.query("q").filter(|words| !words.trim().is_empty());
    let asked =
        json!({ "query": query, "type": visit.query("type"), "cursor": visit.query("cursor") });
    frame(visit, |project| {
        html! {
            form.row data-swap role="search" {
                input type="search" name="q" value=[query] placeholder="Plain words, a symbol's name or a path" maxlength="500"
                    aria-label="Search the code" data-key="/" autocomplete="off" spellcheck="false";
                select.fitted name="type" aria-label="Only this kind" {
                    option value="" { "Anything" }
                    @for (kind, label) in KINDS { option value=(kind) selected[visit.query("type") == Some(kind)] { (label) } }
                }
                input type="hidden" name="cursor";
            }
            @if query.is_some() {
                (answer(visit, "memory_search", asked, |found: SearchResults| html! {
                    div #results .card {
                        (rows(found.items.iter().map(|item| hit(project, item)), "Nothing matches. Try other words, or a part of a name."))
                    }
                    (pager(visit, "cursor", found.next_cursor.as_ref()))
                }))
            } @else {
                (ui::empty(Icon::Search, "Search the code", "Describe what you are looking for. Each result says why it matches, and opens its neighbourhood.", html! {}))
            }
        }
    })
}

fn hit(project: ProjectId, SearchItem { node, matched, symbols }: &SearchItem) -> Markup {
    let names: Vec<_> = symbols.iter().map(|symbol| symbol.name.as_str()).collect();
    html! {
        div.item.hit {
            span.muted { (icon(node)) }
            a.grow href=(node_href(project, &node.path)) data-row {
                span.truncate {
                    b { (node.name) }
                    span.aside { (matched.match_location.as_ref().unwrap_or(&node.source_location)) }
                    @if !names.is_empty() { code.aside { (names.join(", ")) } }
                }
                span.truncate.muted.small { (matched.match_reasons.join("; ")) }
            }
            @if !node.path.is_empty() { a.button.quiet.small href=(impact_href(project, &node.path)) { "Impact" } }
        }
    }
}

pub fn ask(visit: &Visit) -> Result<Reply> {
    frame(visit, |project| {
        html! {
            (prompt(visit, "q", "A question about the code", "Ask"))
            @if let Some(question) = visit.query("q") {
                (answer(visit, "memory_query", json!({ "question": question, "budget": 8000 }), |found| statements(project, &found)))
            } @else {
                (ui::empty(Icon::Comment, "Ask about the code", "Such as \"what calls the checkout?\". The answer comes from the index and not from a model, and each statement cites its place.", html! {}))
            }
        }
    })
}

fn statements(project: ProjectId, found: &Answer) -> Markup {
    let listed = found.statements.iter().map(|statement| {
        let cited = found.citations.iter().filter(|it| statement.node_ids.contains(&it.node_id));
        html! {
            div.statement {
                p { (statement.text) }
                div.row.wrap {
                    @for citation in cited {
                        a.badge href=(node_href(project, &citation.path)) { span.truncate { (citation.source_location) } }
                    }
                }
            }
        }
    });
    let cut = html! { @if found.truncated { span.muted.small { "The best statements only" } } };
    ui::card("Answer", cut, rows(listed, &found.answer))
}
