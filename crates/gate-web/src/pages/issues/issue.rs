//! One issue, and its plans.

use gate_app::views::IssueView;
use gate_schema::{
    IssueId, Result,
    events::{IssueStatus, SourceType},
};
use maud::html;
use serde_json::json;

use super::{SECTION, kind_badge};
use crate::{
    Page, Reply, Visit, href,
    pages::{features, memory},
    ui::{
        self, Status,
        records::{author, outside},
    },
};

pub fn show(visit: &Visit) -> Result<Reply> {
    let id: IssueId = visit.parameter("issueId")?;
    let issue: IssueView = visit.call("issue_get", json!({ "issueId": id }))?;
    let body = html! {
        div.split {
            div.stack.loose {
                div.stack {
                    h2.headline { (issue.title) }
                    @if issue.body.is_empty() { p.muted { "No description." } } @else { (ui::markdown(&issue.body)) }
                }
                (features::plans_card(visit, SourceType::Issue, &id.to_string(), issue.status == IssueStatus::Closed)?)
            }
            div #facts .stack {
                dl.facts {
                    dt { "Status" } dd { (ui::status(issue.status)) }
                    @if let Some(kind) = issue.kind { dt { "Kind" } dd { (kind_badge(kind)) } }
                    @if let Some(branch) = &issue.branch { dt { "Branch" } dd { code { (branch) } } }
                    dt { "Added" } dd { (ui::ago(issue.created_at, visit.now)) " by " (author(&issue.author)) }
                    dt { "Changed" } dd { (ui::ago(issue.updated_at, visit.now)) }
                    dt { "Code" } dd { a href=(memory::impact_href(issue.project_id, &issue.title)) { "See its impact" } }
                    @if let Some(url) = &issue.remote_url { dt { "Copied from" } dd { (outside(url, "GitHub")) } }
                }
                (features::moves("issue_update", IssueStatus::ALL.iter().filter(|to| **to != issue.status).map(|&to| {
                    (Status::from(to), json!({ "issueId": id, "status": to }), None)
                })))
            }
        }
    };
    let board = href::section(issue.project_id, SECTION.name);
    Ok(Page::new(format!("Issue #{id}"), body).under(SECTION.label, board).into())
}
