//! The registry of catch-up projections, and what is done to all of them.

use std::{
    collections::BTreeMap,
    ops::ControlFlow,
    path::{Path, PathBuf},
    thread,
};

use gate_log::{CatchUp, Chain, Digests, Log, LogError, Progress};
use gate_log_core::ChainId;
use gate_projection_memory::MemoryProjection;
use gate_projection_search::SearchProjection;
use gate_schema::{Error, Event, Hash, ProjectId, Result};

use crate::{Explain, errors::At};

type Projection = dyn CatchUp<Event>;

/// Makes a projection that keeps its storage somewhere in the given folder.
type Open = fn(&Log<Event>, &Path) -> Box<Projection>;

const CATCH_UPS: &[Open] =
    &[|log, root| Box::new(graph(log, root)), |_, root| Box::new(search(root))];

pub fn graph(log: &Log<Event>, root: &Path) -> MemoryProjection {
    MemoryProjection::new(root.join("memory"), log.clone())
}

pub fn search(root: &Path) -> SearchProjection {
    SearchProjection::new(root.join("search"))
}

/// Beside the log. All that it holds can be built again.
pub fn live_folder(log: &Log<Event>) -> PathBuf {
    log.path().with_file_name("projections")
}

pub fn names(log: &Log<Event>) -> Vec<&'static str> {
    CATCH_UPS.iter().map(|open| open(log, &live_folder(log)).name()).collect()
}

/// Brings one projection at least to `sequence`.
pub fn follow(
    log: &Log<Event>,
    projection: &mut Projection,
    project: ProjectId,
    sequence: u64,
) -> Result<()> {
    log.catch_up(projection, project.chain(), Some(sequence), go_on).explain().map(drop)
}

/// Brings them all at least to `sequence`, side by side.
pub fn follow_all(log: &Log<Event>, project: ProjectId, sequence: u64) -> Result<()> {
    side_by_side(log, &[], |open| {
        follow(log, &mut *open(log, &live_folder(log)), project, sequence)
    })
    .map(drop)
}

/// Brings them all to the head of each chain that has a redaction. One that was made before the
/// redaction is removed and built again, with whatever it kept of the erased content.
pub fn forget_erased(log: &Log<Event>) -> Result<()> {
    for chain in project_chains(log, None)? {
        if let (Some(project), 1..) =
            (ProjectId::of(chain.id), log.last_redaction(chain.id).explain()?)
        {
            follow_all(log, project, chain.head_sequence)?;
        }
    }
    Ok(())
}

/// Builds the named ones, or all if none is named, again from the log alone.
pub fn rebuild(log: &Log<Event>, names: &[&str]) -> Result<Digests> {
    let chains = project_chains(log, None)?;
    side_by_side(log, names, |open| {
        let (mut live, mut digests) = (open(log, &live_folder(log)), Vec::new());
        for chain in &chains {
            log.rebuild_catch_up(&mut *live, chain.id, go_on).explain()?;
            digests.push(digest(&mut *live, chain)?);
        }
        Ok(combine(&chains, &digests))
    })
}

pub struct Replayed {
    pub digest: Hash,
    /// Whether the live projection holds something else. One that is yet to be built does not.
    pub differs: bool,
}

/// Builds them in a temporary folder, and compares the live ones at the same place in the log.
pub fn replay(log: &Log<Event>, only: Option<ChainId>) -> Result<BTreeMap<&'static str, Replayed>> {
    let scratch = tempfile::TempDir::with_prefix("gate-").at(&std::env::temp_dir())?;
    let chains = project_chains(log, only)?;
    side_by_side(log, &[], |open| {
        let (mut live, mut fresh) = (open(log, &live_folder(log)), open(log, scratch.path()));
        let (mut digests, mut differs) = (Vec::new(), false);
        for chain in &chains {
            let (mut end, mut held) = (chain.head_sequence, None);
            if !matches!(live.cursor(chain.uuid), Ok(None)) {
                end = log.catch_up(&mut *live, chain.id, Some(end), go_on).explain()?.sequence;
                held = Some(digest(&mut *live, chain).ok());
            }
            log.catch_up(&mut *fresh, chain.id, Some(end), go_on).explain()?;
            let replayed = digest(&mut *fresh, chain)?;
            differs |= held.is_some_and(|held| held != Some(replayed));
            digests.push(replayed);
        }
        Ok(Replayed { digest: combine(&chains, &digests), differs })
    })
}

fn go_on(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// By identity, since aliases differ between stores.
fn project_chains(log: &Log<Event>, only: Option<ChainId>) -> Result<Vec<Chain>> {
    let mut chains = log.chains().explain()?;
    chains.retain(|chain| {
        chain.id != ChainId::INSTALLATION && only.is_none_or(|only| only == chain.id)
    });
    chains.sort_by_key(|chain| chain.uuid);
    Ok(chains)
}

fn digest(projection: &mut Projection, chain: &Chain) -> Result<Hash> {
    let name = projection.name();
    projection
        .digest(chain.uuid)
        .map_err(|error| LogError::CatchUp { name, source: error.into() })
        .explain()
}

fn combine(chains: &[Chain], digests: &[Hash]) -> Hash {
    let pairs = chains
        .iter()
        .zip(digests)
        .map(|(chain, digest)| [chain.uuid.as_bytes(), &digest.0[..]].concat());
    Hash::of(&pairs.flatten().collect::<Vec<_>>())
}

fn side_by_side<T: Send>(
    log: &Log<Event>,
    only: &[&str],
    work: impl Fn(Open) -> Result<T> + Sync,
) -> Result<BTreeMap<&'static str, T>> {
    let chosen = names(log)
        .into_iter()
        .zip(CATCH_UPS)
        .filter(|(name, _)| only.is_empty() || only.contains(name));
    thread::scope(|scope| {
        let threads: Vec<_> =
            chosen.map(|(name, open)| (name, scope.spawn(|| work(*open)))).collect();
        let results = threads.into_iter().map(|(name, thread)| {
            let result = thread
                .join()
                .map_err(|_| Error::internal(format!("Read model {name} panicked.")))?;
            Ok((name, result?))
        });
        results.collect()
    })
}
