//! Finds secrets in text, and removes them.
