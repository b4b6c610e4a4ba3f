//! Drafting line comments.
