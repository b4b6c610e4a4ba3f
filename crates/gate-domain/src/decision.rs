//! A person's decisions: the only way for a step to be approved.

use gate_projection_runs::Run;
use gate_projection_timeline::Linked;
use gate_schema::{
    Actor, ApprovalId, Decision, Error, ErrorCode, Event, EvidenceId, Gate, GateId, GateStatus,
    Int, LineComment, List, NodeId, NodeKind, NodeStatus, Result, RunId, RunStatus, Text,
    events::GateDecided, some_of,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    State, consequences::is_open_to_decisions, evidence::Observed, gates, graph::NewId, lineage,
    require_reviewer, start,
};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub decision: Decision,
    /// For a waiver, the reason, which is required.
    #[serde(default)]
    pub note: Text<0, 10_000>,
    /// The commit that the person saw. The decision is refused if the step is at another.
    pub head_sha: Option<Text<1, 256>>,
    /// Picks one of several competing attempts.
    pub run_id: Option<RunId>,
    #[serde(default)]
    pub comments: List<CommentInput, 200>,
    /// Whether a rejection goes back to the agent. By default it does if it has line comments, or
    /// if it has a note and the interaction level follows rejections up.
    pub follow_up: Option<bool>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct CommentInput {
    pub path: Text<1, 4096>,
    pub line: Int<1, 100_000_000>,
    /// The run's commit, if not given.
    pub commit: Option<gate_schema::ObjectId>,
    pub body: Text<1, 10_000>,
}

#[derive(Clone, Debug)]
pub enum Target {
    Gate(GateId),
    /// All of a step's gates at once. A waiver then covers only those that cannot pass.
    Step(NodeId),
}

/// What a verdict is about.
pub struct Subject {
    pub step: Linked,
    pub gates: Vec<Gate>,
    pub run: Option<Run>,
}

pub fn subject(state: State, target: &Target, verdict: &Verdict) -> Result<Subject> {
    let seen = verdict.head_sha.as_deref();
    let (step, gates) = match target {
        Target::Gate(id) => {
            let gate = step_gate(state, state.gate(id)?, seen)?;
            (state.node(&gate.node_id)?, vec![gate])
        }
        Target::Step(id) => {
            let step = state.step(id)?;
            let gates = state.timeline().gates_of(&step)?;
            (step, gates)
        }
    };
    let mut current = state.runs().current(&step.node.id)?;
    if let Some(id) = verdict.run_id {
        let run = current.into_iter().find(|run| run.id() == id).ok_or_else(|| {
            let message = format!("Run {id} is not a latest run of {}.", step.node.key);
            Error::new(ErrorCode::StaleEvidence, message).hint("Review the step again.")
        })?;
        return Ok(Subject { step, gates, run: Some(run) });
    }
    current.retain(|run| {
        run.status == RunStatus::Review && seen.is_none_or(|sha| run.head_sha.is_named_by(sha))
    });
    let run = match current.len() {
        1 => current.pop(),
        2.. if !state.step_status(&step.node.id)?.is_done() => {
            let ids: Vec<_> = current.iter().map(Run::id).collect();
            return Err(Error::invalid(
                "runId",
                format!("several attempts compete: {}", some_of(&ids)),
            )
            .hint("Pick one with `runId`, or with `--run` on the command line."));
        }
        _ => gates::shown_run(state, &step)?,
    };
    Ok(Subject { step, gates, run })
}

/// `observed` is what git showed of the subject's run, just before.
pub fn decide(
    state: State,
    actor: &Actor,
    target: &Target,
    verdict: &Verdict,
    observed: Option<(RunId, &Observed)>,
    new_id: NewId,
) -> Result<Vec<Event>> {
    require_reviewer(actor, "decide a gate")?;
    let Subject { step, gates, run } = subject(state, target, verdict)?;
    let status = state.step_status(&step.node.id)?;
    if status == NodeStatus::Complete {
        let message = format!("{} is complete: the base branch holds its work.", step.node.key);
        return Err(
            Error::new(ErrorCode::InvalidTransition, message).hint("Add a step for further work.")
        );
    }
    if verdict.decision == Decision::Waived && verdict.note.is_empty() {
        return Err(Error::invalid("note", "a waiver needs a reason"));
    }
    if let (Some(seen), Some(run)) = (&verdict.head_sha, &run)
        && !run.head_sha.is_named_by(seen)
    {
        let message = format!(
            "You saw {}, and {} is now at {}.",
            &**seen,
            step.node.key,
            run.head_sha.short()
        );
        return Err(stale(message, json!(seen), json!(run.head_sha)).hint("Review the step again."));
    }
    let outcomes = match (verdict.decision, &run, observed) {
        (Decision::Rejected, Some(run), _) if run.status.is_active() => {
            let message = format!("The run of {} has no commit to reject yet.", step.node.key);
            return Err(Error::new(ErrorCode::RunAlreadyActive, message)
                .details(json!({ "runId": run.id() })));
        }
        (Decision::Rejected, run, _) => {
            vec![(gate_to_reject(state, gates, run.as_ref())?, Decision::Rejected, None)]
        }
        (_, Some(run), Some((id, observed))) if id == run.id() => {
            refuse_unapprovable(state, &step, run, observed)?;
            let passes = passes(state, gates, target, verdict.decision, (run, observed))?;
            if let (Target::Gate(_), [(last, ..)], false) = (target, &passes[..], status.is_done())
            {
                refuse_lapsed_passes(state, &step, last, (run, observed))?;
            }
            passes
        }
        _ => {
            let message = format!("{} has no run to approve.", step.node.key);
            return Err(
                stale(message, json!(null), json!(null)).hint(ErrorCode::StepNotReady.hint())
            );
        }
    };
    let comments = comments(verdict, run.as_ref())?;
    let follow_up = verdict.decision == Decision::Rejected
        && run.as_ref().is_some_and(|run| run.status == RunStatus::Review)
        && wants_follow_up(state, verdict)?;
    let mut comments = Some(comments);
    let decided = outcomes.into_iter().map(|(gate, decision, evidence_id)| {
        Event::from(GateDecided {
            id: ApprovalId(new_id()),
            follow_up: follow_up && gate.blocking,
            gate_id: gate.id,
            node_id: gate.node_id,
            run_id: run.as_ref().map(Run::id),
            decision,
            actor_id: actor.id(),
            note: verdict.note.to_string(),
            head_sha: run.as_ref().map(|run| run.head_sha),
            tree: run.as_ref().and_then(|run| run.tree),
            evidence_id,
            comments: comments.take().unwrap_or_default(),
            signature: None,
        })
    });
    Ok(decided.collect())
}

/// What keeps every gate of a run from passing, and no waiver can pass over.
pub fn refuse_unapprovable(
    state: State,
    step: &Linked,
    run: &Run,
    observed: &Observed,
) -> Result<()> {
    let key = &step.node.key;
    let stale = |message: String| stale(message, json!(run.head_sha), json!(observed.branch_tip));
    if run.status != RunStatus::Review {
        let hint = match run.status.is_active() {
            true => format!("Wait for it: `gate logs {key} --follow`."),
            false => format!(
                "Retry it with `gate run {key}`, or check what it left with `gate recheck {key}`."
            ),
        };
        return Err(stale(format!("The run of {key} is {}, not in review.", run.status)).hint(hint));
    }
    let progress = state.timeline().progress(&step.node.id)?;
    if !is_open_to_decisions(progress.status)
        || progress.work.is_some_and(|work| work.run_id != run.id())
    {
        let message = format!("{key} is {}, and not with this run's work.", progress.status);
        return Err(Error::new(ErrorCode::InvalidTransition, message));
    }
    let branch = &run.started.branch;
    match observed.branch_tip {
        Some(tip) if tip == run.head_sha => {}
        Some(tip) => {
            let (checked, tip) = (run.head_sha.short(), tip.short());
            return Err(stale(format!("Branch {branch} has moved from {checked} to {tip}.")).hint(
                format!("Run `gate recheck {key}` to check the new commit, and review it again."),
            ));
        }
        None => {
            return Err(stale(format!("Branch {branch} was deleted.")).hint(format!(
                "Make it again at {}, or start over with `gate run {key} --fresh`.",
                run.head_sha
            )));
        }
    }
    start::refuse_waiting(step, &lineage::unapproved(state, step, &run.started.builds_on)?)
}

/// If `last` is the only gate still open, the evidence behind the earlier passes must still hold.
fn refuse_lapsed_passes(
    state: State,
    step: &Linked,
    last: &Gate,
    run: (&Run, &Observed),
) -> Result<()> {
    let (policy, mut lapsed) = (state.policy()?, None);
    for gate in
        state.timeline().gates_of(step)?.iter().filter(|gate| gate.blocking && gate.id != last.id)
    {
        match gates::status_at(state, gate, Some(run.0.id()))? {
            GateStatus::Pending | GateStatus::Failed => return Ok(()),
            GateStatus::Waived => {}
            _ => lapsed = lapsed.or(gates::assess(state, &policy, gate, Some(run))?.shortfall),
        }
    }
    lapsed.map_or(Ok(()), Err)
}

/// A milestone's gate stands for its copy on the one step that it can mean.
pub(crate) fn step_gate(state: State, gate: Gate, commit: Option<&str>) -> Result<Gate> {
    if state.node(&gate.node_id)?.node.kind == NodeKind::Step {
        return Ok(gate);
    }
    let copies = gates::copies(state, &gate)?;
    let mut meant = Vec::new();
    for copy in &copies {
        let at_commit = |run: &Run| commit.is_none_or(|sha| run.head_sha.is_named_by(sha));
        let in_review = state.step_status(&copy.node_id)? == NodeStatus::Review;
        if copies.len() == 1
            || in_review && state.runs().current(&copy.node_id)?.iter().any(at_commit)
        {
            meant.push(copy);
        }
    }
    if let [only] = meant[..] {
        return Ok(only.clone());
    }
    let ids: Vec<_> = copies.iter().map(|copy| &copy.id).collect();
    let message = format!("Gate {} is a milestone's, and binds each of its steps apart.", gate.id);
    Err(Error::new(ErrorCode::StepRequired, message)
        .hint(format!("Name one step's copy: {}.", some_of(&ids))))
}

fn passes(
    state: State,
    gates: Vec<Gate>,
    target: &Target,
    asked: Decision,
    run: (&Run, &Observed),
) -> Result<Vec<(Gate, Decision, Option<EvidenceId>)>> {
    let (policy, whole_step) = (state.policy()?, matches!(target, Target::Step(_)));
    let (mut passes, mut waived) = (Vec::new(), None);
    for gate in gates {
        let assessed = gates::assess(state, &policy, &gate, Some(run))?;
        let already_waived =
            gates::status_at(state, &gate, Some(run.0.id()))? == GateStatus::Waived;
        let decision = match assessed.shortfall {
            None if whole_step => Decision::Approved,
            None => asked,
            Some(_) if whole_step && !gate.blocking => continue,
            Some(_) if whole_step && already_waived => {
                waived = Some((gate, Decision::Waived, None));
                continue;
            }
            Some(_) if asked == Decision::Waived => Decision::Waived,
            Some(shortfall) => return Err(shortfall),
        };
        let fresh = assessed.evidence_state == gate_schema::EvidenceState::Fresh;
        passes.push((
            gate,
            decision,
            assessed.evidence.filter(|_| fresh).map(|entry| entry.event.id),
        ));
    }
    // Only a decision moves the step, so with nothing else to decide, a waiver is confirmed.
    Ok(if passes.is_empty() { Vec::from_iter(waived) } else { passes })
}

/// One rejection is enough for a step. It goes on a blocking gate whose check failed, if any.
fn gate_to_reject(state: State, gates: Vec<Gate>, run: Option<&Run>) -> Result<Gate> {
    let failed = run.map(|run| gates::failed_checks(state, run)).transpose()?.unwrap_or_default();
    let has_failed = |gate: &Gate| failed.iter().any(|(each, _)| each.id == gate.id);
    let first = gates.into_iter().min_by_key(|gate| (!gate.blocking, !has_failed(gate)));
    first.ok_or_else(|| Error::internal("A step has no gate."))
}

fn comments(verdict: &Verdict, run: Option<&Run>) -> Result<Vec<LineComment>> {
    let comments = verdict.comments.iter().map(|comment| {
        let commit = comment.commit.or(run.map(|run| run.head_sha));
        Ok(LineComment {
            path: (&*comment.path).into(),
            line: comment.line.get() as u32,
            commit: commit.ok_or_else(|| {
                Error::invalid("comments", "the step has no commit to comment on")
            })?,
            body: comment.body.to_string(),
        })
    });
    comments.collect()
}

fn wants_follow_up(state: State, verdict: &Verdict) -> Result<bool> {
    let switches = state.policy()?.switches();
    let by_default =
        !verdict.comments.is_empty() || switches.follow_up_rejections && !verdict.note.is_empty();
    Ok(verdict.follow_up.unwrap_or(by_default)
        && (switches.start_on_request
            || switches.start_when_ready
            || switches.follow_up_rejections))
}

fn stale(
    message: String,
    evidence_head: serde_json::Value,
    current_head: serde_json::Value,
) -> Error {
    Error::new(ErrorCode::StaleEvidence, message)
        .details(json!({ "evidenceHead": evidence_head, "currentHead": current_head }))
}
