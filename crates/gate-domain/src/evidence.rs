//! What agents claim, and when any evidence stops describing the work.

use gate_projection_runs::Run;
use gate_schema::{
    Actor, BlobHash, BytePath, Error, ErrorCode, EvidenceId, GateId, List, ObjectId, Result, RunId,
    Text, Verbatim, events::EvidenceSubmitted, some_of,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{State, decision, gates};

/// How many artifacts a run may have before a claim can add no more. A check always can.
const MAX_ARTIFACTS: usize = 200;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    pub gate_id: Text<1, 500>,
    /// Such as test, build or screenshot.
    pub kind: Text<1, 80>,
    /// The commit that it describes. From inside a run, it describes the worktree as it is.
    pub head_sha: Text<1, 256>,
    /// The files and folders whose change makes it stale; all, if empty.
    #[serde(default)]
    pub file_scope: List<Text<1, 4096>, 250>,
    pub command: Option<Text<0, 4096>>,
    pub exit_code: Option<i64>,
    #[serde(default)]
    pub output: Verbatim<100_000>,
    /// A screenshot, a text file or a folder of them, which Gate stores with the claim. Relative to
    /// `$TMPDIR`, or else to the worktree, with no `..`.
    pub artifact_path: Option<Text<0, 4096>>,
}

/// What the caller made for a [`Claim`].
pub struct Attached {
    pub id: EvidenceId,
    pub output: Option<BlobHash>,
    /// The worktree's tree, for a claim from inside a run.
    pub tree: Option<ObjectId>,
}

/// What git shows of a run's branch and worktree now.
#[derive(Clone, Debug)]
pub struct Observed {
    /// None if the branch was deleted.
    pub branch_tip: Option<ObjectId>,
    /// Uncommitted changes in the worktree.
    pub dirty: Vec<BytePath>,
}

impl Observed {
    /// For when there is no repository to ask.
    pub fn as_recorded(run: &Run) -> Self {
        Self { branch_tip: Some(run.head_sha), dirty: Vec::new() }
    }
}

pub fn submit(
    state: State,
    actor: &Actor,
    claim: &Claim,
    attached: Attached,
) -> Result<EvidenceSubmitted> {
    let artifact_path = claim.artifact_path.clone().and_then(Text::non_empty);
    if artifact_path.as_deref().is_some_and(leaves_its_folder) {
        return Err(Error::invalid("artifactPath", "must be relative, with no .. segment"));
    }
    let named = state.gate(&GateId(claim.gate_id.to_string()))?;
    let (gate, run) = match actor {
        Actor::Run(id) => {
            let run = crate::run::active(state, *id)?;
            let mut own =
                state.timeline().gates_of(&state.node(&run.started.node_id)?)?.into_iter();
            let gate = own.find(|gate| {
                gate.id == named.id || gate.inherited_from.as_ref() == Some(&named.id)
            });
            let foreign = || {
                Error::new(
                    ErrorCode::Forbidden,
                    format!("Gate {} is not on this run's step.", named.id),
                )
            };
            (gate.ok_or_else(foreign)?, Some(run))
        }
        _ => {
            let gate = decision::step_gate(state, named, Some(&claim.head_sha))?;
            let step = state.node(&gate.node_id)?;
            let mut current = state.runs().current(&gate.node_id)?.into_iter();
            match current.find(|run| run.head_sha.is_named_by(&claim.head_sha)) {
                None => (gate, gates::shown_run(state, &step)?),
                run => (gate, run),
            }
        }
    };
    Ok(EvidenceSubmitted {
        id: attached.id,
        gate_id: gate.id,
        run_id: run.map(|run| run.id()),
        kind: claim.kind.to_string(),
        head_sha: claim.head_sha.to_string(),
        tree: attached.tree,
        file_scope: claim.file_scope.to_strings(),
        command: claim.command.clone().and_then(Text::non_empty),
        exit_code: claim.exit_code,
        output: attached.output,
        artifact_path,
        check: None,
    })
}

pub fn refuse_past_artifact_limit(state: State, run: RunId, more: usize) -> Result<()> {
    if more == 0 || state.comments().artifacts(run)?.len() + more <= MAX_ARTIFACTS {
        return Ok(());
    }
    let message = format!("A run keeps at most {MAX_ARTIFACTS} artifacts.");
    Err(Error::new(ErrorCode::LimitReached, message).hint("Submit it without `artifactPath`."))
}

/// Why evidence no longer describes a run's work, if it does not.
pub fn staleness(evidence: &EvidenceSubmitted, run: Option<(&Run, &Observed)>) -> Option<String> {
    let Some((run, observed)) = run else { return Some("the step has no run".to_owned()) };
    let describes_commit = match evidence.tree {
        Some(tree) => run.tree == Some(tree),
        None => run.head_sha.is_named_by(&evidence.head_sha),
    };
    if evidence.run_id != Some(run.id()) || !describes_commit {
        return Some(format!("it does not describe this run's commit, {}", run.head_sha.short()));
    }
    if observed.branch_tip != Some(run.head_sha) {
        return Some("the run's branch has moved".to_owned());
    }
    let changed: Vec<_> =
        observed.dirty.iter().filter(|path| is_in_scope(&evidence.file_scope, path)).collect();
    (!changed.is_empty())
        .then(|| format!("the worktree has uncommitted changes to {}", some_of(&changed)))
}

/// A wildcard widens an entry to the folder before it, which errs towards stale.
fn is_in_scope(scope: &[String], path: &BytePath) -> bool {
    let path = path.as_path();
    scope.is_empty()
        || scope.iter().any(|entry| {
            let literal = entry.split('/').take_while(|part| !part.contains('*'));
            let entry: std::path::PathBuf =
                literal.filter(|part| !matches!(*part, "" | ".")).collect();
            // The changed path may be a submodule that holds the entry.
            path.starts_with(&entry) || entry.starts_with(path)
        })
}

fn leaves_its_folder(path: &str) -> bool {
    path.starts_with(['/', '\\'])
        || path.get(1..2) == Some(":")
        || path.split(['/', '\\']).any(|part| part == "..")
}
