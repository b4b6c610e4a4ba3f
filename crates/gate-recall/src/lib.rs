//! Terms, ranking and duplicates for short claims. It runs no model, and stores nothing.
//!
//! A stored index holds what [`Entry`] gives, so raise the version of the projection that keeps
//! one whenever terms or weights change.

mod index;
mod likeness;
mod meaning;
mod query;
mod rank;
mod terms;
mod thesaurus;

pub use index::{Entry, Field, HeldIndex, Index, Posting, Size};
pub use likeness::{Likeness, likeness, numbers_in};
pub use meaning::Cosines;
pub use query::Query;
pub use rank::{Hit, Place, Reach, recall, recall_by_meaning};
