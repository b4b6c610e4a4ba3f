//! Turns short texts into vectors with a sentence model, and keeps them.
//!
//! The model is an uncased BERT whose tokens are averaged, in the files of sentence-transformers.

mod encoder;
mod error;
mod hub;
mod install;
mod model;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod tokens;
mod vector;
mod vector_file;
mod weights;

pub use error::EmbedError;
pub use hub::Hub;
pub use install::{DEFAULT_MODEL, Installed, Release, Source, uninstall};
pub use model::Model;
pub use vector::Vector;
pub use vector_file::VectorFile;
