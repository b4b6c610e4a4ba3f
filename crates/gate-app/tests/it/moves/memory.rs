//! Memory and capsules.

use serde_json::json;

use crate::{
    game::Game,
    scene::{AGENT, PERSON},
};

/// Indexes the repository as the game has left it, through a refresh that fails.
pub fn tour(game: &mut Game) {
    game.scene.repo.write(".gateignore", "[z-a]\n").commit("A bad pattern");
    game.scene.call(AGENT, "memory_refresh", &game.scene.keyed(json!({}))).unwrap_err();
    game.scene
        .repo
        .write(".gateignore", "")
        .write("till.py", "def total(): pass\n")
        .commit("A till");
    let rules = json!({ "fileName": "AGENTS.md", "userContent": "Be brief." });
    game.command(PERSON, "instruction_update", rules).unwrap();
    game.command(AGENT, "memory_refresh", json!({})).unwrap();
    game.command(AGENT, "memory_context", json!({ "goal": "Mend the total" })).unwrap();
}
