#![allow(clippy::unwrap_used)]

mod following;
mod ranking;
mod support;
