//! Repositories, worktrees, commits and diffs.
