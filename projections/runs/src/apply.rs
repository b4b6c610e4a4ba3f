//! How events change runs.

use gate_log_core::{Projection, Recorded, RowError, RowsMut};
use gate_schema::{Event, NodeId, Problem, RunId, RunStatus, Timestamp, Usage, events::RunStarted};

use crate::{
    ACTIVE, ACTIVITY, BY_SEQUENCE, CURRENT, NAME, OUTPUT, Output, RUNS, Run, SPENT, SPENT_BY,
    Spent, StepSpent,
};

pub struct RunsProjection;

impl Projection<Event> for RunsProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        let time = at.stamp.time;
        match at.event {
            Event::RunStarted(started) => start(rows, started, at.sequence, time),
            Event::RunLaunched(launched) => touch(rows, launched.run_id, time, |run| {
                run.status = RunStatus::Running;
                run.prompt = Some(launched.prompt);
                run.confinement = Some(launched.confinement);
                run.private_files.clone_from(&launched.private_files);
            }),
            Event::RunOutput(output) => {
                let run = touch(rows, output.run_id, time, |run| run.sequence)?;
                let (sequence, run_id, entries) = (at.sequence, output.run_id, output.entries);
                ACTIVITY.put(rows, &sequence, &Output { sequence, run_id, entries, time })?;
                OUTPUT.put(rows, &(run, sequence), &sequence)
            }
            Event::RunProgressed(progress) => {
                let (account, before) = touch(rows, progress.run_id, time, |run| {
                    if progress.session_id.is_some() && progress.session_id != run.session_id {
                        run.session_id.clone_from(&progress.session_id);
                        run.earlier_usage = Usage::default();
                    }
                    run.reported_model.clone_from(&progress.model);
                    (account(run), std::mem::replace(&mut run.usage, progress.usage))
                })?;
                spend(rows, account, |spent| {
                    spent.usage = spent.usage.minus(before).plus(progress.usage);
                })
            }
            Event::DraftProposed(draft) => spend_on_draft(rows, draft.usage, draft.millis),
            Event::DraftFailed(draft) => spend_on_draft(rows, draft.usage, draft.millis),
            Event::RunWarned(warned) => {
                touch(rows, warned.run_id, time, |run| run.warnings.push(warned.warning.clone()))
            }
            Event::RunCommitted(committed) => touch(rows, committed.run_id, time, |run| {
                run.status = RunStatus::Running;
                run.head_sha = committed.head_sha;
                run.tree = Some(committed.tree);
                run.change = Some(committed.change);
            }),
            Event::RunCancelRequested(request) => {
                RUNS.update(rows, &request.run_id, |run| run.cancel_requested = true)
            }
            Event::RunReachedReview(ended) => end(rows, ended.run_id, ended.status, None, time),
            Event::RunCancelled(ended) => end(rows, ended.run_id, ended.status, None, time),
            Event::RunFailed(ended) => {
                end(rows, ended.run_id, ended.status, Some(ended.problem.clone()), time)
            }
            Event::RunInterrupted(ended) => {
                end(rows, ended.run_id, RunStatus::Interrupted, None, time)
            }
            Event::WorktreeRemoved(removed) => {
                RUNS.update(rows, &removed.run_id, |run| run.worktree_removed = true)
            }
            _ => Ok(()),
        }
    }
}

fn start(
    rows: &mut dyn RowsMut,
    started: &RunStarted,
    sequence: u64,
    time: Timestamp,
) -> Result<(), RowError> {
    let id = started.run_id;
    let mut run = Run {
        started: started.clone(),
        sequence,
        origin: id,
        repeats: 0,
        status: RunStatus::Starting,
        head_sha: started.base_sha,
        tree: None,
        change: None,
        session_id: None,
        reported_model: None,
        usage: Usage::default(),
        earlier_usage: Usage::default(),
        prompt: None,
        confinement: None,
        private_files: Vec::new(),
        warnings: Vec::new(),
        problem: None,
        cancel_requested: false,
        worktree_removed: false,
        started_at: time,
        seen_at: time,
        finished_at: None,
    };
    if let Some(previous) = &started.follows {
        let previous = RUNS.require(rows, previous)?;
        run.origin = previous.origin;
        run.repeats =
            if previous.started.reason == started.reason { previous.repeats + 1 } else { 0 };
        run.head_sha = previous.head_sha;
        run.session_id = previous.session_id;
        run.earlier_usage = previous.earlier_usage.plus(previous.usage);
        run.private_files = previous.private_files;
    }
    CURRENT.upsert(rows, &started.node_id, |current| {
        match started.follows {
            Some(previous) => current.retain(|each| *each != previous),
            None if started.attempt == 0 => current.clear(),
            None => {}
        }
        current.push(id);
    })?;
    ACTIVE.upsert(rows, &(), |active| active.push(id))?;
    BY_SEQUENCE.put(rows, &sequence, &id)?;
    RUNS.put(rows, &id, &run)
}

fn touch<T>(
    rows: &mut dyn RowsMut,
    id: RunId,
    time: Timestamp,
    change: impl FnOnce(&mut Run) -> T,
) -> Result<T, RowError> {
    RUNS.update(rows, &id, |run| {
        run.seen_at = time;
        change(run)
    })
}

fn end(
    rows: &mut dyn RowsMut,
    id: RunId,
    status: RunStatus,
    problem: Option<Problem>,
    time: Timestamp,
) -> Result<(), RowError> {
    let (account, millis) = RUNS.update(rows, &id, |run| {
        if status != RunStatus::Interrupted {
            run.seen_at = time;
        }
        run.status = status;
        run.problem = problem;
        run.finished_at = Some(time);
        (account(run), run.millis())
    })?;
    spend(rows, account, |spent| spent.millis = spent.millis.saturating_add(millis))?;
    ACTIVE.upsert(rows, &(), |active| active.retain(|each| *each != id))
}

/// The step and provider to which a run's usage counts.
fn account(run: &Run) -> (NodeId, String) {
    (run.started.node_id.clone(), run.started.provider_kind.clone())
}

fn spend(
    rows: &mut dyn RowsMut,
    account: (NodeId, String),
    add: impl Fn(&mut Spent),
) -> Result<(), RowError> {
    SPENT.upsert(rows, &(), &add)?;
    let mut spent = SPENT_BY.get(rows, &account)?.map(|step| step.spent).unwrap_or_default();
    add(&mut spent);
    let (node_id, provider_kind) = account.clone();
    SPENT_BY.put(rows, &account, &StepSpent { node_id, provider_kind, spent })
}

fn spend_on_draft(rows: &mut dyn RowsMut, usage: Usage, millis: u64) -> Result<(), RowError> {
    SPENT.upsert(rows, &(), |spent| {
        *spent =
            Spent { usage: spent.usage.plus(usage), millis: spent.millis.saturating_add(millis) };
    })
}
