//! Every gate of a project, with the newest evidence, decisions and runs.

use std::collections::BTreeMap;

use gate_domain::{evidence::Observed, gates};
use gate_projection_runs::Run;
use gate_schema::{
    BytePath, NodeId, NodeStatus, ObjectId, ProjectId, Result, RunId, RunStatus, Timestamp,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    catalogue::Call,
    ops::runs::newest,
    runs::observe_all,
    views::{
        ApprovalView, Cursor, EvidenceView, NodeView, Paging, ReviewGateView, RunView, Shown, View,
    },
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bundle {
    pub gates: Vec<ReviewGateView>,
    /// This and the next two are newest first.
    pub evidence: Vec<EvidenceView>,
    pub approvals: Vec<ApprovalView>,
    pub runs: Vec<RunRow>,
    /// The nodes that an agent added or changed since a person last accepted them.
    pub agent_edits: Vec<NodeView>,
    pub next_cursor: Option<Cursor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RunRow {
    pub id: RunId,
    pub project_id: ProjectId,
    pub node_id: NodeId,
    pub provider_kind: String,
    pub provider_session_id: Option<String>,
    pub branch: String,
    pub worktree_path: BytePath,
    pub base_sha: ObjectId,
    pub head_sha: ObjectId,
    pub status: RunStatus,
    pub summary: String,
    pub output: String,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
}

pub(super) fn get(call: &Call, paging: Paging<5000>) -> Result<Bundle> {
    let (project, limit) = (call.project()?, paging.limit_or(200));
    let runs = call.view(shown_runs)?;
    let observed = observe_all(call.engine, project, &runs);
    call.view(|view| {
        let (state, policy) = (view.state, view.state.policy()?);
        let seen: BTreeMap<_, _> = runs
            .iter()
            .zip(&observed)
            .map(|((run, _), seen)| (&run.started.node_id, (run, seen)))
            .collect();
        let seen = |node: &NodeId| -> Option<(&Run, &Observed)> { seen.get(node).copied() };

        // A cursor counts the gates that are left, so that zero ends their list as it does others.
        let mut gates = state.timeline().gates()?;
        let left = paging.place(0).map_or(gates.len(), |left| gates.len().min(left as usize));
        let mut gates = gates.split_off(gates.len() - left);
        gates.truncate(paging.limit_or(usize::MAX));
        let next_gate = (left - gates.len()) as u64;
        let gates = gates.into_iter().map(|gate| {
            let node = state.node(&gate.node_id)?;
            view.review_gate(&policy, &node, gate, seen(&node.node.id), Shown::End)
        });

        let mut evidence = state.review().evidence(paging.place(1), limit + 1)?;
        let next_evidence = Cursor::cut(&mut evidence, limit, |entry| entry.sequence);
        let evidence = evidence.into_iter().map(|entry| {
            let run =
                state.timeline().gate(&entry.event.gate_id)?.and_then(|gate| seen(&gate.node_id));
            view.evidence(entry, run, Shown::End)
        });

        let mut approvals = state.review().decisions(paging.place(2), limit + 1)?;
        let next_approval = Cursor::cut(&mut approvals, limit, |entry| entry.sequence);
        let approvals = approvals.into_iter().map(|entry| {
            let run = seen(&entry.event.node_id);
            view.approval(entry, run)
        });

        let (rows, next_run) = newest(view, paging.place(3), limit.min(25))?;
        let nodes = state.timeline().nodes()?.into_iter();
        let edited =
            nodes.filter(|linked| linked.node.agent_edit.is_some() && paging.cursor.is_none());
        Ok(Bundle {
            gates: gates.collect::<Result<_>>()?,
            evidence: evidence.collect::<Result<_>>()?,
            approvals: approvals.collect(),
            runs: rows.into_iter().map(RunRow::from).collect(),
            agent_edits: edited.map(|linked| view.node(linked)).collect::<Result<_>>()?,
            next_cursor: Cursor::at(&[next_gate, next_evidence, next_approval, next_run]),
        })
    })
}

fn shown_runs(view: View) -> Result<Vec<(Run, NodeStatus)>> {
    let mut runs = Vec::new();
    for linked in view.state.timeline().nodes()? {
        let status = view.state.step_status(&linked.node.id)?;
        runs.extend(gates::shown_run(view.state, &linked)?.map(|run| (run, status)));
    }
    Ok(runs)
}

impl From<RunView> for RunRow {
    fn from(run: RunView) -> Self {
        Self {
            id: run.id,
            project_id: run.project_id,
            node_id: run.node_id,
            provider_kind: run.provider_kind,
            provider_session_id: run.provider_session_id,
            branch: run.branch,
            worktree_path: run.worktree_path,
            base_sha: run.base_sha,
            head_sha: run.head_sha,
            status: run.status,
            summary: run.summary,
            output: run.output,
            started_at: run.started_at,
            finished_at: run.finished_at,
        }
    }
}
