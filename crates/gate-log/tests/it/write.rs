use std::{
    fs,
    os::unix::fs::PermissionsExt,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
    time::Duration,
};

use gate_log::{Blob, EventQuery, Log, LogError, ReceiptState, Snapshot, limits};
use gate_log_core::{BlobHash, ChainId, Payload, Stamp, events};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::toy::*;

#[test]
fn a_transaction_sees_what_a_later_reader_will() {
    let store = Fixture::with_history();
    let look = |s: &Snapshot<Toy>| -> Result<_, LogError> {
        let page = |chain, after, limit| s.events(&EventQuery { chain, after, limit });
        let pages = [page(None, 0, 99)?, page(None, 7, 1)?, page(Some(PROJECT), 4, 2)?];
        let receipt = s.receipt(PROJECT, "ada", "slow")?;
        Ok((pages, receipt, s.chains()?, s.position()?, s.digests()?))
    };
    let inside = store.log.write(|tx| {
        tx.append(PROJECT, &stamp(), &[set(1, "a"), set(2, "b")])?;
        tx.append(HOME, &stamp(), &[set(1, "c")])?;
        tx.seal(PROJECT, receipt("slow", ReceiptState::Released))?;
        look(tx)
    });
    let after = store.log.read(look).unwrap();
    assert_eq!(inside.unwrap(), after);
    let positions = after.0.map(|page| page.iter().map(|it| it.position).collect::<Vec<_>>());
    assert_eq!(positions, [(1..=9).collect(), vec![8], vec![5, 7]]);
    assert_eq!(after.1.unwrap().state, ReceiptState::Released);
    store.assert_sound();
}

#[test]
fn a_receipt_is_the_latest_of_its_chain_actor_and_key() {
    let log = Fixture::with_history();
    let find = |chain, actor| log.reopen().read(|s| s.receipt(chain, actor, "slow")).unwrap();
    let long = ReceiptState::Replied(b"long ".repeat(1000));
    assert_eq!(find(PROJECT, "ada"), Some(receipt("slow", long)));
    assert_eq!((find(PROJECT, "bob"), find(HOME, "ada")), (None, None));
}

#[test]
fn a_receipt_needs_a_new_event_of_its_own() {
    let store = Fixture::with_history();
    let claim = || receipt("key", ReceiptState::Claimed);
    assert_fails!(store.log.write(|tx| tx.seal(PROJECT, claim())), LogError::Misuse(_));
    let twice = store.log.write(|tx| {
        tx.append(PROJECT, &stamp(), &[set(1, "a")])?;
        tx.seal(PROJECT, claim())?;
        tx.seal(PROJECT, claim())
    });
    assert_fails!(twice, LogError::Misuse(_));
}

#[test]
fn a_snapshot_does_not_see_later_writes() {
    let store = Fixture::with_history();
    let seen = store.log.read(|s| {
        append(&store.log, HOME, &[set(1, "later")])?;
        s.position()
    });
    assert_eq!((seen.unwrap(), store.events().len()), (6, 7));
}

#[test]
fn writes_that_fail_or_panic_leave_nothing_and_spare_their_batch() {
    let store = Fixture::empty();
    let write = |key: u64| {
        store.log.write(|tx| {
            tx.put_blob(&Blob::new(&key.to_be_bytes()))?;
            tx.append(HOME, &stamp(), &[set(key, "note")])?;
            match key % 4 {
                0 => Err(LogError::Interrupted),
                1 => std::panic::resume_unwind(Box::new(())),
                _ => Ok(()),
            }
        })
    };
    let outsider = store.reopen();
    thread::scope(|scope| {
        for first in (0..320).step_by(20) {
            let (write, outsider) = (&write, &outsider);
            scope.spawn(move || {
                for key in first..first + 20 {
                    let result = catch_unwind(AssertUnwindSafe(|| write(key)));
                    assert_eq!(matches!(result, Ok(Ok(()))), key % 4 > 1);
                    let kept = outsider.read(|s| s.has_blob(BlobHash::of(&key.to_be_bytes())));
                    assert_eq!(kept.unwrap(), key % 4 > 1);
                }
            });
        }
    });
    assert_eq!((store.events().len(), count(&store.log, HOME)), (160, 160));
    store.assert_sound();
}

#[test]
fn a_failed_projection_fails_the_write_even_if_the_caller_ignores_it() {
    let store = Fixture::empty();
    let result = store.log.write(|tx| {
        let _ = tx.append(HOME, &stamp(), &[set(1, "a"), Trespassed.into()]);
        Ok::<_, LogError>(())
    });
    assert_fails!(result, LogError::Projection { name: "notes", sequence: 2, .. });
    assert_eq!((store.events().len(), count(&store.log, HOME)), (0, 0));
}

#[test]
fn an_event_that_would_not_read_back_is_refused() {
    #[derive(Serialize, Deserialize)]
    struct Loose(serde_json::Value);
    impl Payload for Loose {}
    events! {
        enum Careless {
            Loose = "loose" v 1,
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let log = Log::<Careless>::open(&folder.path().join("db"), &[], options()).unwrap();
    let result = log.write(|tx| tx.append(HOME, &stamp(), &[Loose(1.into()).into()]));
    assert_fails!(result, LogError::Misuse(what) if what.contains("does not decode"));
}

#[test]
fn what_an_event_refers_to_must_exist() {
    let Fixture { log, .. } = &Fixture::with_history();
    let absent = Attached(BlobHash::of(b"absent")).into();
    assert_fails!(append(log, HOME, &[absent]), LogError::MissingBlob(_));
    assert_fails!(append(log, ChainId(7), &[set(1, "a")]), LogError::UnknownChain(_));
    let early = Stamp { causation: Some(2), ..stamp() };
    assert_fails!(log.write(|tx| tx.append(HOME, &early, &[set(1, "a")])), LogError::Misuse(_));
    assert_fails!(log.write(|tx| tx.create_chain(Uuid::from_u128(2))), LogError::ChainExists(_));
    assert_fails!(log.write(|_| append(log, HOME, &[])), LogError::Misuse(_));
}

#[test]
fn each_limit_is_reached_and_not_passed() {
    let store = Fixture::empty();
    let log = &store.log;
    let reply = |size| {
        log.write(|tx| {
            tx.append(HOME, &stamp(), &[set(1, "a")])?;
            tx.seal(HOME, receipt("key", ReceiptState::Replied(vec![0; size])))
        })
    };
    let text = |size| {
        let stamp = Stamp { correlation: "c".repeat(size), ..stamp() };
        log.write(|tx| tx.append(HOME, &stamp, &[set(1, "a")])).map(drop)
    };
    // The key and the text's length take five bytes.
    let payload = |size: usize| append(log, HOME, &[set(1, &"p".repeat(size - 5))]).map(drop);
    let blob = |size| log.write(|tx| tx.put_blob(&Blob::new(&vec![0; size])));
    let check = |most: usize, write: &dyn Fn(usize) -> Result<(), LogError>| {
        write(most).unwrap();
        assert_fails!(write(most + 1), LogError::TooLarge { limit, .. } if *limit == most);
    };
    check(limits::REPLY_BYTES, &reply);
    check(limits::TEXT_BYTES, &text);
    check(limits::PAYLOAD_BYTES, &payload);
    check(limits::BLOB_BYTES, &blob);
    store.assert_sound();
}

#[test]
fn triggers_keep_other_programs_from_changing_the_log() {
    let store = Fixture::with_history();
    let db = store.sqlite();
    db.execute_batch(
        "CREATE TEMP TABLE forged AS SELECT * FROM events WHERE position = 5;
         UPDATE forged SET sequence = 6",
    )
    .unwrap();
    for sql in [
        "UPDATE events SET payload = x'00'",
        "DELETE FROM events",
        "INSERT OR REPLACE INTO events SELECT * FROM events WHERE position = 2",
        "INSERT OR REPLACE INTO events SELECT * FROM forged",
        "UPDATE blobs SET size = 0",
        "DELETE FROM blobs",
        "INSERT OR REPLACE INTO blobs SELECT NULL, hash, 0, x'' FROM blobs",
        "INSERT OR REPLACE INTO blobs SELECT id, x'00', 0, x'' FROM blobs",
        "UPDATE chains SET uuid = x'00' WHERE id = 1",
        "UPDATE chains SET head_sequence = head_sequence - 1",
        "UPDATE chains SET head_sequence = head_sequence + 1",
        "DELETE FROM chains",
        "INSERT OR REPLACE INTO chains SELECT 9, uuid, 0, x'' FROM chains WHERE id = 1",
    ] {
        let error = db.execute_batch(sql).expect_err(sql);
        assert!(error.to_string().contains("append-only"), "{sql}: {error}");
    }
    store.assert_sound();
}

#[test]
fn a_write_gives_up_on_a_writer_that_does_not_let_go() {
    let store = Fixture::empty();
    let impatient = options().write_wait(Duration::from_millis(50));
    let other = Log::open(store.log.path(), PROJECTIONS, impatient).unwrap();
    let meanwhile = |_: &mut gate_log::Transaction<Toy>| {
        thread::scope(|scope| scope.spawn(|| append(&other, HOME, &[set(1, "a")])).join().unwrap())
    };
    assert_fails!(store.log.write(meanwhile), LogError::Busy);
    // The wait that was given up must not keep the lock when it gets it.
    assert_eq!(append(&store.log, HOME, &[set(1, "a")]).unwrap(), 1);
}

#[test]
fn a_watcher_tells_of_each_commit_once() {
    let store = Fixture::empty();
    let mut watcher = store.log.watcher().unwrap();
    for log in [&store.log, &store.reopen()] {
        assert!(!watcher.wait(Duration::from_millis(10)).unwrap());
        thread::scope(|scope| {
            scope.spawn(|| append(log, HOME, &[set(1, "a")]).unwrap());
            assert!(watcher.wait(Duration::from_secs(60)).unwrap());
        });
    }
}

#[test]
fn only_the_owner_can_read_the_files() {
    let store = Fixture::with_history();
    store.log.backup(&store.file("backup")).unwrap();
    store.log.export(PROJECT, &store.file("export")).unwrap();
    for name in ["store/gate.db", "store/gate.db-wal", "store/gate.db-shm", "backup", "export"] {
        let mode = fs::metadata(store.file(name)).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{name}");
    }
}
