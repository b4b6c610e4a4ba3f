//! Signing each chain's head, and checking the log against those signatures.

use crate::catalogue::Operation;

pub(crate) fn operations() -> Vec<Operation> {
    vec![]
}

/// Runs last in every write transaction that has not failed.
pub(crate) fn before_commit(
    _engine: &crate::Engine,
    _writer: &mut crate::Writer,
) -> gate_schema::Result<Signed> {
    Ok(Signed {})
}

pub(crate) struct Signed {}

/// Runs once that transaction is durable.
pub(crate) fn after_commit(_engine: &crate::Engine, _signed: Signed) {}

pub(crate) fn is_weighty(_event: &gate_schema::Event) -> bool {
    false
}
