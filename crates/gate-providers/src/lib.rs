//! How to start each coding agent, and how to read what it prints.
