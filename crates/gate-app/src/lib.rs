//! The catalogue of Gate's operations, and its reactions to events.
//!
//! A front end proves who is calling, and hands [`Engine::call`] an operation's name and its JSON.

pub mod audit;
pub mod capabilities;
pub mod catalogue;
mod catch_up;
pub mod changes;
pub mod checkpoints;
pub mod commits;
mod credentials;
mod data_dir;
pub mod detect;
mod engine;
mod errors;
pub mod keys;
pub mod knowledge;
pub mod memory;
pub mod mirror;
pub mod ops;
pub mod planning;
mod plural;
pub mod provenance;
pub mod redaction;
pub mod remote;
pub mod runs;
pub mod scan;
pub mod views;
pub mod world;
mod write;

pub use data_dir::DataDir;
pub use engine::{Caller, Engine, PROJECTIONS};
pub use errors::Explain;
pub use plural::count;
pub use world::{SystemWorld, World};
pub use write::Writer;
