//! A real log, and a search index that follows it.

use std::{ops::ControlFlow, path::PathBuf};

use gate_facts::Language;
use gate_log::{Blob, CatchUp, CatchUpError, Log, LogError, OpenOptions};
use gate_log_core::{Attribution, ChainId, Stamp};
use gate_projection_search::{Degree, FileHit, Imports, Query, SearchProjection, Target};
use gate_schema::{Event, Hash, ObjectId, Timestamp, events::*};
use tempfile::TempDir;
use uuid::Uuid;

const CHAIN: Uuid = Uuid::from_u128(2);
const OBJECT: ObjectId = ObjectId::Sha1([1; 20]);

/// Importer and imported.
pub struct Edges(pub Vec<(&'static str, &'static str)>);

impl Imports for Edges {
    fn degree(&self, path: &str) -> Result<Degree, CatchUpError> {
        let importers = self.0.iter().filter(|edge| edge.1 == path).count();
        Ok(Degree { importers, imports: self.imports(path)?.len() })
    }

    fn imports(&self, path: &str) -> Result<Vec<String>, CatchUpError> {
        Ok(self.0.iter().filter(|edge| edge.0 == path).map(|edge| edge.1.to_owned()).collect())
    }
}

pub struct Fixture {
    folder: TempDir,
    log: Log<Event>,
    chain: ChainId,
    pub edges: Edges,
}

impl Fixture {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let options = OpenOptions::new(Uuid::from_u128(1));
        let log = Log::open(&folder.path().join("gate.db"), &[], options).unwrap();
        let chain = log.write(|transaction| transaction.create_chain(CHAIN)).unwrap();
        Self { folder, log, chain, edges: Edges(Vec::new()) }
    }

    pub fn of(files: &[(&str, &str)]) -> Self {
        let fixture = Self::new();
        fixture.record(files, &[]);
        fixture.complete();
        fixture
    }

    pub fn record(&self, files: &[(&str, &str)], removed: &[&str]) {
        let mut blobs = Vec::new();
        let mut store = |bytes: &[u8]| {
            blobs.push(Blob::new(bytes));
            blobs[blobs.len() - 1].hash()
        };
        let files = files.iter().map(|&(path, text)| IndexedFile {
            path: path.to_owned(),
            git_blob: OBJECT,
            size: text.len() as u64,
            sha256: Hash::default(),
            text: store(text.as_bytes()),
            facts: Language::of_path(path)
                .map(|language| store(&gate_index::extract(language, text.as_bytes()).encode())),
        });
        let removed = removed.iter().map(|&path| path.to_owned()).collect();
        let batch =
            FilesRecorded { extractor: 1, files: files.collect(), skipped: vec![], removed };
        self.append(&blobs, batch.into());
    }

    pub fn complete(&self) {
        let completed = IndexCompleted {
            mode: IndexMode::Incremental,
            repository_sha: OBJECT,
            extractor: 1,
            changed_paths: Vec::new(),
            counts: IndexCounts::default(),
        };
        self.append(&[], completed.into());
    }

    /// A new one each time, as in a new process.
    pub fn caught_up(&self) -> SearchProjection {
        let mut projection = SearchProjection::new(self.folder.path().join("search"));
        self.log
            .catch_up(&mut projection, self.chain, None, |_| ControlFlow::Continue(()))
            .unwrap();
        projection
    }

    pub fn index_folder(&self) -> PathBuf {
        self.folder.path().join("search").join(CHAIN.to_string())
    }

    pub fn digest(&self) -> Hash {
        self.caught_up().digest(CHAIN).unwrap()
    }

    pub fn hits(&self, query: &str) -> Vec<FileHit> {
        let index = self.caught_up().open(CHAIN).unwrap();
        index.search(&Query::new(query), Target::Files, 100, &self.edges).unwrap()
    }

    pub fn paths(&self, query: &str) -> Vec<String> {
        self.hits(query).into_iter().map(|hit| hit.path).collect()
    }

    fn append(&self, blobs: &[Blob], event: Event) {
        let word = || "test".to_owned();
        let actor = Attribution { kind: word(), id: word(), client: word(), proof: word() };
        let stamp = Stamp { actor, time: Timestamp(0), correlation: word(), causation: None };
        let append = self.log.write(|transaction| -> Result<u64, LogError> {
            blobs.iter().try_for_each(|blob| transaction.put_blob(blob))?;
            transaction.append(self.chain, &stamp, &[event])
        });
        append.unwrap();
    }
}
