//! Reviewers' passkeys and SSH keys.

use crate::catalogue::Operation;

pub(crate) fn operations() -> Vec<Operation> {
    vec![]
}

/// What a caller sent to prove a person's consent.
#[derive(Clone, Debug, Default)]
pub struct Presented {}

/// Sees the events of every rule before they are appended to a project's chain.
pub(crate) fn guard(
    _writer: &crate::Writer,
    _project: gate_schema::ProjectId,
    _events: &mut Vec<gate_schema::Event>,
) -> gate_schema::Result<()> {
    Ok(())
}
