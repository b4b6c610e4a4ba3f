//! What the log holds of one run's checks and decisions.

use gate_attest::{Assurance, AttestedCheck, AttestedReview};
use gate_domain::State;
use gate_projection_review::Entry;
use gate_projection_runs::Run;
use gate_projection_timeline::Linked;
use gate_schema::{
    Actor, Gate, NodeStatus, Result,
    events::{EvidenceSubmitted, GateDecided},
};

pub(super) struct Standing {
    pub step: Linked,
    pub status: NodeStatus,
    /// Whether the step is approved with this run's work.
    pub approved: bool,
    pub checks: Vec<AttestedCheck>,
    pub reviews: Vec<AttestedReview>,
}

impl Standing {
    pub fn of(state: State, run: &Run) -> Result<Self> {
        let step = state.node(&run.started.node_id)?;
        let progress = state.timeline().progress(&step.node.id)?;
        let (mut checks, mut reviews) = (Vec::new(), Vec::new());
        for gate in state.timeline().gates_of(&step)? {
            let evidence = state.review().standing(&gate.id, Some(run.id()))?;
            checks.extend(evidence.verified.or(evidence.claimed).map(check));
            let decision = state.review().decision(&gate.id, Some(run.id()))?;
            reviews.extend(decision.map(|decision| review(gate, decision)));
        }
        let is_its_work = progress.work.is_some_and(|work| work.run_id == run.id());
        let approved = is_its_work && progress.status.is_done();
        Ok(Self { step, status: progress.status, approved, checks, reviews })
    }
}

fn check(Entry { event, time, .. }: Entry<EvidenceSubmitted>) -> AttestedCheck {
    let ran = event.check.as_ref();
    AttestedCheck {
        assurance: if ran.is_some() { Assurance::Verified } else { Assurance::SelfReported },
        passed: !event.failed(),
        setup: ran.and_then(|ran| ran.setup.clone()),
        timeout_seconds: ran.map(|ran| ran.timeout_seconds),
        timed_out: ran.is_some_and(|ran| ran.timed_out),
        confined: ran.is_some_and(|ran| ran.confinement.files),
        gate: event.gate_id,
        name: event.kind,
        command: event.command,
        exit_code: event.exit_code,
        output_blake3: event.output,
        time,
    }
}

fn review(gate: Gate, entry: Entry<GateDecided>) -> AttestedReview {
    let reviewer = Actor::name_in(&entry.actor_id);
    AttestedReview {
        gate: gate.id,
        title: gate.title,
        blocking: gate.blocking,
        assurance: Assurance::Verified,
        decision: entry.event.decision,
        reviewer: reviewer.to_owned(),
        proof: entry.proof,
        note: entry.event.note,
        time: entry.time,
        sequence: entry.sequence,
        signature: entry.event.signature,
    }
}

/// The model that the provider said it used, else the one that it was asked for.
pub(super) fn model(run: &Run) -> Option<String> {
    run.reported_model.clone().or_else(|| run.started.model.clone())
}
