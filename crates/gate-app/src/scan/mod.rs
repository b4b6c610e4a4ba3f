//! Scans of MCP configs: of a project, before a run, and of a run's change.

use crate::catalogue::Operation;

pub(crate) fn operations() -> Vec<Operation> {
    vec![]
}

/// What the providers of a start can reach.
pub(crate) struct Reach {}

impl Reach {
    /// Part of preflight. `commit` is what the new worktrees will hold.
    pub(crate) fn preflight(
        _engine: &crate::Engine,
        _project: gate_schema::ProjectId,
        _repository: &gate_git::Repository,
        _commit: gate_schema::ObjectId,
        _startable: &gate_domain::start::Startable,
    ) -> gate_schema::Result<Self> {
        Ok(Self {})
    }

    /// `runs` are in the order of the start's providers.
    pub(crate) fn record(
        &self,
        _writer: &mut crate::Writer,
        _project: gate_schema::ProjectId,
        _runs: &[gate_schema::RunId],
    ) -> gate_schema::Result<()> {
        Ok(())
    }
}
