//! The document around every page.

mod sidebar;

use gate_schema::{Error, ErrorCode, Result};
use maud::{DOCTYPE, Markup, html};
use serde_json::{Value, json};

use crate::{
    Page, Section, Visit, assets, href,
    ui::{self, Icon},
};

/// A page across projects listens to this many of the newest.
const WATCHED_PROJECTS: usize = 32;

pub fn around(visit: &Visit, section: &Section, page: &Page) -> Result<Markup> {
    let project = visit.project_if_any();
    let watched = visit.projects.iter().filter(|each| project.is_none_or(|own| own.id == each.id));
    let sequences: Value =
        watched.take(WATCHED_PROJECTS).map(|each| json!([each.id, each.last_sequence])).collect();
    let title = format!("{} · {}", page.title, project.map_or("Gate", |project| &project.name));
    let head = html! {
        @for name in page.styles.iter().chain([&section.name]) {
            link rel="stylesheet" href=(assets::href(format!("pages/{name}.css")));
        }
        script type="module" src=(assets::href("app.js")) {}
        script type="module" src=(assets::href(format!("pages/{}.js", section.name))) {}
    };
    let body = html! {
        a.skip href="#main" { "Skip to the page" }
        div #app data-project=[project.map(|project| project.id)] data-live=(sequences)
            data-follows-output[page.follows_output] {
            (sidebar::render(visit, section)?)
            main #main tabindex="-1" {
                header.topbar {
                    button.button.quiet.icon-only.menu-button type="button" popovertarget="sidebar"
                        aria-label="Menu" { (Icon::Menu) }
                    div.trail {
                        @if let Some(project) = project {
                            a href=(href::section(project.id, "overview")) { (project.name) }
                            (Icon::ChevronRight)
                        }
                        @for (label, href) in &page.trail {
                            a href=(href) { (label) } (Icon::ChevronRight)
                        }
                        h1 { (page.title) }
                    }
                    @if let Some(actions) = &page.actions { div.actions { (actions) } }
                }
                div #content .content.full-width[page.full_width] { (page.body) }
            }
        }
        dialog #palette .palette aria-label="Command palette" {
            div.palette-input {
                (Icon::Search)
                input type="text" role="combobox" aria-expanded="true" aria-controls="commands"
                    aria-label="Command" placeholder="Go to a page or a step, or run a command"
                    autocomplete="off" spellcheck="false";
            }
            ul #commands role="listbox" aria-label="Commands" {}
            p.palette-empty hidden { "Nothing matches." }
        }
        (ui::dialog("keys", "Keyboard shortcuts", html! { dl.keys {} }))
        (ui::dialog("confirm", "Are you sure?", html! {
            form.stack method="dialog" {
                p {}
                div.form-actions {
                    button.button value="" { "Go back" }
                    button.button.danger value="yes" {}
                }
            }
        }))
        datalist #models {}
        div #toasts role="status" {}
    };
    Ok(document(&title, head, body))
}

fn document(title: &str, head: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href=(assets::href("gate.svg"));
                script src=(assets::href("early.js")) {}
                @for name in ["tokens", "base", "components", "shell"] {
                    link rel="stylesheet" href=(assets::href(format!("{name}.css")));
                }
                (head)
            }
            body { (body) }
        }
    }
}

/// A page with no navigation, which tells nothing of any project.
fn alone(title: &str, head: Markup, body: Markup) -> Markup {
    let body = html! { main.alone { div.mark { (Icon::Gate) } h1 { (title) } (body) } };
    document(&format!("{title} · Gate"), head, body)
}

/// Its script trades the secret in a link's fragment for a session.
pub fn login_page() -> Markup {
    let body = html! {
        p { "Run this in a terminal. It opens a link that logs this browser in." }
        pre.command { "gate open" }
        p #login-error .form-error role="alert" hidden {}
        noscript { p { "Gate's pages need JavaScript." } }
    };
    alone("Log in to Gate", html! { script type="module" src=(assets::href("login.js")) {} }, body)
}

pub fn error_page(error: &Error) -> Markup {
    let (title, hint) = match error.code {
        ErrorCode::Unauthenticated => return login_page(),
        ErrorCode::RouteNotFound => ("There is no such page", "Check the address."),
        code if code.http_status() == 404 => ("Not found", error.hint.as_str()),
        _ => ("This page cannot be shown", error.hint.as_str()),
    };
    let body = html! {
        p { (error.message) }
        p.muted { (ui::prose(hint)) }
        a.button.primary href="/" { "Go to the home page" }
        code.muted { (error.code) }
    };
    alone(title, html! {}, body)
}
