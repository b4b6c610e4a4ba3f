//! Evidence and decisions, set against what git shows now.

use gate_domain::{
    decision::refuse_unapprovable,
    evidence::{Observed, staleness},
    gates,
};
use gate_projection_review::Entry;
use gate_projection_runs::Run;
use gate_projection_timeline::Linked;
use gate_schema::{
    ApprovalId, CheckRun, Decision, EvidenceId, EvidenceState, Gate, GateId, LineComment, NodeId,
    ObjectId, Policy, Problem, ProjectId, Result, RunId, Timestamp,
    events::{EvidenceSubmitted, GateDecided},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GateView, Shown, View, tail, text};
use crate::changes::ArtifactView;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceView {
    pub id: EvidenceId,
    pub gate_id: GateId,
    pub project_id: ProjectId,
    pub run_id: Option<RunId>,
    pub kind: String,
    pub head_sha: String,
    pub tree: Option<ObjectId>,
    pub file_scope: Vec<String>,
    pub command: Option<String>,
    pub exit_code: Option<i64>,
    /// In a list, only its end.
    pub output: String,
    pub artifact_path: Option<String>,
    /// The files that Gate stored with it. None, if nothing was at `artifactPath`.
    pub artifacts: Vec<ArtifactView>,
    /// True only if Gate itself ran the command.
    pub verified: bool,
    pub check: Option<CheckRun>,
    pub failed: bool,
    /// Always `fresh` in the reply to its submission.
    pub status: EvidenceState,
    pub actor_id: String,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalView {
    pub id: ApprovalId,
    pub gate_id: GateId,
    pub project_id: ProjectId,
    pub node_id: NodeId,
    pub run_id: Option<RunId>,
    pub decision: Decision,
    pub actor_id: String,
    /// How the reviewer was proved.
    pub proof: String,
    /// The key that signed it, if one did.
    pub signed_by: Option<gate_schema::events::Fingerprint>,
    pub note: String,
    /// `unavailable` for a rejection of a step that had no run.
    pub head_sha: String,
    pub evidence_id: Option<EvidenceId>,
    pub comments: Vec<LineComment>,
    pub follow_up: bool,
    /// Whether the step's branch has since moved on from the commit that was decided.
    pub stale: bool,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReviewGateView {
    #[serde(flatten)]
    pub gate: GateView,
    pub evidence_state: EvidenceState,
    /// Where the run's branch is now.
    pub current_head: Option<ObjectId>,
    pub can_approve: bool,
    /// What keeps it from being approved.
    pub obstacle: Option<Problem>,
    /// What Gate verified, if it has; else the newest claim.
    pub latest_evidence: Option<EvidenceView>,
    /// The newest claim, when verified evidence outranks it.
    pub claim: Option<EvidenceView>,
}

/// A step's run, with what git shows of it.
type Seen<'a> = Option<(&'a Run, &'a Observed)>;

impl View<'_> {
    pub fn evidence(
        self,
        entry: Entry<EvidenceSubmitted>,
        run: Seen,
        shown: Shown,
    ) -> Result<EvidenceView> {
        let output = tail(&text(self.snapshot, entry.event.output)?, shown.bytes());
        let status =
            staleness(&entry.event, run).map_or(EvidenceState::Fresh, |_| EvidenceState::Stale);
        let artifacts = self.artifacts(&entry.event)?;
        Ok(EvidenceView { artifacts, ..EvidenceView::new(self.project, entry, output, status) })
    }

    pub fn approval(self, entry: Entry<GateDecided>, run: Seen) -> ApprovalView {
        let decided = entry.event;
        ApprovalView {
            stale: run.is_some_and(|(run, observed)| {
                decided.run_id != Some(run.id()) || decided.head_sha != observed.branch_tip
            }),
            id: decided.id,
            gate_id: decided.gate_id,
            project_id: self.project,
            node_id: decided.node_id,
            run_id: decided.run_id,
            decision: decided.decision,
            actor_id: decided.actor_id,
            proof: entry.proof,
            signed_by: decided.signature.map(|it| it.key),
            note: decided.note,
            head_sha: decided
                .head_sha
                .map_or_else(|| "unavailable".to_owned(), |sha| sha.to_string()),
            evidence_id: decided.evidence_id,
            comments: decided.comments,
            follow_up: decided.follow_up,
            created_at: entry.time,
        }
    }

    pub fn review_gate(
        self,
        policy: &Policy,
        node: &Linked,
        gate: Gate,
        run: Seen,
        shown: Shown,
    ) -> Result<ReviewGateView> {
        let assessed = gates::assess(self.state, policy, &gate, run)?;
        let id = run.map(|(run, _)| run.id());
        let status = match run {
            Some(_) => gates::status_at(self.state, &gate, id)?,
            None => gates::status(self.state, &gate)?,
        };
        let refusal =
            run.and_then(|(run, seen)| refuse_unapprovable(self.state, node, run, seen).err());
        let obstacle = refusal.or(assessed.shortfall).filter(|_| run.is_some());
        let verified = assessed.evidence.as_ref().is_some_and(|entry| entry.event.is_verified());
        let claim = self.state.review().standing(&gate.id, id)?.claimed.filter(|_| verified);
        let evidence =
            |entry: Option<_>| entry.map(|entry| self.evidence(entry, run, shown)).transpose();
        let status_of_evidence = assessed.evidence_state;
        Ok(ReviewGateView {
            gate: GateView { gate, project_id: self.project, status },
            evidence_state: assessed.evidence_state,
            current_head: run.and_then(|(_, observed)| observed.branch_tip),
            can_approve: run.is_some() && obstacle.is_none() && !status.is_satisfied(),
            obstacle: obstacle.map(gate_schema::Error::into_problem),
            latest_evidence: evidence(assessed.evidence)?
                .map(|latest| EvidenceView { status: status_of_evidence, ..latest }),
            claim: evidence(claim)?,
        })
    }
}

impl EvidenceView {
    pub(crate) fn new(
        project_id: ProjectId,
        entry: Entry<EvidenceSubmitted>,
        output: String,
        status: EvidenceState,
    ) -> Self {
        let evidence = entry.event;
        Self {
            verified: evidence.is_verified(),
            failed: evidence.failed(),
            id: evidence.id,
            gate_id: evidence.gate_id,
            project_id,
            run_id: evidence.run_id,
            kind: evidence.kind,
            head_sha: evidence.head_sha,
            tree: evidence.tree,
            file_scope: evidence.file_scope,
            command: evidence.command,
            exit_code: evidence.exit_code,
            output,
            artifact_path: evidence.artifact_path,
            artifacts: Vec::new(),
            check: evidence.check,
            status,
            actor_id: entry.actor_id,
            created_at: entry.time,
        }
    }
}
