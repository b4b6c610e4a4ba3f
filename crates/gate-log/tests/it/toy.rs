//! Toy events and projections, and a store to try them on.

use std::{ops::ControlFlow, path::PathBuf};

use gate_log::{
    Blob, Digests, EventQuery, Log, LogError, Masks, OpenOptions, Progress, Receipt, ReceiptState,
    StoredEvent, Target,
};
use gate_log_core::{
    Attribution, BlobHash, ByteRange, ChainId, Event, EventKind, Hash, Payload, Projection,
    Recorded, Replacement, RowError, RowsMut, Stamp, Table, Timestamp, events,
};
use rusqlite::{Connection, config::DbConfig};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use uuid::Uuid;

pub const HOME: ChainId = ChainId::INSTALLATION;
pub const PROJECT: ChainId = ChainId(1);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Set(pub u64, pub String);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removed(pub u64);
/// Sums up the notes, and so makes a projection scan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summed(pub usize);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attached(pub BlobHash);
/// Makes a projection reach for another's rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trespassed;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Redacted(pub Vec<Replacement>);

impl Payload for Redacted {
    fn replacements(&self) -> &[Replacement] {
        &self.0
    }

    /// All but a note's text.
    fn protects(&self, kind: EventKind, before: &[u8], after: &[u8]) -> Option<String> {
        match [before, after].map(|it| Toy::decode(kind.name, kind.version, it)) {
            [Ok(Toy::Set(before)), Ok(Toy::Set(after))] if before.0 == after.0 => None,
            _ => Some("a key".into()),
        }
    }
}

impl Payload for Set {}
impl Payload for Removed {}
impl Payload for Summed {}
impl Payload for Trespassed {}
impl Payload for Attached {
    fn blobs(&self) -> Vec<BlobHash> {
        vec![self.0]
    }
}

events! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum Toy {
        Set = "note.set" v 1,
        Removed = "note.removed" v 1,
        Summed = "note.summed" v 1,
        Attached = "note.attached" v 1,
        Trespassed = "note.trespassed" v 1,
        Redacted = "log.content.redacted" v 1,
    }
}

pub const NOTES: Table<u64, String> = Table::new("notes", 0);
const SUMS: Table<u64, (Vec<String>, Vec<String>)> = Table::new("notes", 1);
pub const COUNT: Table<(), u64> = Table::new("count", 0);

pub struct Notes;

impl Projection<Toy> for Notes {
    fn name(&self) -> &'static str {
        "notes"
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, recorded: &Recorded<'_, Toy>) -> Result<(), RowError> {
        match recorded.event {
            Toy::Set(Set(key, text)) => NOTES.put(rows, key, text),
            Toy::Removed(Removed(key)) => NOTES.delete(rows, key),
            Toy::Summed(Summed(limit)) => {
                let sum = (NOTES.all(rows)?, NOTES.last(rows, None, *limit)?);
                SUMS.put(rows, &recorded.sequence, &sum)
            }
            Toy::Attached(_) | Toy::Redacted(_) => Ok(()),
            Toy::Trespassed(_) => COUNT.put(rows, &(), &0),
        }
    }
}

/// Adds its version for each event, so that an event applied twice or by another version shows.
pub struct Count(pub u32);

impl<E> Projection<E> for Count {
    fn name(&self) -> &'static str {
        "count"
    }

    fn version(&self) -> u32 {
        self.0
    }

    fn apply(&self, rows: &mut dyn RowsMut, _: &Recorded<'_, E>) -> Result<(), RowError> {
        COUNT.upsert(rows, &(), |count| *count += u64::from(self.0))
    }
}

pub static PROJECTIONS: &[&dyn Projection<Toy>] = &[&Count(1), &Notes];

pub fn options() -> OpenOptions<'static> {
    OpenOptions::new(Uuid::from_u128(1))
}

pub fn stamp() -> Stamp {
    let [kind, id, client, proof] = ["reviewer", "ada", "cli", "terminal"].map(String::from);
    Stamp {
        actor: Attribution { kind, id, client, proof },
        time: Timestamp(1_700_000_000_000),
        correlation: "request-1".into(),
        causation: None,
    }
}

pub fn set(key: u64, text: &str) -> Toy {
    Set(key, text.into()).into()
}

pub fn receipt(key: &str, state: ReceiptState) -> Receipt {
    Receipt { key: key.into(), request: Hash::of(b"request"), state }
}

pub fn go_on(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

pub fn all_events() -> EventQuery {
    EventQuery { chain: None, after: 0, limit: usize::MAX }
}

pub fn append(log: &Log<Toy>, chain: ChainId, events: &[Toy]) -> Result<u64, LogError> {
    log.write(|tx| tx.append(chain, &stamp(), events))
}

pub fn count(log: &Log<Toy>, chain: ChainId) -> u64 {
    log.read(|s| COUNT.get(&s.rows(chain), &()).map_err(LogError::from)).unwrap().unwrap_or(0)
}

/// Wherever the store holds `text`.
pub fn masks(log: &Log<Toy>, text: &str) -> Masks {
    let mut masks = Masks::new();
    let mut search = |target, bytes: &[u8]| {
        for (at, _) in bytes.windows(text.len()).enumerate().filter(|it| it.1 == text.as_bytes()) {
            masks.entry(target).or_default().push(ByteRange::from(at..at + text.len()));
        }
    };
    log.each_blob(|hash, content| search(Target::Blob(hash), content)).unwrap();
    let searched = log.each_event(|raw| {
        search(Target::Payload(raw.chain, raw.sequence), raw.payload);
        search(Target::Reply(raw.chain, raw.sequence), raw.reply.unwrap_or_default());
        Ok(())
    });
    searched.unwrap();
    masks
}

pub struct Fixture {
    pub log: Log<Toy>,
    folder: TempDir,
}

impl Fixture {
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let log = Log::open(&folder.path().join("store/gate.db"), PROJECTIONS, options()).unwrap();
        Self { log, folder }
    }

    /// Positions 1 to 5 are [`PROJECT`]'s events, and 6 is [`HOME`]'s. Event 3 fills every column.
    pub fn with_history() -> Self {
        let fixture = Self::empty();
        let blob = Blob::new(b"the agent's output");
        let caused = Stamp { causation: Some(2), ..stamp() };
        let history = fixture.log.write(|tx| {
            let chain = tx.create_chain(Uuid::from_u128(2))?;
            tx.append(chain, &stamp(), &[set(1, "one"), set(2, "two")])?;
            tx.seal(chain, receipt("slow", ReceiptState::Claimed))?;
            tx.put_blob(&blob)?;
            tx.append(chain, &caused, &[Attached(blob.hash()).into()])?;
            tx.seal(chain, receipt("slow", ReceiptState::Replied(b"long ".repeat(1000))))?;
            tx.append(chain, &stamp(), &[Removed(1).into()])?;
            tx.seal(chain, receipt("quick", ReceiptState::Replied(b"short".to_vec())))?;
            tx.append(chain, &stamp(), &[set(3, "thr\u{e9}e\n")])?;
            tx.append(HOME, &stamp(), &[set(9, "home")])
        });
        history.unwrap();
        fixture
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Shares nothing with `self.log`, as if it were in another process.
    pub fn reopen(&self) -> Log<Toy> {
        Log::open(self.log.path(), PROJECTIONS, options()).unwrap()
    }

    pub fn sqlite(&self) -> Connection {
        Connection::open(self.log.path()).unwrap()
    }

    /// Changes the store behind the triggers' back.
    pub fn damage(&self, sql: &str) {
        let db = self.sqlite();
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false).unwrap();
        db.execute_batch(sql).unwrap();
    }

    pub fn events(&self) -> Vec<StoredEvent<Toy>> {
        self.log.read(|s| s.events(&all_events())).unwrap()
    }

    pub fn digests(&self) -> Digests {
        self.log.read(|s| s.digests()).unwrap()
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        assert_eq!(self.log.verify(|_| {}).unwrap().faults, []);
        let replay = self.log.replay(Default::default(), |_, _| {}, |_| {}).unwrap();
        assert_eq!(replay.digests, self.digests());
    }
}

/// Asserts that a result is an error of the given pattern.
macro_rules! assert_fails {
    ($result:expr, $($pattern:tt)+) => {
        match $result.map(drop) {
            Err(error) => assert!(matches!(&error, $($pattern)+), "failed otherwise: {error:?}"),
            Ok(()) => panic!("{} succeeded", stringify!($result)),
        }
    };
}
pub(crate) use assert_fails;
