//! Asking for a draft, listing them, and reading what one would change.

use gate_app::views::{self, DraftRow, DraftStatus, DraftView, ProjectView, TimelineView};
use gate_schema::{DraftId, Result};
use maud::{Markup, html};
use serde_json::json;

use super::{
    SECTION,
    changes::{self, Change, Kind},
    lanes, list,
    plan::Plan,
    progress,
};
use crate::{
    Page, Reply, Visit, href,
    ui::{
        self, Icon, Tone,
        records::{pager, rows},
    },
};

const LISTED_CHANGES: usize = 200;

pub fn form(project: &ProjectView) -> Markup {
    let provider = ui::provider_name(&project.provider_kind);
    html! {
        form #goal .stack data-op="timeline_draft" data-then={ "/projects/" (project.id) "/drafts/{id}" } {
            textarea name="goal" rows="5" required minlength="3" maxlength="20000" data-draft="goal"
                aria-label="Goal" autofocus
                placeholder="Let customers enter a discount code at checkout, and show what it saves them." {}
            (progress::awaited(html! { (provider) " is drafting. This can take minutes. If you leave, the draft will wait on the timeline." }))
            div.form-actions {
                span.muted.grow.truncate { (provider) }
                div.model { (ui::model_input("model", &project.provider_kind, None, "omit")) }
                button.button.primary { (Icon::Spark) "Draft" }
            }
        }
    }
}

pub fn index(visit: &Visit) -> Result<Reply> {
    let project = visit.project_id()?;
    let timeline = href::section(project, SECTION.name);
    let drafts: views::Page<DraftRow> =
        visit.call("timeline_list_drafts", json!({ "cursor": visit.query("cursor") }))?;
    let row = |draft: &DraftRow| {
        html! {
            a.item id={ "draft-" (draft.id) } href=(href::draft(project, draft.id)) data-row {
                span.grow.truncate { (draft.goal.lines().next().unwrap_or_default()) }
                span.count.wide-only {
                    (ui::count(draft.steps, "step")) " · " (ui::provider_name(&draft.provider_kind))
                    @if let Some(cost) = ui::cost(draft.usage) { " · " (cost) }
                }
                @match draft.status {
                    DraftStatus::Proposed => (ui::badge(Tone::Accent, "Proposed")),
                    DraftStatus::Accepted => (ui::badge(Tone::Good, "Accepted")),
                }
                span.count { (ui::ago(draft.created_at, visit.now)) }
            }
        }
    };
    let body = html! {
        div.stack {
            (progress::notices(visit)?)
            @if drafts.items.is_empty() {
                (ui::empty(Icon::Spark, "No drafts yet", "Give the agent a goal on the timeline. Each timeline that it proposes stays here.", html! {
                    a.button.primary href=(timeline) { "Go to the timeline" }
                }))
            } @else {
                div.card { (rows(drafts.items.iter().map(row), "")) }
            }
            (pager(visit, "cursor", drafts.next_cursor.as_ref()))
        }
    };
    Ok(Page::new("Drafts", body).under(SECTION.label, timeline).into())
}

pub fn show(visit: &Visit) -> Result<Reply> {
    let id: DraftId = visit.parameter("draftId")?;
    let draft: DraftView = visit.call("timeline_get_draft", json!({ "draftId": id }))?;
    let current: TimelineView = visit.call("timeline_get", json!({}))?;
    let timeline = href::section(draft.project_id, SECTION.name);
    let is_open = draft.status == DraftStatus::Proposed;
    let body = html! {
        div.stack {
            div.card.pad.stack.tight {
                h2.section-title { "Goal" }
                (ui::markdown(&draft.goal))
                p.muted.small {
                    "Drafted by " (ui::provider_name(&draft.provider_kind))
                    @if let Some(model) = &draft.model { " (" (model) ")" }
                    " " (ui::ago(draft.created_at, visit.now))
                    @if let Some(cost) = ui::cost(draft.usage) { ", for " (cost) }
                    @if draft.repaired { ", at the second try" }
                    "."
                }
            }
            @if let Some(time) = draft.accepted_at {
                (ui::notice(Tone::Good, html! { "Accepted " (ui::ago(time, visit.now)) "." }, html! {}))
            }
            (preview(visit, if is_open { &current } else { &draft.graph }, &draft.graph))
        }
    };
    let actions = html! {
        @if is_open {
            a.button.quiet.wide-only href=(timeline) { "Not now" }
            button.button.primary type="button" data-op="timeline_accept_draft"
                data-input=(json!({ "draftId": id })) data-then=(timeline) data-command="Accept the draft" {
                (Icon::Check) "Accept"
            }
        }
    };
    Ok(Page::new("Draft", body)
        .under(SECTION.label, &timeline)
        .under("Drafts", href::section(draft.project_id, "drafts"))
        .actions(actions)
        .into())
}

/// The `proposed` graph, and what it changes in the `current` one. A page of another section
/// must be `styled_like("timeline")`.
pub fn preview(visit: &Visit, current: &TimelineView, proposed: &TimelineView) -> Markup {
    let changes = changes::between(current, proposed);
    let plan = Plan::drafted(visit, proposed, &changes);
    let tallies = [(Kind::Added, "new"), (Kind::Changed, "changed"), (Kind::Removed, "removed")]
        .map(|(kind, word)| (changes.iter().filter(|change| change.kind == kind).count(), word));
    let told = tallies.iter().filter(|it| it.0 > 0).map(|(count, word)| format!("{count} {word}"));
    let summary = html! { span.muted { (told.collect::<Vec<_>>().join(", ")) } };
    html! {
        @if let (removed @ 1.., _) = tallies[2] {
            (ui::notice(Tone::Warning, format!("Accepting this removes {} from the timeline. They are listed below.", ui::count(removed, "item")), html! {}))
        }
        @if visit.query("view") == Some("list") { (list::render(&plan)) } @else { (lanes::render(&plan)) }
        @if !changes.is_empty() {
            (ui::card("What it changes", summary, html! {
                ul.rows.changes {
                    @for change in changes.iter().take(LISTED_CHANGES) { (row(change)) }
                    @if changes.len() > LISTED_CHANGES {
                        li.muted { "And " (changes.len() - LISTED_CHANGES) " more." }
                    }
                }
            }))
        }
    }
}

fn row(change: &Change) -> Markup {
    let node = change.node;
    html! {
        li.stack.tight {
            div.row { span.key { (node.key) } b.grow.keep-lines { (node.title) } (change.badge()) }
            @if change.kind == Kind::Added && !node.description.is_empty() { (ui::markdown_in_full(&node.description)) }
            @if !change.lost.is_empty() || !change.gained.is_empty() {
                div.small {
                    @for line in &change.lost { del.keep-lines { (line) } }
                    @for line in &change.gained { ins.keep-lines { (line) } }
                }
            }
        }
    }
}
