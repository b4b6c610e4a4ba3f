//! The checkout, its branches and commits, and what is open on GitHub.

mod remote;

use gate_app::{
    ops::dashboard::Dashboard,
    remote::{
        git::{Branches, GitOverview},
        views::{CommitView, RemoteStatus},
    },
    views::{self, ProjectView, RunView},
};
use gate_schema::{ProjectId, Result};
use maud::{Markup, html};
use serde_json::json;

pub use self::remote::pull_row;
use crate::{
    Page, Place, Reply, Route, Section, Visit, href,
    ui::{
        self, Icon, Tone,
        records::{left_out, rows, stat},
    },
};

pub const SECTION: Section = Section {
    name: "git",
    label: "Git",
    icon: Icon::Branch,
    key: 'g',
    place: Place::Record,
    count: None,
    routes: &[
        Route { path: "/projects/{projectId}/git", render: show },
        Route { path: "/projects/{projectId}/git/pulls", render: remote::pulls },
        Route { path: "/projects/{projectId}/git/issues", render: remote::issues },
        Route { path: "/projects/{projectId}/git/issues/{number}", render: remote::issue },
    ],
};

const LISTED: usize = 200;

fn show(visit: &Visit) -> Result<Reply> {
    let project = visit.project()?;
    let git = visit.call::<Dashboard>("project_dashboard", json!({ "limit": 1 }))?.git;
    let remote: RemoteStatus = visit.call("remote_status", json!({}))?;
    let branches = visit.call::<Branches>("git_branches", json!({}));
    let runs: views::Page<RunView> = visit.call("run_list", json!({}))?;
    let commits = git.git_events.iter().map(|commit| commit_row(visit, commit));
    let body = html! {
        div.stack {
            div.filters { (tabs(project.id, "git", &remote)) code.muted.truncate.wide-only { (project.repo_path) } }
            @if let Err(error) = &branches { (ui::problem(error)) }
            @if let Some(status) = &git.git_status {
                div #checkout .card.stats {
                    (stat(status.branch.as_deref().unwrap_or("Detached"), "Checked out"))
                    (stat(status.head_sha.short(), "HEAD"))
                    (stat(if status.dirty { "Dirty" } else { "Clean" }, "Working tree"))
                    (stat(&project.base_branch, "Base branch"))
                }
            }
            div.split.wide-side {
                (ui::card("Commits", html! { span.muted.small { "As of the last sync" } },
                    rows(commits, "None is recorded yet. Sync to read the newest 100 of the base branch.")))
                div.stack {
                    (changed_files(&git))
                    @if let Ok(branches) = &branches { (branch_list(project, &git, &branches.items, &runs.items)) }
                }
            }
        }
    };
    let actions = html! {
        button.button.primary type="button" data-op="git_sync" data-input=(json!({ "limit": 0 })) data-key="s"
            data-done="The commits are up to date" { (Icon::Retry) "Sync commits" }
    };
    Ok(Page::new(SECTION.label, body).actions(actions).into())
}

fn tabs(project: ProjectId, current: &str, remote: &RemoteStatus) -> Markup {
    let synced = |count: u32| remote.repository.as_ref().map(|_| ui::number(count.into()));
    let tabs = [
        ("Checkout", "git", None),
        ("Pull requests", "git/pulls", synced(remote.pr_count)),
        ("GitHub issues", "git/issues", synced(remote.issue_count)),
    ];
    html! {
        nav.tabs aria-label="View" {
            @for (label, name, count) in tabs {
                a href=(href::section(project, name)) aria-current=[(name == current).then_some("true")] {
                    (label) @if let Some(count) = count { " " span.tab-count { (count) } }
                }
            }
        }
    }
}

pub fn cleanliness(dirty: bool) -> Markup {
    if dirty { ui::badge(Tone::Warning, "Dirty") } else { ui::badge(Tone::Good, "Clean") }
}

pub fn commit_row(visit: &Visit, commit: &CommitView) -> Markup {
    html! {
        div.item id={ "commit-" (commit.commit_hash) } {
            a href=(href::why(commit.project_id, commit.commit_hash)) title="Why is it there?" { (ui::commit(commit.commit_hash)) }
            span.grow.truncate title=(commit.message) { (commit.message) span.aside.wide-only { (commit.author) } }
            span.count { (ui::ago(commit.committed_at, visit.now)) }
        }
    }
}

fn changed_files(git: &GitOverview) -> Markup {
    let files = git.changed_files.iter().take(LISTED).map(|path| {
        html! { div.item { span.muted { (Icon::File) } code.truncate title=(path) { (path) } } }
    });
    let none = match git.git_events.is_empty() {
        true => "After a sync, this lists where the checkout differs from the newest commit found.",
        false => "The checkout matches the last synced commit.",
    };
    let count = html! { span.count { (ui::number(git.changed_file_count as u64)) } };
    let body = html! { (rows(files, none)) (left_out(git.changed_file_count, LISTED)) };
    ui::card("Changed files", count, body)
}

/// A branch of one of the newest `runs` is named by its step.
fn branch_list(
    project: &ProjectView,
    git: &GitOverview,
    names: &[String],
    runs: &[RunView],
) -> Markup {
    let current = git.git_status.as_ref().and_then(|status| status.branch.as_ref());
    let mut names: Vec<_> = names.iter().collect();
    names.sort_by_key(|name| {
        (
            Some(*name) != current,
            **name != project.base_branch,
            name.starts_with(&project.branch_prefix),
        )
    });
    let listed = names.iter().take(LISTED).map(|&name| {
        if let Some(run) = runs.iter().find(|run| run.branch == *name && Some(name) != current) {
            return html! {
                div.item {
                    (ui::status_icon(run.status))
                    a.row.grow href=(href::run(run.project_id, run.id)) title=(name) data-row {
                        span.key { (run.node_key) } span.truncate { (run.node_title) }
                    }
                    (ui::copy_button(name, "the branch's name"))
                }
            };
        }
        html! {
            div.item {
                span.muted { (Icon::Branch) } code.grow.truncate title=(name) { (name) }
                @if project.protected_branches.contains(name) {
                    span.muted role="img" aria-label="Protected" title="Protected" { (Icon::Lock) }
                }
                @if Some(name) == current { (ui::badge(Tone::Accent, "Current")) }
            }
        }
    });
    let count = html! { span.count { (ui::number(names.len() as u64)) } };
    let body =
        html! { (rows(listed, "There is no local branch.")) (left_out(names.len(), LISTED)) };
    ui::card("Branches", count, body)
}
