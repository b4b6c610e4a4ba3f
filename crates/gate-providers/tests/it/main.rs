// The helpers are test code too, though clippy exempts only `#[test]` functions.
#![allow(clippy::unwrap_used)]

mod drafts;
mod homes;
mod launches;
mod probes;
mod streams;
mod world;
