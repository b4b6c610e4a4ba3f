//! The operations on GitHub's pull requests and issues. Only a sync asks GitHub.

use gate_github::Settings;
use gate_projection_remote::{ISSUES, Item, List, PULL_REQUESTS};
use gate_schema::{Int, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Shown,
    views::{PullRequestView, RemoteIssueDetail, RemoteIssueView, RemoteStatus},
};
use crate::{
    catalogue::{Access, Call, Method, NoInput, Operation, Reply},
    views::{Cursor, Page, Paging, View},
};

const MAX_LISTED: u64 = 1000;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("remote_sync", "Read the open pull requests and issues on GitHub.", sync)
            .open_to(Access::Agent)
            .slow()
            .route(Method::Post, "/projects/{projectId}/remote/sync", 200),
        Operation::read("remote_status", "Show what Gate holds from GitHub.", status)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/remote/status", 200),
        Operation::read("remote_prs", "List the open pull requests, last updated first.", prs)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/remote/prs", 200)
            .data_is("items"),
        Operation::read("remote_issues", "List GitHub's open issues, last updated first.", issues)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/remote/issues", 200)
            .data_is("items"),
        Operation::read("remote_issue_get", "Read one of GitHub's issues, with its body.", issue)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/remote/issues/{number}", 200),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RemoteSynced {
    /// The last updated.
    pub prs: Vec<PullRequestView>,
    /// The last updated.
    pub issues: Vec<RemoteIssueView>,
    pub status: RemoteStatus,
    /// How many items are new or different.
    pub changed: usize,
    /// How many have left the lists.
    pub removed: usize,
}

fn sync(call: &Call, shown: Shown) -> Result<Reply<RemoteSynced>> {
    let project = call.project()?;
    // An unknown project is the first thing to report.
    call.view(|_| Ok(()))?;
    let observation = call.engine.observe_remote(project, &Settings::from_env()?)?;
    call.commit(|writer| {
        observation.record(writer)?;
        writer.view(project, |view| {
            let paging = (None, shown.limit());
            Ok(RemoteSynced {
                prs: page(view, &PULL_REQUESTS, paging, |it| view.pull_request_view(it))?.items,
                issues: page(view, &ISSUES, paging, |it| Ok(it.into()))?.items,
                status: view.remote_status()?,
                changed: observation.changed,
                removed: observation.removed,
            })
        })
    })
}

fn status(call: &Call, _: NoInput) -> Result<RemoteStatus> {
    call.view(|view| view.remote_status())
}

fn prs(call: &Call, paging: Paging<MAX_LISTED>) -> Result<Page<PullRequestView>> {
    call.view(|view| page(view, &PULL_REQUESTS, window(&paging), |it| view.pull_request_view(it)))
}

fn issues(call: &Call, paging: Paging<MAX_LISTED>) -> Result<Page<RemoteIssueView>> {
    call.view(|view| page(view, &ISSUES, window(&paging), |it| Ok(it.into())))
}

#[derive(Deserialize, JsonSchema)]
struct Numbered {
    number: Int<1, { u32::MAX as u64 }>,
}

fn issue(call: &Call, input: Numbered) -> Result<RemoteIssueDetail> {
    call.view(|view| view.remote_issue(input.number.get()))
}

/// The place below which a page starts, and its length.
type Window = (Option<gate_projection_remote::Place>, usize);

fn window(paging: &Paging<MAX_LISTED>) -> Window {
    (paging.place(0).zip(paging.place(1)), paging.limit_or(MAX_LISTED as usize))
}

fn page<T: Item, V>(
    view: View,
    list: &List<T>,
    (before, limit): Window,
    show: impl Fn(T) -> Result<V>,
) -> Result<Page<V>> {
    let mut items = list.latest(&view.snapshot.rows(view.project.chain()), before, limit + 1)?;
    let more = items.len() > limit;
    items.truncate(limit);
    let last = items.last().filter(|_| more).map(T::place);
    Ok(Page {
        next_cursor: last.and_then(|(time, number)| Cursor::at(&[time, number])),
        items: items.into_iter().map(show).collect::<Result<_>>()?,
    })
}
