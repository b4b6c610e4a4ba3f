//! `gate feature`.

use std::process::ExitCode;

use gate_app::{
    planning::{PlanStatus, PlanSummary},
    views::FeatureView,
};
use gate_schema::{Result, events::FeatureStatus};
use serde_json::json;

use super::{input, lookup, plans::Proposing};
use crate::{
    context::Context,
    out::{self, Line, bold, cyan, say, table},
    report::{self, proposal},
};

#[derive(clap::Args)]
pub struct Feature {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the features, last changed first [default]
    List,
    /// Record a feature as an idea
    #[command(alias = "create")]
    Add {
        #[arg(required = true)]
        title: Vec<String>,
        /// What it should do and why, or `-` to read that from stdin [default: the title]
        #[arg(long)]
        intent: Option<String>,
    },
    /// Show a feature and its plans
    Show {
        /// Its title, or the start of its id
        feature: String,
    },
    /// Move a feature to another status
    Set {
        /// Its title, or the start of its id
        feature: String,
        #[arg(value_parser = input::one_of(FeatureStatus::ALL, FeatureStatus::as_str))]
        status: FeatureStatus,
    },
    /// Have the agent plan a feature
    Plan {
        /// Its title, or the start of its id
        feature: String,
        #[command(flatten)]
        proposing: Proposing,
    },
}

impl Feature {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self.action.unwrap_or(Action::List) {
            Action::List => list(context),
            Action::Add { title, intent } => {
                let intent = if intent.is_some() {
                    input::words(intent.as_slice())?
                } else {
                    title.join(" ")
                };
                show(
                    context,
                    context.call(
                        "feature_create",
                        json!({ "title": title.join(" "), "intent": intent }),
                    )?,
                )
            }
            Action::Show { feature } => show(context, find(context, &feature)?),
            Action::Set { feature, status } => {
                let input = json!({ "featureId": find(context, &feature)?.id, "status": status });
                show(context, context.call("feature_update", input)?)
            }
            Action::Plan { feature, proposing } => proposing.run(
                context,
                "feature_plan",
                json!({ "featureId": find(context, &feature)?.id }),
            ),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn find(context: &Context, name: &str) -> Result<FeatureView> {
    let features = lookup::all(context, "feature_list", json!({}))?;
    let found = lookup::named(features, "feature", name, |each: &FeatureView| {
        (each.id.to_string(), &each.title)
    });
    found.map_err(|error| lookup::listed_by("gate feature", error))
}

fn list(context: &Context) -> Result<()> {
    let items: Vec<FeatureView> = lookup::all(context, "feature_list", json!({}))?;
    context.show(&lookup::Listed { items }, |listed| {
        out::print(&table("", listed.items.iter().map(row)));
        match listed.items.first() {
            Some(latest) => out::next(
                &format!("gate feature show {}", report::short(latest.id)),
                "see one, with its plans",
            ),
            None => {
                say!["There is no feature yet."];
                out::next("gate feature add TITLE --intent TEXT", "record one");
            }
        }
    });
    Ok(())
}

fn show(context: &Context, feature: FeatureView) -> Result<()> {
    let mut plans: Vec<PlanSummary> = lookup::all(context, "planning_list", json!({}))?;
    plans.retain(|plan| plan.source_id == feature.id.to_string());
    context.show(&feature, |feature| {
        out::print(&table("", [row(feature)]));
        if feature.intent != feature.title {
            out::print(&report::paragraphs("  ", &feature.intent));
        }
        out::print(&table("  plan ", plans.iter().map(proposal::row)));
        match plans.first().map(|plan| (plan.status, report::short(plan.id))) {
            Some((PlanStatus::Proposed, id)) => {
                out::next(&format!("gate plans show {id}"), "read the plan that waits")
            }
            _ if feature.moves.is_empty() => out::next("gate feature", "see the others"),
            Some((PlanStatus::Accepted, _)) => {
                out::next("gate status", "see where its steps stand")
            }
            _ => out::next(
                &format!("gate feature plan {}", report::short(feature.id)),
                "have the agent plan it",
            ),
        }
    });
    Ok(())
}

fn row(feature: &FeatureView) -> Vec<Line> {
    vec![bold(report::short(feature.id)), cyan(feature.status), feature.title.as_str().into()]
}
