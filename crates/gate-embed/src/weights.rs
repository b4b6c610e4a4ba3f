//! Reads tensors from a safetensors file, only as they are asked for.

use std::{
    fs::File,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{Result, at, unfit};

pub(crate) const WEIGHTS: &str = "model.safetensors";
const MAX_HEADER_BYTES: u64 = 1 << 20;
const FLOAT_BYTES: usize = size_of::<f32>();

pub(crate) struct Weights {
    file: File,
    path: PathBuf,
    header: Map<String, Value>,
    /// Where the tensors are in the file.
    data: std::ops::Range<u64>,
}

#[derive(Deserialize)]
struct Declared {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

/// A tensor that lies within the file.
#[derive(Clone, Copy)]
pub(crate) struct Tensor {
    offset: u64,
    rows: usize,
    columns: usize,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(at(path))?;
        let (size, mut length) = (file.metadata().map_err(at(path))?.len(), [0; 8]);
        let foreign = || unfit(WEIGHTS, "is not a safetensors file");
        file.read_exact_at(&mut length, 0).map_err(|_| foreign())?;
        let length = Some(u64::from_le_bytes(length)).filter(|it| *it <= MAX_HEADER_BYTES);
        let mut header = vec![0; length.ok_or_else(foreign)? as usize];
        file.read_exact_at(&mut header, 8).map_err(|_| foreign())?;
        let data = 8 + header.len() as u64..size;
        let header = serde_json::from_slice(&header).map_err(|_| foreign())?;
        Ok(Self { file, path: path.to_owned(), header, data })
    }

    /// `shape` has one or two lengths.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let declared = self.header.get(name).and_then(|it| Declared::deserialize(it).ok());
        let Declared { data_offsets: (start, end), .. } = declared
            .filter(|it| it.dtype == "F32" && it.shape == shape)
            .ok_or_else(|| unfit(WEIGHTS, format!("has no {name} of 32-bit floats, {shape:?}")))?;
        let bytes = shape.iter().fold(FLOAT_BYTES, |bytes, length| bytes.saturating_mul(*length));
        if start.checked_add(bytes as u64) != Some(end)
            || end > self.data.end.saturating_sub(self.data.start)
        {
            return Err(unfit(WEIGHTS, format!("does not hold all of {name}")));
        }
        let columns = shape[1..].iter().product();
        Ok(Tensor { offset: self.data.start + start, rows: shape[0], columns })
    }

    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let Tensor { offset, rows, columns } = self.tensor(name, shape)?;
        self.floats(offset, rows * columns)
    }

    pub fn row(&self, tensor: Tensor, row: usize) -> Result<Vec<f32>> {
        if row >= tensor.rows {
            return Err(unfit(WEIGHTS, "has fewer words than its vocabulary"));
        }
        self.floats(tensor.offset + (row * tensor.columns * FLOAT_BYTES) as u64, tensor.columns)
    }

    fn floats(&self, offset: u64, count: usize) -> Result<Vec<f32>> {
        let mut bytes = vec![0; count * FLOAT_BYTES];
        self.file.read_exact_at(&mut bytes, offset).map_err(at(&self.path))?;
        Ok(bytes.as_chunks().0.iter().map(|float| f32::from_le_bytes(*float)).collect())
    }
}
