//! What agents' MCP configs grant.

use serde_json::json;

use crate::{
    game::Game,
    scene::{AGENT, PERSON},
};

/// A scan of nothing, then one that finds a new server.
pub fn tour(game: &mut Game) {
    game.command(PERSON, "scan_record", json!({})).unwrap();
    let config = json!({ "mcpServers": { "db": { "command": "uvx", "args": ["postgres-mcp"] } } });
    game.scene.repo.write(".mcp.json", config.to_string()).commit("A database");
    let recorded = game.command(AGENT, "scan_record", json!({})).unwrap();
    assert_eq!(recorded["changes"]["items"][0]["kind"], "added");
}
