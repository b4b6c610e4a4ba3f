//! Logging a browser in and out.
