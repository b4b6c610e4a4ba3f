//! When a step may start, in a new worktree or in that of an earlier run.

use gate_projection_runs::Run;
use gate_projection_timeline::Linked;
use gate_schema::{
    Actor, AgentEdits, BytePath, Component, Error, ErrorCode, Event, GateType, Limits, NodeId,
    NodeStatus, ObjectId, Policy, Result, RunId, RunReason, RunStatus, Switches, Usage, Usd, Work,
    events::RunStarted, some_of,
};
use serde_json::json;

use crate::{State, consequences::status_from_runs, evidence::Observed, gates, lineage};

/// A request for runs in new worktrees.
#[derive(Clone, Debug)]
pub struct Start {
    pub step: NodeId,
    /// One for each competing attempt. An empty choice takes the step's, else the project's.
    pub attempts: Vec<ProviderChoice>,
    /// Whether a step that has already run may start over.
    pub again: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ProviderChoice {
    pub kind: Option<String>,
    pub model: Option<String>,
}

/// A step that may start, and what it must start from.
pub struct Startable {
    pub step: Linked,
    /// Each attempt's provider and model.
    pub providers: Vec<(String, Option<String>)>,
    pub builds_on: Vec<Work>,
    /// The prerequisites' work that the base is not known to hold.
    pub unmerged: Vec<Work>,
}

/// What the caller found and chose for a [`Start`].
pub struct Prepared {
    pub start_commit: ObjectId,
    pub builds_on: Vec<Work>,
    /// Each attempt's id and worktree.
    pub runs: Vec<(RunId, BytePath)>,
}

pub fn check(state: State, actor: &Actor, start: &Start) -> Result<Startable> {
    let step = state.step(&start.step)?;
    let project = state.project()?;
    let status = state.step_status(&start.step)?;
    refuse_active_run(state, &step)?;
    match status {
        NodeStatus::Planned | NodeStatus::Ready | NodeStatus::Blocked => {}
        NodeStatus::Running if !start.again => {
            let message = format!("{} is marked running, and has no run.", step.node.key);
            return Err(
                Error::new(ErrorCode::StepNotReady, message).hint("Move it to blocked first.")
            );
        }
        _ if start.again => refuse_going_back(state, actor, &step, status)?,
        _ => return Err(past_starting(&step, status)),
    }
    let (mut builds_on, mut unmerged, mut awaited) = (Vec::new(), Vec::new(), Vec::new());
    for prerequisite in state.prerequisites(&step)? {
        let progress = state.timeline().progress(&prerequisite.node.id)?;
        let work = match progress.status {
            NodeStatus::Approved | NodeStatus::Complete => progress.work,
            NodeStatus::Review => checked_work(state, &project.policy, &prerequisite)?,
            _ => None,
        };
        if work.is_none() && !progress.status.is_done() {
            awaited.push((prerequisite.node, progress.status));
        }
        unmerged.extend(work.clone().filter(|_| progress.status != NodeStatus::Complete));
        builds_on.extend(work);
    }
    // A person who moved the step to `ready` has chosen not to wait.
    if status != NodeStatus::Ready {
        refuse_waiting(&step, &awaited)?;
        let mut withdrawn = lineage::unapproved(state, &step, &builds_on)?;
        withdrawn.retain(|(_, status)| {
            *status != NodeStatus::Review || !project.policy.settings.run_ahead
        });
        refuse_waiting(&step, &withdrawn)?;
    }
    // Or an agent could drop work that is in review, by rechecking it and cancelling that.
    let rechecked =
        |run: &Run| run.started.reason == RunReason::Recheck && run.status != RunStatus::Review;
    if status != NodeStatus::Ready && state.runs().current(&start.step)?.iter().any(rechecked) {
        crate::require_reviewer(actor, &format!("set aside the work of {}", step.node.key))?;
    }
    permit(state, actor, &project.policy, &step, start.attempts.len())?;
    let own_kind = step.node.provider_kind.as_ref().unwrap_or(&project.provider_kind);
    let configured = project.provider_config.get("model").and_then(|model| model.as_str());
    let providers = start.attempts.iter().map(|choice| {
        let kind = choice.kind.as_ref().unwrap_or(own_kind);
        // A model is inherited only together with the provider that it was chosen for.
        let model = (choice.model.as_deref())
            .or(step.node.model.as_deref().filter(|_| kind == own_kind))
            .or(configured.filter(|model| *kind == project.provider_kind && !model.is_empty()));
        (kind.clone(), model.map(str::to_owned))
    });
    Ok(Startable { providers: providers.collect(), step, builds_on, unmerged })
}

pub fn start(state: State, actor: &Actor, start: &Start, prepared: Prepared) -> Result<Vec<Event>> {
    let startable = check(state, actor, start)?;
    if startable.builds_on != prepared.builds_on {
        let message = format!("A prerequisite of {} has just changed.", startable.step.node.key);
        return Err(Error::new(ErrorCode::StepBlocked, message).hint("Start it again."));
    }
    let prefix = state.policy()?.branch_prefix;
    let attempts = (0..).zip(prepared.runs.into_iter().zip(startable.providers));
    let started = attempts.map(|(attempt, ((run_id, worktree_path), (provider_kind, model)))| {
        Event::from(RunStarted {
            run_id,
            node_id: start.step.clone(),
            branch: format!("{prefix}{run_id}"),
            base_sha: prepared.start_commit,
            worktree_path,
            provider_kind,
            model,
            reason: RunReason::Start,
            follows: None,
            attempt,
            builds_on: prepared.builds_on.clone(),
        })
    });
    Ok(started.collect())
}

/// Why a run that goes on from `previous` would be started, unless it is a recheck or a repair.
pub fn reason_to_resume(state: State, previous: &Run) -> Result<RunReason> {
    let step = state.step(&previous.started.node_id)?;
    match previous.status {
        RunStatus::Review if gates::is_rejected(state, &step, previous)? => Ok(RunReason::FollowUp),
        RunStatus::Review => Err(past_starting(&step, state.status(&step)?)),
        _ => Ok(RunReason::Retry),
    }
}

/// Starts a run in the worktree and conversation of `previous`.
pub fn resume(
    state: State,
    actor: &Actor,
    previous: RunId,
    reason: RunReason,
    run_id: RunId,
) -> Result<Vec<Event>> {
    let previous = state.run(previous)?;
    let step = state.step(&previous.started.node_id)?;
    let current = state.runs().current(&step.node.id)?;
    if previous.status.is_active() || !current.iter().any(|run| run.id() == previous.id()) {
        refuse_active_run(state, &step)?;
        let message =
            format!("Run {} is no longer the latest of {}.", previous.id(), step.node.key);
        return Err(Error::new(ErrorCode::StepNotReady, message));
    }
    let status = state.step_status(&step.node.id)?;
    match (reason, status) {
        (RunReason::Recheck | RunReason::Repair, NodeStatus::Review) | (_, NodeStatus::Running) => {
        }
        (RunReason::FollowUp | RunReason::Retry, NodeStatus::Review) if current.len() > 1 => {}
        _ => refuse_going_back(state, actor, &step, status)?,
    }
    if reason != RunReason::Recheck {
        // No agent is paid for work that could never be approved.
        lineage::unapproved(state, &step, &previous.started.builds_on)?;
    } else if gates::is_rejected(state, &step, &previous)? {
        crate::require_reviewer(actor, "put rejected work back in review")?;
    }
    // A recheck calls no model, and may be a person's only way to a decision.
    if reason != RunReason::Recheck || !actor.is_reviewer() {
        permit(state, actor, &state.policy()?, &step, 1)?;
    }
    Ok(vec![RunStarted { run_id, reason, follows: Some(previous.id()), ..previous.started }.into()])
}

pub(crate) fn refuse_active_run(state: State, step: &Linked) -> Result<()> {
    match state.runs().current(&step.node.id)?.iter().find(|run| run.status.is_active()) {
        Some(run) => {
            let message = format!("{} already has an active run.", step.node.key);
            Err(Error::new(ErrorCode::RunAlreadyActive, message)
                .details(json!({ "runId": run.id() })))
        }
        None => Ok(()),
    }
}

pub(crate) fn refuse_waiting(
    step: &Linked,
    awaited: &[(gate_schema::Node, NodeStatus)],
) -> Result<()> {
    if awaited.is_empty() {
        return Ok(());
    }
    let named: Vec<_> =
        awaited.iter().map(|(node, status)| format!("{} ({status})", node.key)).collect();
    let dependencies: Vec<_> = awaited
        .iter()
        .map(|(node, status)| json!({ "id": node.id, "key": node.key, "status": status }))
        .collect();
    let message = format!("{} waits for {}.", step.node.key, some_of(&named));
    Err(Error::new(ErrorCode::StepBlocked, message)
        .hint("Its prerequisites must be approved first.")
        .details(json!({ "dependencies": dependencies, "gates": [] })))
}

/// Anyone may take up a step that its runs left unfinished. Only a person may set aside work that
/// is in review or approved, or a status that a person gave.
fn refuse_going_back(state: State, actor: &Actor, step: &Linked, status: NodeStatus) -> Result<()> {
    let unfinished = !matches!(status, NodeStatus::Review | NodeStatus::Approved)
        && (status == NodeStatus::Ready || status_from_runs(state, step)?.0 == status);
    match status {
        NodeStatus::Complete => Err(past_starting(step, status)),
        _ if unfinished => Ok(()),
        _ => crate::require_reviewer(
            actor,
            &format!("start {} again while it is {status}", step.node.key),
        ),
    }
}

fn past_starting(step: &Linked, status: NodeStatus) -> Error {
    let key = &step.node.key;
    let hint = match status {
        NodeStatus::Review => format!(
            "Review it with `gate review {key}`, or start over with `gate run {key} --fresh`."
        ),
        NodeStatus::Approved | NodeStatus::Complete => "Add a step for further work.".to_owned(),
        _ => format!("Retry it with `gate run {key}` or the tool `step_retry`."),
    };
    Error::new(
        ErrorCode::StepBlocked,
        format!("{key} cannot start, because its status is {status}."),
    )
    .hint(hint)
    .details(json!({ "dependencies": [], "gates": [] }))
}

/// Under `runAhead`, the work of a step in review that only its checks were meant to judge.
fn checked_work(state: State, policy: &Policy, step: &Linked) -> Result<Option<Work>> {
    if !policy.settings.run_ahead {
        return Ok(None);
    }
    let gates = state.timeline().gates_of(step)?;
    let [run] = &state.runs().current(&step.node.id)?[..] else { return Ok(None) };
    if run.status != RunStatus::Review
        || gates.iter().any(|gate| gate.r#type == GateType::Approval && !gate.implicit)
    {
        return Ok(None);
    }
    let mut passed = 0;
    for gate in gates.iter().filter(|gate| gate.blocking && gates::needs_check(policy, gate)) {
        match gates::assess(state, policy, gate, Some((run, &Observed::as_recorded(run))))?
            .shortfall
        {
            None => passed += 1,
            Some(_) => return Ok(None),
        }
    }
    let work = Work { node_id: step.node.id.clone(), run_id: run.id(), commit: run.head_sha };
    Ok((passed > 0).then_some(work))
}

/// What the policy says to `count` more runs of a step.
fn permit(state: State, actor: &Actor, policy: &Policy, step: &Linked, count: usize) -> Result<()> {
    let (switches, settings) = (policy.switches(), &policy.settings);
    let by_gate = matches!(actor, Actor::System(Component::Scheduler | Component::Supervisor));
    // Which switch covers what Gate starts is for the scheduler to say.
    if !(switches.start_on_request || by_gate && switches != Switches::default()) {
        let message = format!(
            "At interaction level {}, nothing starts on request.",
            policy.interaction_level
        );
        return Err(Error::new(ErrorCode::StartsDisabled, message));
    }
    if settings.agent_edits == AgentEdits::Propose && !actor.is_reviewer() {
        let parent = step.node.parent_id.as_ref().map(|id| state.node(id)).transpose()?;
        if [Some(step), parent.as_ref()].iter().flatten().any(|each| each.node.agent_edit.is_some())
        {
            let message = format!(
                "{} was added or changed by an agent, and waits for a person.",
                step.node.key
            );
            return Err(Error::new(ErrorCode::StepBlocked, message)
                .hint("A reviewer accepts agents' edits with `gate accept --edits`.")
                .details(json!({ "dependencies": [], "gates": [], "agentEdit": true })));
        }
    }
    let (active, most) = (state.runs().active_ids()?.len(), settings.max_parallel_runs.as_usize());
    if active + count > most {
        let message = format!("{active} runs are active, and policy maxParallelRuns is {most}.");
        return Err(Error::new(ErrorCode::LimitReached, message)
            .hint("Wait for a run to end, or raise it with `gate policy set maxParallelRuns N`.")
            .details(json!({ "limit": "maxParallelRuns" })));
    }
    let spent = state.runs().spent()?;
    refuse_past_limits("projectLimits", &settings.project_limits, spent.usage, spent.millis)
}

/// `name` is the setting that holds the limits.
pub fn refuse_past_limits(name: &str, limits: &Limits, usage: Usage, millis: u64) -> Result<()> {
    let cost = Usd { micros: usage.cost_micros.unwrap_or(0) };
    let (field, used, limit) = match *limits {
        Limits { seconds: Some(limit), .. } if millis / 1000 >= limit.get() => {
            ("seconds", format!("{} s", millis / 1000), limit.get().to_string())
        }
        Limits { tokens: Some(limit), .. } if usage.tokens() >= limit.get() => {
            ("tokens", format!("{} tokens", usage.tokens()), limit.get().to_string())
        }
        Limits { cost_usd: Some(limit), .. } if cost >= limit => {
            ("costUsd", cost.to_string(), limit.to_string())
        }
        _ => return Ok(()),
    };
    Err(Error::new(
        ErrorCode::LimitReached,
        format!("Used {used}, and policy {name}.{field} is {limit}."),
    )
    .hint(format!("A reviewer can raise it with `gate policy set {name}.{field} VALUE`."))
    .details(json!({ "limit": format!("{name}.{field}") })))
}
