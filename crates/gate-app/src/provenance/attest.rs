//! `commit_attest`.

use gate_attest::{
    Approved, AttestedProject, AttestedRun, ChangeDigest, Envelope, KeyId, LogPlace, Predicate,
    Statement,
};
use gate_domain::State;
use gate_git::{Repository, provenance::Commit};
use gate_schema::{Error, ErrorCode, ObjectId, Result, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    place::{Place, ends},
    standing::{Standing, model},
    trace::{MAX_COMMITS, Relation, Runs},
};
use crate::{Explain, catalogue::Call, checkpoints::event_at};

const MAX_RANGE: usize = 1000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Wanted {
    /// A step's key, a commit, or a range such as `main..HEAD`, whose approved commits are meant.
    target: Text<1, 1000>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attested {
    pub key_id: KeyId,
    /// Oldest first.
    pub attestations: Vec<Attestation>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attestation {
    pub commit: ObjectId,
    pub step_key: String,
    /// Another than `commit` means a rebase or a squash.
    pub approved_commit: ObjectId,
    pub envelope: Envelope,
}

pub(super) fn attest(call: &Call, Wanted { target }: Wanted) -> Result<Attested> {
    // An older copy of the log could hold an approval that was since taken back.
    call.engine.require_kept_checkpoints()?;
    let (place, runs) = (Place::of(call)?, call.view(|view| Runs::read(view.state))?);
    let repository = &place.repository;
    let of_step = call.view(|view| approved_commit(view.state, &target))?;
    let statements = match (of_step, ends(&target)) {
        (None, Ok(Some([after, until]))) => {
            let (after, until) = (place.commit(after)?, place.commit(until)?);
            let mut statements = Vec::new();
            for commit in repository.commits_between(Some(after), until, MAX_RANGE).explain()? {
                match statement(call, repository, &runs, &commit) {
                    Err(refusal) if refusal.code == ErrorCode::NotApproved => {}
                    found => statements.insert(0, found?),
                }
            }
            if statements.is_empty() {
                return Err(not_approved(format!("No commit of {} is approved.", &*target)));
            }
            statements
        }
        (None, Err(error)) => return Err(error),
        (id, _) => {
            let commit = repository.commit(id.map_or_else(|| place.commit(&target), Ok)?);
            vec![statement(call, repository, &runs, &commit.explain()?)?]
        }
    };
    let signer = call.engine.signer()?;
    let seal = |(step_key, statement): (String, Statement)| {
        Ok(Attestation {
            commit: statement.commit(),
            step_key,
            approved_commit: statement.predicate.approved.commit,
            envelope: Envelope::seal(&signer, &statement).map_err(Error::internal)?,
        })
    };
    let attestations = statements.into_iter().map(seal).collect::<Result<_>>()?;
    Ok(Attested { key_id: KeyId::of(&signer.key()), attestations })
}

/// None if no step has this key.
fn approved_commit(state: State, key: &str) -> Result<Option<ObjectId>> {
    let steps = state.timeline().nodes()?;
    let Some(step) = steps.iter().find(|each| each.node.key == key) else { return Ok(None) };
    let progress = state.timeline().progress(&state.step(&step.node.id)?.node.id)?;
    match progress.work.filter(|_| progress.status.is_done()) {
        Some(work) if work.commit == state.run(work.run_id)?.started.base_sha => {
            Err(not_approved(format!("{key} changed nothing, so it has no commit to attest.")))
        }
        Some(work) => Ok(Some(work.commit)),
        None => Err(not_approved(format!("{key} is {}, not approved.", progress.status))
            .hint(format!("`gate review {key}` shows where it stands."))),
    }
}

/// Also gives the step's key.
fn statement(
    call: &Call,
    repository: &Repository,
    runs: &Runs,
    commit: &Commit,
) -> Result<(String, Statement)> {
    let refuse = |why: &str| not_approved(format!("Commit {} {why}.", commit.id.short()));
    let trace = runs.trace(repository, commit)?.ok_or_else(|| refuse("is no run's work"))?;
    let (run, reviewed) = (trace.run, trace.run.head_sha.short());
    let (change, commits) = match (trace.relation, trace.copy) {
        (Relation::Exact, _) => {
            let base = run.started.base_sha;
            let commits =
                repository.commits_between(Some(base), commit.id, MAX_COMMITS).explain()?;
            (repository.change(base, commit.id).explain()?, commits.len())
        }
        (_, Some((copy, _))) if repository.holds_work(copy.from, run.head_sha).explain()? => {
            return Err(refuse(&format!("makes the change of {reviewed} a second time")));
        }
        (_, Some(copy)) => copy,
        (Relation::Combined, _) => {
            return Err(refuse("squashes the work of several steps")
                .hint("Merge or rebase the branch, or squash each step by itself."));
        }
        (Relation::PartOf, _) => {
            return Err(refuse(&format!("is only part of the work up to {reviewed}"))
                .hint("Attest the last commit of that work, which covers those before it."));
        }
        _ => return Err(refuse(&format!("does not make the same change as {reviewed}"))),
    };
    call.view(|view| {
        let Standing { step, approved, checks, reviews, .. } = Standing::of(view.state, run)?;
        let key = step.node.key;
        let last = reviews.iter().map(|review| review.sequence).max().filter(|_| approved);
        let decided = last.map(|last| event_at(view.snapshot, view.project.chain(), last));
        let (Some(decided), Some(tree)) = (decided.transpose()?.flatten(), run.tree) else {
            return Err(refuse(&format!("is work on {key} that is not approved")));
        };
        let project = view.project_view()?;
        let predicate = Predicate {
            project: AttestedProject { uuid: project.uuid, name: project.name },
            base: change.from,
            tree: commit.tree,
            commits: commits as u32,
            change: ChangeDigest::of(&change.listing),
            approved: Approved { commit: run.head_sha, base: run.started.base_sha, tree },
            run: Some(AttestedRun {
                id: run.id(),
                step: key.clone(),
                title: step.node.title,
                provider: trace.author.map(|author| author.started.provider_kind.clone()),
                model: trace.author.and_then(model),
                prompt_blake3: trace.author.and_then(|author| author.prompt),
            }),
            checks,
            reviews,
            log: LogPlace { sequence: decided.sequence, hash: decided.hash },
        };
        Ok((key, Statement::new(commit.id, predicate)))
    })
}

fn not_approved(message: String) -> Error {
    Error::new(ErrorCode::NotApproved, message)
}
