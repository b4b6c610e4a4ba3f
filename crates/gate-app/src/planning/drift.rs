//! How far the repository has moved from the commit that a plan was made at.

use std::collections::{BTreeSet, HashMap};

use gate_git::Repository;
use gate_projection_planning::Plan;
use gate_schema::{
    NodeId, ObjectId, PlanId, ProjectId, Result,
    events::{Drift, StalenessWarned},
    some_of,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Explain;

const MAX_LISTED_FILES: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Staleness {
    pub project_id: ProjectId,
    pub planning_request_id: PlanId,
    pub status: Drift,
    pub planned_sha: ObjectId,
    /// HEAD.
    pub repository_sha: ObjectId,
    pub grounding_files: Vec<String>,
    /// The first 1,000, by path.
    pub changed_files: Vec<String>,
    pub changed_file_count: usize,
    pub changed_grounding_files: Vec<String>,
    pub reason: String,
}

impl Staleness {
    pub(crate) fn warning(&self, node_id: NodeId) -> StalenessWarned {
        let Self { planning_request_id, status, reason, changed_grounding_files, .. } =
            self.clone();
        StalenessWarned { node_id, planning_request_id, status, reason, changed_grounding_files }
    }
}

/// Sets plans against one HEAD, with one diff for each commit that they were made at.
pub(crate) struct Drifts<'a> {
    project: ProjectId,
    repository: &'a Repository,
    head: ObjectId,
    /// None where the commit is gone.
    changed_since: HashMap<ObjectId, Option<BTreeSet<String>>>,
}

impl<'a> Drifts<'a> {
    pub fn new(project: ProjectId, repository: &'a Repository) -> Result<Self> {
        let head = repository.head().explain()?.commit;
        Ok(Self { project, repository, head, changed_since: HashMap::new() })
    }

    pub fn of(&mut self, plan: &Plan) -> Staleness {
        let (planned, head, grounding) =
            (plan.proposal.repository_sha, self.head, &plan.proposal.grounding_files);
        let changed = self
            .changed_since
            .entry(planned)
            .or_insert_with(|| changed_paths(self.repository, planned, head));
        let is_changed =
            |file: &&String| changed.as_ref().is_some_and(|changed| changed.contains(*file));
        let changed_grounding_files: Vec<_> =
            grounding.iter().filter(is_changed).cloned().collect();
        let (status, reason) = match (&changed, &changed_grounding_files[..]) {
            _ if planned == head => {
                (Drift::Current, "HEAD is the commit that the plan was made at.".to_owned())
            }
            (None, _) => (
                Drift::PossiblyStale,
                format!("The commit that the plan was made at, {}, is gone.", planned.short()),
            ),
            (_, []) => (
                Drift::PossiblyStale,
                "HEAD has moved, and no file that the plan rests on has changed.".to_owned(),
            ),
            (_, files) => (
                Drift::Stale,
                format!("Files that the plan rests on have changed: {}.", some_of(files)),
            ),
        };
        Staleness {
            project_id: self.project,
            planning_request_id: plan.id(),
            status,
            planned_sha: planned,
            repository_sha: head,
            grounding_files: grounding.clone(),
            changed_files: changed.iter().flatten().take(MAX_LISTED_FILES).cloned().collect(),
            changed_file_count: changed.as_ref().map_or(0, BTreeSet::len),
            changed_grounding_files,
            reason,
        }
    }
}

/// A renamed file counts under both of its names.
fn changed_paths(
    repository: &Repository,
    from: ObjectId,
    to: ObjectId,
) -> Option<BTreeSet<String>> {
    if let Some(files) = repository.changed_files(from, to) {
        return Some(files.keys().map(ToString::to_string).collect());
    }
    let changes = repository.changes(from, to).ok()?.into_iter();
    let paths = changes.flat_map(|change| [Some(change.path), change.renamed_from]).flatten();
    Some(paths.map(|path| path.to_string()).collect())
}
