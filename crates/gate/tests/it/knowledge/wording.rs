//! What `gate knowledge` says to a person.

use super::*;

#[test]
fn an_empty_list_says_whether_its_options_are_the_cause() {
    let world = World::connected();
    world.gate(&["knowledge"]).ok().says("no active memory");
    remember(&world, json!({ "text": "Tea is free." }));
    world.gate(&["knowledge", "list", "--pinned"]).ok().says("fits those options");
}
