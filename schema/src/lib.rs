//! Gate's ids, values and versioned events.
//!
//! Whatever an event holds is stored for ever in postcard, which records no names. Never add,
//! remove or reorder a field of such a type. Add enum variants only at the end, and raise the
//! version of each event that can hold the new variant or a new error code, so that an older Gate
//! asks for an upgrade. An event's version also covers the encoding of its blobs.

mod actor;
mod bounded;
mod confinement;
mod error;
mod error_code;
pub mod events;
mod git;
mod ids;
mod json;
mod macros;
mod plain;
mod policy;
mod review;
mod run;
mod timeline;
mod transcript;

pub use actor::*;
pub use bounded::*;
pub use confinement::*;
pub use error::*;
pub use error_code::*;
pub use events::Event;
pub use gate_log_core::{BlobHash, Hash, Timestamp};
pub use git::*;
pub use ids::*;
pub use json::*;
pub use plain::*;
pub use policy::*;
pub use review::*;
pub use run::*;
pub use timeline::*;
pub use transcript::*;
