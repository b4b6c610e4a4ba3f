//! What events and projections know of the log, with no storage behind it.
//!
//! A projection depends on this crate and not on `gate-log`, so it cannot reach SQLite, and is
//! a pure function from events to rows.

mod envelope;
mod event;
mod hash;
mod key;
mod memory;
mod projection;
mod redaction;
mod table;
mod time;

pub use envelope::{Attribution, ChainId, Recorded, Stamp};
pub use event::{CodecError, Event, EventKind, Payload, decode, encode};
pub use hash::{BlobHash, Hash};
pub use key::Key;
pub use memory::MemoryRows;
pub use projection::{KeyRange, Order, Projection, RowError, RowVisitor, Rows, RowsMut};
pub use redaction::{ByteRange, ContentPart, MASK, REDACTION, Replacement};
pub use table::Table;
pub use time::Timestamp;
