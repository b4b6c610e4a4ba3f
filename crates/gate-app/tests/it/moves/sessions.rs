//! A reviewer's browser sessions.

use crate::game::Game;

pub fn tour(_game: &mut Game) {}
