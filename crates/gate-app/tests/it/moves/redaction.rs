//! Erasing a secret from the log.

use gate_app::{Caller, redaction::Secret};
use gate_schema::ErrorCode;
use serde_json::json;

use crate::{
    game::Game,
    scene::{AGENT, PERSON},
};

/// Leaks a secret into Memory and a capsule, and erases it. The calls are not the game's, whose
/// retries expect the replies as they first were.
pub fn tour(game: &mut Game) {
    let (scene, leak) = (&game.scene, "plum_orchard_7741");
    scene.repo.write("keys.py", format!("def {leak}(): pass\n")).commit("A leak");
    scene.call(AGENT, "memory_refresh", &scene.keyed(json!({}))).unwrap();
    scene.call(AGENT, "memory_context", &scene.keyed(json!({ "goal": leak }))).unwrap();

    let secret = Secret::new(leak).unwrap();
    let erase = |actor: &gate_schema::Actor| {
        scene.engine.erase_secret(&Caller::new(actor.clone(), "test"), &secret, false)
    };
    assert_eq!(erase(AGENT).unwrap_err().code, ErrorCode::HumanReviewRequired);
    assert!(erase(PERSON).unwrap().places.len() >= 3);
    assert!(erase(PERSON).unwrap().places.is_empty());
}
