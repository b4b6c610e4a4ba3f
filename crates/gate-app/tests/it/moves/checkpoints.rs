//! Signatures on a chain's head.

use gate_app::{
    Caller,
    checkpoints::{self, SetAside, Witnesses},
};
use serde_json::json;

use crate::{
    game::Game,
    scene::{AGENT, PERSON},
};

/// Whatever the game did, its checkpoints hold: before one on request and a restore, and after.
pub fn tour(game: &mut Game) {
    let engine = game.scene.engine.clone();
    let unsigned = || {
        let witnesses = Witnesses { data: Some(engine.data().clone()), ..Witnesses::default() };
        let found = checkpoints::check(engine.log(), None, &witnesses).unwrap();
        assert_eq!((found.faults, found.unchecked), (vec![], vec![]));
        found.chains.iter().map(|chain| chain.events_after).sum::<u64>()
    };
    assert!(unsigned() > 0);
    game.command(AGENT, "checkpoint_sign", json!({})).unwrap();
    assert_eq!(unsigned(), 0);

    let restore = |actor: &gate_schema::Actor| {
        let aside = SetAside::new(engine.data()).unwrap();
        engine.record_restore(&Caller::new(actor.clone(), "test"), aside, None)
    };
    assert!(restore(AGENT).is_err());
    assert_eq!(restore(PERSON).unwrap().lost, []);
    assert_eq!(unsigned(), 0);
}
