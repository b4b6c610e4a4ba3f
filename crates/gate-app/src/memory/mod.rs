//! Memory: what the repository holds, what depends on what, and what to read.

pub mod capsule;
pub mod explain;
mod find;
pub mod impact;
pub mod instructions;
mod kept;
mod markers;
pub mod query;
mod question;
pub mod refresh;
pub mod search;
pub mod status;
pub mod structure;
mod tokens;
pub mod views;

use std::{cell::OnceCell, sync::Arc};

use gate_log::CatchUp;
use gate_projection_manifest::{Completed, Manifest, Status};
use gate_projection_memory::{Edge, Graph, GraphError, Node, NodeKey, Topology};
use gate_schema::{Error, ErrorCode, ProjectId, Result};
use uuid::Uuid;

use crate::{
    Engine, Explain,
    catalogue::{Call, Operation},
    catch_up,
    errors::sentence,
};

pub(crate) use kept::Opened;

pub(crate) fn operations() -> Vec<Operation> {
    let subjects = [
        status::operations,
        structure::operations,
        impact::operations,
        search::operations,
        explain::operations,
        query::operations,
        capsule::operations,
        instructions::operations,
    ];
    subjects.iter().flat_map(|declare| declare()).collect()
}

/// One completed refresh of a project. Later ones do not change it.
pub struct Memory<'a> {
    pub engine: &'a Engine,
    pub project: ProjectId,
    pub chain: Uuid,
    pub graph: Graph,
    project_name: String,
    redaction: u64,
    topology: OnceCell<Arc<Topology>>,
}

impl Engine {
    /// Reads no repository, so it works on a stale index. A project with none is `MEMORY_STALE`.
    pub fn memory(&self, project: ProjectId) -> Result<Memory<'_>> {
        let (status, project_name, chain) = self.view(project, |view| {
            Ok((Manifest(view.state.0).status()?, view.state.project()?.name, view.chain()?.uuid))
        })?;
        let Some(Completed { sequence, .. }) = status.completed else {
            return Err(Error::new(
                ErrorCode::MemoryStale,
                format!("Project {project} has not been indexed."),
            ));
        };
        let redaction = self.log().last_redaction(project.chain()).explain()?;
        let mut projection = catch_up::graph(self.log(), &catch_up::live_folder(self.log()));
        // Twice, since another process may begin a rebuild between catching up and reading.
        for _ in 0..2 {
            catch_up::follow(self.log(), &mut projection, project, sequence)?;
            if let Some(graph) =
                projection.graph(chain).explain()?.filter(|it| it.revision().sequence >= sequence)
            {
                return Ok(Memory {
                    engine: self,
                    project,
                    chain,
                    graph,
                    project_name,
                    redaction,
                    topology: OnceCell::new(),
                });
            }
        }
        Err(damaged(&format!("the {} projection lacks the last refresh", projection.name())))
    }

    pub fn manifest<T>(
        &self,
        project: ProjectId,
        read: impl FnOnce(Manifest) -> Result<T>,
    ) -> Result<T> {
        self.view(project, |view| read(Manifest(&view.snapshot.rows(project.chain()))))
    }

    pub fn index_status(&self, project: ProjectId) -> Result<Status> {
        self.manifest(project, |manifest| Ok(manifest.status()?))
    }
}

impl Call<'_> {
    pub fn memory(&self) -> Result<Memory<'_>> {
        self.engine.memory(self.project()?)
    }
}

impl Memory<'_> {
    pub fn node(&self, key: &NodeKey) -> Result<Node> {
        self.graph.node(key).explain()
    }

    /// Its source and its target.
    pub fn ends(&self, edge: &Edge) -> Result<[Node; 2]> {
        Ok([self.node(&edge.source)?, self.node(&edge.target)?])
    }

    /// Read once for each revision in each process.
    pub fn topology(&self) -> Result<&Topology> {
        if let Some(topology) = self.topology.get() {
            return Ok(topology);
        }
        let kept = &self.engine.opened().topologies;
        let revision = (*self.graph.revision(), self.redaction);
        let topology = match kept.find(self.chain, revision) {
            Some(topology) => topology,
            None => kept.keep(self.chain, revision, Topology::read(&self.graph).explain()?),
        };
        Ok(self.topology.get_or_init(|| topology))
    }
}

impl<T> Explain<T> for Result<T, GraphError> {
    fn explain(self) -> Result<T> {
        self.or_else(|error| match error {
            GraphError::Log(error) => Err(error).explain(),
            error if error.is_damage() => Err(damaged(&error)),
            error => Err(Error::new(ErrorCode::StoreUnavailable, sentence(&error))),
        })
    }
}

fn damaged(cause: &impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::StoreDamaged, sentence(cause)).hint("Run `gate rebuild-projections`.")
}
