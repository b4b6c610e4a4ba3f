//! The language layer of Memory. Nothing here touches git, the log or the file system.
//!
//! A [`Selector`] says which files to index, [`extract`] turns one file's bytes into facts, and a
//! [`Resolver`] turns facts into edges. After a change, [`Stale`] says what to resolve again.

mod classify;
mod extract;
mod paths;
mod resolve;
mod select;

pub use classify::FileClass;
pub use extract::{EXTRACTOR_VERSION, extract};
pub use resolve::{
    Change, ImportEdge, Interface, Probe, RESOLVER_VERSION, Reference, Resolution, Resolver,
    Source, Stale,
};
pub use select::{IGNORE_FILE, IgnoreError, MAX_FILE_BYTES, Selector, Skip};
