//! The events, newest first.

use gate_app::ops::history::{HistoryEntry, HistoryPage, HistoryTone};
use gate_schema::{ActorKind, ProjectId, Result, RunId};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, moment_href, tabs, verification};
use crate::{
    Page, Reply, Visit,
    ui::{self, Icon, Tone, records::pager},
};

struct Topic {
    /// Its value of `?topic=`.
    name: &'static str,
    label: &'static str,
    icon: Icon,
    /// What the types of its events start with.
    types: &'static [&'static str],
}

const TOPICS: [Topic; 8] = {
    const fn topic(
        name: &'static str,
        label: &'static str,
        icon: Icon,
        types: &'static [&'static str],
    ) -> Topic {
        Topic { name, label, icon, types }
    }
    [
        topic("review", "Checks and decisions", Icon::Shield, &["gate."]),
        topic("runs", "Runs", Icon::Terminal, &["agent."]),
        topic("timeline", "Timeline", Icon::Timeline, &["timeline."]),
        topic("plans", "Features and plans", Icon::Feature, &["feature.", "plan", "milestone."]),
        topic("issues", "Issues and notes", Icon::Issue, &["issue.", "note.", "inbox."]),
        topic("memory", "Memory", Icon::Memory, &["memory.", "context."]),
        topic("git", "Git and GitHub", Icon::Branch, &["git.", "remote."]),
        topic("settings", "Settings", Icon::Settings, &["project."]),
    ]
};

const ACTORS: [(ActorKind, &str); 4] = [
    (ActorKind::Human, "Reviewers"),
    (ActorKind::Mcp, "Connected agents"),
    (ActorKind::Provider, "Agents in runs"),
    (ActorKind::System, "Gate"),
];

pub fn show(visit: &Visit) -> Result<Reply> {
    let project = visit.project_id()?;
    let topic = TOPICS.iter().find(|topic| Some(topic.name) == visit.query("topic"));
    let asked = json!({
        "types": topic.map_or(&[][..], |topic| topic.types),
        "actor": visit.query("actor").and_then(ActorKind::from_word),
        "step": visit.query("step"),
        "runId": visit.query_as::<RunId>("run"),
        "words": visit.query("q").filter(|words| !words.trim().is_empty()),
        "detail": visit.query("detail").is_some(),
        "cursor": visit.query("cursor"),
    });
    // A log that cannot be read is when the verification matters most.
    let page = visit.call::<HistoryPage>("history_list", asked);
    let body = html! {
        div.stack {
            div.filters { (tabs(project, "history")) }
            (verification::panel(visit)?)
            (filters(visit))
            @match &page {
                Err(error) => (ui::problem(error)),
                Ok(page) => {
                    @if page.items.is_empty() {
                        (nothing(visit, page.next_cursor.is_some()))
                    } @else {
                        div #events .card.rows.listing { @for entry in &page.items { (row(visit, project, entry)) } }
                    }
                    (pager(visit, "cursor", page.next_cursor.as_ref()))
                },
            }
        }
    };
    Ok(Page::new(SECTION.label, body).into())
}

fn nothing(visit: &Visit, has_more: bool) -> Markup {
    let text = match has_more {
        true => "None in this stretch of the log. The next page looks further back.",
        false => "Try fewer filters, or show every event.",
    };
    let clear = html! { a.button href=(visit.request.path) { "Clear the filters" } };
    ui::empty(Icon::Search, "No event matches", text, clear)
}

fn filters(visit: &Visit) -> Markup {
    let option = |name: &str, value: &str, label: &str| {
        html! { option value=(value) selected[visit.query(name) == Some(value)] { (label) } }
    };
    html! {
        div.filters {
            form data-swap role="search" {
                input type="search" name="q" value=[visit.query("q")] placeholder="Filter by words" maxlength="500"
                    aria-label="Filter the events" data-key="/" autocomplete="off";
                select name="topic" aria-label="Topic" {
                    option value="" { "Any topic" }
                    @for topic in &TOPICS { (option("topic", topic.name, topic.label)) }
                }
                select name="actor" aria-label="Actor" {
                    option value="" { "Anyone" }
                    @for (kind, label) in ACTORS { (option("actor", kind.as_str(), label)) }
                }
                select name="detail" aria-label="Detail" {
                    option value="" { "Main events" } (option("detail", "all", "Every event"))
                }
                input type="hidden" name="cursor";
            }
            @for (name, value) in ["step", "run"].iter().filter_map(|name| Some((*name, visit.query(name)?))) {
                a.button href=(visit.href_with(&[(name, ""), ("cursor", "")])) data-swap {
                    "Only " (name) span.key { (value) } (Icon::Close)
                }
            }
        }
    }
}

pub fn tile(entry: &HistoryEntry) -> Markup {
    let is_its = |topic: &&Topic| topic.types.iter().any(|each| entry.r#type.starts_with(each));
    let tone = match entry.tone {
        HistoryTone::Plain => Tone::Neutral,
        HistoryTone::Good => Tone::Good,
        HistoryTone::Warning => Tone::Warning,
        HistoryTone::Bad => Tone::Bad,
    };
    let icon = TOPICS.iter().find(is_its).map_or(Icon::Commit, |topic| topic.icon);
    html! { span class={ "tile " (tone) } { (icon) } }
}

fn row(visit: &Visit, project: ProjectId, entry: &HistoryEntry) -> Markup {
    html! {
        div.item.event id={ "event-" (entry.sequence) } {
            (tile(entry))
            a.grow.muted[entry.detail] href=(moment_href(project, entry.sequence)) data-row { (entry.text) }
            @if let Some(step) = &entry.step {
                a.badge href=(visit.href_with(&[("step", step), ("cursor", "")])) data-swap title="Only this step" {
                    span.truncate { (step) }
                }
            }
            span.count.when { (ui::ago(entry.time, visit.now)) }
            span.count.sequence.wide-only { "#" (entry.sequence) }
        }
    }
}
