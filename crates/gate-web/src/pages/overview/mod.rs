//! A project at a glance.

use gate_app::{
    ops::{dashboard::Dashboard, inbox::Inbox},
    remote::views::{PullRequestView, RemoteStatus},
    views,
};
use gate_schema::{NodeStatus, ProjectId, Result};
use maud::{Markup, html};
use serde_json::json;

use super::{git, inbox, issues};
use crate::{
    Page, Place, Reply, Route, Section, Visit, href,
    ui::{
        self, Icon, Status,
        records::{rows, see_all},
    },
};

pub const SECTION: Section = Section {
    name: "overview",
    label: "Overview",
    icon: Icon::Overview,
    key: 'o',
    place: Place::Work,
    count: None,
    routes: &[Route { path: "/projects/{projectId}/overview", render: show }],
};

/// In each card.
const ROWS: usize = 5;

/// From finished to not begun.
const PROGRESS: [NodeStatus; 10] = {
    use NodeStatus::*;
    [Complete, Approved, Review, Running, Rejected, Failed, Blocked, Ready, Planned, Cancelled]
};

fn show(visit: &Visit) -> Result<Reply> {
    let (project, few) = (visit.project_id()?, || json!({ "limit": ROWS }));
    let dashboard: Dashboard = visit.call("project_dashboard", few())?;
    let waiting: Inbox = visit.call("inbox_list", few())?;
    let remote: RemoteStatus = visit.call("remote_status", json!({}))?;
    let pulls: views::Page<PullRequestView> = visit.call("remote_prs", few())?;
    let page = |name| href::section(project, name);
    let (metrics, inbox_page) = (&dashboard.metrics, format!("/?project={project}"));
    let counters = [
        (waiting.counts.values().sum::<usize>() as u64, "In the inbox", inbox_page.clone()),
        (metrics.active_runs as u64, "Running", page("runs")),
        (metrics.review_queue as u64, "To review", page("review")),
        (metrics.blocked_gates as u64, "Gates to pass", page("timeline")),
        (metrics.open_issues, "Open issues", page("issues")),
        (remote.pr_count.into(), "Pull requests", page("git/pulls")),
    ];
    let items = waiting.items.iter().map(|item| inbox::row(visit, project, None, item));
    let commits = dashboard.git.git_events.iter().take(ROWS).map(|it| git::commit_row(visit, it));
    let body = html! {
        div.stack {
            div #counters .card.stats {
                @for (count, label, href) in counters {
                    a.stat href=(href) { b { (ui::number(count)) } span { (label) } }
                }
            }
            (progress(project, &dashboard))
            (ui::card("Needs you", see_all(&inbox_page, "of the inbox"), rows(items, "Nothing waits for you in this project.")))
            div.halves {
                (ui::card("Issues", see_all(&page("issues"), "issues"), rows(
                    dashboard.issues.iter().map(|issue| issues::row(visit, issue)),
                    "No issues yet. Add one on the Issues page.",
                )))
                (ui::card("Notes", see_all(&page("notes"), "notes"), rows(
                    dashboard.notes.iter().map(|note| issues::note_row(visit, note)),
                    "No notes yet. Leave one under Issues, for people and agents to read.",
                )))
                (ui::card("Commits", see_all(&page("git"), "commits"), rows(commits, "No commits are recorded. Sync them on the Git page.")))
                (ui::card("Pull requests", see_all(&page("git/pulls"), "pull requests"), rows(
                    pulls.items.iter().map(|pull| git::pull_row(visit, project, pull)),
                    if remote.repository.is_some() { "None was open at the last sync." } else { "Sync with GitHub on the Git page to see them here." },
                )))
            }
        }
    };
    let checkout = html! {
        @if let Some(status) = &dashboard.git.git_status {
            a.row.muted.wide-only href=(page("git")) {
                (Icon::Branch) (status.branch.as_deref().unwrap_or("Detached")) (ui::commit(status.head_sha))
                (git::cleanliness(status.dirty))
            }
        }
    };
    Ok(Page::new(SECTION.label, body).actions(checkout).styled_like("inbox").into())
}

fn progress(project: ProjectId, dashboard: &Dashboard) -> Markup {
    let (counts, timeline) = (&dashboard.timeline_counts, href::section(project, "timeline"));
    let total: usize = counts.values().sum();
    if total == 0 {
        let text = "State a goal, and an agent proposes the steps.";
        let action = html! { a.button.primary href=(timeline) { "Draft a timeline" } };
        return html! { div.card { (ui::empty(Icon::Timeline, "Nothing is planned yet", text, action)) } };
    }
    let done: usize = counts.iter().filter(|it| it.0.is_done()).map(|it| it.1).sum();
    let percent = |count: usize| format!("{:.2}%", 100.0 * count as f64 / total as f64);
    let mut before = 0;
    let present = PROGRESS.iter().filter_map(|status| {
        let count = *counts.get(status)?;
        before += count;
        Some((*status, before - count, count))
    });
    let present: Vec<_> = present.collect();
    let summary = html! { span.muted { (done) " of " (ui::count(total, "step")) " approved" } };
    let body = html! {
        div.pad.stack.tight {
            svg.shares aria-hidden="true" {
                @for &(status, before, count) in &present {
                    rect class=(Status::from(status).tone) x=(percent(before)) width=(percent(count)) height="100%" {}
                }
            }
            div.row.wrap.legend {
                @for &(status, _, count) in &present {
                    // The timeline shows some planned steps as ready, so its filter would hide them.
                    @let only = if status == NodeStatus::Planned { "" } else { status.as_str() };
                    a.row href={ (timeline) "?view=list&status=" (only) } {
                        span.row aria-hidden="true" { (ui::status_icon(status)) }
                        (ui::number(count as u64)) " " (Status::from(status).label.to_lowercase())
                    }
                }
            }
        }
    };
    ui::card("Timeline", summary, body)
}
