//! Reads git's index as a stream, since touching fresh memory for all of it costs more than parsing it.
//!
//! The layout is that of gitformat-index(5), with SHA-1. Whatever is unusual gives `None`.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek},
    path::Path,
};

pub const ID_BYTES: usize = 20;
/// Where an entry has each of these.
const MODE: usize = 24;
const ID: usize = 40;
const FLAGS: usize = ID + ID_BYTES;
const FIXED_BYTES: usize = FLAGS + 2;
const HAS_MORE_FLAGS: u8 = 0x40;
const CONFLICT: u8 = 0x30;
const INTENT_TO_ADD: u8 = 0x20;
const BUFFER_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Entry {
    pub mode: u32,
    pub id: [u8; ID_BYTES],
    pub path: Vec<u8>,
}

pub struct IndexFile {
    file: BufReader<File>,
    /// How many entries are not yet passed, `entry` included.
    left: u32,
    entry: Entry,
}

impl IndexFile {
    pub fn open(path: &Path) -> Option<Self> {
        let file = BufReader::with_capacity(BUFFER_BYTES, File::open(path).ok()?);
        let mut index = Self { file, left: 0, entry: Entry::default() };
        index.rewind()?;
        Some(index)
    }

    /// Goes to the first entry.
    pub fn rewind(&mut self) -> Option<()> {
        self.file.rewind().ok()?;
        if self.bytes()? != *b"DIRC" || !matches!(self.number()?, 2 | 3) {
            return None;
        }
        self.left = self.number()?;
        self.read_entry()
    }

    pub fn entry(&self) -> Option<&Entry> {
        (self.left > 0).then_some(&self.entry)
    }

    pub fn advance(&mut self) -> Option<()> {
        self.left = self.left.checked_sub(1)?;
        self.read_entry()
    }

    /// Passes every entry, and gives the extension that caches trees.
    pub fn tree_cache(&mut self) -> Option<Vec<u8>> {
        while self.left > 0 {
            self.advance()?;
        }
        // The index ends with its checksum.
        let end = self.file.get_ref().metadata().ok()?.len().checked_sub(ID_BYTES as u64)?;
        let mut cache = None;
        while self.file.stream_position().ok()? < end {
            match (&self.bytes()?, self.number().filter(|size| u64::from(*size) < end)?) {
                (b"TREE", size) => self.file.read_exact(cache.insert(vec![0; size as usize])),
                ([b'A'..=b'Z', ..], size) => self.file.seek_relative(size.into()),
                // An extension that git must understand, as for a split index, changes what entries mean.
                _ => return None,
            }
            .ok()?;
        }
        cache
    }

    fn read_entry(&mut self) -> Option<()> {
        if self.left == 0 {
            return Some(());
        }
        let fixed: [u8; FIXED_BYTES] = self.bytes()?;
        let has_more = fixed[FLAGS] & HAS_MORE_FLAGS != 0;
        if fixed[FLAGS] & CONFLICT != 0 || has_more && self.bytes::<2>()?[0] & INTENT_TO_ADD != 0 {
            return None;
        }
        let Entry { mode, id, path } = &mut self.entry;
        (*mode, *id) =
            (u32::from_be_bytes(*fixed[MODE..].first_chunk()?), *fixed[ID..].first_chunk()?);
        path.clear();
        let read = FIXED_BYTES + 2 * usize::from(has_more) + self.file.read_until(0, path).ok()?;
        path.pop().filter(|last| *last == 0)?;
        self.file.read_exact(&mut [0; 8][..read.next_multiple_of(8) - read]).ok()
    }

    fn number(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_be_bytes)
    }

    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.file.read_exact(&mut bytes).ok().map(|()| bytes)
    }
}
