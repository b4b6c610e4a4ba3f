//! `gate plan` and `gate accept`.

use std::process::ExitCode;

use gate_app::{
    ops::timeline::AcceptedDraft,
    views::{DraftView, TimelineView},
};
use gate_schema::{DraftId, Error, ErrorCode, NodeKind, Result};
use serde_json::json;

use super::{init::Init, input, status::say_next, steps};
use crate::{
    context::Context,
    out::{self, count, green, say},
    report,
};

#[derive(clap::Args)]
pub struct Plan {
    /// What you want done, or `-` to read it from stdin. With none, shows the waiting draft
    goal: Vec<String>,
    /// The model to draft with, in place of the project's
    #[arg(long)]
    model: Option<String>,
}

impl Plan {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let draft = match self.goal.concat().as_str() {
            "" => waiting_draft(context)?,
            _ => self.draft(context, &input::words(&self.goal)?)?,
        };
        let present = context.call("timeline_get", json!({}))?;
        context.show(&draft, |draft| {
            out::print(&report::plan::lines(draft, &present, true));
            out::next("gate accept", "make it the timeline, or plan again for another draft");
        });
        Ok(ExitCode::SUCCESS)
    }

    fn draft(&self, context: &Context, goal: &str) -> Result<DraftView> {
        if context.project_if_any()?.is_none() && context.asks() {
            Init::default().connect(context)?;
        }
        context.call_slowly(
            "The agent is drafting a timeline",
            "timeline_draft",
            json!({ "goal": goal, "model": self.model }),
        )
    }
}

#[derive(clap::Args)]
pub struct Accept {
    /// The draft's id [default: the newest]
    draft: Option<DraftId>,
    /// Accept what agents added to or changed in the timeline, rather than a draft
    #[arg(long, conflicts_with = "draft")]
    edits: bool,
}

impl Accept {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let present: TimelineView = context.call("timeline_get", json!({}))?;
        if self.edits {
            accept_edits(context, present)?;
            return say_next(context);
        }
        let draft = match self.draft {
            Some(id) => context.call("timeline_get_draft", json!({ "draftId": id }))?,
            None => waiting_draft(context)?,
        };
        let reviewer =
            context.reviewer(&report::plan::lines(&draft, &present, false), "Accept this plan?")?;
        let accepted: AcceptedDraft =
            context.call_as(&reviewer, "timeline_accept_draft", json!({ "draftId": draft.id }))?;
        context.show(&accepted, |accepted| {
            let steps =
                accepted.timeline.nodes.iter().filter(|view| view.node.kind == NodeKind::Step);
            say![green("Accepted").bold(), " a timeline of ", count(steps.count(), "step"), "."];
        });
        say_next(context)
    }
}

fn accept_edits(context: &Context, present: TimelineView) -> Result<()> {
    let edited = present.nodes.iter().filter(|view| view.node.agent_edit.is_some());
    let edited: Vec<_> = edited.map(|view| &view.node.id).collect();
    if edited.is_empty() {
        context.show(&present, |_| say!["No agent's edit waits to be accepted."]);
        return Ok(());
    }
    let reviewer = context.reviewer(&report::plan::agent_edits(&present), "Accept these edits?")?;
    let shown = json!({ "nodeIds": edited, "ifVersion": present.version });
    let timeline: TimelineView = context.call_as(&reviewer, "timeline_accept_edits", shown)?;
    context
        .show(&timeline, |_| say![green("Accepted").bold(), " ", count(edited.len(), "edit"), "."]);
    Ok(())
}

fn waiting_draft(context: &Context) -> Result<DraftView> {
    let id = steps::status(context)?.proposed_draft.ok_or_else(|| {
        Error::new(ErrorCode::NotFound, "No draft waits to be accepted.")
            .hint("Make one with `gate plan \"GOAL\"`. For a feature's or an issue's plan, use `gate plans`.")
    })?;
    context.call("timeline_get_draft", json!({ "draftId": id }))
}
