//! What agents' MCP configs grant.

use crate::game::Game;

pub fn tour(_game: &mut Game) {}
