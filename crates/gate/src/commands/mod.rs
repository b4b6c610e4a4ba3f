//! One module for each command, or family of commands.

pub mod call;
pub mod decide;
pub mod demo;
pub mod doctor;
pub mod expand;
pub mod feature;
mod follow;
pub mod gc;
pub mod inbox;
pub mod init;
mod input;
pub mod issue;
mod lookup;
pub mod memory;
pub mod note;
pub mod plan;
pub mod plans;
pub mod policy;
pub mod provider;
pub mod remote;
pub mod review;
pub mod run;
pub mod serve;
pub mod status;
mod steps;
pub mod sync;
pub mod token;
