//! Reading trees, blobs and diffs.
//!
//! libgit2 answers when it can, which costs no process. The git program answers whenever it cannot
//! (reftable, SHA-256, an object that a partial clone lacks), and explains real failures better.
//! This file, `diff/listing.rs` and `working_copy` make that choice.

mod library;
mod program;

use gate_schema::{BytePath, FileChange, ObjectId};

pub(crate) use self::library::Library;
use self::program::CatFile;
use crate::{Repository, Result, process::Git};

/// A larger file is treated as binary in a diff.
pub(crate) const MAX_TEXT_BYTES: i64 = 32 << 20;
/// With more added or deleted files than this, a rename may show as a deletion and an addition.
const MAX_RENAME_CANDIDATES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileMode {
    Regular,
    Executable,
    Symlink,
}

impl FileMode {
    /// `None` for a folder or a submodule.
    pub(crate) fn from_bits(mode: u32) -> Option<Self> {
        match mode & 0o170000 {
            0o100000 if mode & 0o100 != 0 => Some(Self::Executable),
            0o100000 => Some(Self::Regular),
            0o120000 => Some(Self::Symlink),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeFile {
    pub path: BytePath,
    pub blob: ObjectId,
    pub size: u64,
    pub mode: FileMode,
}

/// A [`TreeFile`] without its size, which takes a read of each blob's header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeName {
    pub path: BytePath,
    pub blob: ObjectId,
    pub mode: FileMode,
}

pub type ChangedFiles = std::collections::BTreeMap<BytePath, Option<TreeFile>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    /// A unified diff. Bytes that are not UTF-8 show as U+FFFD.
    pub text: String,
    pub truncated: bool,
}

impl Repository {
    /// The files that differ between two commits or trees, by path.
    pub fn changes(&self, from: ObjectId, to: ObjectId) -> Result<Vec<FileChange>> {
        let mut changes =
            self.read(|library| library.changes(from, to), |git| program::changes(git, from, to))?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// The diff between two commits or trees, cut after the last line that fits in `byte_limit`.
    pub fn patch(&self, from: ObjectId, to: ObjectId, byte_limit: usize) -> Result<Patch> {
        let enough = byte_limit.saturating_add(1);
        let bytes = self.read(
            |library| library.patch(from, to, enough),
            |git| program::patch(git, from, to, enough),
        )?;
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        let truncated = text.len() > byte_limit;
        if truncated {
            let last_line = text.as_bytes()[..byte_limit].iter().rposition(|byte| *byte == b'\n');
            text.truncate(last_line.map_or(0, |end| end + 1));
        }
        Ok(Patch { text, truncated })
    }

    /// Every file of a commit or tree, by path, without submodules. A partial clone fetches them.
    pub fn files(&self, commit: ObjectId) -> Result<Vec<TreeFile>> {
        self.read(|library| library.files(commit), |git| program::files(git, commit))
    }

    /// As [`Self::files`], at the cost of the folders alone. Nothing is fetched.
    pub fn names(&self, commit: ObjectId) -> Result<Vec<TreeName>> {
        program::names(&self.git, commit)
    }

    /// The paths whose files differ, each with what `to` has there, at the cost of the folders that
    /// changed. `None` where that is not cheap to know, or `from` is gone: use [`Self::files`].
    pub fn changed_files(&self, from: ObjectId, to: ObjectId) -> Option<ChangedFiles> {
        Library::open(self.common_dir()).and_then(|library| library.changed_files(from, to)).ok()
    }

    pub fn blob_reader(&self) -> Result<BlobReader> {
        let library = Library::open(self.common_dir()).ok();
        Ok(BlobReader { library, git: self.git.clone(), cat_file: None })
    }

    fn read<T>(
        &self,
        by_library: impl FnOnce(Library) -> library::Result<T>,
        by_program: impl FnOnce(&Git) -> Result<T>,
    ) -> Result<T> {
        Library::open(self.common_dir()).and_then(by_library).or_else(|_| by_program(&self.git))
    }
}

/// Reads many blobs with at most one process. Make one for each thread.
pub struct BlobReader {
    library: Option<Library>,
    git: Git,
    cat_file: Option<CatFile>,
}

impl BlobReader {
    pub fn size(&self, blob: ObjectId) -> Result<u64> {
        let by_library = self.library.as_ref().and_then(|library| library.size(blob).ok());
        by_library.map_or_else(|| program::size(&self.git, blob), Ok)
    }

    /// The blob as stored: no filter runs, so an LFS file is its pointer.
    pub fn read(&mut self, blob: ObjectId) -> Result<Vec<u8>> {
        if let Some(Ok(bytes)) = self.library.as_ref().map(|library| library.blob(blob)) {
            return Ok(bytes);
        }
        // After an error the conversation may be out of step, so the next read starts a new one.
        let mut cat_file = self.cat_file.take().map_or_else(|| CatFile::start(&self.git), Ok)?;
        let bytes = cat_file.blob(blob)?;
        self.cat_file = Some(cat_file);
        Ok(bytes)
    }
}
