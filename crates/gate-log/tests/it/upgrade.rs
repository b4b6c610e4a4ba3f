use std::{fs, thread};

use gate_log::{Log, LogError, Store, verify_export};
use gate_log_core::{Payload, events};
use serde::{Deserialize, Serialize};

use crate::toy::*;

/// The events of a later program, in which a note has gained a field.
mod later {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    pub struct Set(pub u64, pub String, pub bool);

    impl Payload for Set {}

    impl From<crate::toy::Set> for Set {
        fn from(old: crate::toy::Set) -> Self {
            Self(old.0, old.1, false)
        }
    }

    events! {
        #[derive(Debug, PartialEq)]
        pub enum Later {
            Set = "note.set" v 2 [v 1 = crate::toy::Set],
        }
    }
}

#[test]
fn a_changed_version_is_rebuilt_on_open_and_stops_the_old_process() {
    let store = Fixture::with_history();
    assert_eq!(count(&store.log, PROJECT), 5);
    let mut done = Vec::new();
    let told = options().progress(|progress| done.push(progress.done));
    let newer = Log::open(store.log.path(), &[&Count(2), &Notes], told).unwrap();
    assert_eq!((count(&newer, PROJECT), done), (10, (1..=6).collect()));

    assert_fails!(append(&store.log, HOME, &[set(1, "a")]), LogError::UpgradeNeeded(_));
    let counted = store.log.read(|s| COUNT.get(&s.rows(PROJECT), &()).map_err(LogError::from));
    assert_fails!(counted, LogError::UpgradeNeeded(_));
    assert_eq!(store.events().len(), 6);
}

#[test]
fn a_dropped_read_model_is_rebuilt_on_open() {
    for sql in ["DROP TABLE rows_notes", "DELETE FROM projections; DELETE FROM rows_notes"] {
        let store = Fixture::with_history();
        let before = store.digests();
        store.damage(sql);
        assert_fails!(append(&store.log, HOME, &[]), LogError::UpgradeNeeded(_));
        store.reopen();
        assert_eq!(store.digests(), before);
        append(&store.log, HOME, &[set(1, "a")]).unwrap();
    }
}

#[test]
fn a_read_model_that_a_writer_lacked_is_rebuilt_by_its_owner() {
    let store = Fixture::with_history();
    let lesser = Log::open(store.log.path(), &[&Notes], options()).unwrap();
    append(&lesser, PROJECT, &[set(1, "a")]).unwrap();
    assert_eq!(count(&store.reopen(), PROJECT), 6);
    assert_fails!(append(&lesser, PROJECT, &[set(1, "a")]), LogError::UpgradeNeeded(_));
}

#[test]
fn an_unknown_event_stops_writers_but_not_audits() {
    let store = Fixture::empty();
    append(&store.log, HOME, &[set(1, "a")]).unwrap();
    let newer = Log::<later::Later>::open(store.log.path(), &[&Count(2)], options()).unwrap();
    newer.write(|tx| tx.append(HOME, &stamp(), &[later::Set(2, "b".into(), true).into()])).unwrap();
    let first = newer.read(|s| s.events(&all_events())).unwrap().remove(0);
    assert_eq!((first.kind.version, first.event), (1, later::Set(1, "a".into(), false).into()));

    let older = store.reopen();
    let refusal = append(&older, HOME, &[set(1, "a")]).unwrap_err().to_string();
    assert!(refusal.contains("\"note.set\" version 2") && refusal.contains("upgrade Gate"));
    assert_fails!(older.read(|s| s.events(&all_events())), LogError::UpgradeNeeded(_));
    assert_fails!(older.rebuild(&[], go_on), LogError::UpgradeNeeded(_));
    // The older program left the newer one's read models alone.
    newer.write(|tx| tx.append(HOME, &stamp(), &[])).unwrap();

    assert_eq!(older.verify(|_| {}).unwrap().faults, []);
    older.backup(&store.file("backup")).unwrap();
    let export = store.file("export");
    older.export(HOME, &export).unwrap();
    assert_eq!(verify_export(&export).unwrap().events, 2);
    let loaded = Log::load(&export, PROJECTIONS);
    assert_fails!(loaded, LogError::UpgradeNeeded(what) if what.contains("line 3"));
}

#[test]
fn a_store_of_the_first_format_is_audited_as_it_is_and_migrated_when_opened() {
    let store = Fixture::with_history();
    let old = store.file("old.db");
    let db = rusqlite::Connection::open(&old).unwrap();
    db.execute_batch(include_str!("../../../../migrations/0001_log.sql")).unwrap();
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false).unwrap();
    db.execute("ATTACH ? AS new", [store.log.path().to_str()]).unwrap();
    for table in ["chains", "events", "blobs", "event_kinds"] {
        db.execute_batch(&format!("INSERT INTO main.{table} SELECT * FROM new.{table}")).unwrap();
    }
    db.execute_batch("DETACH new; PRAGMA application_id = 0x47617465; PRAGMA user_version = 1")
        .unwrap();
    let format = || db.pragma_query_value(None, "user_version", |row| row.get::<_, u8>(0)).unwrap();

    let backup = Store::open(&old).unwrap();
    assert_eq!(backup.verify(|_| {}).unwrap(), store.log.verify(|_| {}).unwrap());
    backup.export(PROJECT, &store.file("export")).unwrap();
    assert_eq!(format(), 1);

    let log = Log::open(&old, PROJECTIONS, options()).unwrap();
    assert_eq!((format(), log.read(|s| s.digests()).unwrap()), (2, store.digests()));
    log.redact(&stamp(), &masks(&log, "agent"), go_on).unwrap();
    let found = log.verify(|_| {}).unwrap();
    assert_eq!((found.faults, found.redactions.len()), (vec![], 1));
}

#[test]
fn a_newer_format_is_refused() {
    let store = Fixture::with_history();
    store.damage("PRAGMA user_version = 3");
    assert_fails!(append(&store.log, HOME, &[]), LogError::UpgradeNeeded(_));
    assert_fails!(Log::open(store.log.path(), PROJECTIONS, options()), LogError::UpgradeNeeded(_));
    assert_fails!(Store::open(store.log.path()), LogError::UpgradeNeeded(_));
}

#[test]
fn another_programs_file_is_left_alone() {
    let store = Fixture::empty();
    let (database, text) = (store.file("other.db"), store.file("notes.txt"));
    rusqlite::Connection::open(&database).unwrap().execute_batch("CREATE TABLE t (c)").unwrap();
    fs::write(&text, "not a database\n".repeat(100)).unwrap();
    let before = [fs::read(&database).unwrap(), fs::read(&text).unwrap()];
    assert_fails!(Log::open(&database, PROJECTIONS, options()), LogError::NotAStore(_));
    assert_fails!(Log::open(&text, PROJECTIONS, options()), LogError::Corrupt(_));
    assert_eq!([fs::read(&database).unwrap(), fs::read(&text).unwrap()], before);
    assert_fails!(Store::open(&store.file("absent")), LogError::Io { .. });
}

#[test]
fn many_may_make_the_same_store_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Log::open(&folder.path().join("new/gate.db"), PROJECTIONS, options()).unwrap();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| append(&open(), HOME, &[set(1, "a")]).unwrap());
        }
    });
    assert_eq!(count(&open(), HOME), 8);
}
