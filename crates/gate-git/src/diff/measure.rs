//! The sizes and line counts of a diff's files, from one read of each blob by libgit2.

use std::{error::Error, num::NonZero, panic, path::Path, thread};

use super::{DiffEntry, EntryMode, Version, edits};
use crate::objects::{Library, MAX_TEXT_BYTES};

/// Git calls a file binary if it has a NUL among these.
const SNIFFED_BYTES: usize = 8000;
const MIN_FILES_OF_A_THREAD: usize = 200;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Fails if libgit2 cannot read the repository, or one of the blobs.
pub(super) fn all(common_dir: &Path, entries: &mut [DiffEntry]) -> Result<()> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let share = entries.len().div_ceil(threads).max(MIN_FILES_OF_A_THREAD);
    let measure = |entries: &mut [DiffEntry]| {
        let library = Library::open(common_dir)?;
        entries.iter_mut().try_for_each(|entry| one(&library, entry))
    };
    thread::scope(|scope| {
        let workers: Vec<_> =
            entries.chunks_mut(share).map(|part| scope.spawn(move || measure(part))).collect();
        workers
            .into_iter()
            .try_for_each(|it| it.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
    })
}

fn one(library: &Library, DiffEntry { change, old, new }: &mut DiffEntry) -> Result<()> {
    let texts = text(library, old.as_mut())?.zip(text(library, new.as_mut())?);
    change.binary = texts.is_none();
    let Some((old, new)) = texts else { return Ok(()) };
    let lines = |text: &[u8]| text.split_inclusive(|byte| *byte == b'\n').count();
    let (deleted, added) = match old.is_empty() || new.is_empty() {
        true => (lines(&old), lines(&new)),
        false => edits(&old, &new, false)?
            .iter()
            .fold((0, 0), |sum, edit| (sum.0 + edit.old.len(), sum.1 + edit.new.len())),
    };
    (change.deletions, change.additions) = (deleted as u32, added as u32);
    Ok(())
}

/// Sets the version's size. None if it is binary. A submodule is one line, as git shows it.
fn text(library: &Library, version: Option<&mut Version>) -> Result<Option<Vec<u8>>> {
    let Some(version) = version else { return Ok(Some(Vec::new())) };
    if version.mode == EntryMode::Submodule {
        return Ok(Some(format!("{}\n", version.id).into()));
    }
    version.bytes = library.size(version.id)?;
    if version.bytes > MAX_TEXT_BYTES.cast_unsigned() {
        return Ok(None);
    }
    let bytes = library.blob(version.id)?;
    Ok(Some(bytes).filter(|bytes| !bytes[..bytes.len().min(SNIFFED_BYTES)].contains(&0)))
}
