//! One module for each command, or family of commands.

pub mod call;
pub mod decide;
pub mod demo;
pub mod doctor;
mod follow;
pub mod gc;
pub mod init;
mod input;
pub mod memory;
pub mod plan;
pub mod policy;
pub mod provider;
pub mod review;
pub mod run;
pub mod scan;
pub mod serve;
pub mod status;
mod steps;
pub mod token;
