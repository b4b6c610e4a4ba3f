//! Parses source files into facts, and resolves facts into edges.
