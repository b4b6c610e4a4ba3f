//! Syntax colours, and the words that differ between lines. Neither knows of HTML or of git.

mod grammar;
mod syntax;
mod words;

pub use syntax::{Colour, Colours};
pub use words::{Rewrite, rewrites};
