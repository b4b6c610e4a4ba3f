//! The commands, as a person or a script uses them.

mod confirmation;
mod main_job;
mod output;
mod refusals;
mod settings;

use crate::support::World;

/// Step `A` has run, and its check has passed.
fn in_review() -> World {
    let world = World::planned(&["A"], &[]);
    world.gate(&["run"]).ok();
    world
}
