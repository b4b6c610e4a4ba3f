//! What Gate verified, set apart from what an agent only says.

use gate_app::{
    changes::{ArtifactContent, ArtifactView},
    ops::review::AttemptReview,
    views::{self, EvidenceView, ReviewGateView},
};
use gate_schema::{EvidenceState, Result, RunId, RunReason, events::Media};
use maud::{Markup, html};
use serde_json::json;

use super::{code, size, step::Review};
use crate::{
    Reply, Visit, href,
    ui::{self, Icon, Tone},
};

pub fn verified(review: &Review) -> Markup {
    let (checks, run) = (checks(review.shown), review.run);
    html! {
        section.card.panel.verified {
            header.card-head { h2 { (Icon::Shield) "Verified by Gate" } span.muted { "at " (ui::commit(run.head_sha)) } }
            @for check in &checks { (piece(review, check)) }
            @if checks.is_empty() {
                p.muted {
                    @if run.status.is_active() { "The checks run once the agent has finished." } @else {
                        "No check ran, so nothing here is verified. "
                        a href=(href::section(run.project_id, "settings")) { "Set up checks" }
                    }
                }
            }
            h3 { "Gates" }
            ul.gates { @for view in &review.shown.gates { (gate(review, view)) } }
        }
    }
}

pub fn claimed(review: &Review) -> Markup {
    let account = review.shown.account.trim();
    let claims: Vec<_> = all(review.shown).filter(|evidence| !evidence.verified).collect();
    html! {
        section.card.panel.claimed {
            header.card-head { h2 { (Icon::Spark) "The agent says" } (ui::badge(Tone::Warning, "Not verified")) }
            @if !account.is_empty() { blockquote tabindex="0" { (ui::markdown(&ui::plain(account))) } }
            @for claim in &claims { (piece(review, claim)) }
            @if account.is_empty() && claims.is_empty() {
                p.muted {
                    @if review.run.reason == RunReason::Recheck { "No agent worked in this run. Gate only checked the branch again." }
                    @else { "It has claimed nothing." }
                }
            }
        }
    }
}

fn all(attempt: &AttemptReview) -> impl Iterator<Item = &EvidenceView> {
    let all = attempt.gates.iter().flat_map(|view| view.latest_evidence.iter().chain(&view.claim));
    // A gate with no evidence for this run offers its last, from whichever run.
    all.filter(|evidence| evidence.run_id == Some(attempt.run.id))
}

/// Each once, however many gates use it.
pub fn checks(attempt: &AttemptReview) -> Vec<&EvidenceView> {
    let mut checks: Vec<_> = all(attempt).filter(|evidence| evidence.verified).collect();
    checks.sort_by_key(|check| (!check.failed, &check.kind));
    checks.dedup_by_key(|check| check.kind.clone());
    checks
}

/// A claim never gets the colour or the word of a pass.
pub fn verdict(evidence: &EvidenceView) -> (Tone, &'static str) {
    match (&evidence.check, evidence.failed) {
        (Some(check), _) if check.timed_out => (Tone::Bad, "timed out"),
        (Some(_), true) => (Tone::Bad, "failed"),
        (Some(_), false) => (Tone::Good, "passed"),
        (None, true) => (Tone::Warning, "admits failure"),
        (None, false) => (Tone::Neutral, "claimed"),
    }
}

fn piece(review: &Review, evidence: &EvidenceView) -> Markup {
    let (tone, verdict) = verdict(evidence);
    let is_stale = evidence.status == EvidenceState::Stale && !review.run.status.is_active();
    html! {
        details.evidence id={ "evidence-" (evidence.id) } open[evidence.failed] {
            summary {
                (Icon::ChevronRight) strong { (evidence.kind) }
                code.muted { (evidence.command.as_deref().unwrap_or_default()) }
                @if let Some(check) = &evidence.check { span.muted { (ui::duration(check.duration_millis)) } }
                @if is_stale { (ui::badge(Tone::Warning, "stale")) }
                (ui::badge(tone, verdict))
            }
            pre.output tabindex="0" {
                @if let Some(command) = &evidence.command { span.muted { "$ " (command) "\n" } }
                @if !evidence.output.is_empty() { (ui::plain(evidence.output.trim_end())) "\n" }
                span.muted {
                    @if let Some(code) = evidence.exit_code { "Exit code " (code) }
                    @else if evidence.output.is_empty() { "No output" }
                }
            }
        }
        @if !evidence.artifacts.is_empty() {
            ul.artifacts { @for artifact in &evidence.artifacts { (link(review, artifact)) } }
        } @else if let Some(path) = &evidence.artifact_path {
            p.muted { "It names " code { (code::name(path)) } ", and nothing was there." }
        }
    }
}

fn link(review: &Review, artifact: &ArtifactView) -> Markup {
    let address =
        format!("{}/artifacts/{}", href::run(review.run.project_id, artifact.run_id), artifact.id);
    let name = code::name(&artifact.path);
    html! {
        li.picture[artifact.media != Media::Text] {
            a href=(address) target="_blank" title={ (name) ", " (size(artifact.bytes)) } {
                @if artifact.media == Media::Text { (Icon::File) } @else { img src=(address) alt="" loading="lazy"; }
                span { (name) }
            }
        }
    }
}

fn gate(review: &Review, view: &ReviewGateView) -> Markup {
    let (gate, status) = (&view.gate.gate, view.gate.status);
    let is_open = review.is_open() && !status.is_satisfied() && !review.step.status.is_done();
    html! {
        li {
            (ui::status_icon(status))
            span {
                (gate.title)
                @if !gate.blocking { span.muted { " (advisory)" } }
                @if let Some(problem) = view.obstacle.as_ref().filter(|_| is_open) { small { (problem.message) } }
            }
            span.muted { @if is_open && view.can_approve { "can pass" } @else if is_open { "cannot pass" } @else { (status) } }
        }
    }
}

/// An image as what its bytes say it is, and all else as plain text, so that no markup runs.
pub fn artifact(visit: &Visit) -> Result<Reply> {
    let (run, id) = (visit.parameter::<RunId>("runId")?, visit.parameter::<u64>("artifactId")?);
    let ArtifactContent { artifact, text } =
        visit.call("artifact_get", json!({ "runId": run, "artifactId": id }))?;
    Ok(match text {
        Some(text) => Reply::File { media_type: "text/plain; charset=utf-8", bytes: text.into() },
        None => Reply::File {
            media_type: artifact.media.as_str(),
            bytes: visit.engine().snapshot(|snapshot| views::blob(snapshot, artifact.content))?,
        },
    })
}
