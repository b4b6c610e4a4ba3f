//! From a commit or a line to its goal, its agent, its checks and its approval.

use gate_app::{
    provenance::{Act, Assurance, AttestedCheck, AttestedReview, Gated, Origin, Why},
    views::StatusView,
};
use gate_schema::{Actor, Decision, Result, RunStatus};
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Visit, href,
    pages::commits,
    ui::{self, Icon, Tone},
};

const SUGGESTED: usize = 50;

pub fn render(visit: &Visit) -> Result<Markup> {
    let asked = visit.query("of").map(str::trim);
    let answer = match asked.map(|target| ask(visit, target)) {
        None => approved_steps(visit)?,
        Some(Ok(why)) => answer(visit, &why)?,
        Some(Err(refusal)) => ui::problem(&refusal),
    };
    Ok(html! {
        form.row role="search" {
            input.grow.mono name="of" value=[asked] aria-label="A commit, or FILE:LINE" placeholder="A commit, or FILE:LINE"
                autocomplete="off" spellcheck="false" required;
            button.button.primary { "Ask why" }
        }
        (answer)
    })
}

fn ask(visit: &Visit, target: &str) -> Result<Why> {
    let line =
        target.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse::<u64>().ok()?)));
    visit.call(
        "commit_why",
        line.map_or_else(
            || json!({ "commit": target }),
            |(path, line)| json!({ "path": path, "line": line }),
        ),
    )
}

fn approved_steps(visit: &Visit) -> Result<Markup> {
    let status: StatusView = visit.call("project_status", json!({}))?;
    let done = status.steps.iter().filter(|step| step.step.status.is_done());
    // Of competing attempts, the review page tells which was approved.
    let mut runs: Vec<_> = done
        .filter_map(|step| {
            step.runs.first().filter(|run| step.runs.len() == 1 && run.status == RunStatus::Review)
        })
        .collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.finished_at));
    if runs.is_empty() {
        let text = "Name a commit or a line to see who asked for it, what checked it and who approved it. Approved steps are listed here.";
        return Ok(ui::empty(Icon::Seal, "Nothing is approved yet", text, html! {}));
    }
    Ok(ui::card(
        "Lately approved",
        html! {},
        html! {
            ul.rows {
                @for run in runs.iter().take(SUGGESTED) {
                    li { a.item href=(href::why(run.project_id, run.head_sha)) data-swap {
                        span.key { (run.node_key) } span.truncate.grow { (run.node_title) } (ui::commit(run.head_sha))
                    } }
                }
            }
        },
    ))
}

fn answer(visit: &Visit, why: &Why) -> Result<Markup> {
    let (tone, verdict) =
        if why.approved { (Tone::Good, "Approved") } else { (Tone::Warning, "Not approved") };
    let text = html! { p { b { (verdict) ": " } (ui::commit(why.commit)) " " (why.subject) } p.muted { (why.explanation) } };
    Ok(html! {
        (ui::notice(tone, text, html! {}))
        @if let Some(gated) = &why.gated { (commit_gate(visit, gated)?) }
        @if let Some(overridden) = &why.overridden { (commits::override_notice(visit, overridden)) }
        @if let Some(origin) = &why.origin {
            (ui::card("Who asked for it", html! {}, request(visit, origin)?))
            (ui::card("What made it", html! {}, author(visit, origin)?))
            (ui::card("What checked it", html! {}, list(origin.checks.iter().map(check), "No check ran, and nobody claimed one.")))
            (ui::card("Who decided", html! {}, list(origin.reviews.iter().map(|each| review(visit, each)), "Nobody has yet.")))
            @if why.approved {
                p.muted { "To let others check this from the repository alone:" }
                (ui::command(&format!("gate attest {} --notes", why.commit.short())))
            }
        }
    })
}

fn commit_gate(visit: &Visit, gated: &Gated) -> Result<Markup> {
    let project = visit.project_id()?;
    let facts = html! {
        dl.facts.pad {
            dt { "Committed" }
            dd { (ui::ago(gated.time, visit.now)) @if let Some(branch) = &gated.branch { " on " code { (branch) } } }
            @if !gated.reason.is_empty() { dt { "Reason" } dd { (gated.reason) } }
            @if let Some(session) = &gated.session {
                dt { "Session" } dd { a href=(commits::session_href(project, &session.id)) { (session.description) } }
                @if !session.dropped_gates.is_empty() { dt { "Dropped" } dd { (session.dropped_gates.join(", ")) } }
                @if !session.content_bound { dt { "Content" } dd { "The reviews were not bound to it." } }
            }
        }
    };
    Ok(html! {
        (ui::card("The commit gate", commits::admission(gated.admission), facts))
        @if !gated.checks.is_empty() { (ui::card("Its checks", html! {}, list(gated.checks.iter().map(check), ""))) }
        @if !gated.reviews.is_empty() { (ui::card("Its reviews", html! {}, list(gated.reviews.iter().map(|each| review(visit, each)), ""))) }
    })
}

fn request(visit: &Visit, origin: &Origin) -> Result<Markup> {
    Ok(html! {
        dl.facts.pad {
            @if let Some(plan) = &origin.plan {
                dt { "Goal" } dd { p.keep-lines { (plan.goal) } (act(visit, "Asked", &plan.asked)) }
                dt { "Plan" } dd { p { "Drafted by " (agent(&plan.provider, &plan.model)) } (act(visit, "Accepted", &plan.accepted)) }
            }
            @if let Some(milestone) = &origin.milestone { dt { "Milestone" } dd { (milestone) } }
            dt { "Step" }
            dd {
                p.row { a href=(href::review(visit.project_id()?, &origin.step_id)) { (origin.step_key) ": " (origin.step_title) } (ui::status(origin.step_status)) }
                p.muted.keep-lines { (origin.step_description) }
            }
        }
    })
}

fn author(visit: &Visit, origin: &Origin) -> Result<Markup> {
    let Some(author) = &origin.author else {
        return Ok(
            html! { p.pad.muted { "No agent: it was committed on the run's branch, and then checked." } },
        );
    };
    Ok(html! {
        div.pad.stack {
            dl.facts {
                dt { "Agent" }
                dd { p { a href=(href::run(visit.project_id()?, author.run_id)) { (agent(&author.provider, &author.model)) } } (act(visit, "Started", &author.started)) }
            }
            details.fold { summary { (Icon::ChevronRight) "The prompt" } pre.output tabindex="0" { (ui::plain(&author.prompt)) } }
        }
    })
}

fn check(check: &AttestedCheck) -> Markup {
    let (tone, outcome) = match (check.passed, check.timed_out) {
        (true, _) => (Tone::Good, "Passed"),
        (_, true) => (Tone::Bad, "Timed out"),
        _ => (Tone::Bad, "Failed"),
    };
    html! {
        p.row {
            b { (check.name) }
            @match check.assurance {
                Assurance::Verified => { (ui::badge(tone, outcome)) span.muted { "Run by Gate" } }
                Assurance::SelfReported => { (ui::badge(Tone::Neutral, outcome)) span.muted { "Only an agent's claim" } }
            }
        }
        @if let Some(command) = &check.command { code.keep-lines { (command) } }
    }
}

fn review(visit: &Visit, review: &AttestedReview) -> Markup {
    let (tone, decision) = match review.decision {
        Decision::Approved if review.assurance == Assurance::SelfReported => {
            (Tone::Neutral, "Self-reported")
        }
        Decision::Approved => (Tone::Good, "Approved"),
        Decision::Waived => (Tone::Warning, "Waived"),
        Decision::Rejected => (Tone::Bad, "Rejected"),
    };
    html! {
        p.row { b { (review.title) } (ui::badge(tone, decision)) }
        p.muted { "By " (review.reviewer) ", " (ui::ago(review.time, visit.now)) @if review.assurance == Assurance::Verified { ", proved by " (review.proof) } }
        @if let Some(signature) = &review.signature { p.muted { "Signed with " code { (signature.key) } } }
        @if !review.note.is_empty() { p.keep-lines { (review.note) } }
    }
}

fn list(items: impl ExactSizeIterator<Item = Markup>, none: &str) -> Markup {
    html! {
        ul.rows {
            @if items.len() == 0 { li.pad.muted { (none) } }
            @for item in items { li.pad.stack.tight { (item) } }
        }
    }
}

fn agent(provider: &str, model: &Option<String>) -> Markup {
    html! { (ui::provider_name(provider)) @if let Some(model) = model { ", " (model) } }
}

fn act(visit: &Visit, done: &str, act: &Option<Act>) -> Markup {
    html! { @if let Some(act) = act { p.muted.small { (done) " by " (Actor::name_in(&act.actor_id)) " through " (act.client) ", " (ui::ago(act.time, visit.now)) } } }
}
