//! What Gate has seen of a project's git history and of GitHub.

use crate::game::Game;

pub fn tour(_game: &mut Game) {}
