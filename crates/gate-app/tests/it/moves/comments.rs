//! What a reviewer writes and looks at before deciding.

use crate::game::Game;

pub fn tour(_game: &mut Game) {}
