//! What a reviewer decides about a project, and who may act on this machine.

mod access;
mod agent;
mod checks;
mod policy;

use gate_schema::Result;
use maud::{Markup, html};

use crate::{
    Page, Place, Reply, Route, Section, Visit,
    ui::{self, Icon, Tone},
};

pub const SECTION: Section = Section {
    name: "settings",
    label: "Settings",
    icon: Icon::Settings,
    key: 's',
    place: Place::Record,
    count: None,
    routes: &[Route { path: "/projects/{projectId}/settings", render: show }],
};

type Tab = (&'static str, fn(&Visit) -> Result<Markup>);

const TABS: [Tab; 7] = [
    ("General", policy::general),
    ("Automation", policy::automation),
    ("Checks", checks::render),
    ("Agent", agent::provider),
    ("Instructions", agent::instructions),
    ("Confinement", policy::confinement),
    ("Access", access::render),
];

fn show(visit: &Visit) -> Result<Reply> {
    let named =
        |tab: &&Tab| visit.query("tab").is_some_and(|name| name.eq_ignore_ascii_case(tab.0));
    let (current, render) = TABS.iter().find(named).unwrap_or(&TABS[0]);
    let tabs = TABS.map(|(name, _)| {
        (name, visit.href_with(&[("tab", &name.to_lowercase())]), name == *current)
    });
    let body = html! {
        div.settings.narrow.stack.loose {
            div.row { (ui::tabs("Settings", tabs)) }
            @if !visit.project()?.policy_confirmed {
                (ui::notice(Tone::Warning, "This policy was imported. Read each tab: once you confirm, Gate runs its commands on this machine.", html! {
                    button.button.small type="button" data-op="project_confirm_policy" data-done="Confirmed" { "Confirm" }
                }))
            }
            div.stack.loose id={ "tab-" (current) } { (render(visit)?) }
        }
    };
    Ok(Page::new(SECTION.label, body).into())
}

/// A card whose fields are saved together, by `operation`.
fn saved_by(operation: &str, title: &str, fields: Markup) -> Markup {
    let form = html! {
        form data-op=(operation) data-done="Saved" aria-label=(title) {
            div.pad.stack { (fields) }
            div.card-foot { span.unsaved.muted.small { "Not saved yet" } button.button { "Save" } }
        }
    };
    ui::card(title, html! {}, form)
}

fn policy_card(title: &str, fields: Markup) -> Markup {
    saved_by("project_update_policy", title, fields)
}

fn switch(name: &str, is_on: bool, label: &str, help: &str) -> Markup {
    ui::choice(label, help, html! { input type="checkbox" name=(name) checked[is_on]; })
}

/// A list of strings, one on each line.
fn lines(name: &str, items: &[String], label: &str, help: &str) -> Markup {
    let rows = items.len().clamp(2, 10);
    ui::field(
        label,
        help,
        html! {
            textarea.mono name=(name) data-type="lines" rows=(rows) spellcheck="false" { (items.join("\n")) }
        },
    )
}

/// A shell line that may be left out.
fn shell_line(name: &str, line: Option<&str>, label: &str, help: &str) -> Markup {
    ui::field(
        label,
        help,
        html! {
            textarea.mono name=(name) data-empty="null" rows="2" spellcheck="false" { (line.unwrap_or_default()) }
        },
    )
}
