//! The code graph of the indexed commit: a catch-up projection, in one SQLite file for each chain.
//!
//! [`MemoryProjection`] writes it. A [`Graph`] reads one revision, a few rows at a time, and a
//! [`Topology`] holds a revision's shape in memory for the questions that range over all of it.
//! No answer depends on the order in which files were indexed.

mod communities;
mod dependents;
mod graph;
mod links;
mod model;
mod projection;
mod publish;
mod resolve;
mod storage;
mod topology;

pub use communities::{Communities, Community};
pub use dependents::Dependent;
pub use graph::Graph;
pub use model::{
    Counts, Edge, EdgeType, Evidence, File, FileId, Node, NodeKey, NodeType, Revision, Symbol,
};
pub use projection::MemoryProjection;
pub use storage::{GraphError, Result};
pub use topology::{Degree, Topology};
