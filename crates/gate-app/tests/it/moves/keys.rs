//! Reviewers' signing keys, and what they signed.

use crate::game::Game;

pub fn tour(_game: &mut Game) {}
