//! Bulky content, compressed and named by its hash.

use std::cell::RefCell;

use gate_log_core::BlobHash;
use rusqlite::{Connection, Row};
use zstd::zstd_safe::{CCtx, DCtx, compress_bound};

use crate::{
    db::Cached,
    error::{LogError, Result},
    limits,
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
}

pub fn put(db: &Connection, blob: &Blob) -> Result<()> {
    limits::check("a blob's size in bytes", blob.size, limits::BLOB_BYTES)?;
    if exists(db, blob.hash)? {
        return Ok(());
    }
    let sql = "INSERT OR FAIL INTO blobs (hash, size, content) VALUES (?, ?, ?)";
    db.run(sql, (blob.hash.0.0, blob.size, &blob.compressed))
}

pub fn exists(db: &Connection, hash: BlobHash) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM blobs WHERE hash = ?)", [hash.0.0])
}

pub fn get(db: &Connection, hash: BlobHash) -> Result<Option<Vec<u8>>> {
    let mut select = db.prepare_cached("SELECT size, content FROM blobs WHERE hash = ?")?;
    let mut rows = select.query([hash.0.0])?;
    let damaged = || LogError::Corrupt(format!("blob {hash} does not match its hash"));
    rows.next()?.map(|row| content(row, hash).ok_or_else(damaged)).transpose()
}

/// The content in a row that starts with `size, content`, if it has this hash.
pub fn content(row: &Row<'_>, hash: BlobHash) -> Option<Vec<u8>> {
    let compressed = row.get_ref(1).ok()?.as_blob().ok()?;
    decompress(compressed, row.get(0).ok()?, limits::BLOB_BYTES)
        .filter(|content| BlobHash::of(content) == hash)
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
