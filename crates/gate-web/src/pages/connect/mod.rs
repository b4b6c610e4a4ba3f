//! The first run, and connecting a repository.

use gate_app::ops::projects::Inspection;
use gate_schema::Result;
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Page, Place, Reply, Route, Section, Visit,
    ui::{self, Icon, Tone},
};

pub const SECTION: Section = Section {
    name: "connect",
    label: "Connect a repository",
    icon: Icon::Plus,
    key: '+',
    place: Place::Unlisted,
    count: None,
    routes: &[Route { path: "/connect", render: show }],
};

const STAGES: [(Icon, &str, &str); 3] = [
    (Icon::Timeline, "Plan", "State a goal. An agent proposes the steps, and you accept them."),
    (Icon::Terminal, "Run", "Each step gets its own worktree, and Gate runs your checks on it."),
    (Icon::Shield, "Review", "Read the diff and the evidence. Only a person approves."),
];

fn show(visit: &Visit) -> Result<Reply> {
    let path = visit.query("path");
    let found =
        path.map(|path| visit.call("project_inspect", json!({ "repoPath": at_home(path) })));
    let body = html! {
        div.connect.narrow.stack.loose {
            @if visit.projects.is_empty() {
                div.welcome {
                    div.mark { (Icon::Gate) }
                    h2 { "Welcome to Gate" }
                    p.muted { "Connect a git repository to begin. Gate never pushes or merges." }
                }
            }
            form #where .card.pad.stack action="/connect" {
                div.path-row {
                    (ui::field("Repository folder", "", html! {
                        input.mono name="path" value=[path] placeholder="~/code/shop" required
                            autofocus[path.is_none()] autocomplete="off" spellcheck="false";
                    }))
                    button.button.primary[!matches!(found, Some(Ok(_)))] { (Icon::Search) "Inspect" }
                }
                @if let Some(Err(error)) = &found { (ui::problem(error)) }
            }
            @if let Some(Ok(inspection)) = &found {
                (details(visit, inspection))
            } @else {
                ol.columns.stages {
                    @for (icon, name, text) in STAGES { li { h2 { (icon) (name) } p.muted { (text) } } }
                }
            }
        }
    };
    Ok(Page::new(SECTION.label, body).into())
}

/// No shell has read what was typed.
fn at_home(path: &str) -> String {
    let expanded = path.trim().strip_prefix("~/").zip(std::env::home_dir());
    expanded.map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest).display().to_string())
}

fn details(visit: &Visit, found: &Inspection) -> Markup {
    if let Some(known) = visit.projects.iter().find(|each| each.repo_path == found.repo_path) {
        let open =
            html! { a.button href=(crate::href::section(known.id, "timeline")) { "Open it" } };
        return ui::notice(
            Tone::Accent,
            format!("This repository is already project {}.", known.name),
            open,
        );
    }
    let name = found.repo_path.as_path().file_name().unwrap_or_default().to_string_lossy();
    let chosen = found.providers.first().map_or("command", String::as_str);
    let origin =
        html! { @if let Some(origin) = &found.origin { code.muted.truncate { (origin) } } };
    let form = html! {
        form data-op="connect" data-input=(json!({ "repoPath": found.repo_path }))
            data-then="/projects/{id}/timeline" {
            div.pad.stack {
                div.columns {
                    (ui::field("Name", "", html! { input name="name" value=(name) required maxlength="120"; }))
                    (ui::field("Base branch", "", html! {
                        input.mono name="baseBranch" value=(found.default_branch) required;
                    }))
                }
                (ui::field("Agent", if found.providers.is_empty() { "No agent's program is on the server's PATH." } else { "" }, html! {
                    select name="providerKind" {
                        @for kind in &found.providers { option selected[kind == chosen] value=(kind) { (ui::provider_name(kind)) } }
                        option value="command" selected[chosen == "command"] { (ui::provider_name("command")) }
                    }
                }))
                div.for-command {
                    (ui::field("Agent command", "A shell line. It runs in the step's worktree, with the prompt on its standard input.", html! {
                        input.mono name="command" placeholder="my-agent --yes" data-empty="omit";
                    }))
                }
                (ui::field("Test command", "Gate runs it at each step's commit, in a checkout that the agent never wrote to.", html! {
                    input.mono name="checks.test.command" value=[&found.detected.test_command]
                        placeholder="None was detected" data-empty="omit";
                }))
                (ui::field("Set-up command", "Readies each new worktree, such as `npm ci`.", html! {
                    input.mono name="setup" value=[&found.detected.setup_command] placeholder="None" data-empty="null";
                }))
                @if !found.can_confine {
                    (ui::choice("Run agents unconfined", "This system has no Landlock, so an agent could reach all that you can. Without this, no run starts.", html! {
                        input type="checkbox" name="allowUnconfined";
                    }))
                }
            }
            div.card-foot { button.button.primary { "Connect" (Icon::ArrowRight) } }
        }
    };
    ui::card("What Gate found", origin, form)
}
