//! `gate sync`.

use std::process::ExitCode;

use gate_app::remote::{git::GitSynced, github::RemoteSynced, views::RemoteStatus};
use gate_schema::Result;
use serde_json::json;

use super::remote;
use crate::{
    context::Context,
    out::{self, bold, count, dim, green, prose, say},
};

#[derive(clap::Args)]
pub struct Sync {}

impl Sync {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        // A reply is stored for retries, and these need no lists.
        let brief = json!({ "limit": 0 });
        let git: GitSynced = context.call_slowly("Reading history", "git_sync", brief.clone())?;
        if !context.json {
            let added = format!(": {}.", count(git.added, "new commit"));
            say![
                green("Read ").bold(),
                bold(&git.branch),
                " at ",
                dim(git.head_sha.short()),
                added
            ];
        }
        let status: RemoteStatus = context.call("remote_status", json!({}))?;
        let github: Option<RemoteSynced> = (status.configured)
            .then(|| context.call_slowly("Asking GitHub", "remote_sync", brief))
            .transpose()?;
        let shown = json!({
            "git": { "branch": git.branch, "headSha": git.head_sha, "added": git.added },
            "remote": github.as_ref().map(|it| {
                json!({ "status": it.status, "changed": it.changed, "removed": it.removed })
            }),
        });
        context.show(&shown, |_| match &github {
            Some(github) => print(github),
            None => say![prose(remote::HOW_TO_SET_A_TOKEN)],
        });
        Ok(ExitCode::SUCCESS)
    }
}

fn print(RemoteSynced { status, changed, removed, .. }: &RemoteSynced) {
    let news = match changed + removed {
        0 => "Nothing has changed.".to_owned(),
        _ => format!("{changed} new or changed, {removed} gone."),
    };
    say![green("Read ").bold(), remote::summary(status), format!(" {news}")];
    remote::warn_if_truncated(status);
    if status.pr_count + status.issue_count > 0 {
        out::next("gate remote", "list them");
    }
}
