//! A column for each status. Each reads one page, so the number of issues costs nothing.

use gate_app::views::{self, IssueView};
use gate_schema::{
    Result,
    events::{IssueKind, IssueStatus},
};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, issue_href, kind_badge, kind_name, tabs};
use crate::{
    Page, Reply, Visit, href,
    ui::{self, Icon, Status, records::pager},
};

const CARDS: usize = 50;
/// A filter looks through this many of a column's issues for each page.
const SEARCHED: usize = 2000;

struct Column {
    status: IssueStatus,
    page: views::Page<IssueView>,
    /// Whether the page is the whole column.
    is_whole: bool,
}

pub fn show(visit: &Visit) -> Result<Reply> {
    let project = visit.project_id()?;
    // No operation counts issues without also running git.
    let counts = visit.engine().view(project, |view| Ok(view.state.issues().counts()?))?;
    let columns = IssueStatus::ALL.iter().map(|status| Column::read(visit, *status));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let total = |column: &Column| {
        let is_other = |it: &&Column| ![column.status, IssueStatus::Closed].contains(&it.status);
        let other = columns.iter().find(is_other).filter(|other| other.is_whole);
        match column.status {
            _ if column.is_whole => Some(column.page.items.len() as u64),
            _ if is_filtered(visit) => None,
            IssueStatus::Closed => Some(counts.closed),
            _ => (counts.issues - counts.closed).checked_sub(other?.page.items.len() as u64),
        }
    };
    let body = html! {
        div.stack {
            div.filters { (tabs(project, "issues")) @if counts.issues > 0 { (filter(visit)) } }
            @if counts.issues == 0 {
                (ui::empty(SECTION.icon, "No issues yet", "Record a bug, a wish or a task. An agent can then plan it from the code.", html! {
                    div.row {
                        button.button.primary type="button" data-open="new-issue" { (Icon::Plus) "Add an issue" }
                        a.button href=(href::section(project, "git/issues")) { "Copy from GitHub" }
                    }
                }))
            } @else {
                div.issue-board { @for column in &columns { (column.render(visit, total(column))) } }
            }
        }
        (ui::dialog("new-issue", "New issue", form()))
    };
    let actions = html! {
        button.button.primary type="button" data-open="new-issue" data-key="c" { (Icon::Plus) "New issue" }
    };
    Ok(Page::new(SECTION.label, body).actions(actions).into())
}

fn is_filtered(visit: &Visit) -> bool {
    visit.query("q").or(visit.query("kind")).is_some()
}

impl Column {
    fn read(visit: &Visit, status: IssueStatus) -> Result<Self> {
        let cursor = visit.query(status.as_str());
        let limit = if is_filtered(visit) { SEARCHED } else { CARDS };
        let mut page: views::Page<IssueView> = visit
            .call("issue_list", json!({ "status": status, "cursor": cursor, "limit": limit }))?;
        let kind = visit.query("kind").and_then(IssueKind::from_word);
        let words = visit.query("q").unwrap_or_default().to_lowercase();
        page.items.retain(|issue| {
            let text = format!("#{} {}", issue.id, issue.title).to_lowercase();
            kind.is_none_or(|kind| issue.kind == Some(kind))
                && words.split_whitespace().all(|word| text.contains(word))
        });
        if let next @ 1.. = views::Cursor::cut(&mut page.items, CARDS, |issue| issue.id.0) {
            page.next_cursor = views::Cursor::at(&[next]);
        }
        Ok(Self { status, is_whole: cursor.is_none() && page.next_cursor.is_none(), page })
    }

    fn render(&self, visit: &Visit, total: Option<u64>) -> Markup {
        let (status, items) = (self.status, &self.page.items);
        html! {
            section.issue-column id={ "column-" (status) } data-status=(status) {
                h2.row {
                    span.row aria-hidden="true" { (ui::status_icon(status)) } (Status::from(status).label) " "
                    span.count { @match total { Some(total) => (ui::number(total)), None => { (items.len()) "+" } } }
                }
                @for issue in items { (card(visit, issue)) }
                @if items.is_empty() {
                    p.muted.small {
                        @if self.page.next_cursor.is_some() { "No match among these " (ui::count(SEARCHED, "issue")) ". The next page looks further." }
                        @else if is_filtered(visit) { "No issue matches." }
                        @else { "Move an issue here." }
                    }
                }
                (pager(visit, status.as_str(), self.page.next_cursor.as_ref()))
            }
        }
    }
}

fn card(visit: &Visit, issue: &IssueView) -> Markup {
    html! {
        article.issue-card id={ "issue-" (issue.id) } draggable="true" {
            a href=(issue_href(issue.project_id, issue.id)) draggable="false" data-row { (issue.title) }
            div.row.small {
                span.key { "#" (issue.id) }
                @if let Some(kind) = issue.kind { (kind_badge(kind)) }
                span.count.grow { (ui::ago(issue.updated_at, visit.now)) }
                span.moves {
                    @for &to in IssueStatus::ALL.iter().filter(|to| **to != issue.status) {
                        @let label = format!("Move to {}", Status::from(to).label);
                        button.button.quiet.icon-only.small type="button" data-op="issue_update" data-to=(to)
                            data-input=(json!({ "issueId": issue.id, "status": to })) aria-label=(label) title=(label) {
                            (ui::status_icon(to))
                        }
                    }
                }
            }
        }
    }
}

fn kind_options(chosen: Option<&str>) -> Markup {
    html! {
        @for &kind in IssueKind::ALL {
            option value=(kind) selected[chosen == Some(kind.as_str())] { (kind_name(kind)) }
        }
    }
}

fn filter(visit: &Visit) -> Markup {
    html! {
        form data-swap role="search" {
            input type="search" name="q" value=[visit.query("q")] placeholder="Filter by title or number"
                aria-label="Filter the issues" data-key="/" autocomplete="off";
            select name="kind" aria-label="Only this kind" {
                option value="" { "Any kind" } (kind_options(visit.query("kind")))
            }
            @for status in IssueStatus::ALL { input type="hidden" name=(status); }
        }
    }
}

fn form() -> Markup {
    html! {
        form.stack data-op="issue_create" data-done="Issue added" {
            (ui::field("Title", "", html! { input name="title" required maxlength="500" autofocus data-draft="issue.title"; }))
            (ui::field("Description", "Markdown. A plan is made from the title and this.", html! {
                textarea name="body" rows="6" maxlength="20000" data-draft="issue.body" {}
            }))
            div.columns {
                (ui::field("Kind", "", html! {
                    select name="kind" data-empty="omit" { option value="" { "None" } (kind_options(None)) }
                }))
                (ui::field("Branch", "", html! { input.mono name="branch" maxlength="250" placeholder="Optional" data-empty="omit"; }))
            }
            div.form-actions { button.button.primary { "Add the issue" } }
        }
    }
}
