//! Git history and GitHub.
