//! `gate issue`.

use std::process::ExitCode;

use gate_app::views::IssueView;
use gate_schema::{
    IssueId, Result,
    events::{IssueKind, IssueStatus},
};
use serde_json::{Value, json};

use super::{input, lookup, plans::Proposing};
use crate::{
    context::Context,
    out::{self, Line, bold, cyan, dim, green, say, spans, table},
    report,
};

#[derive(clap::Args)]
pub struct Issue {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the issues that are not closed [default]
    List {
        /// Only those with this status
        #[arg(long, value_parser = input::one_of(IssueStatus::ALL, IssueStatus::as_str))]
        status: Option<IssueStatus>,
        /// The closed ones too
        #[arg(long, short, conflicts_with = "status")]
        all: bool,
    },
    /// Open an issue
    #[command(alias = "create")]
    Add {
        #[arg(required = true)]
        title: Vec<String>,
        /// More about it, or `-` to read that from stdin
        #[arg(long)]
        body: Option<String>,
        #[arg(long, value_parser = input::one_of(IssueKind::ALL, IssueKind::as_str))]
        kind: Option<IssueKind>,
        /// The branch that it is about
        #[arg(long)]
        branch: Option<String>,
    },
    /// Copy an issue that `gate sync` found on GitHub
    Import {
        /// Its number there
        #[arg(value_parser = number)]
        number: IssueId,
    },
    /// Show an issue
    Show {
        #[arg(value_parser = number)]
        id: IssueId,
    },
    /// Mark an issue as in progress
    Start {
        #[arg(value_parser = number)]
        id: IssueId,
    },
    /// Close an issue
    Close {
        #[arg(value_parser = number)]
        id: IssueId,
    },
    /// Open a closed issue again
    Reopen {
        #[arg(value_parser = number)]
        id: IssueId,
    },
    /// Have the agent plan an issue
    Plan {
        #[arg(value_parser = number)]
        id: IssueId,
        #[command(flatten)]
        proposing: Proposing,
    },
}

fn number(text: &str) -> Result<IssueId, &'static str> {
    text.trim_start_matches('#').parse().map_err(|_| "give an issue's number")
}

impl Issue {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let set = |id, status: IssueStatus| {
            changed(context, "issue_update", json!({ "issueId": id, "status": status }))
        };
        match self.action.unwrap_or(Action::List { status: None, all: false }) {
            Action::List { status, all } => list(context, status, all),
            Action::Add { title, body, kind, branch } => {
                let (title, body) = (title.join(" "), input::words(body.as_slice())?);
                changed(
                    context,
                    "issue_create",
                    json!({ "title": title, "body": body, "kind": kind, "branch": branch }),
                )
            }
            Action::Import { number } => {
                changed(context, "issue_import", json!({ "number": number }))
            }
            Action::Show { id } => context
                .call("issue_get", json!({ "issueId": id }))
                .map(|issue| context.show(&issue, print)),
            Action::Start { id } => set(id, IssueStatus::InProgress),
            Action::Close { id } => set(id, IssueStatus::Closed),
            Action::Reopen { id } => set(id, IssueStatus::Open),
            Action::Plan { id, proposing } => {
                proposing.run(context, "issue_plan", json!({ "issueId": id }))
            }
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn list(context: &Context, status: Option<IssueStatus>, all: bool) -> Result<()> {
    let mut issues: Vec<IssueView> =
        lookup::all(context, "issue_list", json!({ "status": status }))?;
    issues.retain(|issue| all || status.is_some() || issue.status != IssueStatus::Closed);
    context.show(&lookup::Listed { items: issues }, |listed| {
        out::print(&table("", listed.items.iter().map(row)));
        match listed.items.first() {
            Some(newest) => {
                out::next(&format!("gate issue plan {}", newest.id), "have the agent plan one")
            }
            None => {
                say![match (status, all) {
                    (Some(status), _) => format!("No issue is {}.", status.as_str()),
                    (None, true) => "There is no issue yet.".to_owned(),
                    (None, false) => "No issue is open.".to_owned(),
                }];
                out::next("gate issue add TITLE", "open one");
            }
        }
    });
    Ok(())
}

pub(super) fn changed(context: &Context, operation: &str, input: Value) -> Result<()> {
    context.call(operation, input).map(|issue| context.show(&issue, print))
}

fn row(issue: &IssueView) -> Vec<Line> {
    let status = match issue.status {
        IssueStatus::Open => green(issue.status),
        IssueStatus::InProgress => cyan(issue.status),
        IssueStatus::Closed => dim(issue.status),
    };
    let kind = dim(issue.kind.map_or("", IssueKind::as_str));
    vec![bold(format!("#{}", issue.id)), status, kind, issue.title.as_str().into()]
}

fn print(issue: &IssueView) {
    let about = [
        Some(format!("by {}", issue.author)),
        issue.branch.as_ref().map(|name| format!("on {name}")),
        issue.remote_url.clone(),
    ];
    let mut lines = table("", [row(issue)]);
    lines.push(spans![dim(report::listed(about.into_iter().flatten()))]);
    lines.extend(report::paragraphs("  ", &issue.body));
    out::print(&lines);
    match issue.status {
        IssueStatus::Closed => out::next("gate issue", "see those that are open"),
        _ => out::next(&format!("gate issue plan {}", issue.id), "have the agent plan it"),
    }
}
