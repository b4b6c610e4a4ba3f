//! Reading an exported chain, trusting nothing in it.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufRead, BufReader, Read, Seek},
    path::Path,
};

use gate_log_core::{BlobHash, ChainId, Event, Hash, Projection, Recorded};
use tempfile::TempDir;
use uuid::Uuid;

use crate::{
    Blob, Chain, Fault, Log, OpenOptions, Transaction, Verification, chain,
    error::{LogError, Result},
    events,
    export::{FORMAT, Header, Line, VERSION},
    limits,
    record::{self, Record},
};

/// An exported chain in a store of its own, which is deleted with this.
pub struct Loaded<E: 'static> {
    pub log: Log<E>,
    pub chain: Chain,
    _folder: TempDir,
}

impl<E: Event> Log<E> {
    /// Verifies an exported chain, then adds it in one transaction, in which `then` also runs.
    pub fn import<T, X: From<LogError>>(
        &self,
        path: &Path,
        then: impl FnOnce(&mut Transaction<'_, E>, Chain) -> Result<T, X>,
    ) -> Result<T, X> {
        let mut file = ExportFile::open(path)?;
        let uuid = file.header.chain;
        if self.chains()?.iter().any(|chain| chain.uuid == uuid) {
            return Err(LogError::ChainExists(uuid).into());
        }
        if file.header.installation {
            let what = "an installation's own chain can be verified or replayed, but not imported";
            return Err(file.lines.fault(what).into());
        }
        while let Some(item) = file.next()? {
            if let Item::Event(record, _) = item {
                file.decode::<E>(&record)?;
            }
        }
        // The second reading checks everything again, since the file may have changed.
        let file = file.rewind()?;
        self.write(|transaction| {
            let id = transaction.create_chain(file.header.chain)?;
            let chain = file.copy_into(transaction, id)?;
            then(transaction, chain)
        })
    }

    /// Verifies an exported chain, of a project or an installation, into a throwaway store.
    pub fn load(
        path: &Path,
        projections: &'static [&'static dyn Projection<E>],
    ) -> Result<Loaded<E>> {
        let file = ExportFile::open(path)?;
        let Header { chain: uuid, installation, .. } = file.header;
        let folder =
            TempDir::with_prefix("gate-").map_err(LogError::writing(&std::env::temp_dir()))?;
        let own_uuid = if installation { uuid } else { Uuid::from_u128(!uuid.as_u128()) };
        let store = folder.path().join("store/gate.db");
        let log = Self::open(&store, projections, OpenOptions::new(own_uuid))?;
        let chain = log.write(|transaction| {
            let id = if installation {
                ChainId::INSTALLATION
            } else {
                transaction.create_chain(uuid)?
            };
            file.copy_into(transaction, id)
        })?;
        Ok(Loaded { log, chain, _folder: folder })
    }
}

/// Verifies an exported chain without decoding its events. It stops at the first fault, which
/// names the line.
pub fn verify_export(path: &Path) -> Result<Verification> {
    let mut found = Verification { chains: 1, ..Verification::default() };
    let read = ExportFile::open(path).and_then(|mut file| {
        while let Some(item) = file.next()? {
            match item {
                Item::Blob(_) => found.blobs += 1,
                Item::Event(..) => found.events += 1,
            }
        }
        Ok(())
    });
    match read {
        Err(LogError::BadExport { line, what, .. }) => {
            found.faults.push(Fault::general(format!("line {line}: {what}")));
        }
        read => read?,
    }
    Ok(found)
}

enum Item {
    Blob(Vec<u8>),
    Event(Box<Record<'static>>, Hash),
}

/// Yields only what has been verified, and ends only at a trailer that agrees with it.
struct ExportFile<'a> {
    lines: Lines<'a>,
    header: Header,
    /// With whether an event has named it yet.
    blobs: BTreeMap<BlobHash, bool>,
    events: u64,
    head: Hash,
}

impl<'a> ExportFile<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        Self::start(path, BufReader::new(File::open(path).map_err(LogError::io(path))?))
    }

    fn rewind(self) -> Result<Self> {
        let Lines { path, mut input, .. } = self.lines;
        input.rewind().map_err(LogError::io(path))?;
        let again = Self::start(path, input)?;
        if again.header != self.header {
            return Err(again.lines.fault("the file changed while it was being read"));
        }
        Ok(again)
    }

    fn start(path: &'a Path, input: BufReader<File>) -> Result<Self> {
        let mut lines = Lines { path, input, number: 0 };
        let header = match lines.next() {
            Ok(Some(Line::Header(header))) if header.format == FORMAT => header,
            Ok(_) | Err(LogError::BadExport { .. }) => {
                return Err(lines.fault("this is not the header of a file made by `gate export`"));
            }
            Err(error) => return Err(error),
        };
        if header.version != VERSION {
            let (path, version) = (path.display(), header.version);
            return Err(LogError::UpgradeNeeded(format!("{path} has export format {version}")));
        }
        let head = record::origin(header.chain);
        Ok(Self { lines, header, blobs: BTreeMap::new(), events: 0, head })
    }

    fn next(&mut self) -> Result<Option<Item>> {
        let line = self.lines.next()?;
        let item = self.accept(line).map_err(|what| self.lines.fault(what))?;
        if item.is_none() && self.lines.next()?.is_some() {
            return Err(self.lines.fault("there is more after the trailer"));
        }
        Ok(item)
    }

    fn accept(&mut self, line: Option<Line>) -> Result<Option<Item>, String> {
        match line.ok_or("the file ends before its trailer, so it was cut short")? {
            Line::Header(_) => Err("there is a second header".into()),
            Line::Blob { .. } if self.events > 0 => Err("a blob comes after an event".into()),
            Line::Blob { hash, content } => {
                limits::check("a blob's size in bytes", content.0.len(), limits::BLOB_BYTES)
                    .map_err(|error| error.to_string())?;
                if BlobHash::of(&content.0) != hash {
                    return Err(format!("blob {hash} does not match its hash"));
                }
                match self.blobs.insert(hash, false) {
                    Some(_) => Err(format!("blob {hash} is here twice")),
                    None => Ok(Some(Item::Blob(content.0))),
                }
            }
            Line::Event(line) => {
                let hash = line.hash;
                let record = line.into_record()?;
                self.link(&record, hash)?;
                Ok(Some(Item::Event(Box::new(record), hash)))
            }
            Line::Trailer { blobs, events, head } => {
                if (blobs, events, head) != (self.blobs.len() as u64, self.events, self.head) {
                    return Err(format!(
                        "the trailer expects {blobs} blobs and {events} events ending in {head}, \
                         but there are {} and {} ending in {}",
                        self.blobs.len(),
                        self.events,
                        self.head
                    ));
                }
                match self.blobs.iter().find(|(_, named)| !**named) {
                    Some((stray, _)) => Err(format!("no event names blob {stray}")),
                    None => Ok(None),
                }
            }
        }
    }

    fn link(&mut self, record: &Record<'_>, hash: Hash) -> Result<(), String> {
        let sequence = self.events + 1;
        if record.sequence != sequence {
            return Err(format!("event {} is where event {sequence} should be", record.sequence));
        }
        if record.hash(self.header.chain, self.head) != hash {
            return Err(format!("event {sequence} does not match its hash"));
        }
        for blob in &record.blobs {
            let missing = || format!("event {sequence} names blob {blob}, which is missing");
            *self.blobs.get_mut(blob).ok_or_else(missing)? = true;
        }
        (self.events, self.head) = (sequence, hash);
        Ok(())
    }

    fn decode<E: Event>(&self, record: &Record<'_>) -> Result<E> {
        let event: E =
            events::decode(record, |what| self.lines.fault(what)).map_err(|error| match error {
                LogError::UpgradeNeeded(what) => {
                    LogError::UpgradeNeeded(self.lines.fault(what).to_string())
                }
                other => other,
            })?;
        // An upcaster may drop a name, but what a projection can ask for must be there.
        match event.blobs().iter().find(|blob| self.blobs.get(blob) != Some(&true)) {
            Some(blob) => Err(self.lines.fault(format!("the event does not list its blob {blob}"))),
            None => Ok(event),
        }
    }

    fn copy_into<E: Event>(mut self, into: &mut Transaction<'_, E>, id: ChainId) -> Result<Chain> {
        while let Some(item) = self.next()? {
            match item {
                Item::Blob(content) => into.put_blob(&Blob::new(&content))?,
                Item::Event(record, hash) => {
                    let (event, stamp) = (&self.decode(&record)?, &record.stamp());
                    into.project(id, &Recorded { sequence: record.sequence, stamp, event })?;
                    record.insert(into.db, id, hash)?;
                }
            }
        }
        chain::require(into.db, id)
    }
}

struct Lines<'a> {
    path: &'a Path,
    input: BufReader<File>,
    number: u64,
}

impl Lines<'_> {
    /// The next line that is not blank.
    fn next(&mut self) -> Result<Option<Line>> {
        loop {
            self.number += 1;
            let mut bytes = Vec::new();
            let mut bounded = (&mut self.input).take(limits::LINE_BYTES as u64 + 1);
            match bounded.read_until(b'\n', &mut bytes).map_err(LogError::io(self.path))? {
                0 => return Ok(None),
                1..=limits::LINE_BYTES => {}
                _ => return Err(self.fault(format!("it is over {} bytes", limits::LINE_BYTES))),
            }
            let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
            if !json.is_empty() {
                return serde_json::from_slice(json)
                    .map(Some)
                    .map_err(|error| self.bad_json(&error));
            }
        }
    }

    fn bad_json(&self, error: &serde_json::Error) -> LogError {
        if error.is_eof() {
            return self.fault("the line ends early, so the file was cut short");
        }
        // The parser saw this line alone, and may quote any amount of it.
        let what = error.to_string().replace(" at line 1 column ", " at column ");
        self.fault(what.chars().filter(|char| !char.is_control()).take(300).collect::<String>())
    }

    fn fault(&self, what: impl Into<String>) -> LogError {
        LogError::BadExport { path: self.path.to_owned(), line: self.number, what: what.into() }
    }
}
