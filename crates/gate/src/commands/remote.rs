//! `gate remote`.

use std::process::ExitCode;

use gate_app::{
    remote::views::{PullRequestView, RemoteIssueDetail, RemoteIssueView, RemoteStatus},
    views::Page,
};
use gate_schema::Result;
use serde_json::json;

use crate::{
    context::Context,
    out::{self, Line, bold, count, cyan, dim, prose, say, spans, table, yellow},
    report,
};

pub(super) const HOW_TO_SET_A_TOKEN: &str = "To read GitHub, set `GATE_GITHUB_TOKEN` to a token \
    that can read the repository's issues and pull requests.";

#[derive(clap::Args)]
pub struct Remote {
    /// The number of an issue to show in full
    issue: Option<u32>,
    /// The most pull requests to list, and the most issues
    #[arg(long, short = 'n', default_value_t = 20, conflicts_with = "issue")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
}

impl Remote {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        if let Some(number) = self.issue {
            let found = context.call("remote_issue_get", json!({ "number": number }))?;
            context.show(&found, print_issue);
            return Ok(ExitCode::SUCCESS);
        }
        let limit = json!({ "limit": self.limit });
        let status: RemoteStatus = context.call("remote_status", json!({}))?;
        let prs: Page<PullRequestView> = context.call("remote_prs", limit.clone())?;
        let issues: Page<RemoteIssueView> = context.call("remote_issues", limit)?;
        let shown = json!({ "status": status, "prs": prs.items, "issues": issues.items });
        context.show(&shown, |_| print_lists(&status, &prs.items, &issues.items));
        Ok(ExitCode::SUCCESS)
    }
}

fn print_lists(status: &RemoteStatus, prs: &[PullRequestView], issues: &[RemoteIssueView]) {
    if status.repository.is_some() {
        say![summary(status)];
        warn_if_truncated(status);
    } else {
        say!["Gate has not read GitHub for this project yet."];
    }
    let pull_row = |pull: &PullRequestView| {
        let draft = yellow(if pull.draft { "draft: " } else { "" });
        let branches = dim(format!("  {} into {}", pull.head_ref, pull.base_ref));
        vec![number(pull.number), spans![draft, pull.title.as_str(), branches]]
    };
    print_section("Pull requests", status.pr_count, prs.iter().map(pull_row).collect());
    print_section("Issues", status.issue_count, issues.iter().map(issue_row).collect());
    if !status.configured {
        say![];
        say![prose(HOW_TO_SET_A_TOKEN)];
    }
    out::next("gate sync", "read what is open now");
}

fn print_section(heading: &str, total: u32, rows: Vec<Vec<Line>>) {
    if rows.is_empty() {
        return;
    }
    let more = (total as usize).saturating_sub(rows.len());
    say![];
    say![bold(heading)];
    out::print(&table("  ", rows));
    if more > 0 {
        say![dim(format!("  and {more} more, which --limit shows"))];
    }
}

fn issue_row(issue: &RemoteIssueView) -> Vec<Line> {
    let assignee = issue.assignee.iter().map(|login| format!("@{login}"));
    let marks: Vec<_> = issue.labels.iter().cloned().chain(assignee).collect();
    let marks = if marks.is_empty() { String::new() } else { format!("  {}", marks.join(", ")) };
    vec![number(issue.number), spans![issue.title.as_str(), dim(marks)]]
}

fn print_issue(RemoteIssueDetail { issue, body }: &RemoteIssueDetail) {
    out::print(&table("", [issue_row(issue)]));
    say![dim(&issue.html_url)];
    say![];
    out::print(&report::block("  ", body).collect::<Vec<_>>());
}

fn number(number: u64) -> Line {
    cyan(format!("#{number}"))
}

pub(super) fn summary(status: &RemoteStatus) -> Line {
    let prs = count(status.pr_count, "open pull request");
    let counts = format!(": {prs} and {}.", count(status.issue_count, "open issue"));
    spans![bold(status.repository.as_deref().unwrap_or_default()), counts]
}

pub(super) fn warn_if_truncated(status: &RemoteStatus) {
    if status.truncated {
        say![report::warning("More is open than Gate reads, so the oldest items are left out.")];
    }
}
