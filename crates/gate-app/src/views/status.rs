//! Where every step stands, and what it has cost.

use std::collections::BTreeMap;

use gate_domain::{gates, schedule};
use gate_projection_runs::StepSpent;
use gate_projection_timeline::Linked;
use gate_schema::{DraftId, NodeId, NodeKind, Result, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GateView, NodeView, ProjectView, RunView, Shown, View};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatusView {
    pub project: ProjectView,
    pub milestones: Vec<NodeView>,
    /// Milestone by milestone.
    pub steps: Vec<StepStatus>,
    /// The newest draft, if it waits to be accepted.
    pub proposed_draft: Option<DraftId>,
    /// Of all runs and drafts.
    pub usage: Usage,
    pub providers: Vec<ProviderUsage>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepStatus {
    #[serde(flatten)]
    pub step: NodeView,
    /// The keys of its prerequisites that are not yet approved.
    pub waiting_for: Vec<String>,
    pub gates: Vec<GateView>,
    /// The latest run of each attempt, without its output.
    pub runs: Vec<RunView>,
    /// The names of the checks that failed at the shown run's commit.
    pub failed_checks: Vec<String>,
    /// Over all of its runs.
    pub providers: Vec<ProviderUsage>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderUsage {
    pub provider_kind: String,
    pub usage: Usage,
    /// Of the runs that have ended.
    pub millis: u64,
}

/// The keys of steps that are not yet approved, in the timeline's order.
type Awaited = BTreeMap<(i64, NodeId), String>;

impl View<'_> {
    pub fn status(self) -> Result<StatusView> {
        let spent = self.state.runs().spent_by_step()?;
        let mut milestones = self.state.timeline().nodes()?;
        milestones.retain(|linked| linked.node.kind == NodeKind::Milestone);
        // Worked out once for all of a milestone's steps.
        let mut inherited = BTreeMap::new();
        for milestone in &milestones {
            inherited.insert(Some(milestone.node.id.clone()), self.awaited(milestone)?);
        }
        let steps = schedule::steps(self.state)?.into_iter().map(|step| {
            let mut awaited = self.awaited(&step)?;
            awaited.extend(inherited.get(&step.node.parent_id).cloned().unwrap_or_default());
            // They are in order of step.
            let own = &spent[spent.partition_point(|each| each.node_id < step.node.id)..];
            let own = &own[..own.partition_point(|each| each.node_id == step.node.id)];
            self.step_status(step, awaited, own)
        });
        let draft =
            self.state.timeline().latest_draft()?.filter(|draft| draft.accepted_at.is_none());
        Ok(StatusView {
            project: self.project_view()?,
            milestones: milestones
                .into_iter()
                .map(|linked| self.node(linked))
                .collect::<Result<_>>()?,
            steps: steps.collect::<Result<_>>()?,
            proposed_draft: draft.map(|draft| draft.proposed.draft_id),
            usage: self.state.runs().spent()?.usage,
            providers: by_provider(spent.iter()),
        })
    }

    fn awaited(self, linked: &Linked) -> Result<Awaited> {
        let mut awaited = Awaited::new();
        for Linked { node, .. } in self.state.awaited_by(linked)? {
            let is_open = !self.state.step_status(&node.id)?.is_done();
            awaited.extend(is_open.then_some(((node.ordinal, node.id), node.key)));
        }
        Ok(awaited)
    }

    fn step_status(
        self,
        step: Linked,
        awaited: Awaited,
        spent: &[StepSpent],
    ) -> Result<StepStatus> {
        let state = self.state;
        let failed = gates::shown_run(state, &step)?.map(|run| gates::failed_checks(state, &run));
        let failed = failed.transpose()?.unwrap_or_default().into_iter();
        let gates = state.timeline().gates_of(&step)?.into_iter().map(|gate| self.gate(gate));
        let runs = state.runs().current(&step.node.id)?.into_iter();
        Ok(StepStatus {
            waiting_for: awaited.into_values().collect(),
            gates: gates.collect::<Result<_>>()?,
            runs: runs.map(|run| self.run(run, Shown::Nothing)).collect::<Result<_>>()?,
            failed_checks: failed.map(|(gate, _)| gate.check_name().to_owned()).collect(),
            providers: by_provider(spent.iter()),
            step: self.node(step)?,
        })
    }
}

fn by_provider<'a>(spent: impl Iterator<Item = &'a StepSpent>) -> Vec<ProviderUsage> {
    let mut sums = BTreeMap::<_, (Usage, u64)>::new();
    for each in spent {
        let (usage, millis) = sums.entry(&each.provider_kind).or_default();
        (*usage, *millis) =
            (usage.plus(each.spent.usage), millis.saturating_add(each.spent.millis));
    }
    let sums = sums.into_iter();
    sums.map(|(kind, (usage, millis))| ProviderUsage { provider_kind: kind.clone(), usage, millis })
        .collect()
}
