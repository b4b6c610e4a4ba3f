//! The project switcher, the navigation, and the rail of active runs.

use gate_app::views::{Page, ProjectView, RunView};
use gate_schema::Result;
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Place, Section, Visit, href,
    pages::SECTIONS,
    ui::{self, Icon},
};

const GROUPS: [(Place, &str); 3] =
    [(Place::Work, "Work"), (Place::Plan, "Plan"), (Place::Record, "Project")];

pub fn render(visit: &Visit, current: &Section) -> Result<Markup> {
    let project = visit.project_if_any();
    let links = |place: Place| {
        let sections = SECTIONS.iter().filter(move |section| section.place == place);
        html! { @for section in sections { (link(visit, section, section.name == current.name)) } }
    };
    Ok(html! {
        aside #sidebar popover aria-label="Workspace" {
            div.sidebar-head {
                button.switcher type="button" popovertarget="projects" {
                    @match project {
                        Some(project) => { (avatar(project)) span.truncate { (project.name) } },
                        None => { span.avatar.logo { (Icon::Gate) } span { "Gate" } },
                    }
                    (Icon::ChevronDown)
                }
                button.button.quiet.icon-only type="button" data-open="palette"
                    aria-label="Search and commands" title="Search and commands (Ctrl K)" {
                    (Icon::Search)
                }
            }
            div #projects .menu popover {
                @for each in &visit.projects { (project_link(each)) }
                a href="/connect" data-command="Connect a repository" {
                    (Icon::Plus) "Connect a repository"
                }
            }
            nav.sidebar-body aria-label="Pages" {
                div.nav-group { (links(Place::Top)) }
                @if project.is_some() {
                    @for (place, label) in GROUPS {
                        div.nav-group { p.nav-label { (label) } (links(place)) }
                    }
                    (rail(&visit.call::<Page<RunView>>("run_list_active", json!({}))?.items))
                } @else if !visit.projects.is_empty() {
                    div.nav-group {
                        p.nav-label { "Projects" }
                        @for each in &visit.projects { (project_link(each)) }
                    }
                }
            }
            (foot(visit))
        }
    })
}

fn link(visit: &Visit, section: &Section, is_current: bool) -> Markup {
    let project = visit.project_if_any().map(|project| project.id.to_string()).unwrap_or_default();
    let href = section.routes.first().map(|route| route.path.replace("{projectId}", &project));
    // A count that fails must not take every other page with it.
    let count = section.count.and_then(|count| count(visit).ok()).filter(|count| *count > 0);
    html! {
        a href=[href] aria-current=[is_current.then_some("page")] data-key={ "g " (section.key) }
            data-command={ "Go to " (section.label) } {
            (section.icon) span { (section.label) }
            @if let Some(count) = count { span.count { (count) } }
        }
    }
}

fn project_link(project: &ProjectView) -> Markup {
    html! {
        a href=(href::section(project.id, "timeline")) data-command={ "Switch to " (project.name) } {
            (avatar(project)) span.truncate { (project.name) }
        }
    }
}

fn avatar(project: &ProjectView) -> Markup {
    let initial: String = project.name.chars().take(1).flat_map(char::to_uppercase).collect();
    html! { span.avatar data-hue=(project.id.0.get() % 4) aria-hidden="true" { (initial) } }
}

fn rail(runs: &[RunView]) -> Markup {
    html! {
        @if !runs.is_empty() {
            section #rail .nav-group aria-label="Active runs" {
                p.nav-label { "Running now" }
                @for run in runs {
                    div.rail-run id={ "rail-" (run.id) } {
                        a href=(href::run(run.project_id, run.id)) {
                            (ui::status_icon(run.status))
                            span.truncate { b { (run.node_key) } " " (run.node_title) }
                        }
                        button.button.quiet.icon-only.small type="button" data-op="step_cancel"
                            data-input=(json!({ "runId": run.id })) title="Cancel"
                            aria-label={ "Cancel " (run.node_key) }
                            data-confirm="The agent is stopped. Its worktree stays, so the run can be resumed." {
                            (Icon::Stop)
                        }
                        p.truncate data-last-line { (ui::plain(run.output.lines().last().unwrap_or(&run.summary))) }
                    }
                }
            }
        }
    }
}

fn foot(visit: &Visit) -> Markup {
    html! {
        div.sidebar-foot {
            span #connection role="status" data-keep {}
            button.button.quiet.icon-only type="button" data-theme-switch title="Switch the theme"
                aria-label="Switch the theme" data-command="Switch between light and dark" { (Icon::Theme) }
            button.button.quiet.icon-only type="button" data-open="keys" data-key="?"
                title="Keyboard shortcuts (?)" aria-label="Keyboard shortcuts"
                data-command="Show the keyboard shortcuts" { (Icon::Keyboard) }
            @if let Some(session) = visit.request.session {
                button.button.quiet.icon-only type="button" data-op="session_close"
                    data-input=(json!({ "sessionId": session })) data-then="/login"
                    title="Log out" aria-label="Log out" data-command="Log out" { (Icon::LogOut) }
            }
        }
    }
}
