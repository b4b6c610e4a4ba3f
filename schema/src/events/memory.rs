//! What Memory has read of the repository.
//!
//! Recorded files are held back until the next `memory.index.completed`, which publishes them all.
//! Neither a failure nor a new start discards them: the next refresh records only what still differs.

use gate_log_core::Payload;

use super::without_blobs;
use crate::{BlobHash, Hash, ObjectId, Problem, macros::record, words};

words! {
    pub enum IndexMode {
        /// Every file of the commit was considered.
        Full = "full",
        Incremental = "incremental",
        /// Only in replies: such a refresh records nothing.
        Unchanged = "unchanged",
    }

    /// Why a file is not indexed.
    pub enum SkipReason {
        Ignored = "ignored",
        Secret = "secret",
        Vendored = "vendored",
        Generated = "generated",
        Oversized = "oversized",
        Binary = "binary",
        Symlink = "symlink",
        /// Its path is not UTF-8.
        Unnameable = "unnameable",
    }
}

record! {
    pub struct IndexStarted {
        pub mode: IndexMode,
        pub repository_sha: ObjectId,
        /// The first 100, by path.
        pub changed_paths: Vec<String>,
    }

    /// A batch of a refresh. Each path is in one of the lists, and replaces what was known of it.
    pub struct FilesRecorded {
        /// The version of the extractor that read them.
        pub extractor: u32,
        pub files: Vec<IndexedFile>,
        /// In the commit, and not in the index, even if it was before.
        pub skipped: Vec<SkippedFile>,
        /// No longer in the commit.
        pub removed: Vec<String>,
    }

    pub struct IndexedFile {
        pub path: String,
        pub git_blob: ObjectId,
        /// In bytes, as committed.
        pub size: u64,
        /// Of the committed bytes.
        pub sha256: Hash,
        /// UTF-8, with secrets redacted. It has the same lines as the committed file.
        pub text: BlobHash,
        /// For a file in a language that is parsed. Its offsets are into `text`.
        pub facts: Option<BlobHash>,
    }

    pub struct SkippedFile {
        pub path: String,
        pub git_blob: ObjectId,
        pub reason: SkipReason,
    }

    pub struct IndexCompleted {
        pub mode: IndexMode,
        pub repository_sha: ObjectId,
        pub extractor: u32,
        /// The first 100, by path.
        pub changed_paths: Vec<String>,
        pub counts: IndexCounts,
    }

    /// Symbols and edges are left to the graph, which derives them.
    #[derive(Default)]
    pub struct IndexCounts {
        /// In the whole index.
        pub files: u64,
        /// Those that this refresh read, or took out of the index.
        pub changed_paths: u64,
        /// In the whole commit.
        pub skipped: Vec<SkipCount>,
    }

    pub struct SkipCount {
        pub reason: SkipReason,
        pub files: u64,
    }

    pub struct IndexFailed {
        pub mode: IndexMode,
        pub repository_sha: ObjectId,
        pub problem: Problem,
    }
}

impl FilesRecorded {
    /// Each path, with its new content unless it leaves the index.
    pub fn changes(&self) -> impl Iterator<Item = (&str, Option<&IndexedFile>)> {
        let gone = self.skipped.iter().map(|file| &file.path).chain(&self.removed);
        let files = self.files.iter().map(|file| (file.path.as_str(), Some(file)));
        files.chain(gone.map(|path| (path.as_str(), None)))
    }
}

impl Payload for FilesRecorded {
    fn blobs(&self) -> Vec<BlobHash> {
        self.files.iter().flat_map(|file| [Some(file.text), file.facts]).flatten().collect()
    }
}

without_blobs!(IndexStarted, IndexCompleted, IndexFailed);
