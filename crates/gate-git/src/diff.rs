//! Diffs of single files, line by line.
