//! The vector of each memory. Recalls make those that are missing, outside any transaction.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

use gate_embed::VectorFile;
use gate_log::Progress;
use gate_log_core::{ChainId, RowError};
use gate_projection_knowledge::Knowledge;
use gate_recall::Cosines;
use gate_schema::{Error, Result, events::MemoryClaim};

use super::model::Loaded;
use crate::{Engine, Explain, errors::At};

/// How many vectors a recall makes in each chain before it answers.
const WHILE_ASKED: usize = 8;
/// How many are made between two writes otherwise.
const AT_A_TIME: usize = 128;

/// How near the wordings of a question are to the memories of some chains.
pub(super) struct Meaning {
    /// By wording, chain and memory.
    cosines: Vec<Vec<Vec<Option<f32>>>>,
    missing: usize,
}

impl Meaning {
    /// For each wording, with each chain's once for each of its `shelves`.
    pub fn cosines(&self, shelves: usize) -> Vec<Vec<Cosines<'_>>> {
        let chains = self.cosines.iter().map(|chains| chains.iter());
        chains.map(|chains| chains.flat_map(|it| vec![&it[..]; shelves]).collect()).collect()
    }

    pub fn warning(&self) -> Option<String> {
        (self.missing > 0).then(|| {
            format!(
                "The model has yet to read {} of the memories, which were matched by their words \
                 alone. `gate knowledge model add` finishes that.",
                self.missing
            )
        })
    }
}

impl Engine {
    /// None if there is no model. Call it before reading the memories, so that it knows of none
    /// that the reader does not.
    pub(super) fn meaning(&self, chains: &[ChainId], texts: &[String]) -> Result<Option<Meaning>> {
        if texts.is_empty() {
            return Ok(None);
        }
        let Some(model) = self.model()? else { return Ok(None) };
        let asked = model.model.embed(texts, 1).explain()?;
        let mut meaning = Meaning { cosines: vec![Vec::new(); texts.len()], missing: 0 };
        for chain in chains {
            let vectors = ChainVectors::open(self, &model, *chain)?;
            let missing = vectors.missing()?;
            let (later, now) = missing.split_at(missing.len().saturating_sub(WHILE_ASKED));
            if let Err(error) = vectors.make(now, 1)? {
                tracing::warn!("vectors cannot be kept, and will be made again: {error}");
            }
            meaning.missing += later.len();
            let file = vectors.file();
            for (cosines, wording) in meaning.cosines.iter_mut().zip(&asked) {
                cosines.push(file.cosines(wording));
            }
        }
        if meaning.missing > 0 {
            self.make_vectors_meanwhile();
        }
        Ok(Some(meaning))
    }

    /// On one core, for as long as this process lives, unless another is at it.
    fn make_vectors_meanwhile(&self) {
        let Ok(Some(lease)) = self.try_lease(&self.data().vectors_lease()) else { return };
        let engine = self.clone();
        let _ = thread::Builder::new().spawn(move || {
            if let Err(error) = engine.make_vectors_on(1, drop) {
                tracing::warn!("some memories stay without a vector: {error}");
            }
            drop(lease);
        });
    }

    /// Makes all that are missing, on every core. With no model it does nothing.
    pub fn make_vectors(&self, progress: impl FnMut(Progress)) -> Result<()> {
        self.make_vectors_on(thread::available_parallelism().map_or(1, usize::from), progress)
    }

    fn make_vectors_on(&self, threads: usize, mut progress: impl FnMut(Progress)) -> Result<()> {
        let mut done = 0;
        for chain in self.log().chains().explain()? {
            // The model may be changed, and words erased, while this goes on.
            while let Some(model) = self.model()? {
                let vectors = ChainVectors::open(self, &model, chain.id)?;
                let missing = vectors.missing()?;
                let Some(newest) = missing.rchunks(AT_A_TIME).next() else { break };
                progress(Progress { done, total: done + missing.len() as u64 });
                vectors.make(newest, threads)?.at(&self.vector_folder())?;
                done += newest.len() as u64;
            }
        }
        Ok(())
    }

    /// How many memories of the installation have none.
    pub(super) fn missing_vectors(&self, model: &Loaded) -> Result<usize> {
        let chains = self.log().chains().explain()?.into_iter();
        chains.map(|chain| Ok(ChainVectors::open(self, model, chain.id)?.missing()?.len())).sum()
    }

    fn knowledge<T>(
        &self,
        chain: ChainId,
        read: impl FnOnce(Knowledge) -> Result<T, RowError>,
    ) -> Result<T> {
        self.snapshot(|snapshot| Ok(read(Knowledge(&snapshot.rows(chain)))?))
    }
}

struct ChainVectors<'a> {
    engine: &'a Engine,
    model: &'a Loaded,
    chain: ChainId,
    file: Arc<Mutex<VectorFile>>,
}

impl<'a> ChainVectors<'a> {
    fn open(engine: &'a Engine, model: &'a Loaded, chain: ChainId) -> Result<Self> {
        type Held = BTreeMap<(PathBuf, ChainId), (PathBuf, Arc<Mutex<VectorFile>>)>;
        static HELD: Mutex<Held> = Mutex::new(BTreeMap::new());
        let found = engine.snapshot(|snapshot| snapshot.chain(chain).explain())?;
        let uuid = found.ok_or_else(|| Error::internal("A project has no chain."))?.uuid;
        let path = engine.vector_path(&model.installed, chain, uuid)?;
        let fresh = || {
            let file = VectorFile::new(path.clone(), model.model.width());
            (path.clone(), Arc::new(Mutex::new(file)))
        };
        let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
        let known = held.entry((engine.vector_folder(), chain)).or_insert_with(fresh);
        if known.0 != path {
            *known = fresh();
        }
        Ok(Self { engine, model, chain, file: known.1.clone() })
    }

    fn file(&self) -> MutexGuard<'_, VectorFile> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The numbers of the memories that have none, oldest first.
    fn missing(&self) -> Result<Vec<u64>> {
        let mut file = self.file();
        let last = self.engine.knowledge(self.chain, |it| it.counts())?.memories;
        let missing = file.refresh(last);
        let Some(newest) = file.newest(last) else { return Ok(missing) };
        let named = self.engine.knowledge(self.chain, |it| it.numbered(newest))?.r#ref;
        if file.was_put_as(newest, &named.to_string()) {
            return Ok(missing);
        }
        // An older log was restored, and has since given these numbers to other memories.
        file.erase().at(&self.engine.vector_folder())?;
        Ok(file.refresh(last))
    }

    /// The inner result is that of writing them. This process has them even if that failed.
    fn make(&self, numbers: &[u64], threads: usize) -> Result<std::io::Result<()>> {
        if numbers.is_empty() {
            return Ok(Ok(()));
        }
        let memories: Vec<_> = self.engine.knowledge(self.chain, |knowledge| {
            numbers.iter().map(|number| knowledge.numbered(*number)).collect()
        })?;
        let passages: Vec<_> = memories.iter().map(|memory| passage(&memory.claim)).collect();
        let vectors = self.model.model.embed(&passages, threads).explain()?;
        let mut written = Ok(());
        for (memory, vector) in memories.iter().zip(&vectors) {
            written =
                written.and(self.file().put(memory.number, &memory.r#ref.to_string(), vector));
        }
        // A redaction that ended meanwhile could not delete what was not written yet.
        self.engine.delete_unused_vectors()?;
        Ok(written)
    }
}

/// What the model reads of a memory.
fn passage(claim: &MemoryClaim) -> String {
    let reason = claim.reason.as_deref().unwrap_or_default();
    format!("{} {reason} {}", claim.text, claim.keywords.join(", "))
}
