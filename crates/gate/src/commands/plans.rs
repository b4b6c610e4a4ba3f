//! `gate plans`, and what every command that proposes a plan shares.

use std::process::ExitCode;

use gate_app::planning::{PlanStatus, PlanSummary, PlanView, Staleness};
use gate_schema::{Error, ErrorCode, NodeKind, Result, events::Drift, some_of};
use serde_json::{Value, json};

use super::{lookup, status::say_next};
use crate::{
    context::Context,
    out::{self, Line, count, green, say, table},
    report::{self, proposal},
};

#[derive(clap::Args)]
pub struct Plans {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the plans, newest first [default]
    List,
    /// Show what a plan rests on, and what accepting it would change
    Show(Named),
    /// Add a plan's steps to the timeline
    Accept(Named),
    /// Turn a plan down
    Decline {
        #[command(flatten)]
        named: Named,
        /// Why, for the record
        #[arg(long, short = 'm')]
        reason: Option<String>,
    },
    /// Plan the same thing again, from the code as it is now
    Reground {
        #[command(flatten)]
        named: Named,
        #[command(flatten)]
        proposing: Proposing,
    },
}

#[derive(clap::Args)]
struct Named {
    /// The start of the plan's id [default: the one that waits for a decision]
    plan: Option<String>,
}

#[derive(clap::Args)]
pub struct Proposing {
    /// The model to plan with, in place of the project's
    #[arg(long)]
    model: Option<String>,
    /// How many tokens of code the agent is given [default: 4000]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<u64>,
}

impl Proposing {
    pub fn run(self, context: &Context, operation: &str, mut input: Value) -> Result<()> {
        (input["model"], input["tokenBudget"]) = (json!(self.model), json!(self.budget));
        let reply: Value = context.call_slowly("The agent is planning", operation, input)?;
        let plan = serde_json::from_value(reply.clone()).map_err(Error::internal)?;
        context.show(&reply, |_| print(&plan, None));
        Ok(())
    }
}

impl Plans {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self.action.unwrap_or(Action::List) {
            Action::List => list(context)?,
            Action::Show(named) => {
                let (plan, staleness) = named.read(context)?;
                context.show(&plan, |plan| print(plan, staleness.as_ref()));
            }
            Action::Accept(named) => {
                let (plan, accepted) =
                    named.decide(context, "planning_accept", "Accept this plan?", None)?;
                let removed = Vec::from_iter(
                    plan.changes.into_iter().flat_map(|it| it.removed.nodes).map(|node| node.key),
                );
                let steps =
                    accepted.nodes.iter().filter(|node| node.kind == NodeKind::Step).count();
                context.show(&accepted, |_| {
                    say![green("Added").bold(), " ", count(steps, "step"), " to the timeline."];
                    if !removed.is_empty() {
                        say!["They take the place of ", some_of(&removed), "."];
                    }
                });
                return say_next(context);
            }
            Action::Decline { named, reason } => {
                let (_, declined) =
                    named.decide(context, "planning_decline", "Decline this plan?", reason)?;
                context.show(&declined, |plan| {
                    say![green("Declined").bold(), " the plan for ", &plan.summary.title, "."];
                    print_next(plan, None);
                });
            }
            Action::Reground { named, proposing } => {
                proposing.run(context, "planning_reground", named.input(context)?)?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Named {
    fn input(&self, context: &Context) -> Result<Value> {
        let mut plans: Vec<PlanSummary> = lookup::all(context, "planning_list", json!({}))?;
        let plan = match &self.plan {
            Some(name) => {
                // A title means the newest plan that has it.
                let mut titles = std::collections::BTreeSet::new();
                plans
                    .iter_mut()
                    .filter(|plan| !titles.insert(plan.title.clone()))
                    .for_each(|plan| plan.title.clear());
                lookup::named(plans, "plan", name, |each| (each.id.to_string(), &each.title))
            }
            None => {
                plans.retain(|plan| plan.status == PlanStatus::Proposed);
                match Vec::from_iter(plans.iter().map(|plan| report::short(plan.id))) {
                    ids if ids.len() > 1 => {
                        Err(Error::invalid("", "Several plans wait for a decision.")
                            .hint(format!("Name one of them: {}.", some_of(&ids))))
                    }
                    _ => plans.pop().ok_or_else(|| {
                        Error::new(ErrorCode::NotFound, "No plan waits for a decision.")
                    }),
                }
            }
        };
        Ok(
            json!({ "planningRequestId": plan.map_err(|error| lookup::listed_by("gate plans", error))?.id }),
        )
    }

    /// With no staleness if the repository cannot be read.
    fn read(&self, context: &Context) -> Result<(PlanView, Option<Staleness>)> {
        let input = self.input(context)?;
        Ok((
            context.call("planning_get", input.clone())?,
            context.call("planning_check_staleness", input).ok(),
        ))
    }

    /// Gives the plan as it was, and as it is.
    fn decide(
        &self,
        context: &Context,
        operation: &str,
        question: &str,
        reason: Option<String>,
    ) -> Result<(PlanView, PlanView)> {
        let (plan, staleness) = self.read(context)?;
        let reviewer = context.reviewer(&proposal::lines(&plan, staleness.as_ref()), question)?;
        let decided = context.call_as(
            &reviewer,
            operation,
            json!({ "planningRequestId": plan.summary.id, "reason": reason }),
        )?;
        Ok((plan, decided))
    }
}

fn list(context: &Context) -> Result<()> {
    let items: Vec<PlanSummary> = lookup::all(context, "planning_list", json!({}))?;
    context.show(&lookup::Listed { items }, |listed| {
        let row = |plan: &PlanSummary| {
            proposal::row(plan).into_iter().chain([Line::from(&plan.title)]).collect()
        };
        out::print(&table("", listed.items.iter().map(row)));
        match listed.items.first() {
            Some(newest) => {
                out::next(&format!("gate plans show {}", report::short(newest.id)), "read one")
            }
            None => {
                say!["No feature, issue or milestone has a plan yet."];
                out::next(
                    "gate feature add TITLE --intent TEXT",
                    "then plan it with `gate feature plan`",
                );
            }
        }
    });
    Ok(())
}

fn print(plan: &PlanView, staleness: Option<&Staleness>) {
    out::print(&proposal::lines(plan, staleness));
    print_next(plan, staleness);
}

fn print_next(plan: &PlanView, staleness: Option<&Staleness>) {
    let (fits, plan) = (plan.changes.as_ref().is_none_or(|it| it.problem.is_none()), &plan.summary);
    let (id, is_stale) =
        (report::short(plan.id), staleness.is_some_and(|it| it.status == Drift::Stale));
    match (plan.superseded_by_id, plan.status) {
        (Some(new), _) => out::next(
            &format!("gate plans show {}", report::short(new)),
            "read the plan that followed it",
        ),
        (None, PlanStatus::Declined) => {
            out::next(&format!("gate plans reground {id}"), "it is declined; this plans it again")
        }
        _ if is_stale || !fits => out::next(
            &format!("gate plans reground {id}"),
            "plan it again from the code as it is now",
        ),
        (None, PlanStatus::Proposed) => {
            out::next(&format!("gate plans accept {id}"), "add it to the timeline, or decline it")
        }
        _ => out::next("gate status", "see where its steps stand"),
    }
}
