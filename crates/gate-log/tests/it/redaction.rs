use std::{fs, ops::ControlFlow, time::Duration};

use gate_log::{
    Blob, Blobs, Log, LogError, Masks, ReceiptState, ReplayOptions, Target, Until, verify_export,
};
use gate_log_core::{BlobHash, ByteRange, ChainId};
use uuid::Uuid;

use crate::toy::*;

const SECRET: &str = "plum-orchard-7741";
const OUTPUT: &[u8] = b"the key is plum-orchard-7741, or pear-tree-12";
const MASKED: &[u8] = b"the key is *****************, or pear-tree-12";
const OTHER: ChainId = ChainId(2);

/// The secret is in the payload and a short reply of event 6, and a long reply and the blob of 7.
fn leaky() -> Fixture {
    let store = Fixture::with_history();
    let leaked = store.log.write(|tx| {
        tx.append(PROJECT, &stamp(), &[set(4, &format!("use {SECRET}"))])?;
        tx.seal(PROJECT, receipt("short", ReceiptState::Replied(SECRET.into())))?;
        tx.put_blob(&Blob::new(OUTPUT))?;
        tx.append(PROJECT, &stamp(), &[Attached(BlobHash::of(OUTPUT)).into()])?;
        tx.seal(PROJECT, receipt("long", ReceiptState::Replied(OUTPUT.repeat(100))))
    });
    leaked.unwrap();
    store
}

fn redact(log: &Log<Toy>, text: &str) {
    log.redact(&stamp(), &masks(log, text), go_on).unwrap();
}

fn redacted() -> Fixture {
    let store = leaky();
    redact(&store.log, SECRET);
    store
}

fn attach_in_a_new_chain(log: &Log<Toy>, uuid: u128) -> Result<ChainId, LogError> {
    log.write(|tx| {
        let chain = tx.create_chain(Uuid::from_u128(uuid))?;
        tx.put_blob(&Blob::new(OUTPUT))?;
        let attached = Toy::from(Attached(BlobHash::of(OUTPUT)));
        tx.append(chain, &stamp(), &[attached.clone(), attached])?;
        Ok(chain)
    })
}

fn note(log: &Log<Toy>) -> String {
    log.read(|s| NOTES.require(&s.rows(PROJECT), &4).map_err(LogError::from)).unwrap()
}

/// Another process reads the files, since closing one here would drop SQLite's locks.
fn is_on_disk(store: &Fixture) -> bool {
    let mut grep = std::process::Command::new("grep");
    grep.args(["-rqF", SECRET]).arg(store.file("store")).status().unwrap().success()
}

fn exported(store: &Fixture, chain: ChainId) -> std::path::PathBuf {
    let file = store.file(&Uuid::new_v4().to_string());
    store.log.export(chain, &file).unwrap();
    assert_eq!(verify_export(&file).unwrap().faults, []);
    file
}

#[test]
fn content_is_masked_for_every_reader_and_no_hash_changes() {
    let store = leaky();
    let (other_process, before) = (store.reopen(), store.events());
    redact(&store.log, SECRET);
    let hashes =
        |events: &[gate_log::StoredEvent<Toy>]| events.iter().map(|it| it.hash).collect::<Vec<_>>();
    assert_eq!(hashes(&store.events()[..before.len()]), hashes(&before));
    store.assert_sound();

    assert_eq!(note(&other_process), "use *****************");
    assert_eq!(other_process.get(BlobHash::of(OUTPUT)).unwrap(), MASKED);
    let reply = other_process.read(|s| s.receipt(PROJECT, "ada", "long")).unwrap().unwrap();
    assert_eq!(reply.state, ReceiptState::Replied(MASKED.repeat(100)));
    append(&other_process, PROJECT, &[set(5, "goes on")]).unwrap();

    let earlier = ReplayOptions { chain: Some(PROJECT), until: Some(Until::Sequence(6)) };
    let replay = store.log.replay(earlier, |_, _| {}, |_| {}).unwrap();
    assert_eq!(NOTES.require(&replay.rows(PROJECT), &4).unwrap(), "use *****************");

    let shown = store.log.verify(|_| {}).unwrap().redactions;
    let said = "chain 1, sequence 8: ada masked payload 6 (note.set), reply 6, reply 7, 1 blob";
    assert_eq!(shown.iter().map(ToString::to_string).collect::<Vec<_>>(), [said]);
}

#[test]
fn scrubbing_clears_the_files_once_no_reader_holds_an_earlier_state() {
    let store = leaky();
    // These leave it in free pages, which masking alone does not touch.
    append(&store.log, PROJECT, &[set(8, &SECRET.repeat(2000)), Removed(8).into()]).unwrap();
    let hasty = options().write_wait(Duration::from_millis(100));
    let hasty = Log::open(store.log.path(), PROJECTIONS, hasty).unwrap();
    let reader = store.sqlite();
    reader.execute_batch("BEGIN; SELECT count(*) FROM events").unwrap();
    redact(&store.log, SECRET);
    assert_fails!(hasty.scrub(), LogError::Busy);
    assert!(is_on_disk(&store));

    reader.execute_batch("COMMIT").unwrap();
    store.log.scrub().unwrap();
    assert!(!is_on_disk(&store));
    append(&store.log, PROJECT, &[set(5, "goes on")]).unwrap();
    store.assert_sound();
}

#[test]
fn a_redaction_stopped_after_its_commit_is_finished_by_the_next_open() {
    let store = leaky();
    let stop_at = |at| {
        move |now: gate_log::Progress| match now.done == at {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    };
    // This one has saved rows that hold the secret, and must not be resumed.
    assert_fails!(store.log.rebuild(&[], stop_at(7)), LogError::Interrupted);
    let stopped = store.log.redact(&stamp(), &masks(&store.log, SECRET), stop_at(2));
    assert_fails!(stopped, LogError::Interrupted);
    assert_eq!(store.log.verify(|_| {}).unwrap().faults, []);
    assert!(note(&store.log).contains(SECRET));

    assert_eq!(note(&store.reopen()), "use *****************");
    store.assert_sound();
    store.log.scrub().unwrap();
    assert!(!is_on_disk(&store));
}

#[test]
fn a_redaction_that_fails_leaves_nothing() {
    let store = leaky();
    let before = store.events();
    store.damage("CREATE TRIGGER fail BEFORE UPDATE ON blobs BEGIN SELECT RAISE(FAIL, 'no'); END");
    assert_fails!(
        store.log.redact(&stamp(), &masks(&store.log, SECRET), go_on),
        LogError::Sqlite(_)
    );
    assert_eq!(store.events(), before);
    store.assert_sound();
}

#[test]
fn a_second_secret_is_masked_in_the_same_content() {
    let store = redacted();
    redact(&store.log, "pear-tree-12");
    redact(&store.log, "****");
    assert_eq!(store.log.redactions(PROJECT).unwrap().len(), 2);
    let content = store.log.get(BlobHash::of(OUTPUT)).unwrap();
    assert_eq!(content, b"the key is *****************, or ************");
    store.assert_sound();
    let loaded = Log::load(&exported(&store, PROJECT), PROJECTIONS).unwrap();
    assert_eq!(loaded.log.verify(|_| {}).unwrap().faults, []);
    assert_eq!(loaded.log.get(BlobHash::of(OUTPUT)).unwrap(), content);
}

#[test]
fn each_chain_that_has_a_masked_blob_says_so_whether_it_came_before_or_after() {
    let store = leaky();
    attach_in_a_new_chain(&store.log, 3).unwrap();
    redact(&store.log, SECRET);
    let late = attach_in_a_new_chain(&store.log, 4).unwrap();
    assert_eq!(store.log.get(BlobHash::of(OUTPUT)).unwrap(), MASKED);
    store.assert_sound();
    for (chain, sequence, actor) in [(OTHER, 3, "ada"), (late, 1, "log")] {
        let found = verify_export(&exported(&store, chain)).unwrap();
        let [only] = &found.redactions[..] else { panic!("{found:?}") };
        assert_eq!((found.events, only.sequence, &*only.stamp.actor.id), (3, sequence, actor));
    }
}

#[test]
fn a_blob_that_no_event_names_is_masked_too() {
    let store = Fixture::empty();
    store.log.write(|tx| tx.put_blob(&Blob::new(OUTPUT))).unwrap();
    redact(&store.log, SECRET);
    assert_eq!(store.log.get(BlobHash::of(OUTPUT)).unwrap(), MASKED);
    store.assert_sound();
    Log::load(&exported(&store, HOME), PROJECTIONS).unwrap();
}

#[test]
fn an_import_neither_brings_a_masked_blob_back_nor_masks_another_chains() {
    let import = |into: &Fixture, file| into.log.import(file, |_, it| Ok::<_, LogError>(it));
    let source = leaky();
    let original = exported(&source, PROJECT);
    redact(&source.log, SECRET);
    let masked = exported(&source, PROJECT);

    let store = Fixture::empty();
    attach_in_a_new_chain(&store.log, 3).unwrap();
    let refusal = import(&store, &masked);
    assert_fails!(refusal, LogError::BadExport { what, .. } if what.contains("gate redact"));
    assert_eq!(store.log.get(BlobHash::of(OUTPUT)).unwrap(), OUTPUT);

    for (file, events) in [(&original, 7), (&masked, 8)] {
        let store = Fixture::empty();
        attach_in_a_new_chain(&store.log, 3).unwrap();
        redact(&store.log, SECRET);
        let chain = import(&store, file).unwrap();
        assert_eq!(chain.head_sequence, events);
        assert_eq!(store.log.get(BlobHash::of(OUTPUT)).unwrap(), MASKED);
        store.assert_sound();
        assert_eq!(verify_export(&exported(&store, chain.id)).unwrap().events, 8);
    }
}

#[test]
fn what_the_events_protect_is_not_masked() {
    let store = redacted();
    let whole = |target| Masks::from([(target, vec![ByteRange::from(0..1)])]);
    // A note's key, an event with no text, a redaction, and a reply that is not there.
    for target in [1, 4, 8]
        .map(|at| Target::Payload(PROJECT, at))
        .into_iter()
        .chain([Target::Reply(PROJECT, 1)])
    {
        assert_fails!(store.log.redact(&stamp(), &whole(target), go_on), LogError::Misuse(_));
    }
    let Toy::Redacted(declared) = store.events().pop().unwrap().event else {
        panic!("no redaction")
    };
    assert_fails!(append(&store.log, PROJECT, &[declared.into()]), LogError::Misuse(_));
    store.assert_sound();
}

#[test]
fn masked_content_is_as_append_only_as_the_rest() {
    let store = redacted();
    for sql in [
        "UPDATE events SET payload = payload WHERE chain = 1 AND sequence = 6",
        "UPDATE events SET rowid = 99 WHERE position = 7",
        "UPDATE blobs SET content = content WHERE id = 2",
        "UPDATE replacements SET masked = original",
        "REPLACE INTO replacements SELECT * FROM replacements",
        "DELETE FROM replacements",
    ] {
        let refusal = store.sqlite().execute_batch(sql).unwrap_err().to_string();
        assert!(refusal.contains("append-only"), "{sql}: {refusal}");
    }
}

#[test]
fn content_that_no_redaction_vouches_for_fails_verification() {
    let payload = |from: &str, to: &str| {
        format!(
            "UPDATE events SET payload = unhex(replace(hex(payload), hex('{from}'), hex('{to}'))) WHERE type = 'note.set'"
        )
    };
    let compressed = |content| hex::encode(zstd::bulk::compress(content, 1).unwrap());
    let blob =
        |content| format!("UPDATE blobs SET content = x'{}' WHERE id = 2", compressed(content));
    let cut_off = "DELETE FROM events WHERE chain = 1 AND sequence = 8;
        UPDATE chains SET (head_sequence, head_hash) =
            (SELECT sequence, hash FROM events WHERE chain = 1 AND sequence = 7) WHERE id = 1";
    for (sql, words) in [
        (payload("two", "***"), "does not match its hash"),
        (payload("use", "USE"), "not what its redaction declares"),
        (payload(&"*".repeat(17), SECRET), "not what its redaction declares"),
        (blob(OUTPUT), "is damaged"),
        ("DELETE FROM blobs WHERE id = 2".into(), "is missing"),
        ("DELETE FROM replacements".into(), "not the redaction that"),
        ("UPDATE replacements SET declared_in = 7".into(), "not the redaction that"),
        ("UPDATE replacements SET ranges = x'ff'".into(), "malformed"),
        (cut_off.into(), "lacks event 8"),
        (format!("{cut_off}; DELETE FROM replacements"), "does not match its hash"),
    ] {
        let store = redacted();
        store.damage(&sql);
        let faults = store.log.verify(|_| {}).unwrap().faults;
        assert!(faults.iter().any(|fault| fault.what.contains(words)), "{sql}: {faults:#?}");
        let export = store.log.export(PROJECT, &store.file("export"));
        assert_fails!(export, LogError::Corrupt(_) | LogError::MissingBlob(_));
    }
}

#[test]
fn an_export_without_its_redaction_fails_verification() {
    let store = redacted();
    let file = exported(&store, PROJECT);
    let text = fs::read_to_string(&file).unwrap();
    let kept: Vec<_> = text.lines().filter(|line| !line.contains("redacted")).collect();
    fs::write(&file, kept.join("\n")).unwrap();
    let faults = verify_export(&file).unwrap().faults;
    assert!(faults[0].what.contains("does not match its hash"), "{faults:?}");
}
