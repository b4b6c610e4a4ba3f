//! Reading and replacing the user's files.

use std::{fs, io, os::unix::fs::PermissionsExt, path::Path};

use gate_files::{Draft, Mode};
use gate_schema::{Error, ErrorCode, Result};

pub const PLAIN: u32 = 0o644;
pub const EXECUTABLE: u32 = 0o755;
const MAX_TEXT_BYTES: u64 = 16 << 20;

/// None if there is no such file.
pub fn read(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        Ok(found) if found.is_file() && found.len() <= limit => fs::read(path).map(Some),
        Ok(_) => Err(io::Error::other(format!("it is not a file of at most {} MiB", limit >> 20))),
    }
}

/// For a file that will be written back, so it must be UTF-8.
pub fn text(path: &Path) -> Result<Option<String>> {
    let text = |bytes| String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8"));
    read(path, MAX_TEXT_BYTES).and_then(|bytes| bytes.map(text).transpose()).map_err(at(path))
}

/// Empty for what is missing or is not text, such as a hook that is a compiled program.
pub fn peek(path: &Path) -> String {
    text(path).ok().flatten().unwrap_or_default()
}

pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.permissions().mode() & 0o100 != 0)
}

/// Whole or not at all. A file that is there keeps its mode, and a link to it stays a link.
pub fn write(path: &Path, text: &str, mode: u32) -> Result<()> {
    let write = || {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = real.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        Draft::of(&real, text, Mode::KeptOr(mode))?.replace()
    };
    write().map_err(at(path))
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(at(from))
}

pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(at(path))
}

pub fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        Error::new(ErrorCode::InvalidRepository, format!("Cannot use {}: {error}.", path.display()))
            .hint("Mend that, and run the command again.")
    }
}
