//! Where a gate stands, and what keeps it from being approved.

use gate_projection_review::Entry;
use gate_projection_runs::Run;
use gate_projection_timeline::Linked;
use gate_schema::{
    Check, Decision, Error, ErrorCode, EvidenceState, Gate, GateStatus, GateType, NodeKind, Policy,
    Result, RunId, RunStatus,
    events::{EvidenceSubmitted, GateDecided},
};
use serde_json::json;

use crate::{
    State,
    evidence::{Observed, staleness},
};

/// A gate's evidence, set against one run.
pub struct Assessment {
    /// What Gate verified if the gate has a check, else the newest claim.
    pub evidence: Option<Entry<EvidenceSubmitted>>,
    pub evidence_state: EvidenceState,
    /// Why the evidence does not allow an approval. A waiver may pass over this.
    pub shortfall: Option<Error>,
}

pub fn check_of<'a>(policy: &'a Policy, gate: &Gate) -> Option<&'a Check> {
    let mut checks = policy.settings.checks.iter();
    checks.find(|(name, _)| ***name == *gate.check_name()).map(|(_, check)| check)
}

/// A gate that names a check needs it even if the policy has lost it, so that it fails closed.
pub fn needs_check(policy: &Policy, gate: &Gate) -> bool {
    gate.check.is_some() || check_of(policy, gate).is_some()
}

/// A person judges the other gates from the commit alone.
pub fn needs_evidence(policy: &Policy, gate: &Gate) -> bool {
    needs_check(policy, gate)
        || !gate.required_evidence.is_empty()
        || !matches!(gate.r#type, GateType::Approval | GateType::Code | GateType::Plan)
}

/// The run that a step's gates speak of when none is named: the approved one, else the newest.
pub fn shown_run(state: State, step: &Linked) -> Result<Option<Run>> {
    if let Some(work) = state.timeline().progress(&step.node.id)?.work {
        return state.run(work.run_id).map(Some);
    }
    let runs = state.runs().current(&step.node.id)?.into_iter();
    Ok(runs.max_by_key(|run| (run.status == RunStatus::Review, run.sequence)))
}

/// A milestone's gate has the status of its steps' copies, taken together.
pub fn status(state: State, gate: &Gate) -> Result<GateStatus> {
    let linked = state.node(&gate.node_id)?;
    if linked.node.kind == NodeKind::Step {
        return status_at(state, gate, shown_run(state, &linked)?.map(|run| run.id()));
    }
    let copies = copies(state, gate)?;
    let statuses: Vec<_> = copies.iter().map(|copy| status(state, copy)).collect::<Result<_>>()?;
    Ok(match () {
        () if statuses.contains(&GateStatus::Failed) => GateStatus::Failed,
        () if statuses.is_empty() || statuses.contains(&GateStatus::Pending) => GateStatus::Pending,
        () => GateStatus::Passed,
    })
}

/// The steps' copies of a milestone's gate.
pub fn copies(state: State, gate: &Gate) -> Result<Vec<Gate>> {
    let mut copies = Vec::new();
    for child in &state.node(&gate.node_id)?.children {
        let gates = state.timeline().gates_of(&state.node(child)?)?.into_iter();
        copies.extend(gates.filter(|copy| copy.inherited_from.as_ref() == Some(&gate.id)));
    }
    Ok(copies)
}

pub fn status_at(state: State, gate: &Gate, run: Option<RunId>) -> Result<GateStatus> {
    Ok(match state.review().decision(&gate.id, run)?.map(|entry| entry.event.decision) {
        None => GateStatus::Pending,
        Some(Decision::Approved) => GateStatus::Passed,
        Some(Decision::Waived) => GateStatus::Waived,
        Some(Decision::Rejected) => GateStatus::Failed,
    })
}

pub(crate) fn all_passed(state: State, step: &Linked, run: &Run) -> Result<bool> {
    for gate in state.timeline().gates_of(step)?.iter().filter(|gate| gate.blocking) {
        if !status_at(state, gate, Some(run.id()))?.is_satisfied() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The rejections that still stand against a run's blocking gates.
pub fn rejections(state: State, step: &Linked, run: &Run) -> Result<Vec<GateDecided>> {
    let mut rejections = Vec::new();
    for gate in state.timeline().gates_of(step)?.iter().filter(|gate| gate.blocking) {
        let decision = state.review().decision(&gate.id, Some(run.id()))?.map(|entry| entry.event);
        rejections.extend(decision.filter(|decided| decided.decision == Decision::Rejected));
    }
    Ok(rejections)
}

pub fn is_rejected(state: State, step: &Linked, run: &Run) -> Result<bool> {
    Ok(!rejections(state, step, run)?.is_empty())
}

/// The gates whose checks failed at a run's commit, with what Gate saw.
pub fn failed_checks(state: State, run: &Run) -> Result<Vec<(Gate, EvidenceSubmitted)>> {
    let mut failed = Vec::new();
    for gate in state.timeline().gates_of(&state.node(&run.started.node_id)?)? {
        let verified = state.review().standing(&gate.id, Some(run.id()))?.verified;
        let evidence = verified.map(|entry| entry.event).filter(EvidenceSubmitted::failed);
        failed.extend(evidence.map(|evidence| (gate, evidence)));
    }
    Ok(failed)
}

pub fn assess(
    state: State,
    policy: &Policy,
    gate: &Gate,
    run: Option<(&Run, &Observed)>,
) -> Result<Assessment> {
    let standing = state.review().standing(&gate.id, run.map(|(run, _)| run.id()))?;
    let checked = needs_check(policy, gate);
    let evidence =
        match if checked { standing.verified.or(standing.claimed) } else { standing.claimed } {
            None => state.review().last_evidence(&gate.id)?,
            found => found,
        };
    let stale = evidence.as_ref().and_then(|entry| {
        staleness(&entry.event, run).or_else(|| changed_check(policy, gate, &entry.event))
    });
    let evidence_state = match (&evidence, &stale) {
        (None, _) => EvidenceState::Missing,
        (Some(_), Some(_)) => EvidenceState::Stale,
        (Some(_), None) => EvidenceState::Fresh,
    };
    let (title, check) = (&gate.title, gate.check_name());
    let event = evidence.as_ref().map(|entry| &entry.event);
    let lacking = |message: String| {
        Error::new(ErrorCode::StaleEvidence, message).details(json!({
            "gateId": gate.id,
            "evidenceHead": event.map(|evidence| &evidence.head_sha),
            "currentHead": run.and_then(|(_, observed)| observed.branch_tip),
        }))
    };
    let shortfall = match (event, stale) {
        _ if !needs_evidence(policy, gate) => None,
        _ if checked && check_of(policy, gate).is_none() => Some(
            lacking(format!("Gate {title:?} needs the check {check}, which the policy lacks."))
                .hint(format!("Add it with `gate policy set checks.{check}.command LINE`, then recheck the step.")),
        ),
        (evidence, _) if checked && !evidence.is_some_and(EvidenceSubmitted::is_verified) => {
            Some(lacking(format!("Gate has not run the check {check} at this commit.")))
        }
        (None, _) => Some(lacking(format!("Gate {title:?} has no evidence.")).hint(format!(
            "Submit evidence, add a check named {check} and recheck the step, or waive the gate with a reason."
        ))),
        (Some(_), Some(why)) => Some(lacking(format!("The evidence for gate {title:?} is stale: {why}."))),
        (Some(evidence), None) => evidence.failed().then(|| failure(gate, evidence)),
    };
    Ok(Assessment { evidence, evidence_state, shortfall })
}

fn changed_check(policy: &Policy, gate: &Gate, evidence: &EvidenceSubmitted) -> Option<String> {
    let ran = evidence.check.as_ref()?;
    let command = check_of(policy, gate).map(|check| &*check.command);
    let same_setup = ran.setup.as_deref() == policy.settings.setup.as_deref();
    (ran.name != gate.check_name() || evidence.command.as_deref() != command || !same_setup)
        .then(|| "the check or the set-up was changed after it ran".to_owned())
}

fn failure(gate: &Gate, evidence: &EvidenceSubmitted) -> Error {
    let how = match (&evidence.check, evidence.exit_code) {
        (Some(check), _) if check.timed_out => "timed out".to_owned(),
        (_, Some(code)) => format!("failed with exit code {code}"),
        (_, None) => "was killed".to_owned(),
    };
    let what = evidence
        .check
        .as_ref()
        .map_or("The evidence".to_owned(), |check| format!("The check {}", check.name));
    Error::new(
        ErrorCode::CheckFailed,
        format!("{what} {how}, so gate {:?} cannot pass.", gate.title),
    )
    .details(
        json!({ "gateId": gate.id, "evidenceId": evidence.id, "exitCode": evidence.exit_code }),
    )
}
