//! One gate session: its gates, its reviews, and the change that a person may decide on.

use gate_app::{
    commits::{GateState, GateView, Pending, ReviewView, SessionDetail, SessionView},
    provenance::Assurance,
};
use gate_schema::{
    Result,
    events::{FindingSeverity, ReviewResult},
};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, override_notice};
use crate::{
    Page, Reply, Visit, href,
    ui::{self, Icon, Tone, records},
};

pub fn show(visit: &Visit) -> Result<Reply> {
    let (project, id) = (visit.project_id()?, visit.parameter::<String>("sessionId")?);
    let SessionDetail { session, reviews, pending } =
        visit.call("gate_session_get", json!({ "sessionId": id }))?;
    let (tone, verdict) = match (session.open, session.allows_commit) {
        (true, true) => (Tone::Good, "The hook would allow this commit."),
        (true, false) => (Tone::Warning, "Its reviews do not allow a commit yet."),
        (false, _) => (Tone::Neutral, "This session is used up."),
    };
    let heading = html! {
        p { b { (verdict) } @if let Some(commit) = session.commit { " " a href=(href::why(project, commit)) { (ui::commit(commit)) } } }
        p.muted { "Opened through " (session.client) ", " (ui::ago(session.created_at, visit.now))
            @if let Some(worktree) = &session.site.worktree { ", in the worktree " code { (worktree) } } }
    };
    // The script names the first change shown in the address, so a live update cannot slip in another.
    let name = pending.as_ref().map(name_of);
    let unread = name.as_deref().filter(|name| visit.query("read").is_some_and(|it| it != *name));
    let decidable = pending.as_ref().filter(|_| unread.is_none());
    let gates = html! { ul.rows { @for (index, each) in session.gates.iter().enumerate() {
        li.pad.stack.tight id={ "gate-" (index) } { (gate(&session, each, index, decidable)) }
    } } };
    let reviews = reviews.iter().map(|each| {
        html! {
            div.pad.stack.tight id={ "review-" (each.sequence) } { (review(visit, each)) }
        }
    });
    let body = html! {
        div.commits.stack data-pending-change=[name.as_deref()] {
            @if let Some(name) = unread {
                (ui::notice(Tone::Warning, "The change is no longer the one that you were shown. Read it again below, before you decide.", html! {
                    a.button.small href=(visit.href_with(&[("read", name)])) data-swap { "I have read it" }
                }))
            }
            (ui::notice(tone, heading, html! {}))
            @if let Some(overridden) = &session.overridden { (override_notice(visit, overridden)) }
            @if !session.dropped_gates.is_empty() {
                (ui::notice(Tone::Warning, html! { b { "Weakened: " } "the config also requires " (session.dropped_gates.join(", ")) "." }, html! {}))
            }
            div.halves.uneven {
                (ui::card("Gates", html! {}, gates))
                (ui::card("Reviews", html! {}, records::rows(reviews, "No review has been recorded yet.")))
            }
            @if let Some(pending) = &pending { (change(pending)) }
        }
    };
    let list = href::section(project, SECTION.name);
    Ok(Page::new(&session.description, body).under(SECTION.label, list).into())
}

fn name_of(pending: &Pending) -> String {
    format!("{}-{}", pending.base.map(|base| base.to_string()).unwrap_or_default(), pending.tree)
}

fn gate(session: &SessionView, gate: &GateView, index: usize, pending: Option<&Pending>) -> Markup {
    let tone = match gate.state {
        GateState::Passed => Tone::Good,
        GateState::Failed => Tone::Bad,
        GateState::Missing => Tone::Neutral,
        GateState::Stale => Tone::Warning,
    };
    let dialog = format!("decide-{index}");
    let pending = pending.filter(|_| gate.check.is_none());
    html! {
        div.row.wrap {
            (ui::badge(tone, ui::capitalized(gate.state.as_str()))) b { (gate.name) }
            span.muted.grow {
                @if let Some(check) = &gate.check { "Gate runs the check " code { (check) } }
                @else if gate.reviewer { "Only a person passes it" }
                @else if let Some(assurance) = gate.assurance { (ui::capitalized(assurance.as_str())) }
            }
            @if pending.is_some() { button.button.small type="button" data-open=(dialog) aria-label={ "Decide " (gate.name) } { "Decide" } }
        }
        @if let Some(why) = &gate.staleness { p.muted.small { "Stale: " (why) "." } }
        @if let Some(pending) = pending { (ui::dialog(&dialog, &format!("Decide {}", gate.name), decision(session, gate, pending))) }
    }
}

fn decision(session: &SessionView, gate: &GateView, pending: &Pending) -> Markup {
    let input = |result: ReviewResult| json!({ "sessionId": session.id, "gate": gate.name, "result": result, "base": pending.base, "tree": pending.tree });
    let draft = format!("gate.{}.{}", session.id.0, gate.name);
    html! {
        form.stack data-op="gate_session_decide" data-done="Recorded" {
            p { "It holds for exactly the change on this page, whose tree is " (ui::commit(pending.tree)) "." }
            (ui::field("Note (optional)", "", html! { textarea name="note" rows="3" maxlength="10000" data-draft=(draft) {} }))
            div.form-actions {
                button.button.danger data-input=(input(ReviewResult::Fail)) { "Fail" }
                button.button.primary data-input=(input(ReviewResult::Pass)) { "Pass" }
            }
        }
    }
}

fn change(pending: &Pending) -> Markup {
    html! {
        @if pending.truncated { (ui::notice(Tone::Warning, ui::prose("The diff is cut short. Read the rest with `git diff --staged`."), html! {})) }
        (ui::card("The change", html! {}, html! {
            @if pending.patch.is_empty() { p.pad.muted { "Nothing is changed." } } @else { div.listing { (ui::patch(&pending.patch)) } }
        }))
    }
}

fn review(visit: &Visit, review: &ReviewView) -> Markup {
    let tone = match (review.result, review.assurance) {
        (ReviewResult::Pass, Assurance::Verified) => Tone::Good,
        (ReviewResult::Pass, Assurance::SelfReported) => Tone::Neutral,
        (ReviewResult::Warn, _) => Tone::Warning,
        (ReviewResult::Fail, _) => Tone::Bad,
    };
    html! {
        p.row.wrap {
            (ui::badge(tone, ui::capitalized(review.result.as_str()))) b { (review.gate) }
            span.muted.small { (ui::capitalized(review.assurance.as_str())) ", by " (review.agent) " through " (review.client) ", " (ui::ago(review.time, visit.now)) }
        }
        @if !review.note.is_empty() { p.keep-lines { (review.note) } }
        @for finding in &review.findings {
            p.keep-lines {
                (ui::badge(if finding.severity >= FindingSeverity::High { Tone::Bad } else { Tone::Neutral }, ui::capitalized(finding.severity.as_str()))) " "
                @if let Some(file) = &finding.file { code { (file) @if let Some(line) = finding.line { ":" (line) } } " " }
                (finding.description)
            }
        }
        @if let (Some(command), Some(output)) = (&review.command, &review.output) {
            details.fold { summary { (Icon::ChevronRight) code { (command) } } pre.output tabindex="0" { (ui::plain(output)) } }
        }
    }
}
