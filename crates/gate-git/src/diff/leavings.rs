//! Reading files out of a folder that an agent may be changing at the same moment.
//!
//! Each name is opened relative to the open folder above it, and never through a link, so no swap
//! of a path can lead outside.

use std::{
    ffi::OsStr,
    fs::File,
    io::Read,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Component, Path, PathBuf},
};

use rustix::{
    fd::AsFd,
    fs::{CWD, Dir, Mode, OFlags, openat},
    io::Errno,
};

/// How many names are looked at, which also bounds how deep the reading goes.
const MAX_NAMES: usize = 500;

/// What may still be read.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub files: usize,
    pub bytes_each: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("is a link, or lies behind one")]
    Link,
    #[error("is not a plain file")]
    NotAFile,
    #[error("cannot be read")]
    Unreadable,
    #[error("is too large")]
    TooLarge,
    #[error("and what follows it are past the limit")]
    TooMany,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leaving {
    /// Relative to the root.
    pub path: PathBuf,
    pub content: Result<Vec<u8>, Refusal>,
}

/// The file at `root/relative`, or all under it by name. Empty if nothing is there.
pub fn leavings(root: &Path, relative: &Path, allowance: Allowance) -> Vec<Leaving> {
    let (mut place, mut path) = (open(CWD, root.as_os_str()), PathBuf::new());
    for component in relative.components().filter(|part| *part != Component::CurDir) {
        let Component::Normal(name) = component else { return Vec::new() };
        place = place.and_then(|folder| open(folder, name));
        path.push(name);
    }
    let mut reader = Reader { allowance, names: MAX_NAMES, found: Vec::new() };
    if let Err(path) = reader.visit(place, path) {
        reader.found.push(Leaving { path, content: Err(Refusal::TooMany) });
    }
    reader.found
}

/// Without blocking, since the name may be a pipe's.
fn open(folder: impl AsFd, name: &OsStr) -> rustix::io::Result<File> {
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    openat(folder, name, OFlags::RDONLY | flags, Mode::empty()).map(File::from)
}

struct Reader {
    allowance: Allowance,
    names: usize,
    found: Vec<Leaving>,
}

impl Reader {
    /// Fails with the path at which the allowance ran out.
    fn visit(&mut self, opened: rustix::io::Result<File>, path: PathBuf) -> Result<(), PathBuf> {
        if self.names == 0 || self.allowance.files == 0 {
            return Err(path);
        }
        self.names -= 1;
        let content = match opened {
            Err(Errno::NOENT | Errno::NOTDIR) => return Ok(()),
            Err(Errno::LOOP) => Err(Refusal::Link),
            Err(_) => Err(Refusal::Unreadable),
            Ok(folder) if folder.metadata().is_ok_and(|found| found.is_dir()) => {
                return self.visit_all(&folder, &path);
            }
            Ok(file) => self.read(&file),
        };
        self.allowance.files -= 1;
        self.found.push(Leaving { path, content });
        Ok(())
    }

    fn visit_all(&mut self, folder: &File, path: &Path) -> Result<(), PathBuf> {
        let entries = Dir::read_from(folder).into_iter().flatten().map_while(Result::ok);
        let names = entries.map(|entry| OsStr::from_bytes(entry.file_name().to_bytes()).to_owned());
        let mut names: Vec<_> =
            names.filter(|name| name != "." && name != "..").take(MAX_NAMES).collect();
        names.sort();
        names.iter().try_for_each(|name| self.visit(open(folder, name), path.join(name)))
    }

    fn read(&mut self, file: &File) -> Result<Vec<u8>, Refusal> {
        let found = file.metadata().map_err(|_| Refusal::Unreadable)?;
        if !found.is_file() {
            return Err(Refusal::NotAFile);
        }
        if found.nlink() > 1 {
            return Err(Refusal::Link);
        }
        let (most, mut bytes) = (self.allowance.bytes_each.min(self.allowance.bytes), Vec::new());
        let length =
            file.take(most + 1).read_to_end(&mut bytes).map_err(|_| Refusal::Unreadable)?;
        if length as u64 > most {
            return Err(Refusal::TooLarge);
        }
        self.allowance.bytes -= length as u64;
        Ok(bytes)
    }
}
