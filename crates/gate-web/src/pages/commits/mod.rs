//! The commit gate: its sessions, and the commits that met its hooks.

mod session;

use gate_app::{
    commits::{OverrideView, Overview, PassageView, SessionList},
    views,
};
use gate_schema::{
    ProjectId, Result,
    events::{Admission, GateSessionId},
    some_of,
};
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Page, Place, Reply, Route, Section, Visit, href,
    ui::{self, Icon, Tone, records::pager},
};

pub const SECTION: Section = Section {
    name: "commits",
    label: "Commit gate",
    icon: Icon::Commit,
    key: 'k',
    place: Place::Work,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/commits", render: show },
        Route { path: "/projects/{projectId}/commits/{sessionId}", render: session::show },
    ],
};

const PAGE: usize = 50;

fn show(visit: &Visit) -> Result<Reply> {
    let here = href::section(visit.project_id()?, SECTION.name);
    let is_log = visit.query("tab") == Some("commits");
    let tabs =
        [("Sessions", here.clone(), !is_log), ("Commits", format!("{here}?tab=commits"), is_log)];
    let gate = visit.call::<Overview>("commit_gate_get", json!({}));
    let body = html! {
        div.commits.stack {
            div.filters {
                (ui::tabs(SECTION.label, tabs))
                @if let Ok(gate) = &gate { (requirements(gate)) }
            }
            @match &gate {
                Ok(gate) => (notices(gate)),
                Err(refusal) => (ui::problem(refusal)),
            }
            @if is_log { (passages(visit)?) } @else { (sessions(visit)?) }
        }
    };
    Ok(Page::new(SECTION.label, body).into())
}

fn requirements(gate: &Overview) -> Markup {
    html! {
        @if gate.is_installed() && gate.warning.is_none() {
            div.row.wrap {
                span.muted { "Each commit needs" }
                @for name in &gate.required_gates { (ui::badge(Tone::Neutral, html! { (Icon::Shield) span.truncate { (name) } })) }
                @if gate.strict { (ui::badge(Tone::Accent, "Strict")) }
                @if !gate.bind_content { (ui::badge(Tone::Warning, "Not bound to content")) }
            }
        }
    }
}

fn notices(gate: &Overview) -> Markup {
    if !gate.is_installed() {
        let text = html! { p { b { "The hooks are not installed, so commits in this checkout need no review." } } };
        return html! { (ui::notice(Tone::Neutral, text, html! {})) (ui::command("gate hook init --gate code-review")) };
    }
    html! {
        @if !gate.inactive_hooks.is_empty() {
            (ui::notice(Tone::Bad, ui::prose(&format!("Git does not start Gate from {}. Run `gate hook init`.", some_of(&gate.inactive_hooks))), html! {}))
        }
        @if let Some(warning) = &gate.warning { (ui::notice(Tone::Warning, warning, html! {})) }
    }
}

fn sessions(visit: &Visit) -> Result<Markup> {
    let input = json!({ "limit": PAGE, "cursor": visit.query("cursor") });
    let (list, project): (SessionList, _) =
        (visit.call("list_sessions", input)?, visit.project_id()?);
    if list.total == 0 {
        let text = "An agent opens one with `create_gate_session`, and records each review with `register_gate`.";
        return Ok(ui::empty(Icon::Commit, "No gate session yet", text, html! {}));
    }
    let rows = html! {
        ul.rows.listing {
            @for session in &list.sessions {
                li id={ "session-" (href::encode(&session.id)) } { a.item href=(session_href(project, &session.id)) data-row {
                    @if session.committed { (ui::badge(Tone::Neutral, "Used")) } @else { (ui::badge(Tone::Active, "Open")) }
                    span.truncate.grow { (session.description) }
                    @if session.has_override { (ui::badge(Tone::Warning, "Overridden")) }
                    @if session.weakened { (ui::badge(Tone::Warning, "Weakened")) }
                    span.count.wide-only { (ui::count(session.gates_passed, "gate")) " passed" }
                    span.count { (ui::ago(session.created_at, visit.now)) }
                } }
            }
        }
    };
    Ok(html! {
        (ui::card(&ui::count(list.total, "session"), html! {}, rows))
        (pager(visit, "cursor", list.next_cursor.as_ref()))
    })
}

fn passages(visit: &Visit) -> Result<Markup> {
    let input = json!({ "limit": PAGE, "cursor": visit.query("cursor") });
    let (log, project): (views::Page<PassageView>, _) =
        (visit.call("commit_gate_log", input)?, visit.project_id()?);
    if log.items.is_empty() {
        let text = "Each commit is listed here, with those that the hook refused.";
        return Ok(ui::empty(Icon::Commit, "No commit has met the hook", text, html! {}));
    }
    let rows = html! {
        ul.card.rows.listing {
            @for each in &log.items {
                li.item.passage id={ "passage-" (each.sequence) } {
                    span { (admission(each.admission)) }
                    div.grow {
                        @match each.commit {
                            Some(commit) => a href=(href::why(project, commit)) data-row { b { (each.subject.as_deref().unwrap_or_default()) } " " (ui::commit(commit)) },
                            None => b { "An attempt to commit" },
                        }
                        p.muted.small {
                            "On " code { (each.site.branch.as_deref().unwrap_or("no branch")) } " · " (ui::ago(each.time, visit.now))
                            @if !each.reason.is_empty() { " · " (each.reason) }
                        }
                    }
                    @if let Some(id) = &each.session_id { a.button.quiet.small href=(session_href(project, id)) { "Its session" } }
                }
            }
        }
    };
    Ok(html! { (rows) (pager(visit, "cursor", log.next_cursor.as_ref())) })
}

pub fn session_href(project: ProjectId, session: &GateSessionId) -> String {
    format!("{}/{}", href::section(project, SECTION.name), href::encode(session))
}

pub fn admission(admission: Admission) -> Markup {
    let tone = match admission {
        Admission::Reviewed => Tone::Good,
        Admission::Reworded | Admission::Replayed | Admission::Merged => Tone::Neutral,
        Admission::Blocked => Tone::Bad,
        _ => Tone::Warning,
    };
    ui::badge(tone, ui::capitalized(admission.as_str()))
}

pub fn override_notice(visit: &Visit, view: &OverrideView) -> Markup {
    let unmet = [&view.overridden.failed_gates[..], &view.overridden.missing_gates].concat();
    let text = html! {
        p { b { "Overridden: " } (some_of(&unmet)) ", through " (view.client) ", " (ui::ago(view.time, visit.now)) }
        p.keep-lines { (view.overridden.reason) }
    };
    ui::notice(Tone::Warning, text, html! {})
}
