//! Tests through the `gate` binary.

#![allow(clippy::unwrap_used)]

mod support;
