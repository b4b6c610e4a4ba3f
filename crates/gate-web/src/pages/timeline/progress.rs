//! What a provider is doing for a draft or a plan. `assets/lib/drafting.js` keeps it current.

use gate_app::views::{DraftProgress, Page};
use gate_schema::{EntryKind, Result};
use maud::{Markup, Render, html};
use serde_json::json;

use crate::{Reply, Visit, pages::runs::transcript, ui};

/// For a form that asks a provider. It shows while the form waits for its answer.
pub fn awaited(words: impl Render) -> Markup {
    html! { div.drafting.notice.tone-active { (heading(words)) div.activity data-keep {} } }
}

/// A notice for each draft or plan that is under way, whoever asked for it.
pub fn notices(visit: &Visit) -> Result<Markup> {
    Ok(html! {
        @for draft in under_way(visit)? {
            div id={ "drafting-" (draft.id) } .drafting.under-way.notice.tone-active {
                (heading(html! {
                    (ui::provider_name(&draft.provider_kind)) " is drafting " b { (draft.goal.lines().next().unwrap_or_default()) }
                }))
                (activity(visit, &draft))
            }
        }
    })
}

pub fn show(visit: &Visit) -> Result<Reply> {
    Ok(Reply::Html(html! { @for draft in under_way(visit)? { (activity(visit, &draft)) } }))
}

fn under_way(visit: &Visit) -> Result<Vec<DraftProgress>> {
    Ok(visit.call::<Page<_>>("timeline_draft_progress", json!({}))?.items)
}

fn heading(words: impl Render) -> Markup {
    html! { span.spinner.toned {} span.notice-text role="status" { (words) } }
}

fn activity(visit: &Visit, draft: &DraftProgress) -> Markup {
    html! {
        div.activity data-keep data-drafting=(draft.id) {
            @for entry in &draft.recent {
                p.truncate {
                    @if entry.kind == EntryKind::ToolCall {
                        b { (entry.tool.as_deref().unwrap_or("Tool")) } " " span.mono { (transcript::gist(entry, &transcript::fields_of(entry))) }
                    } @else {
                        (ui::plain(&entry.text))
                    }
                }
            }
            p.count {
                (ui::elapsed(draft.started_at, None, visit.now))
                @if draft.tool_calls > 0 { " · " (ui::count(draft.tool_calls, "tool call")) }
            }
        }
    }
}
