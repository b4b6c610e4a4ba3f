//! Everything that a store holds, as bytes to search.

use gate_log_core::{BlobHash, ChainId, Hash};

use crate::{Store, blob, error::Result, event_row};

/// An event that has not been decoded.
pub struct RawEvent<'a> {
    pub chain: ChainId,
    pub sequence: u64,
    pub kind: &'a str,
    pub version: u16,
    /// The texts that its hash covers directly, by name. No redaction can mask them.
    pub envelope: [(&'static str, &'a str); 4],
    pub payload: &'a [u8],
    pub reply: Option<&'a [u8]>,
    pub blobs: &'a [BlobHash],
}

impl Store {
    /// In order of position.
    pub fn each_event(&self, mut visit: impl FnMut(&RawEvent<'_>) -> Result<()>) -> Result<()> {
        event_row::each(&*self.reader()?, "true ORDER BY position", [], |row| {
            let record = row.record().map_err(row.damaged())?;
            visit(&RawEvent {
                chain: row.chain().map_err(row.damaged())?,
                sequence: record.sequence,
                kind: &record.kind,
                version: record.version,
                envelope: [
                    ("actor", record.actor_id()),
                    ("client", &record.actor[2]),
                    ("correlation", &record.correlation),
                    ("idempotency key", record.receipt.as_ref().map_or("", |it| &it.key)),
                ],
                payload: &record.payload,
                reply: record.reply(),
                blobs: &record.blobs,
            })
        })
    }

    /// Uncompressed, and whether or not an event names it.
    pub fn each_blob(&self, mut visit: impl FnMut(BlobHash, &[u8])) -> Result<()> {
        let db = self.frozen_reader()?;
        let mut select = db.prepare("SELECT size, content, hash FROM blobs")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let hash = BlobHash(Hash(row.get(2)?));
            visit(hash, &blob::checked_content(&db, row, hash)?);
        }
        Ok(())
    }
}
