//! Working out again the edges that a change may have altered.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex, PoisonError},
};

use gate_facts::FileFacts;
use gate_index::{Change, Probe, Resolution, Resolver, Source, Stale};
use gate_log::{Blobs, Log};
use gate_log_core::encode;
use gate_schema::{BlobHash, Event, Hash};
use rayon::prelude::*;
use rusqlite::Connection;

use crate::{
    FileId, GraphError, Result,
    storage::{Link, LinkedReference, Sql, decoded},
};

/// A resolver keeps all the facts that it reads, so each is dropped after this many files.
const FILES_PER_RESOLVER: usize = 4096;

/// Every file of the graph, by path.
pub struct Catalogue(HashMap<String, Listed>);

struct Listed {
    id: FileId,
    text: BlobHash,
    facts: Option<BlobHash>,
    links_digest: Option<Hash>,
}

impl Catalogue {
    pub fn read(db: &Connection) -> Result<Arc<Self>> {
        let files =
            db.rows("SELECT path, id, text, facts, links_digest FROM files", [], |row| {
                let hash = |column| row.get::<_, Option<_>>(column).map(|hash| hash.map(Hash));
                let (text, facts) = (BlobHash(Hash(row.get(2)?)), hash(3)?.map(BlobHash));
                Ok((row.get(0)?, Listed { id: row.get(1)?, text, facts, links_digest: hash(4)? }))
            })?;
        Ok(Arc::new(Self(files.into_iter().collect())))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn id(&self, path: &str) -> Result<FileId> {
        self.0.get(path).map(|file| file.id).ok_or(GraphError::Dangling)
    }
}

struct Stored {
    catalogue: Arc<Catalogue>,
    log: Log<Event>,
    /// A [`Source`] cannot fail, so its first failure is kept for afterwards.
    failure: Mutex<Option<GraphError>>,
}

impl Stored {
    fn read<T>(&self, blob: BlobHash, decode: impl FnOnce(Vec<u8>) -> Result<T>) -> Option<T> {
        let keep = |error| _ = self.failure().get_or_insert(error);
        self.log.get(blob).map_err(GraphError::from).and_then(decode).map_err(keep).ok()
    }

    fn failure(&self) -> std::sync::MutexGuard<'_, Option<GraphError>> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source for Stored {
    fn facts(&self, path: &str) -> Option<Arc<FileFacts>> {
        let blob = self.catalogue.0.get(path)?.facts?;
        self.read(blob, |bytes| Ok(Arc::new(FileFacts::decode(&bytes)?)))
    }

    fn text(&self, path: &str) -> Option<String> {
        let blob = self.catalogue.0.get(path)?.text;
        self.read(blob, |bytes| Ok(String::from_utf8_lossy(&bytes).into_owned()))
    }
}

pub fn update(
    db: &Connection,
    log: &Log<Event>,
    catalogue: &Arc<Catalogue>,
    changes: &[Change],
) -> Result<()> {
    let failure = Mutex::new(None);
    let stored = Arc::new(Stored { catalogue: Arc::clone(catalogue), log: log.clone(), failure });
    let new_resolver = || Resolver::new(catalogue.0.keys().cloned(), stored.clone());
    let first = new_resolver();
    let stale = Stale::after(changes, &first);
    stored.failure().take().map_or(Ok(()), Err)?;
    let mut reached = readers(db, catalogue, &stale)?;
    reached.extend(askers(db, &stale)?);
    let mut files: Vec<_> = catalogue.0.iter().filter(|(_, file)| file.facts.is_some()).collect();
    files.retain(|(path, file)| reached.contains(&file.id) || stale.includes(path, &[], &[]));
    // Neighbours read the same facts.
    files.sort_unstable_by_key(|&(path, _)| path);
    let resolvers = std::iter::once(first).chain(std::iter::repeat_with(new_resolver));
    for (files, resolver) in files.chunks(FILES_PER_RESOLVER).zip(resolvers) {
        let resolved = (files.par_iter())
            .map(|(path, _)| Resolved::new(&stored.catalogue, resolver.resolve(path)))
            .collect::<Result<Vec<_>>>()?;
        stored.failure().take().map_or(Ok(()), Err)?;
        for ((_, file), resolved) in files.iter().zip(resolved) {
            if file.links_digest != Some(resolved.digest) {
                resolved.write(db, file.id)?;
            }
        }
    }
    Ok(())
}

/// The files whose edges were decided by an interface that has changed.
fn readers(db: &Connection, catalogue: &Catalogue, stale: &Stale) -> Result<HashSet<FileId>> {
    let changed = stale.changed_interfaces().map(|path| catalogue.id(path));
    let changed = changed.collect::<Result<HashSet<_>>>()?;
    if changed.is_empty() {
        return Ok(changed);
    }
    let readers = db.rows("SELECT file, files FROM reads", [], |row| {
        let reads: Vec<FileId> = decoded(row, 1)?;
        Ok(reads.iter().any(|read| changed.contains(read)).then_some(row.get::<_, FileId>(0)?))
    })?;
    Ok(readers.into_iter().flatten().collect())
}

/// The files whose edges were decided by there being, or not being, a file that came or went.
fn askers(db: &Connection, stale: &Stale) -> Result<Vec<FileId>> {
    let changed = stale.changed_probes();
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let askers = db.rows("SELECT file, probes FROM probes", [], |row| {
        let (probes, _) = row.get_ref(1)?.as_blob().map_err(rusqlite::Error::from)?.as_chunks();
        let asked = probes.iter().any(|&it| changed.contains(&Probe(u32::from_le_bytes(it))));
        Ok(asked.then_some(row.get::<_, FileId>(0)?))
    })?;
    Ok(askers.into_iter().flatten().collect())
}

/// One file's rows.
struct Resolved {
    links: Vec<(FileId, Vec<u8>)>,
    reads: Vec<u8>,
    probes: Vec<u8>,
    edges: u32,
    /// Saves writing the same rows again.
    digest: Hash,
}

impl Resolved {
    fn new(catalogue: &Catalogue, resolution: Resolution) -> Result<Self> {
        let edges = (resolution.imports.len() + resolution.references.len()) as u32;
        let mut links = BTreeMap::<FileId, Link>::new();
        for import in resolution.imports {
            let link = links.entry(catalogue.id(&import.file)?).or_default();
            link.import = Some((import.specifier, import.line));
        }
        for reference in resolution.references {
            let ((from, to), line, local) = (reference.ids, reference.line, reference.local);
            let link = links.entry(catalogue.id(&reference.file)?).or_default();
            link.references.push(LinkedReference { from, to, line, local });
        }
        let reads = resolution.reads.iter().map(|path| catalogue.id(path));
        let reads = encode(&reads.collect::<Result<Vec<_>>>()?)?;
        let probes: Vec<_> = resolution.probes.iter().flat_map(|it| it.0.to_le_bytes()).collect();
        let digest = Hash::of(&encode(&(&links, &reads, &probes))?);
        let links = links.into_iter().map(|(target, link)| Ok((target, encode(&link)?)));
        Ok(Self { links: links.collect::<Result<_>>()?, reads, probes, edges, digest })
    }

    fn write(self, db: &Connection, file: FileId) -> Result<()> {
        let sql = "UPDATE files SET edges = ?, links_digest = ? WHERE id = ?";
        db.run(sql, (self.edges, self.digest.0, file))?;
        db.run("REPLACE INTO reads VALUES (?, ?)", (file, self.reads))?;
        db.run("REPLACE INTO probes VALUES (?, ?)", (file, self.probes))?;
        db.run("DELETE FROM links WHERE source = ?", [file])?;
        let mut links = self.links.into_iter();
        links.try_for_each(|(to, link)| {
            db.run("INSERT INTO links VALUES (?, ?, ?)", (file, to, link))
        })
    }
}
