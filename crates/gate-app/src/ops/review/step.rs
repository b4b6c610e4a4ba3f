//! One step, as a reviewer reads it.

use gate_domain::evidence::Observed;
use gate_git::Patch;
use gate_projection_runs::Run;
use gate_projection_timeline::Linked;
use gate_schema::{EntryKind, Error, FileChange, Int, NodeStatus, Problem, Result, RunId, Stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::OfStep;
use crate::{
    Explain,
    catalogue::{Both, Call},
    changes::Listing,
    runs::observe,
    views::{ApprovalView, NodeView, ReviewGateView, RunView, Shown, View, tail, transcript},
};

const DEFAULT_PATCH_BYTES: usize = 1 << 20;
const ACCOUNT_BYTES: usize = 4000;
/// How many of a transcript's last pieces are searched for the agent's account.
const ACCOUNT_PIECES: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Extent {
    /// The most bytes of each diff: 1 MiB if not given.
    patch_bytes: Option<Int<0, { 64 << 20 }>>,
    /// Leave `files` and `patch` empty. `change_list` and `change_file` give them a part at a time.
    #[serde(default)]
    without_diff: bool,
    /// An earlier run of the step, to read as `earlier`.
    run_id: Option<RunId>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StepReview {
    pub step: NodeView,
    /// Empty if the step has not run. More than one if providers compete.
    pub attempts: Vec<AttemptReview>,
    /// The run that `runId` names, if it is not one of those.
    pub earlier: Option<AttemptReview>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AttemptReview {
    pub run: RunView,
    pub gates: Vec<ReviewGateView>,
    /// The latest on each gate.
    pub decisions: Vec<ApprovalView>,
    /// The agent's last words, which nothing has verified.
    pub account: String,
    /// From the run's `baseSha` to its `headSha`.
    pub files: Vec<FileChange>,
    pub patch: String,
    pub patch_truncated: bool,
    /// Set if the worktree was deleted, detached or switched by hand.
    pub worktree_problem: Option<Problem>,
}

pub(super) fn get(call: &Call, Both(of, extent): Both<OfStep, Extent>) -> Result<StepReview> {
    let (step, runs) =
        call.view(|view| Ok((view.state.step(&of.id())?, view.state.runs().current(&of.id())?)))?;
    let earlier = extent.run_id.filter(|id| runs.iter().all(|run| run.id() != *id));
    let earlier = earlier.map(|id| call.view(|view| view.state.run(id))).transpose()?;
    if earlier.as_ref().is_some_and(|run| run.started.node_id != step.node.id) {
        return Err(Error::invalid("runId", format!("is not a run of {}", step.node.key)));
    }
    let bytes = extent.patch_bytes.map_or(DEFAULT_PATCH_BYTES, Int::as_usize);
    let bytes = (!extent.without_diff).then_some(bytes);
    let shown = call.view(|view| view.node(step.clone()))?;
    let read = |run| attempt(call, &step, shown.status, run, bytes);
    let (attempts, earlier) = (runs.into_iter().map(read), earlier.map(read).transpose()?);
    Ok(StepReview { attempts: attempts.collect::<Result<_>>()?, earlier, step: shown })
}

fn attempt(
    call: &Call,
    step: &Linked,
    status: NodeStatus,
    run: Run,
    patch_bytes: Option<usize>,
) -> Result<AttemptReview> {
    let repository = call.engine.repository(call.project()?)?;
    let complete = status == NodeStatus::Complete;
    let observed = if complete { Observed::as_recorded(&run) } else { observe(&repository, &run)? };
    let (from, to) = (run.started.base_sha, run.head_sha);
    let (files, patch) = match patch_bytes {
        None => (Vec::new(), Patch { text: String::new(), truncated: false }),
        Some(bytes) => {
            let listing = Listing::of(call.engine, call.project()?, from, to)?;
            let files = listing.files.iter().map(|file| file.change.clone()).collect();
            (files, repository.patch(from, to, bytes).explain()?)
        }
    };
    let worktree = repository.worktree(run.started.worktree_path.as_path(), &run.started.branch);
    let worktree_problem = worktree.and_then(|worktree| worktree.verify()).explain().err();
    let expected = !(complete || run.worktree_removed || run.status.is_active());
    call.view(|view| {
        let (policy, seen) = (view.state.policy()?, Some((&run, &observed)));
        let (mut gates, mut decisions) = (Vec::new(), Vec::new());
        for gate in view.state.timeline().gates_of(step)? {
            let decision = view.state.review().decision(&gate.id, Some(run.id()))?;
            decisions.extend(decision.map(|entry| view.approval(entry, seen)));
            gates.push(view.review_gate(&policy, step, gate, seen, Shown::Whole)?);
        }
        Ok(AttemptReview {
            run: view.run(run.clone(), Shown::End)?,
            gates,
            decisions,
            account: account(view, &run)?,
            files,
            patch: patch.text,
            patch_truncated: patch.truncated,
            worktree_problem: worktree_problem.filter(|_| expected).map(Error::into_problem),
        })
    })
}

/// Its last message; or, from a program whose output Gate has no reading for, what it printed.
fn account(view: View, run: &Run) -> Result<String> {
    let mut printed = Vec::new();
    for piece in view.state.runs().last_output(run, None, ACCOUNT_PIECES)? {
        for entry in transcript(view.snapshot, piece.entries)?.into_iter().rev() {
            match (entry.kind, entry.stream) {
                (EntryKind::Text, _) => return Ok(tail(&entry.text, ACCOUNT_BYTES)),
                (EntryKind::Raw, Stream::Stdout) => printed.push(entry.text),
                _ => {}
            }
        }
    }
    printed.reverse();
    Ok(tail(&printed.join("\n"), ACCOUNT_BYTES))
}
