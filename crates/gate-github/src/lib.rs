//! Reads open pull requests and issues from GitHub.
