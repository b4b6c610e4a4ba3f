//! From a graph as someone wrote it to the timeline that is stored.
//!
//! [`validate`] checks it alone. [`replace`] sets it against the present timeline, keeps the work
//! that has run, and adds the gates that Gate derives.

mod addition;
mod cycle;
mod derive;
mod draft;
mod guard;
mod input;
mod keys;
mod replace;
mod validate;

pub use addition::Addition;
pub use draft::{accept_draft, draft_graph, draft_schema, kept_by_a_draft};
pub use input::{EdgeInput, GateInput, GraphInput, NodeInput};
pub use replace::replace;
use validate::validate;

/// Gives ids to the nodes, edges and gates that came without one.
pub type NewId<'a> = &'a mut dyn FnMut() -> uuid::Uuid;
