//! The commands, as a person or a script uses them.

mod confirmation;
mod main_job;
mod output;
mod refusals;
mod settings;
