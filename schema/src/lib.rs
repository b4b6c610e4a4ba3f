//! Gate's ids, values and versioned events.
//!
//! Whatever an event holds is stored for ever in postcard, which records no names. Never add,
//! remove or reorder a field of such a type, and add enum variants only at the end.

mod confinement;
mod git;
mod macros;
mod transcript;

pub use confinement::*;
pub use gate_log_core::{BlobHash, Hash, Timestamp};
pub use git::*;
pub use transcript::*;
