//! Runs programs confined, and ends everything that they start.
