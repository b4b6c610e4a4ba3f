//! Signatures on a chain's head.

use crate::game::Game;

pub fn tour(_game: &mut Game) {}
