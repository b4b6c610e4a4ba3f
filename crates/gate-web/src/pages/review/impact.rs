//! What depends on the changed files. It comes after the page, since Memory may have to catch up.

use gate_app::memory::impact::{Affected, Impact};
use gate_schema::events::Risk;
use gate_schema::{Result, RunId};
use maud::{Markup, html};
use serde_json::json;

use super::code;
use crate::{
    Reply, Visit,
    ui::{self, Icon, Tone},
};

const LISTED: usize = 30;

pub fn show(visit: &Visit) -> Result<Reply> {
    let run: RunId = visit.parameter("runId")?;
    let impact = visit.call::<Impact>("memory_impact", json!({ "runId": run, "limit": LISTED }));
    Ok(Reply::Html(match impact {
        Ok(impact) => summary(&impact),
        Err(error) => html! { p.muted { (error.message) " " (ui::prose(&error.hint)) } },
    }))
}

fn summary(impact: &Impact) -> Markup {
    let tone = match impact.risk {
        Risk::Low => Tone::Neutral,
        Risk::Medium => Tone::Warning,
        Risk::High => Tone::Bad,
    };
    let totals = &impact.totals;
    html! {
        p {
            @if totals.declaring_files == 0 {
                span.muted { "Memory knows none of these files, so it knows of nothing that uses them." }
            } @else {
                (ui::badge(tone, format!("{} reach", impact.risk))) " "
                span.muted { "by Memory's index of " (ui::commit(impact.indexed_sha)) }
            }
        }
        (list(impact, "dependent file", totals.dependents, &impact.dependents))
        (list(impact, "related test", totals.tests, &impact.tests))
    }
}

fn list(impact: &Impact, noun: &str, total: usize, affected: &[Affected]) -> Markup {
    html! {
        @if total > 0 {
            details {
                summary { (Icon::ChevronRight) (ui::count(total, noun)) }
                ul {
                    @for Affected { node, hops } in affected {
                        li title=[impact.reasons.get(&node.id).map(|reasons| reasons.join("\n"))] {
                            code { (code::name(&node.path)) }
                            span.muted { @match hops { 0 => "changed", 1 => "direct", _ => (ui::count(*hops, "hop")) } }
                        }
                    }
                    @if total > affected.len() { li.muted { "And " (ui::number((total - affected.len()) as u64)) " more" } }
                }
            }
        }
    }
}
