//! One module for each command, or family of commands.

pub mod serve;
