//! Context capsules: what an agent is given to read for a goal.

use gate_app::{
    memory::capsule::{Capsule, DEFAULT_TOKEN_BUDGET, payload::CapsuleFile},
    views,
};
use gate_schema::{CapsuleId, ProjectId, Result, events::CapsuleKind};
use maud::{Markup, html};
use serde_json::json;

use super::{answer, capsule_href, frame, node_href};
use crate::{
    Page, Reply, Visit, href,
    pages::knowledge,
    ui::{
        self, Icon, Tone,
        records::{pager, rows, stat},
    },
};

pub fn list(visit: &Visit) -> Result<Reply> {
    frame(visit, |project| {
        html! {
            form #compile .card.pad.stack.tight data-op="compile" data-then={ (href::section(project, "memory/capsules")) "/{id}" } {
                textarea name="goal" rows="2" required minlength="3" maxlength="20000" aria-label="Goal" data-draft="capsule"
                    placeholder="A goal, to see which lines, tests and instructions an agent would be given for it" {}
                div.form-actions {
                    label.row.muted.small {
                        "Tokens"
                        input.fitted type="number" name="tokenBudget" min="512" max="32000" value=(DEFAULT_TOKEN_BUDGET);
                    }
                    button.button.primary { "Compile" }
                }
            }
            (answer(visit, "capsule_list", json!({ "cursor": visit.query("cursor") }), |page: views::Page<Capsule>| html! {
                div.card {
                    (rows(page.items.iter().map(|it| row(visit, it)), "No capsules yet. Compile one above. Plans make their own."))
                }
                (pager(visit, "cursor", page.next_cursor.as_ref()))
            }))
        }
    })
}

fn row(visit: &Visit, capsule: &Capsule) -> Markup {
    html! {
        a.item id={ "capsule-" (capsule.id) } href=(capsule_href(capsule.project_id, capsule.id)) data-row {
            span.grow.truncate { (capsule.content.goal.lines().next().unwrap_or_default()) }
            span.wide-only { (kind(capsule.kind)) }
            span.count.nowrap { (ui::count(capsule.estimated_tokens, "token")) }
            span.count { (ui::ago(capsule.created_at, visit.now)) }
        }
    }
}

fn kind(kind: CapsuleKind) -> Markup {
    let label = match kind {
        CapsuleKind::Context => "On request",
        CapsuleKind::Planning => "For a plan",
        CapsuleKind::Execution => "For a run",
    };
    ui::badge(Tone::Neutral, label)
}

pub fn show(visit: &Visit) -> Result<Reply> {
    let id: CapsuleId = visit.parameter("capsuleId")?;
    let capsule: Capsule = visit.call("capsule_get", json!({ "capsuleId": id }))?;
    let body = html! {
        div.stack {
            div.card.pad.stack.tight {
                div.row {
                    h2.section-title.grow { "Goal" } (kind(capsule.kind))
                    span.count { (ui::ago(capsule.created_at, visit.now)) }
                }
                (ui::markdown(&capsule.content.goal))
            }
            (contents(&capsule))
        }
    };
    let copy = html! {
        button.button type="button" data-copy=(json!(capsule.content.payload)) { (Icon::Copy) "Copy as JSON" }
    };
    let page = Page::new("Capsule", body).actions(copy);
    Ok(page.under("Capsules", href::section(capsule.project_id, "memory/capsules")).into())
}

/// A page of another section must be `styled_like("memory")`.
pub fn contents(capsule: &Capsule) -> Markup {
    let (payload, project) = (&capsule.content.payload, capsule.project_id);
    let files =
        |files: &[CapsuleFile], none: &str| rows(files.iter().map(|it| file(project, it)), none);
    let rules = payload.project_rules.iter().map(|rule| {
        html! {
            details.excerpt {
                summary.item { (Icon::ChevronRight) code { (rule.file_name) } }
                pre.output { (rule.user_content) "\n" (rule.managed_content) }
            }
        }
    });
    html! {
        div.card.stats {
            (stat(ui::number(capsule.estimated_tokens.into()), &format!("Of {}", ui::count(capsule.token_budget, "token"))))
            (stat(payload.files.len() + payload.tests.len(), "Files and tests"))
            (stat(payload.symbols.len(), "Symbols"))
            (stat(capsule.repository_sha.short(), "Commit"))
        }
        (ui::card("Files", html! {}, files(&payload.files, "Memory found no file for this goal.")))
        (ui::card("Tests", html! {}, files(&payload.tests, "It holds no test.")))
        @if !payload.knowledge.is_empty() {
            (ui::card("Knowledge", html! {}, rows(payload.knowledge.iter().map(|hit| knowledge::mention(project, hit)), "")))
        }
        @if !payload.project_rules.is_empty() { (ui::card("Instructions", html! {}, rows(rules, ""))) }
    }
}

fn file(project: ProjectId, file: &CapsuleFile) -> Markup {
    html! {
        details.excerpt {
            summary.item {
                (Icon::ChevronRight) code.truncate.grow { (file.path) }
                span.count.truncate.why.wide-only { (file.reasons.first().map_or("", String::as_str)) }
            }
            p.muted.small { (file.reasons.join("; ")) ". " a href=(node_href(project, &file.path)) { "Explore it" } }
            pre.output { (file.excerpt) }
        }
    }
}
