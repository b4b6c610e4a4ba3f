//! Signed decisions.
