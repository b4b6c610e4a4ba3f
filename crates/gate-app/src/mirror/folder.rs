//! The mirror's folder, reached by a descriptor so that no link is ever followed.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{fd::OwnedFd, unix::fs::MetadataExt},
    path::Path,
};

use rustix::{
    fs::{AtFlags, Mode, OFlags, mkdir, open, openat, renameat, unlinkat},
    io::Errno,
};
use serde::{Deserialize, Serialize};

use super::FOLDER;

/// One writer holds the lock, so one name is enough, and a crash leaves one stray file at most.
const TEMPORARY: &str = ".writing";
const SAFELY: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK);

pub(super) struct Folder(OwnedFd);

/// Changes whenever anyone writes or replaces the file.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Folder {
    pub fn open(checkout: &Path) -> io::Result<Self> {
        let path = checkout.join(FOLDER);
        let open = || open(&path, OFlags::DIRECTORY | SAFELY, Mode::empty());
        let opened = match open() {
            Err(Errno::NOENT) => match mkdir(&path, Mode::from_raw_mode(0o777)) {
                Ok(()) | Err(Errno::EXIST) => open(),
                Err(error) => Err(error),
            },
            opened => opened,
        };
        Ok(Self(opened?))
    }

    /// None unless it is a plain file.
    pub fn fingerprint(&self, name: &str) -> Option<Fingerprint> {
        let file = self.file(name)?.metadata().ok()?;
        Some(Fingerprint {
            inode: file.ino(),
            size: file.size(),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }

    /// Replaces the file at once, unless it holds these bytes already.
    pub fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        if self.holds(name, content) {
            return Ok(());
        }
        let remove_temporary = || _ = unlinkat(&self.0, TEMPORARY, AtFlags::empty());
        remove_temporary();
        let new = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | SAFELY;
        let mut file = File::from(openat(&self.0, TEMPORARY, new, Mode::from_raw_mode(0o666))?);
        let written =
            file.write_all(content).and_then(|()| Ok(renameat(&self.0, TEMPORARY, &self.0, name)?));
        written.inspect_err(|_| remove_temporary())
    }

    fn holds(&self, name: &str, content: &[u8]) -> bool {
        let is_as_long =
            |file: &File| file.metadata().is_ok_and(|it| it.len() == content.len() as u64);
        let mut held = Vec::new();
        self.file(name)
            .filter(is_as_long)
            .is_some_and(|mut file| file.read_to_end(&mut held).is_ok() && held == content)
    }

    fn file(&self, name: &str) -> Option<File> {
        let file = File::from(openat(&self.0, name, OFlags::RDONLY | SAFELY, Mode::empty()).ok()?);
        file.metadata().ok()?.is_file().then_some(file)
    }
}
