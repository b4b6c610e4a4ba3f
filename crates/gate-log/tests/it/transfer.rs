use std::{fs, path::Path};

use gate_log::{Chain, Log, LogError, limits, verify_export};
use uuid::Uuid;

use crate::toy::*;

fn exported() -> (Fixture, String) {
    let store = Fixture::with_history();
    store.log.export(PROJECT, &store.file("export")).unwrap();
    let text = fs::read_to_string(store.file("export")).unwrap();
    (store, text)
}

fn import(into: &Fixture, path: &Path) -> Result<Chain, LogError> {
    into.log.import(path, |tx, chain| {
        tx.append(HOME, &stamp(), &[set(chain.id.0.into(), "imported")])?;
        Ok(chain)
    })
}

#[test]
fn a_chain_is_the_same_under_another_alias() {
    let (source, text) = exported();
    let target = Fixture::empty();
    target.log.write(|tx| tx.create_chain(Uuid::from_u128(99))).unwrap();
    let windows = target.file("windows");
    fs::write(&windows, format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))).unwrap();
    let chain = import(&target, &windows).unwrap();
    assert_eq!((chain.id.0, chain.head_sequence, count(&target.log, HOME)), (2, 5, 1));
    target.assert_sound();

    let state = |store: &Fixture, id| {
        let read = store.log.read(|s| -> Result<_, LogError> {
            Ok((s.digests_of(&[s.chain(id)?.unwrap()])?, s.receipt(id, "ada", "slow")?.unwrap()))
        });
        read.unwrap()
    };
    assert_eq!(state(&target, chain.id), state(&source, PROJECT));
    target.log.export(chain.id, &target.file("again")).unwrap();
    assert_eq!(fs::read_to_string(target.file("again")).unwrap(), text);
    assert_fails!(import(&target, &windows), LogError::ChainExists(_));
}

#[test]
fn a_damaged_file_is_refused_by_its_line() {
    let (_source, text) = exported();
    let target = Fixture::empty();
    let lines: Vec<_> = text.lines().collect();
    let pick = |order: &[usize]| order.iter().map(|&at| format!("{}\n", lines[at])).collect();
    let path = target.file("damaged");
    for (damaged, at, words) in [
        (String::new(), 1, "not the header"),
        ("SQLite format 3\0".into(), 1, "not the header"),
        (text[..text.len() - 20].to_owned(), 8, "cut short"),
        (pick(&[0, 1, 2, 3, 4, 5, 6]), 8, "cut short"),
        (pick(&[0, 1, 2, 3, 4, 5, 7]), 7, "the trailer expects"),
        (pick(&[0, 1, 2, 4, 3, 5, 6, 7]), 4, "where event 2 should be"),
        (pick(&[0, 2, 3, 4, 5, 6, 7]), 4, "which is missing"),
        (pick(&[0, 1, 1, 2]), 3, "twice"),
        (pick(&[0, 2, 1]), 3, "after an event"),
        (text.repeat(2), 9, "after the trailer"),
        (text.replace("\"quick\"", "\"quack\""), 6, "event 4 does not match"),
        (text.replace("\"content\":\"d", "\"content\":\"e"), 2, "does not match"),
        (text.replace("\"payload\":\"", "\"payload\":\"!"), 3, "base64"),
        (text.replace("\"time\"", "\"extra\":1,\"time\""), 3, "unknown field"),
        (text.replace("\"proof\"", "\"extra\":1,\"proof\""), 3, "unknown field"),
        (text.replace("-000000000002", "-000000000003"), 3, "event 1 does not match"),
        (format!("{}\n{}", lines[0], "x".repeat(limits::LINE_BYTES + 1)), 2, "it is over"),
    ] {
        fs::write(&path, damaged).unwrap();
        assert_fails!(
            import(&target, &path),
            LogError::BadExport { line, what, .. } if *line == at && what.contains(words)
        );
        let faults = verify_export(&path).unwrap().faults;
        assert!(faults[0].what.starts_with(&format!("line {at}: ")), "{faults:?}");
    }
    fs::write(&path, text.replacen("\"version\":1", "\"version\":2,\"new\":1", 1)).unwrap();
    assert_fails!(import(&target, &path), LogError::UpgradeNeeded(_));
    assert_eq!((target.log.chains().unwrap().len(), target.events().len()), (1, 0));
}

#[test]
fn an_import_is_undone_if_its_closure_fails() {
    let (source, _) = exported();
    let target = Fixture::empty();
    let refused = target.log.import(&source.file("export"), |_, _| Err::<(), _>(LogError::Busy));
    assert_fails!(refused, LogError::Busy);
    let left = target.log.verify(|_| {}).unwrap();
    assert_eq!((left.chains, left.events, left.blobs), (1, 0, 0));
}

#[test]
fn any_chain_loads_into_a_throwaway_store() {
    let store = Fixture::with_history();
    for id in [HOME, PROJECT] {
        let path = store.file(&id.to_string());
        let chain = store.log.export(id, &path).unwrap();
        let loaded = Log::load(&path, PROJECTIONS).unwrap();
        assert_eq!(loaded.chain, chain);
        let digests = loaded.log.read(|s| s.digests()).unwrap();
        assert_eq!(digests, store.log.read(|s| s.digests_of(&[chain])).unwrap());
        let kept = loaded.log.path().to_owned();
        drop(loaded);
        assert!(!kept.exists());
    }
    let folder = tempfile::tempdir().unwrap();
    let another = gate_log::OpenOptions::new(Uuid::from_u128(7));
    let other = Log::open(&folder.path().join("db"), PROJECTIONS, another).unwrap();
    let imported = other.import(&store.file("0"), |_, _| Ok::<_, LogError>(()));
    assert_fails!(imported, LogError::BadExport { what, .. } if what.contains("installation"));
}

#[test]
fn a_backup_is_a_whole_store_in_one_file() {
    let store = Fixture::with_history();
    fs::create_dir(store.file("out")).unwrap();
    let path = store.file("out/backup.db");
    store.log.backup(&path).unwrap();
    assert_eq!(fs::read_dir(store.file("out")).unwrap().count(), 1);
    let copy = Log::open(&path, PROJECTIONS, options()).unwrap();
    assert_eq!(copy.read(|s| s.events(&all_events())).unwrap(), store.events());
    assert_eq!(copy.read(|s| s.digests()).unwrap(), store.digests());
    assert_eq!(append(&copy, PROJECT, &[set(1, "a")]).unwrap(), 6);
}

#[test]
fn nothing_is_overwritten_or_left_half_written() {
    let store = Fixture::with_history();
    fs::create_dir(store.file("out")).unwrap();
    let taken = store.file("out/taken");
    fs::write(&taken, "mine").unwrap();
    assert_fails!(store.log.export(PROJECT, &taken), LogError::TargetExists(_));
    assert_fails!(store.log.backup(&taken), LogError::TargetExists(_));
    assert_eq!(fs::read_to_string(&taken).unwrap(), "mine");

    store.damage("DELETE FROM blobs; UPDATE events SET time = 0 WHERE chain = 0");
    assert_fails!(store.log.export(PROJECT, &store.file("out/new")), LogError::MissingBlob(_));
    assert_fails!(store.log.export(HOME, &store.file("out/new")), LogError::Corrupt(_));
    assert_eq!(fs::read_dir(store.file("out")).unwrap().count(), 1);
}
