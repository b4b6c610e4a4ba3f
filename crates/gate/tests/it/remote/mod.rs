//! Git history and GitHub.

mod github;
mod history;
