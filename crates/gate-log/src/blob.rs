//! Bulky content, compressed and named by its hash.

use std::cell::RefCell;

use gate_log_core::{BlobHash, ByteRange, Hash, MASK};
use rusqlite::{Connection, OptionalExtension, Row};
use zstd::zstd_safe::{CCtx, DCtx, compress_bound};

use crate::{
    db::Cached,
    error::{LogError, Result},
    limits,
    redaction::table,
};

const SHORT_BYTES: usize = 4096;

/// Content made ready to store, so that the slow part happens outside a transaction.
#[derive(Clone, Debug)]
pub struct Blob {
    hash: BlobHash,
    size: usize,
    /// `None` for content that cannot be stored.
    compressed: Option<Vec<u8>>,
}

impl Blob {
    /// Content over [`limits::BLOB_BYTES`] is refused when it is put.
    pub fn new(content: &[u8]) -> Self {
        let size = content.len();
        let compressed = (size <= limits::BLOB_BYTES).then(|| compress(content)).flatten();
        Self { hash: BlobHash::of(content), size, compressed }
    }

    pub fn hash(&self) -> BlobHash {
        self.hash
    }

    /// Content that may have been masked, and so need not have this hash.
    pub(crate) fn named(hash: BlobHash, content: &[u8]) -> Self {
        Self { hash, ..Self::new(content) }
    }
}

#[derive(Clone, Copy)]
pub enum Presence {
    Missing,
    Whole,
    Masked,
}

pub fn presence(db: &Connection, hash: BlobHash) -> Result<Presence> {
    let sql = "SELECT EXISTS (SELECT 1 FROM replacements WHERE part = 'blob' AND original = ?1)
               FROM blobs WHERE hash = ?1";
    Ok(match db.prepare_cached(sql)?.query_row([hash.0.0], |row| row.get(0)).optional()? {
        None => Presence::Missing,
        Some(false) => Presence::Whole,
        Some(true) => Presence::Masked,
    })
}

/// Whether what is stored under this name is `content`, but for the bytes that this store has masked.
pub fn agrees(db: &Connection, hash: BlobHash, content: &[u8]) -> Result<bool> {
    Ok(match table::of_blob(db, hash)? {
        None => BlobHash::of(content) == hash,
        Some(known) => ByteRange::fill(&known.ranges, content, MASK)
            .is_some_and(|masked| Hash::of(&masked) == known.masked),
    })
}

pub fn put(db: &Connection, blob: &Blob) -> Result<()> {
    limits::check("a blob's size in bytes", blob.size, limits::BLOB_BYTES)?;
    match presence(db, blob.hash)? {
        Presence::Missing => {
            let sql = "INSERT OR FAIL INTO blobs (hash, size, content) VALUES (?, ?, ?)";
            db.run(sql, (blob.hash.0.0, blob.size, &blob.compressed))
        }
        Presence::Whole => Ok(()),
        // It stays erased. Having the original is the one chance to check what stands for it.
        Presence::Masked => {
            let compressed = blob.compressed.as_deref().unwrap_or_default();
            match decompress(compressed, blob.size, limits::BLOB_BYTES) {
                Some(content) if agrees(db, blob.hash, &content)? => Ok(()),
                _ => Err(LogError::Corrupt(format!(
                    "a redaction changed more of blob {} than it declares",
                    blob.hash
                ))),
            }
        }
    }
}

pub fn exists(db: &Connection, hash: BlobHash) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM blobs WHERE hash = ?)", [hash.0.0])
}

/// The content that has this hash, or that a redaction has put in its place.
pub fn get(db: &Connection, hash: BlobHash) -> Result<Option<Vec<u8>>> {
    let mut select = db.prepare_cached("SELECT size, content FROM blobs WHERE hash = ?")?;
    let mut rows = select.query([hash.0.0])?;
    rows.next()?.map(|row| checked_content(db, row, hash)).transpose()
}

/// As [`get`], of a row that starts with `size, content`.
pub fn checked_content(db: &Connection, row: &Row<'_>, hash: BlobHash) -> Result<Vec<u8>> {
    match content(row) {
        Some(content) if BlobHash::of(&content) == hash => Ok(content),
        Some(content) if table::of_blob(db, hash)?.is_some_and(|it| it.describes(&content)) => {
            Ok(content)
        }
        _ => Err(LogError::Corrupt(format!("blob {hash} does not match its hash"))),
    }
}

/// The content in a row that starts with `size, content`, if it decompresses.
pub fn content(row: &Row<'_>) -> Option<Vec<u8>> {
    let compressed = row.get_ref(1).ok()?.as_blob().ok()?;
    decompress(compressed, row.get(0).ok()?, limits::BLOB_BYTES)
}

thread_local! {
    // Making a context costs more than using it on a few kilobytes.
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// Fails only for lack of memory.
pub fn compress(content: &[u8]) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(compress_bound(content.len()));
    // A negative level builds no Huffman table, which is most of the work for short content.
    let level = if content.len() < SHORT_BYTES { -1 } else { zstd::DEFAULT_COMPRESSION_LEVEL };
    COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(&mut out, content, level)).ok()?;
    out.shrink_to_fit();
    Some(out)
}

/// Never makes more than `size` bytes, nor believes a size over `limit`.
pub fn decompress(compressed: &[u8], size: usize, limit: usize) -> Option<Vec<u8>> {
    let mut out = (size <= limit).then(|| Vec::with_capacity(size))?;
    let made = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(&mut out, compressed)).ok()?;
    (made == size).then_some(out)
}
