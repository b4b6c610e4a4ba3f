use std::{fs, io, ops::ControlFlow, path::PathBuf, thread};

use gate_log::{Blobs, CatchUp, CatchUpError, Cursor, Log, LogError};
use gate_log_core::{Hash, Recorded};
use uuid::Uuid;

use crate::toy::*;

/// Keeps a word for each event of one chain, in a file with its cursor.
struct Words {
    path: PathBuf,
    version: u32,
    fails: bool,
    uncommitted: Vec<String>,
    applied: usize,
}

impl Words {
    fn of(store: &Fixture) -> Self {
        Self {
            path: store.file("words"),
            version: 1,
            fails: false,
            uncommitted: vec![],
            applied: 0,
        }
    }

    fn load(&self) -> Result<(Option<Cursor>, Vec<String>), CatchUpError> {
        match fs::read(&self.path) {
            Ok(json) => {
                serde_json::from_slice(&json).map_err(|it| CatchUpError::Damaged(it.into()))
            }
            Err(_) => Ok(Default::default()),
        }
    }

    fn save(&self, cursor: Option<Cursor>, words: Vec<String>) {
        let draft = self.path.with_extension("draft");
        fs::write(&draft, serde_json::to_vec(&(cursor, words)).unwrap()).unwrap();
        fs::rename(draft, &self.path).unwrap();
    }

    fn text(&self) -> String {
        self.load().unwrap().1.join("|")
    }

    /// Catches up, and returns how many events that took.
    fn follow(&mut self, log: &Log<Toy>, sequence: Option<u64>) -> usize {
        self.applied = 0;
        log.catch_up(self, PROJECT, sequence, go_on).unwrap();
        self.applied
    }
}

impl CatchUp<Toy> for Words {
    fn name(&self) -> &'static str {
        "words"
    }

    fn version(&self) -> u32 {
        self.version
    }

    fn cursor(&mut self, _: Uuid) -> Result<Option<Cursor>, CatchUpError> {
        Ok(self.load()?.0)
    }

    fn reset(&mut self, _: Uuid) -> Result<(), CatchUpError> {
        self.save(None, Vec::new());
        Ok(())
    }

    fn apply(
        &mut self,
        _: Uuid,
        events: &[Recorded<'_, Toy>],
        blobs: &dyn Blobs,
    ) -> Result<(), CatchUpError> {
        for recorded in events {
            self.applied += 1;
            self.uncommitted.push(match recorded.event {
                Toy::Attached(blob) => String::from_utf8(blobs.get(blob.0)?).unwrap(),
                _ => recorded.sequence.to_string(),
            });
        }
        if self.fails { Err(CatchUpError::Failed(io::Error::other("no").into())) } else { Ok(()) }
    }

    fn commit(&mut self, _: Uuid, cursor: Cursor) -> Result<(), CatchUpError> {
        let mut words = self.load()?.1;
        words.append(&mut self.uncommitted);
        self.save(Some(cursor), words);
        Ok(())
    }

    fn discard(&mut self, _: Uuid) {
        self.uncommitted.clear();
    }

    fn digest(&mut self, _: Uuid) -> Result<Hash, CatchUpError> {
        Ok(Hash::of(self.text().as_bytes()))
    }
}

const ALL: &str = "1|2|the agent's output|4|5";

#[test]
fn it_applies_only_what_is_new() {
    let store = Fixture::with_history();
    let mut words = Words::of(&store);
    let applied = [Some(2), Some(1), None, Some(99)].map(|to| words.follow(&store.log, to));
    assert_eq!((applied, &*words.text()), ([2, 0, 3, 0], ALL));
}

#[test]
fn it_starts_again_when_its_storage_cannot_be_trusted() {
    let store = Fixture::with_history();
    let mut words = Words::of(&store);
    words.follow(&store.log, None);
    words.version = 2;
    assert_eq!((words.follow(&store.log, None), &*words.text()), (5, ALL));
    fs::write(&words.path, "garbage").unwrap();
    assert_eq!((words.follow(&store.log, None), &*words.text()), (5, ALL));
    store.log.rebuild_catch_up(&mut words, PROJECT, go_on).unwrap();
    assert_eq!((words.applied, &*words.text()), (10, ALL));

    // As after restoring a backup: the chain is shorter than the cursor, or has gone another way.
    let restored = Fixture::with_history();
    append(&store.log, PROJECT, &[set(1, "lost")]).unwrap();
    assert_eq!(words.follow(&store.log, None), 1);
    assert_eq!(words.follow(&restored.log, None), 5);
    assert_eq!(words.follow(&store.log, None), 1);
    append(&restored.log, PROJECT, &[set(1, "instead")]).unwrap();
    assert_eq!(words.follow(&restored.log, None), 6);
}

#[test]
fn a_failure_commits_nothing_and_stops_no_write() {
    let store = Fixture::with_history();
    let mut words = Words { fails: true, ..Words::of(&store) };
    let failed = store.log.catch_up(&mut words, PROJECT, None, go_on);
    assert_fails!(failed, LogError::CatchUp { name: "words", .. });
    append(&store.log, HOME, &[set(1, "a")]).unwrap();
    words.fails = false;
    assert_eq!((words.follow(&store.log, None), &*words.text()), (5, ALL));
}

#[test]
fn rivals_carry_on_from_an_interruption_and_apply_each_event_once() {
    let store = Fixture::with_history();
    append(&store.log, PROJECT, &vec![set(1, "a"); 4995]).unwrap();
    let mut first = Words::of(&store);
    let stopped = store.log.catch_up(&mut first, PROJECT, None, |_| ControlFlow::Break(()));
    assert_fails!(stopped, LogError::Interrupted);
    let by_rivals: usize = thread::scope(|scope| {
        let rivals =
            [(); 4].map(|()| scope.spawn(|| Words::of(&store).follow(&store.reopen(), None)));
        rivals.into_iter().map(|rival| rival.join().unwrap()).sum()
    });
    assert!(first.applied > 0 && by_rivals > 0);
    assert_eq!((first.applied + by_rivals, first.load().unwrap().1.len()), (5000, 5000));
}

#[test]
fn a_redaction_resets_it_once_even_if_it_is_asked_only_for_earlier_events() {
    let store = Fixture::with_history();
    let mut words = Words::of(&store);
    assert_eq!(words.follow(&store.log, Some(3)), 3);
    assert!(words.text().contains("the agent's output"));
    store.log.redact(&stamp(), &masks(&store.log, "agent"), go_on).unwrap();
    assert_eq!(words.follow(&store.log, Some(3)), 3);
    assert!(words.text().contains("the *****'s output"));
    assert_eq!(words.follow(&store.log, Some(3)), 0);
    assert_eq!(words.follow(&store.log, None), 3);
}
