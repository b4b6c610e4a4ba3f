//! Hash-chained event logs in SQLite, and the projections that follow them.
