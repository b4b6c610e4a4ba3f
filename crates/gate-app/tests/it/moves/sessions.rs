//! A reviewer's browser sessions.

use serde_json::json;

use crate::{
    game::Game,
    scene::{AGENT, PERSON},
};

/// Logs a browser in by a link that works once, and out again.
pub fn tour(game: &mut Game) {
    assert_eq!(game.command(AGENT, "session_link", json!({})), None);
    let link = game.command(PERSON, "session_link", json!({})).unwrap();
    let secret = link["token"].as_str().unwrap();
    let (cookie, key) = game.scene.engine.open_session(secret, None, "test").unwrap();
    game.scene.engine.open_session(secret, None, "test").unwrap_err();
    let (browser, session) = game.scene.engine.authenticate_browser(&cookie, Some(&key)).unwrap();
    assert_eq!(game.command(&browser, "session_link", json!({})), None);
    game.command(&browser, "session_close", json!({ "sessionId": session })).unwrap();
    game.scene.engine.authenticate_browser(&cookie, None).unwrap_err();
}
