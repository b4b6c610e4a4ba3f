//! GitHub's open pull requests and issues, as of the last sync.

use gate_app::{
    remote::views::{PullRequestView, RemoteIssueDetail, RemoteIssueView, RemoteStatus},
    views,
};
use gate_schema::{ProjectId, Result};
use maud::{Markup, html};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{SECTION, tabs};
use crate::{
    Page, Reply, Visit, href,
    pages::issues::issue_href,
    ui::{
        self, Icon, Tone,
        records::{outside, pager, rows},
    },
};

const PAGE_ROWS: usize = 50;
const LISTED_LABELS: usize = 3;

pub fn pulls(visit: &Visit) -> Result<Reply> {
    list(visit, "remote_prs", "git/pulls", |pull: &PullRequestView| {
        html! {
            details.pull id={ "pull-" (pull.number) } open[visit.query_as::<u64>("number") == Some(pull.number)] {
                summary.item data-row { (pull_line(visit, pull)) }
                div.stack.tight {
                    div.row.wrap {
                        code.truncate { (pull.head_ref) } (Icon::ArrowRight) code.truncate { (pull.base_ref) }
                        @if pull.from_fork { (ui::badge(Tone::Neutral, "From a fork")) }
                        (outside(&pull.html_url, "Open on GitHub"))
                    }
                    (ui::markdown(&pull.body))
                }
            }
        }
    })
}

pub fn issues(visit: &Visit) -> Result<Reply> {
    let project = visit.project_id()?;
    list(visit, "remote_issues", "git/issues", |issue: &RemoteIssueView| {
        html! {
            div.item id={ "remote-" (issue.number) } {
                a.row.grow href={ (href::section(project, "git/issues")) "/" (issue.number) } data-row {
                    span.key { "#" (issue.number) } span.truncate { (issue.title) }
                }
                span.row.wide-only { (labels(&issue.labels[..issue.labels.len().min(LISTED_LABELS)])) }
                span.count.wide-only { (ui::ago(issue.updated_at, visit.now)) }
                button.button.small type="button" data-op="issue_import" data-input=(json!({ "number": issue.number }))
                    data-then=(issue_href(project, "{id}")) { "Make local" }
            }
        }
    })
}

fn list<T: DeserializeOwned>(
    visit: &Visit,
    operation: &str,
    tab: &str,
    row: impl Fn(&T) -> Markup,
) -> Result<Reply> {
    let status: RemoteStatus = visit.call("remote_status", json!({}))?;
    let page: views::Page<T> =
        visit.call(operation, json!({ "cursor": visit.query("cursor"), "limit": PAGE_ROWS }))?;
    let body = html! {
        div.stack {
            div.filters {
                (tabs(visit.project_id()?, tab, &status))
                @if let Some((repository, time)) = status.repository.as_ref().zip(status.observed_at) {
                    span.muted.small.truncate { (repository) ", last found changed " (ui::ago(time, visit.now)) }
                }
            }
            @if status.truncated {
                (ui::notice(Tone::Warning, "GitHub has more open items than Gate reads. The oldest are left out.", html! {}))
            }
            @if status.repository.is_none() {
                (unsynced(status.configured))
            } @else {
                @if !status.configured {
                    (ui::notice(Tone::Neutral, html! { p { (ui::prose("This server has no `GATE_GITHUB_TOKEN`. Run `gate sync` with one to bring this up to date.")) } }, html! {}))
                }
                div.card { (rows(page.items.iter().map(row), "None was open at the last sync.")) }
                (pager(visit, "cursor", page.next_cursor.as_ref()))
            }
        }
    };
    let actions = html! {
        @if status.configured {
            button.button.primary type="button" data-op="remote_sync" data-input=(json!({ "limit": 0 })) data-key="s"
                data-done="Up to date with GitHub" { (Icon::Retry) "Sync GitHub" }
        }
    };
    Ok(Page::new(SECTION.label, body).actions(actions).into())
}

fn unsynced(has_token: bool) -> Markup {
    if has_token {
        let text =
            "Sync GitHub to read the open pull requests and issues of `origin`. Gate only reads.";
        return ui::empty(SECTION.icon, "Not synced yet", text, html! {});
    }
    let text = "Gate reads the open pull requests and issues of `origin`, and never writes there. \
                Run this in the repository, or start the server with the token to sync from here.";
    let command = ui::command("GATE_GITHUB_TOKEN=$(gh auth token) gate sync");
    ui::empty(Icon::Key, "GitHub needs a token", text, command)
}

pub fn pull_row(visit: &Visit, project: ProjectId, pull: &PullRequestView) -> Markup {
    html! {
        a.item href={ (href::section(project, "git/pulls")) "?number=" (pull.number) } { (pull_line(visit, pull)) }
    }
}

fn pull_line(visit: &Visit, pull: &PullRequestView) -> Markup {
    html! {
        span.toned.tone-good[!pull.draft] { (Icon::Branch) } span.key { "#" (pull.number) }
        span.grow.truncate { (pull.title) @if let Some(author) = &pull.author { span.aside.wide-only { (author) } } }
        @if pull.draft { (ui::badge(Tone::Neutral, "Draft")) }
        span.count { (ui::ago(pull.updated_at, visit.now)) }
    }
}

fn labels(labels: &[String]) -> Markup {
    html! { @for label in labels { (ui::badge(Tone::Neutral, html! { span.truncate { (label) } })) } }
}

pub fn issue(visit: &Visit) -> Result<Reply> {
    let (project, number) = (visit.project_id()?, visit.parameter::<u32>("number")?);
    let RemoteIssueDetail { issue, body } =
        visit.call("remote_issue_get", json!({ "number": number }))?;
    let body = html! {
        div.split {
            div.stack {
                h2.headline { (issue.title) }
                @if body.is_empty() { p.muted { "No description." } } @else { (ui::markdown(&body)) }
            }
            dl.facts {
                @if let Some(author) = &issue.author { dt { "Author" } dd { (author) } }
                dt { "Assignee" } dd { (issue.assignee.as_deref().unwrap_or("Nobody")) }
                @if !issue.labels.is_empty() { dt { "Labels" } dd.row.wrap { (labels(&issue.labels)) } }
                dt { "Changed" } dd { (ui::ago(issue.updated_at, visit.now)) }
                dt { "Source" } dd { (outside(&issue.html_url, "GitHub")) }
            }
        }
    };
    let actions = html! {
        button.button.primary type="button" data-op="issue_import" data-input=(json!({ "number": number }))
            data-then=(issue_href(project, "{id}")) title="Copy it, once, to plan it here" { "Make local" }
    };
    let page = Page::new(format!("GitHub issue #{number}"), body).actions(actions);
    Ok(page.under(SECTION.label, href::section(project, "git/issues")).into())
}
