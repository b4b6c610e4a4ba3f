//! What holds after any commands.
//!
//! A failure names its seed. `GATE_TEST_SEED` plays other games, `GATE_TEST_GAMES` more of them,
//! and `GATE_TEST_SHRINKS` lets a failing one be replayed that often to shorten it.

use std::{cell::RefCell, collections::BTreeSet, ops::ControlFlow};

use gate_log::{Log, LogError, ReplayOptions};
use gate_log_core::Event as _;
use gate_schema::{ErrorCode, Event};
use proptest::{
    collection::vec,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{game::Game, history, moves::moves};

const MOVES: usize = 90;

/// The event types that no move makes, each with the reason. Any other must occur in some game.
const EXCUSED: &[(&str, &str)] = &[];

#[test]
fn any_commands_leave_a_sound_history_that_rebuilds_and_answers_retries() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (seed, cases) = (setting("GATE_TEST_SEED", 1), setting("GATE_TEST_GAMES", 8));
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed.into()),
        failure_persistence: None,
        max_shrink_iters: setting("GATE_TEST_SHRINKS", 0),
        ..Config::default()
    });
    let reached = RefCell::new((BTreeSet::new(), Vec::new(), 0));
    let played = runner.run(&(vec(moves(), 1..MOVES * 2), 0..100u64), |(moves, percent)| {
        let mut game = Game::planned();
        moves.into_iter().for_each(|each| game.play(each));
        game.tour();
        let events = game.scene.events_after(0);
        let (kinds, refusals, checked_approvals) = &mut *reached.borrow_mut();
        refusals.append(&mut game.refusals);
        *checked_approvals += history::judge(&events);
        kinds.extend(events.iter().map(|stored| stored.kind.name));

        derives_the_same_state(game.scene.engine.log(), events.len() as u64 * percent / 100 + 1);
        game.scene.reopen();
        game.answered.iter().for_each(|answered| game.retry(answered));
        Ok(())
    });
    played.unwrap_or_else(|failure| panic!("with GATE_TEST_SEED={seed}: {failure}"));

    let (kinds, refusals, checked_approvals) = reached.into_inner();
    let all: BTreeSet<_> = Event::KINDS.iter().map(|kind| kind.name).collect();
    let unreached: BTreeSet<_> = all.difference(&kinds).collect();
    let excused = EXCUSED.iter().map(|(name, _)| name).collect();
    assert_eq!(unreached, excused, "each event type needs a move that makes it, or an excuse");
    assert!(checked_approvals > 0, "no game approved a gate with a check");
    for code in [ErrorCode::CheckFailed, ErrorCode::StaleEvidence, ErrorCode::HumanReviewRequired] {
        assert!(refusals.contains(&code), "no game met {code}");
    }
}

/// By a replay, by a rebuild, and by one that is interrupted at position `stop` and resumed.
fn derives_the_same_state(log: &Log<Event>, stop: u64) {
    let now = || log.read(|it| Ok::<_, LogError>((it.position()?, it.digests()?))).unwrap();
    let live = now();
    assert_eq!(log.verify(|_| {}).unwrap().faults, []);

    let replay = log.replay(ReplayOptions::default(), |_, _| {}, |_| {}).unwrap();
    assert_eq!((replay.events, replay.digests), live, "after a replay");

    let rebuild = |stop: u64| {
        log.rebuild(&[], |at| match at.done == stop {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        })
    };
    assert_eq!(rebuild(u64::MAX).unwrap(), live.0);
    assert_eq!(now(), live, "after a rebuild");
    assert!(matches!(rebuild(stop), Err(LogError::Interrupted)));
    assert_eq!(now(), live, "during a rebuild");
    assert_eq!(rebuild(u64::MAX).unwrap(), live.0 - stop);
    assert_eq!(now(), live, "after a resumed rebuild");
}
