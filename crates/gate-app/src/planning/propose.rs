//! From a feature, an issue or a milestone to a proposed plan.

use std::collections::BTreeSet;

use gate_domain::planning::{self, Source};
use gate_log::Blob;
use gate_runner::Lease;
use gate_schema::{
    Error, Hash, Int, PlanId, Result, Text,
    events::{CapsuleKind, Proposal, Risk},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{PlanView, Staleness};
use crate::{
    catalogue::{Call, Reply},
    errors::At,
    memory::capsule::{Capsule, DEFAULT_TOKEN_BUDGET},
    runs::draft::{Drafting, Wanted},
};

/// Of the goal, which Memory is asked about.
const QUERY_CHARACTERS: usize = 500;
/// In each of the impact's lists. Its totals count them all.
const IMPACT_ITEMS: usize = 25;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Choices {
    /// In place of the project's.
    model: Option<Text<0, 200>>,
    /// Of the capsule that the provider is given: 4000 by default.
    token_budget: Option<Int<512, 32_000>>,
}

/// `old` is how the plan that this one supersedes stands.
pub(super) fn propose<O: Serialize>(
    call: &Call,
    source: &Source,
    old: Option<&Staleness>,
    choices: Choices,
    shape: impl FnOnce(PlanView) -> O,
) -> Result<Reply<O>> {
    let (engine, project) = (call.engine, call.project()?);
    let supersedes_id = old.map(|old| old.planning_request_id);
    // A second caller waits here, and is then refused before any model is paid.
    let turn = format!("plan\n{project}\n{}\n{}", source.kind(), source.id());
    let turn = engine.data().command_lease(Hash::of(turn.as_bytes()));
    let turn = Lease::acquire(&turn).at(&turn)?;
    let attempt = || {
        let (goal, addition) = call.view(|view| {
            let goal = source.goal(view.state)?;
            source.admit_plan(view.state, supersedes_id)?;
            Ok((goal, source.addition(view.state, supersedes_id)?))
        })?;
        let drafting = Drafting::prepare(
            engine,
            project,
            goal.clone(),
            choices.model.and_then(Text::non_empty),
        )?;
        call.claim()?;
        let budget = choices.token_budget.map_or(DEFAULT_TOKEN_BUDGET, Int::as_usize);
        let proposed = Grounding::gather(call, &goal, budget).and_then(|grounding| {
            let drafted =
                drafting.run(Wanted::Addition(&addition, &grounding.capsule.content.payload));
            drafted.commit(call, |writer, draft, produced_node_ids| {
                let id = PlanId(engine.world().new_id());
                writer.put_blob(&grounding.impact)?;
                writer.decide(project, |state, _| {
                    let proposal = Proposal {
                        planning_request_id: id,
                        source_type: source.kind(),
                        source_id: source.id(),
                        draft_id: draft.draft_id,
                        risk: grounding.risk,
                        capsule_id: grounding.capsule.id,
                        repository_sha: grounding.capsule.repository_sha,
                        grounding_files: grounding.files(),
                        impact: grounding.impact.hash(),
                        produced_node_ids,
                        supersedes_id,
                    };
                    planning::propose(state, proposal, draft, old.map(|old| old.status))
                })?;
                writer.view(project, |view| view.plan(id)).map(shape)
            })
        });
        proposed.map_err(|failure| call.release(failure))
    };
    let reply = attempt();
    // A file left behind does no harm.
    let _ = turn.remove();
    reply
}

/// What Memory knows of a goal at HEAD.
struct Grounding {
    capsule: Capsule,
    impact: Blob,
    risk: Risk,
}

impl Grounding {
    fn gather(call: &Call, goal: &str, token_budget: usize) -> Result<Self> {
        let (engine, project) = (call.engine, call.project()?);
        engine.refresh_memory(&call.caller, project, false)?;
        let compiled =
            engine.compile_capsule(project, CapsuleKind::Planning, goal, token_budget)?;
        let query: String = goal.chars().take(QUERY_CHARACTERS).collect();
        let asked = json!({ "projectId": project, "query": query, "limit": IMPACT_ITEMS });
        let impact: Value = engine.call(&call.caller, "memory_impact", asked)?;
        Ok(Self {
            capsule: engine.write(&call.caller, |writer| writer.record_capsule(&compiled))?,
            risk: Risk::deserialize(&impact["risk"]).map_err(Error::internal)?,
            impact: Blob::new(impact.to_string().as_bytes()),
        })
    }

    fn files(&self) -> Vec<String> {
        let content = &self.capsule.content;
        let of_symbols = content.payload.symbols.iter().map(|symbol| &symbol.path);
        let files: BTreeSet<_> = content.provenance.source_files.iter().chain(of_symbols).collect();
        files.into_iter().cloned().collect()
    }
}
