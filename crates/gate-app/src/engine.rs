//! One process's handle on the store.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Instant,
};

use gate_domain::State;
use gate_git::Repository;
use gate_log::{Log, OpenOptions, Progress, Snapshot};
use gate_log_core::{ChainId, Projection};
use gate_projection_installation::{Installation, Registration};
use gate_runner::Lease;
use gate_schema::{Actor, BytePath, Component, Error, ErrorCode, Event, ProjectId, Result, RunId};

use crate::{
    DataDir, Explain,
    errors::{At, Failure},
    memory::Opened,
    views::View,
    world::{Git, StoreAccess, SystemWorld, World},
};

/// The registry of inline projections.
pub const PROJECTIONS: &[&dyn Projection<Event>] = &[
    &gate_projection_checkpoints::CheckpointsProjection,
    &gate_projection_checks::ChecksProjection,
    &gate_projection_comments::CommentsProjection,
    &gate_projection_commits::CommitsProjection,
    &gate_projection_context::ContextProjection,
    &gate_projection_inbox::InboxProjection,
    &gate_projection_installation::InstallationProjection,
    &gate_projection_issues::IssuesProjection,
    &gate_projection_keys::KeysProjection,
    &gate_projection_knowledge::KnowledgeProjection,
    &gate_projection_manifest::ManifestProjection,
    &gate_projection_mirror::MirrorProjection,
    &gate_projection_planning::PlanningProjection,
    &gate_projection_projects::ProjectsProjection,
    &gate_projection_remote::RemoteProjection,
    &gate_projection_review::ReviewProjection,
    &gate_projection_runs::RunsProjection,
    &gate_projection_scans::ScansProjection,
    &gate_projection_sessions::SessionsProjection,
    &gate_projection_timeline::TimelineProjection,
];

/// Who is calling, as the front end proved it.
#[derive(Clone, Debug)]
pub struct Caller {
    pub actor: Actor,
    /// The program through which it speaks, such as `cli` or an MCP client's name.
    pub client: String,
    /// A request's id. Without one, events are correlated by the idempotency key.
    pub correlation: Option<String>,
    /// Where it works, if it runs on this machine.
    pub folder: Option<PathBuf>,
    pub presented: crate::keys::Presented,
}

impl Caller {
    const MAX_CLIENT_CHARACTERS: usize = 100;

    pub fn new(actor: Actor, client: &str) -> Self {
        let client = gate_secrets::redact_prose(client);
        let client = client.chars().filter(|c| !c.is_control()).take(Self::MAX_CLIENT_CHARACTERS);
        Self {
            actor,
            client: client.collect(),
            correlation: None,
            folder: None,
            presented: Default::default(),
        }
    }

    pub fn system(component: Component) -> Self {
        Self::new(Actor::System(component), "gate")
    }

    pub(crate) fn supervisor_of(run: RunId) -> Self {
        Self::system(Component::Supervisor).correlated(format!("run:{run}"))
    }

    /// For a caller that shares this process's working directory. A client that starts Gate elsewhere names its
    /// repository, or a file in it, with `MCP_GATE_STORE_PATH`.
    #[must_use]
    pub fn here(self) -> Self {
        let named = std::env::var_os("MCP_GATE_STORE_PATH").unwrap_or_default();
        let place = std::env::current_dir().ok().map(|current| current.join(named));
        let folder =
            place.and_then(|place| Some(place.ancestors().find(|it| it.is_dir())?.to_owned()));
        Self { folder, ..self }
    }

    #[must_use]
    pub fn correlated(self, correlation: impl Into<String>) -> Self {
        Self { correlation: Some(correlation.into()), ..self }
    }
}

/// Clones share their connections, and their concurrent commands share commits.
#[derive(Clone)]
pub struct Engine {
    log: Log<Event>,
    data: Arc<DataDir>,
    world: Arc<dyn World>,
    program: Arc<Path>,
    opened: Arc<Opened>,
    /// When [`Self::tend`] last tried the steps that are held.
    pub(crate) retried_held: Arc<Mutex<Option<Instant>>>,
}

impl Engine {
    /// Makes the store if need be. `progress` hears of read models that have to be rebuilt.
    pub fn open(data: &DataDir, progress: impl FnMut(Progress)) -> Result<Self> {
        let program = std::env::current_exe().map_err(Error::internal)?;
        // Linux adds this to the name once an upgrade has put another file in its place.
        let replaced = program.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
        let program = replaced.map(PathBuf::from).unwrap_or(program);
        Self::open_with(data, Arc::new(SystemWorld), program, progress)
    }

    /// `program` is the `gate` binary, which supervises runs.
    pub fn open_with(
        data: &DataDir,
        world: Arc<dyn World>,
        program: PathBuf,
        progress: impl FnMut(Progress),
    ) -> Result<Self> {
        let data = data.create()?;
        let options = OpenOptions::new(world.new_id()).progress(progress);
        let log = Log::open(&data.database(), PROJECTIONS, options).explain()?;
        Ok(Self {
            log,
            data: Arc::new(data),
            world,
            program: program.into(),
            opened: Arc::default(),
            retried_held: Arc::default(),
        })
    }

    pub fn log(&self) -> &Log<Event> {
        &self.log
    }

    pub fn data(&self) -> &DataDir {
        &self.data
    }

    pub fn world(&self) -> &dyn World {
        &*self.world
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub(crate) fn opened(&self) -> &Opened {
        &self.opened
    }

    pub fn snapshot<T>(&self, read: impl FnOnce(&Snapshot<Event>) -> Result<T>) -> Result<T> {
        let read = |snapshot: &Snapshot<Event>| {
            read(snapshot).map_err(|error| match error.code {
                // Rows that a newer Gate has changed cannot be read either, but are not damaged.
                ErrorCode::StoreDamaged => {
                    snapshot.digests_of(&[]).err().map_or(Failure(error), Failure::from)
                }
                _ => Failure(error),
            })
        };
        self.world.at_store(StoreAccess::BeforeRead);
        self.log.read(read).map_err(|failure| failure.0)
    }

    pub fn installation<T>(&self, read: impl FnOnce(Installation) -> Result<T>) -> Result<T> {
        self.snapshot(|snapshot| read(Installation(&snapshot.rows(ChainId::INSTALLATION))))
    }

    /// Reads one state of a project.
    pub fn view<T>(&self, project: ProjectId, read: impl FnOnce(View) -> Result<T>) -> Result<T> {
        self.snapshot(|snapshot| {
            registration(snapshot, project)?;
            read(View { project, state: State(&snapshot.rows(project.chain())), snapshot })
        })
    }

    /// Oldest first.
    pub fn projects(&self) -> Result<Vec<Registration>> {
        self.installation(|installation| Ok(installation.registrations()?))
    }

    pub fn project_of_run(&self, run: RunId) -> Result<Option<ProjectId>> {
        for Registration { project_id, .. } in self.projects()? {
            if self.view(project_id, |view| Ok(view.state.runs().get(run)?))?.is_some() {
                return Ok(Some(project_id));
            }
        }
        Ok(None)
    }

    /// The project whose checkout, or one of whose worktrees, holds `path`.
    pub fn project_at(&self, path: &Path) -> Result<Option<ProjectId>> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(run) = self.data.run_at(&path) {
            return self.project_of_run(run);
        }
        let projects = self.projects()?;
        let Some(root) = path.ancestors().find(|folder| folder.join(".git").exists()) else {
            return Ok(None);
        };
        if let Some(found) = projects.iter().rfind(|each| each.repo_path.as_path() == root) {
            return Ok(Some(found.project_id));
        }
        let common_dir = |path: &Path| {
            let copy = gate_git::WorkingCopy::discover(path).ok()?;
            let repository = copy.repository();
            (repository.root() == path).then(|| repository.common_dir().to_owned())
        };
        let Some(wanted) = common_dir(root) else { return Ok(None) };
        let shares_it =
            |each: &&Registration| common_dir(each.repo_path.as_path()).as_ref() == Some(&wanted);
        Ok(projects.iter().find(shares_it).map(|each| each.project_id))
    }

    pub fn repository(&self, project: ProjectId) -> Result<Repository> {
        self.world.repository(self.root_of(project)?.as_path()).explain()
    }

    pub(crate) fn git(&self, project: ProjectId) -> Result<Box<dyn Git>> {
        self.world.git(self.root_of(project)?.as_path()).explain()
    }

    /// Waits for it.
    pub(crate) fn lease(&self, path: &Path) -> Result<Lease> {
        self.world.lease(path).at(path)
    }

    pub(crate) fn try_lease(&self, path: &Path) -> Result<Option<Lease>> {
        self.world.try_lease(path).at(path)
    }

    /// The project's checkout on this machine.
    pub(crate) fn root_of(&self, project: ProjectId) -> Result<BytePath> {
        Ok(self.snapshot(|snapshot| registration(snapshot, project))?.repo_path)
    }
}

pub(crate) fn registration(snapshot: &Snapshot<Event>, project: ProjectId) -> Result<Registration> {
    let found = Installation(&snapshot.rows(ChainId::INSTALLATION)).registration(project)?;
    found.ok_or_else(|| {
        Error::not_found("project", project)
            .hint("`project_list` lists the projects, and `gate init` connects one.")
    })
}
