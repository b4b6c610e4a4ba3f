//! Erasing a secret from the log.

use crate::game::Game;

pub fn tour(_game: &mut Game) {}
