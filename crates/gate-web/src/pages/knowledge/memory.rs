//! One memory, with its history, and the form that saves or corrects one.

use gate_app::knowledge::{
    read::MemoriesFound,
    views::{MemoryStanding, MemoryView},
};
use gate_schema::{
    Error, ProjectId, Result,
    events::{MemoryKind, MemoryRef},
};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, author, citation_badge, kind_badge, kind_name, memory_href};
use crate::{
    Page, Reply, Visit, href,
    ui::{self, Icon, Tone},
};

pub fn show(visit: &Visit) -> Result<Reply> {
    let (project, named) = (visit.project_id()?, visit.parameter::<MemoryRef>("memoryId")?);
    let read = |refs: &[MemoryRef]| {
        visit.call::<MemoriesFound>("get_memory", json!({ "refs": refs })).map(|it| it.memories)
    };
    let it = read(&[named])?.pop().ok_or_else(|| {
        Error::not_found("memory", named).hint("Search for it on the Knowledge page.")
    })?;
    let earlier = read(&it.history.replaced[..it.history.replaced.len().min(20)])?;
    let is_active = it.status == MemoryStanding::Active;
    let body = html! {
        div.split {
            div.stack {
                @if let Some(heir) = it.history.replaced_by {
                    (ui::notice(Tone::Warning, "This was replaced, and agents no longer recall it.",
                        html! { a.button.small href=(memory_href(project, heir)) { "See what replaced it" } }))
                } @else if !is_active {
                    (ui::notice(Tone::Warning, html! { "This was retired. " (it.history.retired_because.as_deref().unwrap_or_default()) }, html! {}))
                }
                h2.headline { (it.text) }
                @if let Some(reason) = &it.reason { section.stack.tight { h2.section-title { "Why" } p.claim { (reason) } } }
                @if !it.rejected.is_empty() {
                    section.stack.tight { h2.section-title { "Rejected" } @for option in &it.rejected { p.claim { (option) } } }
                }
                @if let Some(code) = &it.source_ref {
                    section.stack.tight { h2.section-title { "Rests on" } p.row.wrap { code.claim { (code) } (citation_badge(it.citation)) } }
                }
                @if !it.keywords.is_empty() {
                    section.stack.tight { h2.section-title { "Keywords" } p.claim { (it.keywords.join(", ")) } }
                }
                @if !earlier.is_empty() {
                    (ui::card("It replaced", html! {}, html! {
                        div.rows.listing {
                            @for old in &earlier {
                                a.item href=(memory_href(project, old.r#ref)) { span.grow.truncate { (old.text) } span.count { (ui::ago(old.since, visit.now)) } }
                            }
                        }
                    }))
                }
            }
            (facts(visit, &it))
        }
        @if is_active {
            (ui::dialog("correct", "Correct this memory", form(project, Some(&it))))
            (ui::dialog("retire", "Retire this memory", html! {
                form.stack data-op="knowledge_retire" data-input=(json!({ "ref": named })) data-done="Retired" {
                    (ui::field("Why", "Agents no longer recall it. Its history stays.", html! { input name="reason" maxlength="1000" autocomplete="off"; }))
                    div.form-actions { button.button.danger { "Retire it" } }
                }
            }))
        }
    };
    let actions = html! {
        @if is_active {
            (pin_button(&it, false))
            button.button type="button" data-open="correct" data-key="e" data-command="Correct this memory" { (Icon::Edit) "Correct" }
            button.button.danger type="button" data-open="retire" { "Retire" }
        }
    };
    Ok(Page::new(kind_name(it.kind), body)
        .under(SECTION.label, href::section(project, SECTION.name))
        .actions(actions)
        .into())
}

fn facts(visit: &Visit, it: &MemoryView) -> Markup {
    let times =
        |count: u64| if count == 0 { "Not yet".to_owned() } else { ui::count(count, "time") };
    html! {
        dl.facts {
            dt { "Kind" } dd { (kind_badge(it.kind)) }
            dt { "Saved" } dd { (ui::ago(it.since, visit.now)) }
            dt { "By" } dd.claim { (author(&it.by)) }
            @if let Some(reviewer) = &it.accepted_by { dt { "Accepted by" } dd.claim { (reviewer) } }
            @if let Some(until) = it.until { dt { "Ended" } dd { (ui::ago(until, visit.now)) } }
            @if let Some(branch) = &it.branch { dt { "Branch" } dd.claim { (branch) } }
            @if let Some(subject) = &it.subject { dt { "Subject" } dd.claim { (subject) } }
            @if it.global { dt { "For" } dd { "Every project" } }
            dt { "Confidence" } dd { (ui::capitalized(&it.confidence.to_string())) }
            dt { "Confirmed" } dd { (times(it.evidence.confirmed as u64)) }
            dt { "Used" } dd { (times(it.evidence.cited)) }
            @if it.evidence.contradicted > 0 { dt { "Disputed" } dd { (ui::count(it.evidence.contradicted, "time")) } }
            dt { "Reference" } dd.row { code { (it.r#ref) } (ui::copy_button(&it.r#ref.to_string(), "the reference")) }
        }
    }
}

pub fn pin_button(it: &MemoryView, is_small: bool) -> Markup {
    let label = if it.pinned { "Unpin" } else { "Pin" };
    html! {
        button.button.quiet[is_small].small[is_small].pinned[it.pinned] type="button" data-op="knowledge_pin"
            data-input=(json!({ "ref": it.r#ref, "pinned": !it.pinned })) { (Icon::Pin) (label) }
    }
}

/// A correction is a new memory, which keeps all that the form does not show.
pub fn form(project: ProjectId, old: Option<&MemoryView>) -> Markup {
    let kept = old.map_or(json!({}), |old| json!({ "replaces": [old.r#ref], "subject": old.subject, "confidence": old.confidence }));
    let kind = old.map_or(MemoryKind::Decision, |old| old.kind);
    html! {
        form.stack data-op="save_memory" data-input=(kept) data-then={ (href::section(project, SECTION.name)) "/memories/{memory.ref}" } {
            (ui::field("Claim", "", html! { textarea name="text" rows="2" required maxlength="1000" { (old.map_or("", |old| old.text.as_str())) } }))
            (ui::field("Kind", "", html! {
                select name="kind" { @for each in MemoryKind::ALL { option value=(each) selected[*each == kind] { (kind_name(*each)) } } }
            }))
            (ui::field("Reason", "A decision needs one.", html! {
                textarea name="reason" rows="2" maxlength="4000" { (old.and_then(|old| old.reason.as_deref()).unwrap_or_default()) }
            }))
            (ui::field("Rejected options", "One on each line.", html! {
                textarea name="rejected" rows="2" data-type="lines" { (old.map(|old| old.rejected.join("\n")).unwrap_or_default()) }
            }))
            (ui::field("Keywords", "Other words to find it by, with commas between.", html! {
                input name="keywords" value=[old.map(|old| old.keywords.join(", "))] autocomplete="off";
            }))
            (ui::field("Code that it rests on", "`PATH`, `PATH:FIRST-LAST` or `PATH:SYMBOL`.", html! {
                input name="source_ref" value=[old.and_then(|old| old.source_ref.as_ref())] maxlength="1000" autocomplete="off";
            }))
            div.form-actions { button.button.primary { "Save" } }
        }
    }
}
