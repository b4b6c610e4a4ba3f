//! What a change would reach.

use gate_app::memory::impact::{Affected, Impact};
use gate_schema::{ProjectId, Result, RunId, events::Risk};
use maud::{Markup, html};
use serde_json::json;

use super::{answer, frame, node_row, prompt};
use crate::{
    Reply, Visit,
    ui::{
        self, Icon, Tone,
        records::{pager, rows, stat},
    },
};

/// Of `?q=`, else of the diff of `?run=`.
pub fn show(visit: &Visit) -> Result<Reply> {
    let query = visit.query("q");
    let run = visit.query_as::<RunId>("run").filter(|_| query.is_none());
    let asked =
        json!({ "query": query, "runId": run, "cursor": visit.query("cursor"), "limit": 100 });
    frame(visit, |project| {
        html! {
            (prompt(visit, "q", "A file, a folder, a symbol or a few words", "Trace"))
            @if query.is_some() || run.is_some() {
                (answer(visit, "memory_impact", asked, |found: Impact| html! {
                    (render(project, &found)) (pager(visit, "cursor", found.next_cursor.as_ref()))
                }))
            } @else {
                (ui::empty(Icon::Timeline, "See what a change would reach", "Name what you mean to change, to list all that depends on it and the tests to run.", html! {}))
            }
        }
    })
}

pub fn risk(risk: Risk) -> Markup {
    match risk {
        Risk::Low => ui::badge(Tone::Neutral, "Low risk"),
        Risk::Medium => ui::badge(Tone::Warning, "Medium risk"),
        Risk::High => ui::badge(Tone::Bad, "High risk"),
    }
}

/// A page of another section must be `styled_like("memory")`.
pub fn render(project: ProjectId, found: &Impact) -> Markup {
    let level = match found.risk {
        Risk::Low => "Low",
        Risk::Medium => "Medium",
        Risk::High => "High",
    };
    let matches = found.direct_matches.iter().map(|it| {
        let why =
            html! { span.count.truncate.why.wide-only { (it.matched.match_reasons.join("; ")) } };
        node_row(project, &it.node, why)
    });
    let reached = |title: &str, items: &[Affected], total: usize, none: &str| {
        let listed = items.iter().map(|Affected { node, hops }| {
            let why = found.reasons.get(&node.id).map(|reasons| reasons.join("; "));
            node_row(project, node, html! {
                span.count.truncate.why.wide-only title=[&why] { (why.as_deref().unwrap_or_default()) }
                (ui::badge(Tone::Neutral, match hops {
                    0 => "Itself".to_owned(),
                    1 => "Direct".to_owned(),
                    _ => ui::count(*hops, "hop"),
                }))
            })
        });
        let shown = html! { @if items.len() < total { span.count { (items.len()) " of " (ui::number(total as u64)) } } };
        ui::card(
            title,
            shown,
            rows(listed, if total == 0 { none } else { "They are on earlier pages." }),
        )
    };
    let totals = &found.totals;
    html! {
        @for file in &found.unindexed {
            (ui::notice(Tone::Neutral, html! { code { (file.path) } " is not in the index, so nothing is known to depend on it." }, html! {}))
        }
        div #impact .card.stats {
            (stat(level, "Risk"))
            (stat(ui::number(totals.declaring_files as u64), "Files that change"))
            (stat(ui::number(totals.dependents as u64), "Dependents"))
            (stat(ui::number(totals.tests as u64), "Tests to run"))
        }
        (ui::card("Taken to change", html! {}, rows(matches, "Nothing here matches. Name a file or a symbol.")))
        (reached("Dependents", &found.dependents, totals.dependents, "Nothing depends on it."))
        (reached("Tests to run", &found.tests, totals.tests, "No test reaches it."))
    }
}
