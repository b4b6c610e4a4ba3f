//! Adding a project that was recorded elsewhere.

use std::path::{Path, PathBuf};

use gate_git::Repository;
use gate_log::{Chain, LogError};
use gate_projection_projects::Project;
use gate_schema::{BytePath, Error, ErrorCode, ProjectId, Result, events::ProjectRegistered};

use crate::{Caller, Engine, Explain, errors::Failure, views::ProjectView};

/// A project's export, verified and replayed, for a reviewer to see before it is imported.
pub struct Arrival {
    file: PathBuf,
    pub chain: Chain,
    pub project: Project,
}

impl Arrival {
    pub fn inspect(file: &Path) -> Result<Self> {
        let loaded = super::load(file)?;
        let chain = loaded.chain;
        let project =
            loaded.log.read(|snapshot| Ok::<_, LogError>(Project::read(&snapshot.rows(chain.id))));
        match (ProjectId::of(chain.id), project.explain()?) {
            (Some(_), Ok(project)) => Ok(Self { file: file.to_owned(), chain, project }),
            _ => Err(Error::new(
                ErrorCode::InvalidExport,
                format!("{} is not the export of a project.", file.display()),
            )
            .hint("`gate replay FILE` reads it. To move a whole installation, use `gate backup`.")),
        }
    }
}

impl Engine {
    /// Gate runs none of the project's commands until a reviewer confirms its policy.
    pub fn import(
        &self,
        caller: &Caller,
        arrival: &Arrival,
        checkout: &Repository,
    ) -> Result<ProjectView> {
        gate_domain::require_reviewer(&caller.actor, "import a project")?;
        checkout.head().explain()?;
        self.require_kept_checkpoints()?;
        let repo_path = BytePath::from(checkout.root());
        let sharing_its_history = self.project_at(checkout.root())?;
        let imported = self.log().import(&arrival.file, |transaction, chain| {
            let mut writer = self.writer(caller, transaction);
            let mut register = || {
                if chain.head_hash != arrival.chain.head_hash {
                    return Err(Error::new(
                        ErrorCode::InvalidExport,
                        "The file changed while it was being read.",
                    ));
                }
                let known =
                    writer.installation(|installation| Ok(installation.registrations()?))?;
                let owner = known
                    .iter()
                    .find(|each| each.repo_path == repo_path)
                    .map(|each| each.project_id);
                if let Some(owner) = owner.or(sharing_its_history) {
                    return Err(taken(&repo_path, owner));
                }
                let project_id = ProjectId::of(chain.id)
                    .ok_or_else(|| Error::internal("A project got no number."))?;
                let registered = ProjectRegistered {
                    project_id,
                    chain: chain.uuid,
                    repo_path: repo_path.clone(),
                    imported_through: Some(chain.head_sequence),
                };
                writer.decide_installation(|_, _| Ok(vec![registered.into()]))?;
                writer.view(project_id, |view| view.project_view())
            };
            register().map_err(Failure)
        });
        imported.map_err(|failure| failure.0)
    }
}

fn taken(checkout: &BytePath, owner: ProjectId) -> Error {
    Error::new(
        ErrorCode::AlreadyExists,
        format!("{checkout} is already the checkout of project {owner}."),
    )
    .hint("Name another clone with `--repo PATH`, or use another data folder.")
}
