//! A run's diff, comments and artifacts.
