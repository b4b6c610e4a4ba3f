use std::{fs, os::unix::fs::FileExt};

use gate_log::{Fault, LogError, Store, Verification, limits};
use gate_log_core::BlobHash;

use crate::toy::*;

fn faults_after(sql: &str) -> Vec<Fault> {
    let store = Fixture::with_history();
    store.damage(sql);
    Store::open(store.log.path()).unwrap().verify(|_| {}).unwrap().faults
}

#[track_caller]
fn assert_names(sql: &str, sequence: u64, words: &str) {
    let faults = faults_after(sql);
    let is_it = |fault: &Fault| {
        (fault.chain, fault.sequence) == (Some(PROJECT), Some(sequence))
            && fault.what.contains(words)
    };
    assert!(faults.iter().any(is_it), "{sql}: {faults:#?}");
}

#[test]
fn a_sound_store_is_counted() {
    let mut last = None;
    let found = Fixture::with_history().log.verify(|progress| last = Some(progress)).unwrap();
    assert_eq!(found, Verification { chains: 2, events: 6, blobs: 1, ..Default::default() });
    assert_eq!(last.map(|last| (last.done, last.total)), Some((7, 7)));
}

#[test]
fn a_change_to_any_column_is_named() {
    let store = Fixture::with_history();
    let db = store.sqlite();
    let mut select = db.prepare("SELECT name, type FROM pragma_table_info('events')").unwrap();
    let columns: Vec<(String, String)> =
        select.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    assert_eq!(columns.len(), 20);
    for (name, kind) in columns {
        let first_byte = format!("unhex('41' || substr(hex({name}), 3))");
        let changes = match (&*name, &*kind) {
            ("position", _) => vec!["99".to_owned()],
            ("chain" | "sequence", _) => vec![format!("{name} + 64"), "'x'".to_owned()],
            (_, "INTEGER") => vec![format!("{name} - 1"), format!("{name} + 0.5")],
            (_, "TEXT") => {
                vec![format!("CAST({first_byte} AS TEXT)"), format!("CAST({name} AS BLOB)")]
            }
            _ => vec![first_byte, format!("CAST({name} AS TEXT)")],
        };
        for change in changes {
            assert_names(&format!("UPDATE events SET {name} = {change} WHERE position = 3"), 3, "");
        }
    }
    assert_names("UPDATE events SET receipt_reply = x'00' WHERE position = 4", 4, "its hash");
    assert_names("UPDATE events SET receipt_state = 'released' WHERE position = 2", 2, "its hash");
    assert_names("UPDATE events SET receipt_key = 'k' WHERE position = 1", 1, "disagree");
    assert_names("UPDATE events SET causation = 0 WHERE position = 1", 1, "causation");
    assert_names("UPDATE events SET receipt_reply_size = 1 << 40 WHERE position = 3", 3, "reply");
}

#[test]
fn each_changed_event_of_a_long_chain_is_one_fault_up_to_the_limit() {
    let store = Fixture::empty();
    append(&store.log, HOME, &vec![set(1, "a"); 1500]).unwrap();
    store.damage("UPDATE events SET time = 0 WHERE position % 7 = 0");
    let faults = store.log.verify(|_| {}).unwrap().faults;
    let positions: Vec<_> = faults.iter().map(|fault| fault.position.unwrap()).collect();
    assert_eq!(positions, (7..=1500).step_by(7).collect::<Vec<_>>());
    let said = "chain 0, sequence 7, position 7: the event does not match its hash";
    assert_eq!(faults[0].to_string(), said);
    store.damage("UPDATE events SET time = 0");
    assert_eq!(store.log.verify(|_| {}).unwrap().faults.len(), limits::FAULTS);
}

#[test]
fn a_removed_event_is_named() {
    for sequence in [1, 3, 5] {
        assert_names(
            &format!("DELETE FROM events WHERE position = {sequence}"),
            sequence,
            "missing",
        );
    }
    assert_names("DELETE FROM events WHERE chain = 1", 1, "missing");
}

#[test]
fn swapped_events_are_named() {
    let swap = |column| {
        format!(
            "UPDATE events SET {column} = {column} + 100 WHERE chain = 1 AND {column} IN (1, 2);
             UPDATE events SET {column} = 103 - {column} WHERE {column} > 100;"
        )
    };
    assert_names(&swap("position"), 1, "out of order");
    assert_names(&swap("sequence"), 1, "out of order");
    assert_names(&(swap("position") + &swap("sequence")), 1, "its hash");
}

#[test]
fn a_changed_chain_is_named() {
    assert_names("UPDATE chains SET uuid = zeroblob(16) WHERE id = 1", 1, "its hash");
    assert_names("UPDATE chains SET head_hash = zeroblob(32) WHERE id = 1", 5, "head");
    assert_names("UPDATE chains SET head_sequence = 4 WHERE id = 1", 5, "head");
    assert_names("DELETE FROM chains WHERE id = 1", 1, "not in table chains");
    let gone = faults_after("DELETE FROM chains WHERE id = 1; DELETE FROM events WHERE chain = 1");
    assert!(gone[0].what.contains("gaps"), "{gone:?}");

    let empty = Fixture::empty();
    empty.damage("UPDATE chains SET uuid = zeroblob(16)");
    assert_eq!(empty.log.verify(|_| {}).unwrap().faults[0].chain, Some(HOME));
}

#[test]
fn a_changed_or_missing_blob_is_named_by_its_event() {
    let changed =
        "UPDATE blobs SET content = unhex(replace(hex(content), hex('agent'), hex('Agent')))";
    assert_names(changed, 3, "damaged");
    assert_names("UPDATE blobs SET size = 1 << 40", 3, "damaged");
    assert_names("UPDATE blobs SET hash = zeroblob(32)", 3, "missing");
    assert_names("DELETE FROM blobs", 3, "missing");

    let store = Fixture::with_history();
    let read = || store.log.read(|s| s.blob(BlobHash::of(b"the agent's output")));
    assert_eq!(read().unwrap().unwrap(), b"the agent's output");
    store.damage(changed);
    assert_fails!(read(), LogError::Corrupt(_));
}

#[test]
fn a_damaged_page_is_a_fault() {
    // The first byte of a page is its kind, and the last bytes of an index's are its first entry.
    for (name, offset, words) in [
        ("events", 0, "cannot be read"),
        ("blobs", 0, "cannot be read"),
        ("chains", 0, "cannot be read"),
        ("events_by_receipt", 0, "cannot be read"),
        ("events_by_receipt", 4094, "events_by_receipt disagrees"),
        ("events_by_sequence", 4094, "events_by_sequence disagrees"),
        ("sqlite_autoindex_blobs_1", 4094, "sqlite_autoindex_blobs_1 disagrees"),
    ] {
        let store = Fixture::with_history();
        let sql = "SELECT rootpage FROM sqlite_schema WHERE name = ?";
        let page: u64 = store.sqlite().query_row(sql, [name], |row| row.get(0)).unwrap();
        let copy = store.file("copy");
        store.log.backup(&copy).unwrap();
        let file = fs::File::options().write(true).open(&copy).unwrap();
        file.write_all_at(&[8], (page - 1) * 4096 + offset).unwrap();
        let faults = Store::open(&copy).unwrap().verify(|_| {}).unwrap().faults;
        assert!(faults.iter().any(|fault| fault.what.contains(words)), "{name}: {faults:#?}");
    }
}
