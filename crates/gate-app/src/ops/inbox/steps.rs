//! Steps that wait for a person, and runs that went wrong.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use gate_domain::{
    State, gates, schedule,
    start::{self, ProviderChoice, Start},
};
use gate_git::Repository;
use gate_projection_runs::Run;
use gate_projection_timeline::Linked;
use gate_schema::{
    Actor, AgentEdits, ErrorCode, Hash, Node, NodeStatus, ObjectId, Policy, Proof, Result,
    RunStatus, Timestamp, events::IssueKind, some_of,
};

use super::{About, Conversion, Item, ItemKind, ItemSourceType};
use crate::{
    runs::start_commit,
    views::{Shown, View},
};

pub(super) fn items(view: View, repository: Option<&Repository>) -> Result<Vec<Item>> {
    let (state, project, mut items) = (view.state, view.state.project()?, failures(view)?);
    let proposes = project.policy.settings.agent_edits == AgentEdits::Propose;
    // Only work that the base lacks can conflict.
    let is_apart =
        project.policy.settings.run_ahead || !state.timeline().approved_work()?.is_empty();
    let repository = repository.filter(|_| is_apart);
    for step in schedule::steps(state)? {
        let (node, progress) = (&step.node, state.timeline().progress(&step.node.id)?);
        match progress.status {
            NodeStatus::Review => items.extend(review(view, &step)?),
            NodeStatus::Blocked => {
                let runs = state.runs().current(&node.id)?.into_iter();
                for run in runs.filter(|run| run.status == RunStatus::Interrupted) {
                    items.push(of_run(view, ItemKind::RunInterrupted, &run)?);
                }
            }
            _ => {}
        }
        let since = || latest_work(state, &step).map(|time| time.unwrap_or(project.updated_at));
        if let Some(edit) = node.agent_edit.filter(|_| proposes) {
            let detail =
                format!("An agent {edit} it, and it cannot start until a person accepts that.");
            items.push(of_step(ItemKind::EditsProposed, node, &detail, since()?));
        }
        let conflict =
            repository.and_then(|repository| conflict(state, repository, &project.policy, &step));
        match (conflict, progress.hold) {
            (Some(message), _) => {
                items.push(of_step(ItemKind::DependencyConflict, node, &message, since()?))
            }
            // The repository has the last word on a conflict: it may have been resolved.
            (None, Some(hold)) if hold.code == ErrorCode::DependencyConflict => {}
            (None, Some(hold)) => {
                items.push(of_step(ItemKind::StepHeld, node, &hold.message, since()?))
            }
            (None, None) => {}
        }
    }
    Ok(items)
}

/// A failure counts until an issue names its branch, or its step has got further.
fn failures(view: View) -> Result<Vec<Item>> {
    let (state, mut items) = (view.state, Vec::new());
    for id in state.inbox().failed_runs()? {
        let run = state.run(id)?;
        let status = state.step_status(&run.started.node_id)?;
        let is_overcome = status == NodeStatus::Review || status.is_done();
        if !is_overcome && state.issues().about_branch(&run.started.branch)?.is_none() {
            let mut item = of_run(view, ItemKind::RunFailed, &run)?;
            item.about.convert =
                Conversion::new(&item.title, Some(run.started.branch), IssueKind::Bug);
            items.push(item);
        }
    }
    Ok(items)
}

fn review(view: View, step: &Linked) -> Result<Option<Item>> {
    let Some(run) = gates::shown_run(view.state, step)? else { return Ok(None) };
    let mut item = of_run(view, ItemKind::StepReview, &run)?;
    let failed = gates::failed_checks(view.state, &run)?;
    if !failed.is_empty() {
        let names: Vec<_> = failed.iter().map(|(gate, _)| gate.check_name()).collect();
        item.detail = super::clip(
            &format!("{} Failed: {}.", item.detail, some_of(&names)),
            super::DETAIL_CHARACTERS,
        );
    }
    Ok(Some(item))
}

fn of_run(view: View, kind: ItemKind, run: &Run) -> Result<Item> {
    let run = view.run(run.clone(), Shown::Nothing)?;
    let since = run.finished_at.unwrap_or(run.started_at);
    let item =
        kind.item(run.id, &run.node_title, &run.summary, since, ItemSourceType::Run.named(run.id));
    let about = About {
        run_id: Some(run.id),
        node_id: Some(run.node_id),
        node_key: Some(run.node_key),
        ..About::default()
    };
    Ok(Item { about, ..item })
}

/// A node's id may hold any character, so the key has a hash of it, and of what is wrong.
fn of_step(kind: ItemKind, node: &Node, detail: &str, since: Timestamp) -> Item {
    let id =
        Hash::of(format!("{}\n{}\n{}\n{detail}", node.id, node.title, node.description).as_bytes());
    let item = kind.item(
        format!("{:.16}", id.to_string()),
        &node.title,
        detail,
        since,
        ItemSourceType::Step.named(&node.id),
    );
    let about = About {
        node_id: Some(node.id.clone()),
        node_key: Some(node.key.clone()),
        ..About::default()
    };
    Item { about, ..item }
}

/// When the last run of one of its prerequisites ended.
fn latest_work(state: State, step: &Linked) -> Result<Option<Timestamp>> {
    let mut latest = None;
    for prerequisite in state.prerequisites(step)? {
        latest =
            latest.max(gates::shown_run(state, &prerequisite)?.and_then(|run| run.finished_at));
    }
    Ok(latest)
}

/// A refused start records nothing, so git is asked. Its answers hold for as long as the commits do.
fn conflict(
    state: State,
    repository: &Repository,
    policy: &Policy,
    step: &Linked,
) -> Option<String> {
    const REMEMBERED: usize = 1000;
    type Question = (String, Vec<ObjectId>);
    static ANSWERS: Mutex<BTreeMap<Question, Option<String>>> = Mutex::new(BTreeMap::new());
    let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);

    // Most steps of a long plan are ruled out by the first edge that they have.
    let is_unstarted =
        |id| state.step(id).is_ok() && state.runs().has_run(id).is_ok_and(|has| !has);
    if step.prerequisites.iter().any(is_unstarted)
        && state.step_status(&step.node.id).ok()? != NodeStatus::Ready
    {
        return None;
    }
    let start = Start {
        step: step.node.id.clone(),
        attempts: vec![ProviderChoice::default()],
        again: false,
    };
    let person = Actor::Reviewer { name: String::new(), proof: Proof::Local };
    let startable =
        start::check(state, &person, &start).ok().filter(|it| !it.unmerged.is_empty())?;
    let base = repository.require_branch(&policy.base_branch).ok()?;
    let commits = startable.unmerged.iter().map(|work| work.commit).chain([base]);
    let question =
        (format!("{}\n{}", step.node.key, policy.settings.start_from), commits.collect());
    if let Some(known) = answers().get(&question) {
        return known.clone();
    }
    let answer = match start_commit(repository, policy, base, &startable) {
        Ok(_) => None,
        Err(refusal) if refusal.code == ErrorCode::DependencyConflict => {
            Some(refusal.into_problem().message)
        }
        Err(_) => return None,
    };
    let mut answers = answers();
    if answers.len() >= REMEMBERED {
        answers.clear();
    }
    answers.insert(question, answer.clone());
    answer
}
