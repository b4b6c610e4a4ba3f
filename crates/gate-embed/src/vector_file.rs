//! The vectors of numbered texts, in a file and in memory.
//!
//! Each number has a fixed place in the file, and each record a checksum. So processes need no lock
//! to share it, and a record that is damaged or half written is only missing.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::PathBuf,
};

use crate::Vector;

/// The checksum, the tag and the scale come before the steps.
const HEAD_BYTES: usize = 12;
const RECORDS_PER_READ: usize = 512;

pub struct VectorFile {
    path: PathBuf,
    width: usize,
    /// By number, from 0.
    heads: Vec<Option<Head>>,
    steps: Vec<i8>,
}

#[derive(Clone, Copy)]
struct Head {
    /// Of the name that the text was put under.
    tag: u32,
    scale: f32,
}

impl VectorFile {
    /// Nothing is read or made yet.
    pub fn new(path: PathBuf, width: usize) -> Self {
        Self { path, width, heads: Vec::new(), steps: Vec::new() }
    }

    /// Reads what it lacks of the texts from 1 to `last`, and gives those that the file lacks too.
    pub fn refresh(&mut self, last: u64) -> Vec<u64> {
        self.grow(last);
        let mut missing: Vec<_> =
            (1..=last).filter(|it| self.heads[*it as usize].is_none()).collect();
        let Some(file) = missing.first().and_then(|_| File::open(&self.path).ok()) else {
            return missing;
        };
        let (size, mut bytes) = (HEAD_BYTES + self.width, Vec::new());
        for run in missing.chunk_by(|a, b| a + 1 == *b).flat_map(|it| it.chunks(RECORDS_PER_READ)) {
            bytes.resize(run.len() * size, 0);
            let read = file.read_at(&mut bytes, self.offset(run[0])).unwrap_or(0);
            for (number, record) in run.iter().zip(bytes[..read].chunks_exact(size)) {
                self.take(*number, record);
            }
        }
        missing.retain(|number| self.heads[*number as usize].is_none());
        missing
    }

    /// It is held in memory even if the file cannot be written.
    pub fn put(&mut self, number: u64, name: &str, vector: &Vector) -> io::Result<()> {
        let mut body = [crc32fast::hash(name.as_bytes()), vector.scale.to_bits()]
            .map(u32::to_le_bytes)
            .concat();
        body.extend(vector.steps.iter().map(|step| step.cast_unsigned()));
        body.resize(HEAD_BYTES - 4 + self.width, 0);
        let record = [&checksum(number, &body).to_le_bytes(), &*body].concat();
        self.grow(number);
        self.take(number, &record);
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().write(true).create(true).truncate(false).open(&self.path)?;
        file.write_all_at(&record, self.offset(number))
    }

    /// The greatest number up to `last` that has a vector.
    pub fn newest(&self, last: u64) -> Option<u64> {
        (1..=last).rev().find(|number| self.head(*number).is_some())
    }

    pub fn was_put_as(&self, number: u64, name: &str) -> bool {
        self.head(number).is_some_and(|head| head.tag == crc32fast::hash(name.as_bytes()))
    }

    pub fn erase(&mut self) -> io::Result<()> {
        (self.heads, self.steps) = Default::default();
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    /// By number, from 0.
    pub fn cosines(&self, with: &Vector) -> Vec<Option<f32>> {
        let (cosine, rows) = (with.probe(), self.steps.chunks_exact(self.width));
        self.heads.iter().zip(rows).map(|(head, row)| Some(cosine((*head)?.scale, row))).collect()
    }

    fn head(&self, number: u64) -> Option<Head> {
        self.heads.get(number as usize).copied().flatten()
    }

    fn grow(&mut self, last: u64) {
        let count = self.heads.len().max(last as usize + 1);
        self.heads.resize(count, None);
        self.steps.resize(count * self.width, 0);
    }

    fn offset(&self, number: u64) -> u64 {
        number * (HEAD_BYTES + self.width) as u64
    }

    fn take(&mut self, number: u64, record: &[u8]) {
        let [sum, tag, scale] = [0, 1, 2].map(|at| u32::from_le_bytes(record.as_chunks().0[at]));
        if scale != 0 && sum == checksum(number, &record[4..]) {
            self.heads[number as usize] = Some(Head { tag, scale: f32::from_bits(scale) });
            let row = &mut self.steps[number as usize * self.width..][..self.width];
            for (step, byte) in row.iter_mut().zip(&record[HEAD_BYTES..]) {
                *step = byte.cast_signed();
            }
        }
    }
}

fn checksum(number: u64, body: &[u8]) -> u32 {
    let mut sum = crc32fast::Hasher::new_with_initial(number as u32);
    sum.update(body);
    sum.finalize()
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use super::*;

    #[test]
    fn another_process_reads_what_is_whole_and_misses_the_rest() {
        let folder = tempfile::tempdir().unwrap();
        let open = || VectorFile::new(folder.path().join("vectors/a"), 2);
        let [east, north] = [[1.0, 0.0], [0.0, 1.0]].map(|it| Vector::along(&it).unwrap());
        let (mut writer, mut reader) = (open(), open());
        assert_eq!(reader.refresh(2), [1, 2]);
        for (number, vector) in [(4, &east), (1, &north), (3, &east)] {
            writer.put(number, &format!("m{number}"), vector).unwrap();
        }
        assert_eq!(reader.refresh(5), [2, 5]);
        assert_eq!(reader.cosines(&east), [None, Some(0.0), None, Some(1.0), Some(1.0), None]);
        assert_eq!((reader.newest(5), reader.newest(2)), (Some(4), Some(1)));
        assert!(reader.was_put_as(4, "m4") && !reader.was_put_as(4, "m3"));

        let whole = fs::read(&writer.path).unwrap();
        for at in writer.offset(3)..writer.offset(4) {
            let mut damaged = whole.clone();
            damaged[at as usize] ^= 1;
            fs::write(&writer.path, &damaged[..whole.len() - 1]).unwrap();
            assert_eq!(open().refresh(4), [2, 3, 4]);
        }
        writer.erase().unwrap();
        assert_eq!(writer.refresh(2), [1, 2]);
    }
}
