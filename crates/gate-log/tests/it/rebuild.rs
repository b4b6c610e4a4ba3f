use std::{
    ops::ControlFlow,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    thread,
};

use gate_log::{Log, LogError, Progress, ReplayOptions, Until};
use gate_log_core::{ChainId, Stamp, Timestamp};
use proptest::{prelude::*, test_runner::RngSeed};
use uuid::Uuid;

use crate::toy::*;

fn stop_at(position: u64) -> impl FnMut(Progress) -> ControlFlow<()> {
    move |progress| {
        if progress.done >= position { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

fn event() -> impl Strategy<Value = Toy> {
    prop_oneof![
        3 => (0..8u64, "[a-z]{0,4}").prop_map(|(key, text)| set(key, &text)),
        2 => (0..8u64).prop_map(|key| Removed(key).into()),
        2 => (0..4usize).prop_map(|limit| Summed(limit).into()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn live_rebuilt_resumed_and_replayed_rows_are_equal(
        writes in prop::collection::vec((0..2u32, prop::collection::vec(event(), 1..8)), 1..12),
        stops in prop::collection::vec((1..40u64, prop::sample::subsequence(&["count", "notes"], 1..=2)), 1..5),
    ) {
        let store = Fixture::empty();
        store.log.write(|tx| tx.create_chain(Uuid::from_u128(2))).unwrap();
        for (chain, events) in &writes {
            append(&store.log, ChainId(*chain), events).unwrap();
        }
        let (live, total) = (store.digests(), store.events().len() as u64);
        let spoil = || {
            store.damage("REPLACE INTO rows_notes VALUES (0, x'09', x''); DELETE FROM rows_count");
            store.digests()
        };

        let spoiled = spoil();
        let replay = store.log.replay(ReplayOptions::default(), |_, _| {}, |_| {}).unwrap();
        prop_assert!(live.iter().all(|(name, digest)| spoiled[name] != *digest));
        prop_assert_eq!((replay.events, &replay.digests), (total, &live));
        prop_assert_eq!(&replay.live_digests, &spoiled);
        prop_assert_eq!(store.log.rebuild(&[], go_on).unwrap(), total);
        prop_assert_eq!(&store.digests(), &live);

        spoil();
        for (position, names) in &stops {
            let result = store.reopen().rebuild(names, stop_at(*position));
            prop_assert!(matches!(result, Ok(_) | Err(LogError::Interrupted)));
        }
        store.log.rebuild(&[], go_on).unwrap();
        prop_assert_eq!(&store.digests(), &live);
    }
}

#[test]
fn an_interrupted_rebuild_carries_on_unless_the_version_changed() {
    let store = Fixture::with_history();
    assert_fails!(store.log.rebuild(&[], stop_at(4)), LogError::Interrupted);
    assert_eq!(count(&store.log, PROJECT), 5);
    assert_eq!(store.log.rebuild(&[], go_on).unwrap(), 2);

    assert_fails!(store.log.rebuild(&[], stop_at(4)), LogError::Interrupted);
    let newer = Log::open(store.log.path(), &[&Count(2), &Notes], options()).unwrap();
    assert_eq!(count(&newer, PROJECT), 10);
    assert_fails!(newer.rebuild(&["nots"], go_on), LogError::UnknownProjection(_));
}

#[test]
fn a_rebuild_that_outgrows_its_cache_saves_as_it_goes() {
    let store = Fixture::empty();
    let text = "x".repeat(1 << 20);
    let large: Vec<_> = (0..24).map(|key| set(key, &text)).collect();
    append(&store.log, HOME, &large).unwrap();
    let crash = |progress: Progress| match progress.done {
        20 => resume_unwind(Box::new(())),
        _ => ControlFlow::Continue(()),
    };
    assert!(catch_unwind(AssertUnwindSafe(|| store.log.rebuild(&[], crash))).is_err());
    let before = store.digests();
    let replayed = store.log.rebuild(&[], go_on).unwrap();
    assert!((5..24).contains(&replayed), "{replayed}");
    assert_eq!(store.digests(), before);
    store.assert_sound();
}

#[test]
fn events_written_during_a_rebuild_are_in_it() {
    for burst in [3, 1200] {
        let store = Fixture::empty();
        append(&store.log, HOME, &vec![set(1, "a"); 1300]).unwrap();
        let write = |progress: Progress| {
            if progress.done == 10 {
                append(&store.log, HOME, &vec![set(2, "b"); burst]).unwrap();
            }
            ControlFlow::Continue(())
        };
        let total = 1300 + burst as u64;
        assert_eq!(store.log.rebuild(&[], write).unwrap(), total);
        assert_eq!(count(&store.log, HOME), total);
    }
}

#[test]
fn two_rebuilds_run_beside_a_writer_and_a_reader() {
    let store = Fixture::with_history();
    let mut written = 5;
    thread::scope(|scope| {
        let rebuild =
            || (0..5).for_each(|_| assert!(store.reopen().rebuild(&[], go_on).unwrap() >= 6));
        let rebuilders = [scope.spawn(rebuild), scope.spawn(rebuild)];
        while !rebuilders.iter().all(|thread| thread.is_finished()) {
            written = append(&store.log, PROJECT, &[set(written % 9, "a")]).unwrap();
            assert_eq!(count(&store.log, PROJECT), written);
        }
    });
    store.assert_sound();
}

#[test]
fn a_replay_shows_an_earlier_state_and_writes_nothing() {
    let store = Fixture::with_history();
    // The clock is set back after the second of these.
    for (time, text) in [(10, "a"), (30, "b"), (20, "c")] {
        let stamp = Stamp { time: Timestamp(stamp().time.0 + time), ..stamp() };
        store.log.write(|tx| tx.append(HOME, &stamp, &[set(9, text)])).unwrap();
    }
    let mut watcher = store.log.watcher().unwrap();
    let notes = |chain, until| {
        let mut history = Vec::new();
        let replay = store.log.replay(
            ReplayOptions { chain: Some(chain), until },
            |_, rows| history.push(NOTES.all(rows).unwrap().join(" ")),
            |_| {},
        );
        let replay = replay.unwrap();
        assert_eq!(history.last(), Some(&NOTES.all(&replay.rows(chain)).unwrap().join(" ")));
        assert_eq!(replay.digests == replay.live_digests, until.is_none());
        history
    };
    assert_eq!(notes(PROJECT, Some(Until::Sequence(2))), ["one", "one two"]);
    assert_eq!(notes(HOME, Some(Until::Time(Timestamp(stamp().time.0 + 20)))), ["home", "a"]);
    assert_eq!(notes(HOME, None), ["home", "a", "b", "c"]);
    assert!(!watcher.wait(std::time::Duration::ZERO).unwrap());
}
