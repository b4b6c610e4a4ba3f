//! Inline projections, and the ordered rows that hold their state.

use std::ops::ControlFlow;

use crate::{CodecError, Recorded};

/// A read model that commits with the events that change it.
///
/// Its state is kept apart for each chain, and is a function of that chain's events alone.
pub trait Projection<E>: Send + Sync {
    /// Lower-case letters and underscores.
    fn name(&self) -> &'static str;
    /// Raise it when the rows or their meaning change: the log then rebuilds them.
    fn version(&self) -> u32;
    fn apply(&self, rows: &mut dyn RowsMut, recorded: &Recorded<'_, E>) -> Result<(), RowError>;
}

#[derive(Debug, thiserror::Error)]
pub enum RowError {
    #[error("read model {projection} holds a row that cannot be read: {source}")]
    Damaged { projection: &'static str, source: CodecError },
    #[error("read model {0} lacks a row that an event refers to")]
    Missing(&'static str),
    #[error("read model {0} is out of this projection's reach")]
    Foreign(&'static str),
    #[error(transparent)]
    Storage(Box<dyn std::error::Error + Send + Sync>),
}

/// The keys from `start` up to, and not including, `end`.
#[derive(Clone, Copy, Debug)]
pub struct KeyRange<'a> {
    pub start: &'a [u8],
    pub end: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Ascending,
    Descending,
}

/// Takes a key and its value, and says whether to go on.
pub type RowVisitor<'a> = dyn FnMut(&[u8], &[u8]) -> ControlFlow<()> + 'a;

/// One chain's rows. Read them through a [`Table`](crate::Table).
pub trait Rows {
    fn get(&self, projection: &'static str, key: &[u8]) -> Result<Option<Vec<u8>>, RowError>;
    fn scan(
        &self,
        projection: &'static str,
        range: KeyRange<'_>,
        order: Order,
        visit: &mut RowVisitor<'_>,
    ) -> Result<(), RowError>;
}

/// The rows handed to [`Projection::apply`]. Naming another projection is [`RowError::Foreign`].
pub trait RowsMut: Rows {
    fn put(&mut self, projection: &'static str, key: &[u8], value: Vec<u8>)
    -> Result<(), RowError>;
    fn delete(&mut self, projection: &'static str, key: &[u8]) -> Result<(), RowError>;
}
